"""The guards that are running from one `SENTINEL_HOME`, by the files that they keep in it."""

import json
import os
from collections.abc import Collection, MutableMapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from sentinel_proxy.hosts.mitm.addresses import PROXY_VARIABLES, is_loopback


@dataclass(frozen=True, slots=True)
class Running:
    """One guard's process, and its addresses as URLs."""

    pid: int
    proxy: str
    console: str


def running(home: Path) -> list[Running]:
    """The guards whose process is alive. A guard that was killed leaves its file behind."""
    found = []
    for file in sorted((home / "guards").glob("*.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            facts = json.loads(file.read_bytes())
            os.kill(facts["pid"], 0)
            found.append(Running(facts["pid"], facts["proxy"], facts["console"]))
    return found


def port_of(url: str) -> int | None:
    """The port of a proxy's URL, if it is on this machine."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.hostname in ("0.0.0.0", "::") or is_loopback(parts.hostname or ""):
            return parts.port
    return None


def forget(environment: MutableMapping[str, str], home: Path, ports: Collection[int] = ()) -> None:
    """Drop proxy variables that name a guard, or one of these local ports: a guard is no corporate proxy."""
    guarded = {port_of(guard.proxy) for guard in running(home)} | set(ports)
    for name in [name for name in environment if name.lower() in PROXY_VARIABLES]:
        if (port := port_of(environment[name])) and port in guarded:
            del environment[name]
