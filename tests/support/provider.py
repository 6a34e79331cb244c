"""A scripted model API on loopback, over TLS."""

import asyncio
import itertools
import socket
import ssl
from dataclasses import dataclass, field

import orjson
import trustme
from aiohttp import web


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Script:
    """One response. A chunk may be an `asyncio.Event` to wait for. Afterwards it holds the request that it answered."""

    chunks: list
    content_type: str = "application/json"
    status: int = 200
    headers: dict = field(default_factory=dict)
    gap: float = 0
    reset: bool = False
    """Break the connection off after the last chunk."""
    then: "Script | None" = None
    """The answer if the same request comes again."""
    body: bytes | None = None
    request_headers: dict = field(default_factory=dict)

    @property
    def sent(self):
        return orjson.loads(self.body)


class Provider:
    """Answers with the script that the header from `expect` names, else with `await respond(request, body)`.

    On a WebSocket each frame from the client is answered with the next script in `frames`.
    """

    def __init__(self, authority: trustme.CA):
        self._authority = authority
        self._scripts = {}
        self._numbers = itertools.count()
        self.respond = None
        self.frames = []

    def expect(self, script):
        name = str(next(self._numbers))
        self._scripts[name] = script
        return {"x-script": name}

    async def __aenter__(self):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._authority.issue_cert("localhost", "127.0.0.1").configure_cert(context)
        application = web.Application(client_max_size=1 << 30)
        application.router.add_route("*", "/{path:.*}", self._answer)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1, auto_decompress=False)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=context, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"https://localhost:{self.port}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _answer(self, request):
        if request.headers.get("upgrade", "").lower() == "websocket":
            return await self._converse(request)
        body = await request.read()
        name = request.headers.get("x-script")
        script = self._scripts.pop(name, None) or (self.respond and await self.respond(request, body))
        if not script:
            return web.Response(status=404)
        if script.then:
            self._scripts[name] = script.then
        script.body, script.request_headers = body, {key.lower(): value for key, value in request.headers.items()}
        headers = {"content-type": script.content_type, **script.headers}
        if len(script.chunks) == 1 and not script.reset:
            return web.Response(status=script.status, body=script.chunks[0], headers=headers)
        response = web.StreamResponse(status=script.status, headers=headers)
        try:
            await response.prepare(request)
            await self._play(script, response.write)
        except ConnectionError:
            return response
        if script.reset:
            await asyncio.sleep(0.05)
            request.transport.abort()
        return response

    async def _converse(self, request):
        connection = web.WebSocketResponse(max_msg_size=0)
        await connection.prepare(request)
        async for message in connection:
            script = self.frames.pop(0)
            script.body = message.data.encode()
            await self._play(script, lambda frame: connection.send_str(frame.decode()))
        return connection

    async def _play(self, script, send):
        for chunk in script.chunks:
            await (chunk.wait() if isinstance(chunk, asyncio.Event) else send(chunk))
            await asyncio.sleep(script.gap)
