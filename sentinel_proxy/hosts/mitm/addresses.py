"""Host names and addresses: what is this machine, and what `NO_PROXY` and the proxy variables say."""

import ipaddress
import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote_to_bytes, urlsplit

from sentinel_proxy.errors import SettingsError

PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")
DEFAULT_PORTS = {"http": 80, "https": 443}

_WITH_PORT = re.compile(r"(\[.*\]|[^:]*):(\d+)")


def canonical(host: str) -> str:
    """One spelling for each host."""
    return host.lower().strip("[]").removesuffix(".")


def is_loopback(host: str) -> bool:
    """Whether a name or an address can only mean this machine."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return canonical(host).rpartition(".")[2] == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def authority(host: str, port: int) -> str:
    """`host:port`, as a URL writes it."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def variable(environment: Mapping[str, str], name: str) -> str:
    """A proxy variable's value. As with curl, the lower-case spelling wins."""
    return environment.get(name.lower()) or environment.get(name.upper(), "")


@dataclass(frozen=True, slots=True)
class Proxy:
    """An HTTP proxy that a variable names."""

    scheme: Literal["http", "https"]
    host: str
    port: int
    authorization: str = field(default="", repr=False)
    """The value of `Proxy-Authorization`, if the URL has a user."""


def proxy_for(environment: Mapping[str, str], scheme: str) -> Proxy | None:
    """The proxy that the environment names for `http` or `https` URLs. An error never quotes its password."""
    name = next((name for name in (f"{scheme}_proxy", "all_proxy") if variable(environment, name)), None)
    if name is None:
        return None
    value = variable(environment, name).strip()
    with suppress(ValueError):
        url = urlsplit(value if "://" in value else f"http://{value}")
        if url.hostname and url.scheme in DEFAULT_PORTS:
            login = unquote_to_bytes(f"{url.username}:{url.password or ''}")
            authorization = f"Basic {b64encode(login).decode()}" if url.username else ""
            port = url.port or DEFAULT_PORTS[url.scheme]
            return Proxy("https" if url.scheme == "https" else "http", url.hostname, port, authorization)
    raise SettingsError(f"{name.upper()}: expected http://HOST:PORT or https://HOST:PORT; SOCKS is not supported")


def is_exempt(no_proxy: str, host: str, port: int) -> bool:
    """Whether `NO_PROXY` lists a host: by `*`, by a domain or a network that holds it, with or without its port."""
    host = canonical(host)
    for entry in no_proxy.replace(",", " ").split():
        name, only_port = match.groups() if (match := _WITH_PORT.fullmatch(entry)) else (entry, port)
        if int(only_port) == port and (name == "*" or _holds(canonical(name).lstrip("*."), host)):
            return True
    return False


def _holds(entry: str, host: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return f".{host}".endswith(f".{entry}")
