"""Carries bytes between sockets, for the one way out of the jail."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

_CHUNK = 1 << 16


def serve(listener: socket.socket, reach: Callable[[socket.socket], socket.socket]) -> None:
    """In the background, join each client of `listener` to the socket that `reach` opens for it."""

    def join(client: socket.socket) -> None:
        with client, suppress(OSError), reach(client) as server:
            splice(client, server)

    def accept() -> None:
        while listener.fileno() >= 0:
            with suppress(OSError):
                _in_background(join, listener.accept()[0])

    _in_background(accept)


def splice(client: socket.socket, server: socket.socket) -> None:
    """Copy both ways until both have ended."""
    for end in (client, server):
        if end.family != socket.AF_UNIX:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    sending = _in_background(_copy, client, server)
    _copy(server, client)
    sending.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _in_background(work: Callable[..., None], *sockets: socket.socket) -> threading.Thread:
    thread = threading.Thread(target=work, args=sockets, daemon=True)
    thread.start()
    return thread
