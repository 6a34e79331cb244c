"""`sentinel-proxy doctor`: why an agent that is started from this shell would not come through the guard."""

import argparse
import asyncio
import os
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sentinel_proxy import settings as settings_file
from sentinel_proxy.cli.launch import guards, options, trust
from sentinel_proxy.cli.launch.jail import Jail
from sentinel_proxy.console.wording import visible
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.home import home as find_home
from sentinel_proxy.hosts.mitm import addresses, authority, providers
from sentinel_proxy.store import Store

type _Level = Literal["ok", "note", "FAULT"]

_SECONDS = 5
_RECENT_SECONDS = 3600
_EXPORTS = "Export the variables that `sentinel-proxy serve` prints."


@dataclass(frozen=True, slots=True)
class _Finding:
    level: _Level
    subject: str
    text: str


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    options.add_confdir(parser)


def run(args: argparse.Namespace) -> int:
    """Print one line a finding. The status is 1 if any is a fault. Nothing leaves this machine but a store's query."""
    home, confdir = find_home(), options.confdir(args)
    findings = [*_installation(home), *_route(home, confdir), _jail()]
    for finding in findings:
        print(f"{finding.level:5}  {finding.subject:9}  {visible(finding.text)}")
    return int(any(finding.level == "FAULT" for finding in findings))


def _installation(home: Path) -> Iterator[_Finding]:
    try:
        settings = settings_file.load(home)
    except SentinelError as error:
        yield _Finding("FAULT", "settings", str(error))
        return
    if settings.mode == "observe":
        yield _Finding("note", "settings", 'mode = "observe": nothing is withheld.')
    else:
        yield _Finding("ok", "settings", f"{len(settings.rules)} rules of your own, in {home}")
    try:
        troubles = asyncio.run(_recent_troubles(settings, home))
    except SentinelError as error:
        yield _Finding("FAULT", "store", str(error))
        return
    yield _Finding("ok", "store", "can be read and written")
    yield asyncio.run(_judge(settings, home))
    yield from (_Finding("note", "lately", trouble) for trouble in troubles)


async def _recent_troubles(settings: settings_file.Settings, home: Path) -> list[str]:
    store = await Store.open(settings.store, home)
    try:
        await store.salt()
        newest = "SELECT kind, summary, time FROM entries ORDER BY number DESC LIMIT 1000"
        sql = f"SELECT DISTINCT summary FROM ({newest}) AS newest WHERE kind = 'traffic' AND time > ? LIMIT 5"
        return [summary for (summary,) in await store.db.fetch(sql, (time.time() - _RECENT_SECONDS,))]
    finally:
        await store.close()


async def _judge(settings: settings_file.Settings, home: Path) -> _Finding:
    from sentinel_proxy.guard import Guard

    try:
        await (await Guard.open(settings, home)).close()
    except SentinelError as error:
        return _Finding("FAULT", "judge", str(error))
    if settings.judge == "embedded":
        return _Finding("ok", "judge", "the embedded judge loads")
    key = settings.remote.key_variable or (settings.judge == "jev" and "TYPESAFE_API_KEY")
    if key and not os.environ.get(key):
        # A guard that is already running may have it: `run` keeps it from the agent.
        level: _Level = "note" if guards.running(home) else "FAULT"
        return _Finding(level, "judge", f"{key} is not set here. A guard without it asks about every judged call.")
    return _Finding("ok", "judge", f"{settings.judge} is set up. To try it: sentinel-proxy live-check")


def _route(home: Path, confdir: Path) -> Iterator[_Finding]:
    running = guards.running(home)
    yield from (_Finding("ok", "guard", f"process {guard.pid} listens on {guard.proxy}") for guard in running)
    try:
        ca = authority.certificate(confdir)
        proxy = addresses.proxy_for(os.environ, "https")
    except SentinelError as error:
        yield _Finding("FAULT", "set-up", str(error))
        return
    yield _Finding("ok", "CA", str(confdir / authority.KEY_FILE))
    if proxy and addresses.is_loopback(proxy.host) and proxy.port in {guards.port_of(guard.proxy) for guard in running}:
        yield _handshake(proxy, ca)
        yield from _variables(ca)
    elif proxy and addresses.is_loopback(proxy.host) and not _listens(proxy):
        yield _Finding("FAULT", "port", f"HTTPS_PROXY names port {proxy.port}, where nothing listens.")
    elif running:
        yield _Finding("FAULT", "variables", f"HTTPS_PROXY does not name a running guard. {_EXPORTS}")
    else:
        yield _Finding("note", "guard", "None is running. `sentinel-proxy run -- AGENT` starts one and sets all up.")


def _listens(proxy: addresses.Proxy) -> bool:
    try:
        socket.create_connection((proxy.host, proxy.port), _SECONDS).close()
    except OSError:
        return False
    return True


def _handshake(proxy: addresses.Proxy, ca: bytes) -> _Finding:
    """Shake hands with the guard as an agent would, on the way to a socket of our own."""
    context = ssl.create_default_context(cadata=ca.decode())
    try:
        with (
            socket.create_connection((proxy.host, proxy.port), _SECONDS) as line,
            socket.create_server(("127.0.0.1", 0)) as nowhere,
        ):
            threading.Thread(target=_hang_up_on_hello, args=(nowhere,), daemon=True).start()
            login = f"Proxy-Authorization: {proxy.authorization}\r\n" if proxy.authorization else ""
            line.sendall(f"CONNECT 127.0.0.1:{nowhere.getsockname()[1]} HTTP/1.1\r\n{login}\r\n".encode())
            answer = line.recv(4096).partition(b"\r\n")[0].decode("latin-1")
            if " 200 " not in answer:
                return _Finding("FAULT", "port", f"The guard refused a connection: {answer or 'it hung up'}")
            context.wrap_socket(line, server_hostname="127.0.0.1").close()
    except ssl.SSLCertVerificationError as error:
        cause = "Delete the CA's files to get a new one" if "expired" in str(error) else "Give its --confdir"
        return _Finding("FAULT", "CA", f"The guard's certificate does not verify: {error.verify_message}. {cause}.")
    except OSError as error:
        return _Finding("FAULT", "port", f"No handshake with the guard on port {proxy.port}: {error}")
    return _Finding("ok", "port", f"the guard on port {proxy.port} answers with this CA")


def _hang_up_on_hello(listener: socket.socket) -> None:
    """The guard then answers the client by itself. A server that is gone any sooner can leave it waiting."""
    with suppress(OSError), listener.accept()[0] as guard:
        guard.recv(4096)


def _variables(ca: bytes) -> Iterator[_Finding]:
    faults = []
    if addresses.variable(os.environ, "http_proxy") != addresses.variable(os.environ, "https_proxy"):
        faults.append("HTTP_PROXY does not name the guard, so a model on plain HTTP is not guarded.")
    if hidden := _hidden_model_hosts():
        faults.append(f"NO_PROXY leads {', '.join(hidden)} around the guard.")
    for name, agents in {trust.NODE_VARIABLE: "Node and Bun", "SSL_CERT_FILE": "Python and Rust"}.items():
        if not _holds(os.environ.get(name, ""), ca):
            faults.append(f"{name} names no file with the guard's CA, so {agents} agents cannot connect.")
    yield from (_Finding("FAULT", "variables", f"{fault} {_EXPORTS}") for fault in faults)
    if not faults:
        yield _Finding("ok", "variables", "lead agents to the guard, and make them trust it")


def _hidden_model_hosts() -> list[str]:
    named = [gateway for provider in providers.PROVIDERS for gateway in providers.gateways(provider, os.environ)]
    hosts = [(host, int(port)) for host, _, port in (gateway.rpartition(":") for gateway in named)]
    hosts += [(host, 443) for host in ("localhost", "127.0.0.1", *providers.MODEL_HOSTS)]
    no_proxy = addresses.variable(os.environ, "no_proxy")
    return list(dict.fromkeys(host for host, port in hosts if addresses.is_exempt(no_proxy, host, port)))[:5]


def _holds(file: str, ca: bytes) -> bool:
    try:
        return any(ca.startswith(certificate) for certificate in authority.certificates(Path(file)))
    except OSError:
        return False


def _jail() -> _Finding:
    try:
        Jail(hidden=())
    except SentinelError as error:
        return _Finding("note", "jail", str(error))
    return _Finding("ok", "jail", "--jail works here")
