"""The jail's first process. It stands in for the proxy on the jail's own loopback, and runs the agent.

python -m sentinel_proxy.cli.launch.warden SOCKET PORT AGENT...
"""

import os
import re
import signal
import socket
import sys
from contextlib import suppress
from functools import partial

from sentinel_proxy.cli.launch import foreground, relay

_LONGEST_HEAD = 1 << 16
_LOOPBACK = rb"(?P<host>localhost|127\.0\.0\.1|\[::1\]):(?P<port>\d{1,5})"
_LOCAL_TUNNEL = re.compile(rb"CONNECT %s " % _LOOPBACK)
_LOCAL_REQUEST = re.compile(rb"(?P<method>[A-Z]+) http://%s(?P<rest>/.*?\r\n)" % _LOOPBACK)


def _reach(way_out: str, client: socket.socket) -> socket.socket:
    """The proxy, unless the client wants a server that runs inside the jail, which the proxy could not reach."""
    head = b""
    while b"\r\n\r\n" not in head and len(head) < _LONGEST_HEAD and (chunk := client.recv(_LONGEST_HEAD)):
        head += chunk
    local = _LOCAL_TUNNEL.match(head) or _LOCAL_REQUEST.match(head)
    if local and (server := _connect_inside(local["host"], local["port"])):
        if local.re is _LOCAL_TUNNEL:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            server.sendall(head.partition(b"\r\n\r\n")[2])
        else:
            # The client's next request may be for another host, so this connection serves only one.
            server.sendall(b"%s %sConnection: close\r\n%s" % (local["method"], local["rest"], head[local.end() :]))
        return server
    server = socket.socket(socket.AF_UNIX)
    server.connect(way_out)
    server.sendall(head)
    return server


def _connect_inside(host: bytes, port: bytes) -> socket.socket | None:
    with suppress(OSError, OverflowError):
        return socket.create_connection((host.strip(b"[]").decode(), int(port)))
    return None


def _main(way_out: str, port: str, *argv: str) -> int:
    listener = socket.create_server(("127.0.0.1", int(port)))
    # bubblewrap was told to ignore these, and the agent must not inherit that.
    for number in foreground.KEYBOARD_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    try:
        agent = foreground.start(argv, os.environ)
    except OSError as error:
        return foreground.failed_to_start(argv[0], error)
    relay.serve(listener, partial(_reach, way_out))
    # Process 1 inherits every orphan.
    return foreground.attend(agent, collect_orphans=True)


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
