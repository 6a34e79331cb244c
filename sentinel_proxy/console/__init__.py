"""The operator's seat: a web console on loopback, and what the terminal and mitmweb share with it.

lock      the operator token
seat      an operator's feed, answers and orders, for every front end
api       the HTTP side: the checks on each request, and a handler for each address
export    the log as CSV or JSON lines
wording   entries as plain text
static/   the page
"""

from __future__ import annotations

import socket
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sentinel_proxy.console.lock import Lock

if TYPE_CHECKING:
    from sentinel_proxy.console.api import Server
    from sentinel_proxy.settings import Settings
    from sentinel_proxy.store import Store

_HOST = "127.0.0.1"


class Console:
    """The web console. It does no work until a page is open."""

    def __init__(self, server: Server, port: int) -> None:
        self._server = server
        self.port = port
        self.url = f"http://{_HOST}:{port}/"

    @classmethod
    async def start(cls, store: Store, home: Path, settings: Settings) -> Self:
        """Serve on the running loop, at `console_port` or, if that is taken, at any free port."""
        # The terminal's commands share this package, and should not wait for tornado.
        from sentinel_proxy.console.api import Server

        lock = Lock(home)
        lock.fit()
        try:
            listener = socket.create_server((_HOST, settings.console_port))
        except OSError:
            listener = socket.create_server((_HOST, 0))
        return cls(Server(listener, store, lock, settings), listener.getsockname()[1])

    async def close(self) -> None:
        """Stop serving and detach every operator. Call it before the store is closed."""
        await self._server.close()
