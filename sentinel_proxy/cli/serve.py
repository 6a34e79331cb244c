"""`sentinel-proxy serve`: a guard that stays up, for any number of agents."""

import argparse
import gc
import os
import shlex
import socket
from urllib.parse import urlsplit

from sentinel_proxy import settings as settings_file
from sentinel_proxy.cli.launch import environment, foreground, guards, options, trust
from sentinel_proxy.errors import SettingsError
from sentinel_proxy.home import home as find_home
from sentinel_proxy.hosts.mitm import addresses, authority

DEFAULT_PORT = 8080
AUTH_VARIABLE = "SENTINEL_PROXY_AUTH"


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("--host", "--listen-host", default="127.0.0.1", help="where to listen (default: %(default)s)")
    parser.add_argument(
        "-p", "--port", "--listen-port", type=int, default=DEFAULT_PORT, help="0 is any free one (default: %(default)s)"
    )
    parser.add_argument(
        "--auth",
        metavar="USER:PASSWORD|@HTPASSWD",
        help=f"make clients authenticate; needed beyond loopback (default: ${AUTH_VARIABLE})",
    )
    parser.add_argument("--reverse", metavar="URL", help="stand in for this provider, as a client's base URL")
    parser.add_argument("--web", action="store_true", help="show the traffic in mitmweb too")
    options.add_mitmproxy(parser)


def run(args: argparse.Namespace) -> int:
    """Guard until Ctrl-C or SIGTERM."""
    foreground.keep_memory_private()
    home = find_home()
    settings_file.load(home)
    chosen = _listener(args) | _reversal(args.reverse)
    guards.forget(os.environ, home, [args.port])
    ca = authority.certificate(options.confdir(args))
    exported = trust.export(ca, trust.public_folder(ca), os.environ)
    # Loading makes next to no garbage. The master turns collection on again.
    gc.disable()
    from sentinel_proxy.hosts.mitm import master

    def ready(guard: master.Listening) -> None:
        host = str(chosen["listen_host"])
        address = addresses.authority(socket.gethostname() if host in ("", "0.0.0.0", "::") else host, guard.port)
        lines = [f"# Guarding on {address}. Ctrl-C stops it. To watch and approve calls: sentinel-proxy console"]
        if upstream := addresses.proxy_for(os.environ, "https"):
            lines.append(f"# Connecting onward through {addresses.authority(upstream.host, upstream.port)}.")
        if guard.web_url:
            lines.append(f"# mitmweb: {guard.web_url}")
        lines += _advice(address, args.reverse, "proxyauth" in chosen, exported)
        print(*lines, sep="\n", flush=True)

    master.serve(options.for_mitmproxy(args, home, ca, **chosen), ready, web=args.web)
    return 0


def _listener(args: argparse.Namespace) -> dict[str, object]:
    host = options.given(args, "listen_host")
    host = args.host if host is None else host
    auth = options.given(args, "proxyauth") or args.auth or os.environ.get(AUTH_VARIABLE)
    if not 0 <= args.port <= 65535:
        raise SettingsError("--port: must be from 0 to 65535")
    if not auth and not addresses.is_loopback(host):
        raise SettingsError(f"--host {host}: other machines could use the guard, so it needs --auth")
    listener = {"listen_host": host, "listen_port": args.port}
    return listener | {"proxyauth": auth, "block_global": "false"} if auth else listener


def _reversal(url: str | None) -> dict[str, object]:
    if url is None:
        return {}
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise SettingsError(f"--reverse: {error}") from None
    if parts.scheme not in addresses.DEFAULT_PORTS or not parts.hostname or parts.username:
        raise SettingsError("--reverse: expected a URL such as https://api.anthropic.com")
    # mitmproxy would otherwise connect at once, before a corporate proxy can be chosen.
    return {"mode": f"reverse:{parts.scheme}://{parts.netloc}", "connection_strategy": "lazy"}


def _advice(address: str, reverse: str | None, authenticated: bool, exported: trust.Exported) -> list[str]:
    """How to lead a client here, as lines for a shell."""
    if reverse:
        header = ["# Clients log in with the header Proxy-Authorization: Basic ..."] if authenticated else []
        return [*header, f"# Give the client this base URL: http://{address}{urlsplit(reverse).path.rstrip('/')}"]
    proxy = f"http://{'USER:PASSWORD@' if authenticated else ''}{address}"
    variables = environment.pointing_at(proxy, exported, os.environ)
    exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    return ["# In the agent's shell:", *exports, f"unset {' '.join(environment.BYPASS_VARIABLES)}"]
