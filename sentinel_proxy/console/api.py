"""The console's HTTP side. The page's own files hold no data; everything under /api needs the operator token."""

import asyncio
import socket
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator
from tornado.httpserver import HTTPServer
from tornado.iostream import StreamClosedError
from tornado.web import Application, HTTPError, RequestHandler, StaticFileHandler

from sentinel_proxy.console.export import FORMATS
from sentinel_proxy.console.lock import HEADER, Lock
from sentinel_proxy.console.seat import LONGEST_TEXT, OnceOnlyError, Seat
from sentinel_proxy.errors import StoreError
from sentinel_proxy.settings import Settings
from sentinel_proxy.store import Store
from sentinel_proxy.store.audit import Query
from sentinel_proxy.store.records import Answer, Order

_PAGE = 100
_LARGEST_BODY = 64 * 1024
_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
        " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# The system's own table of types differs from machine to machine, and a module of the wrong type does not run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

type _Typed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_TEXT)]


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Answering(_Input):
    answer: Answer
    note: _Typed = ""


class _Ordering(_Input):
    action: Order
    text: _Typed = ""

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if bool(self.text) != (self.action == "task"):
            raise ValueError("`task` needs a text, and the other actions take none")
        return self


class _Paging(_Input):
    before: float = Field(default=0, ge=0, lt=2**53)


class _Filtering(_Paging):
    conversation: _Typed = ""
    kind: _Typed = ""
    outcome: _Typed = ""
    search: _Typed = ""
    decisions: bool = False

    def query(self) -> Query:
        return Query(**self.model_dump(include={each.name for each in fields(Query)}))


@dataclass(frozen=True, slots=True)
class _Shared:
    store: Store
    lock: Lock
    settings: Settings
    seat: Seat
    feeds: set[asyncio.Task[None]] = field(default_factory=set)


class _Refusal(HTTPError):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(status)
        self.cause = cause


class _Checked(RequestHandler):
    """Answers only under a loopback name, which defeats DNS rebinding, and only to the console's own page."""

    def set_default_headers(self) -> None:
        self.clear_header("Server")
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        request = self.request
        if request.host_name not in _NAMES or "Host" not in request.headers:
            raise _Refusal(403, "the console answers only as 127.0.0.1 or localhost")
        own = f"http://{request.host}"
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
        # A link may lead here from anywhere: the bare page shows nothing.
        linked = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        if (foreign and not linked) or request.headers.get("Origin", own) != own:
            raise _Refusal(403, "the console does not answer other sites")

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        _, error, _ = kwargs.get("exc_info", (None, None, None))
        cause = error.cause if isinstance(error, _Refusal) else self._reason
        if isinstance(error, StoreError):
            self.set_status(503)
            cause = str(error)
        self.finish({"error": cause})

    def log_exception(self, *raised: Any) -> None:
        # The guard may share a terminal with the agent, and a refused request is no news.
        if not isinstance(raised[1], HTTPError | StoreError | StreamClosedError):
            super().log_exception(*raised)


class _Files(_Checked, StaticFileHandler):
    def get_content_type(self) -> str:
        return f"{_TYPES[Path(self.absolute_path or '').suffix]}; charset=utf-8"


class _Api(_Checked):
    def initialize(self, shared: _Shared) -> None:
        self.shared, self.seat, self.audit = shared, shared.seat, shared.seat.audit

    def prepare(self) -> None:
        super().prepare()
        if not self.unlocked():
            unset = f"the console is closed, because {self.shared.lock.file.name} is missing or empty"
            raise _Refusal(401, "the operator token is missing or wrong" if self.shared.lock.token() else unset)

    def unlocked(self) -> bool:
        return self.shared.lock.opens(self.request.headers.get(HEADER, ""))

    def given[T: _Input](self, model: type[T]) -> T:
        """The request's body, or for a GET its query string."""
        try:
            if self.request.method == "GET":
                return model.model_validate({name: self.get_argument(name) for name in self.request.arguments})
            return model.model_validate_json(self.request.body)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = ": ".join((*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")))
            raise _Refusal(400, cause) from None

    def send(self, document: object) -> None:
        self.set_header("Content-Type", "application/json")
        self.finish(msgspec.json.encode(document))


class _Unknown(_Api):
    def prepare(self) -> None:
        super().prepare()
        raise _Refusal(404, "no such address")


class _Feed(_Api):
    """Server-sent events. An open feed, and nothing else, makes an attached operator."""

    _task: asyncio.Task[None] | None = None

    async def get(self) -> None:
        end = await self.audit.end()
        self.set_header("Content-Type", "text/event-stream")
        self._task = asyncio.create_task(self._stream(end))
        self.shared.feeds.add(self._task)
        self._task.add_done_callback(self.shared.feeds.discard)
        with suppress(asyncio.CancelledError):
            await self._task

    def on_connection_close(self) -> None:
        if self._task and not self._task.cancelling():
            self._task.cancel()

    async def _stream(self, after: int) -> None:
        settings = self.shared.settings
        thresholds = settings.thresholds.model_dump()
        self._event("hello", {"mode": settings.mode, "judge": settings.judge, "thresholds": thresholds})
        async with aclosing(self.seat.feed(Query(), after)) as feed:
            async for news in feed:
                if not self.unlocked():
                    return
                touched = await self.audit.overviews({entry.conversation for entry in news.entries})
                self._event("news", {"news": news, "conversations": touched, "now": time.time()})
                await self.flush()

    def _event(self, name: str, data: object) -> None:
        self.write(b"event: %b\ndata: %b\n\n" % (name.encode(), msgspec.json.encode(data)))


class _Conversations(_Api):
    async def get(self) -> None:
        found = await self.audit.conversations(_PAGE + 1, self.given(_Paging).before)
        self.send({"conversations": found[:_PAGE], "more": len(found) > _PAGE})


class _Conversation(_Api):
    async def get(self, name: str) -> None:
        if not (found := await self.audit.overviews([name])):
            raise _Refusal(404, "no such conversation; it may have been pruned")
        self.send(found[0])

    async def post(self, name: str) -> None:
        order = self.given(_Ordering)
        await self.seat.order(name, order.action, order.text)
        await self.get(name)


class _Entries(_Api):
    async def get(self) -> None:
        wanted = self.given(_Filtering)
        found = await self.audit.latest(wanted.query(), _PAGE + 1, int(wanted.before))
        self.send({"entries": found[:_PAGE], "more": len(found) > _PAGE})


class _Export(_Api):
    async def get(self, suffix: str) -> None:
        form, query, end = FORMATS[suffix], self.given(_Filtering).query(), await self.audit.end()
        self.set_header("Content-Type", f"{form.media_type}; charset=utf-8")
        self.write(form.head)
        try:
            async for batch in self.audit.batches(query, end):
                self.write(form.lines(batch))
                await self.flush()
        except StoreError:
            # Ending the body in good order would pass a part off as the whole.
            self.detach().close()


class _Approval(_Api):
    async def post(self, name: str) -> None:
        given = self.given(_Answering)
        try:
            first = await self.seat.answer(name, given.answer, given.note)
        except OnceOnlyError as error:
            raise _Refusal(400, str(error)) from None
        if not first:
            raise _Refusal(409, "that call is no longer held: another operator answered, or its time ran out")
        self.send({})


class _Rules(_Api):
    async def get(self) -> None:
        names = ("client", "id", "summary", "operator", "time")
        rules = await self.shared.store.approvals.standing_rules()
        self.send({"rules": [dict(zip(names, rule, strict=True)) for rule in rules]})


class _Rule(_Api):
    async def delete(self, name: str) -> None:
        if not await self.shared.store.approvals.revoke(name):
            raise _Refusal(404, "no such rule")
        self.send({})


_ROUTES: dict[str, type[_Api]] = {
    "feed": _Feed,
    "conversations": _Conversations,
    r"conversations/([\w-]+)": _Conversation,
    "entries": _Entries,
    rf"export\.({'|'.join(FORMATS)})": _Export,
    r"approvals/([\w-]+)": _Approval,
    "rules": _Rules,
    r"rules/(\w+)": _Rule,
}


class Server:
    """Serves the page and its API on a listening socket."""

    def __init__(self, listener: socket.socket, store: Store, lock: Lock, settings: Settings) -> None:
        self._shared = _Shared(store, lock, settings, Seat(store, lock, "console"))
        arguments = {"shared": self._shared}
        files = {"path": str(Path(__file__).with_name("static")), "default_filename": "index.html"}
        application = Application(
            [
                *((f"/api/{path}", handler, arguments) for path, handler in _ROUTES.items()),
                (r"/(|[a-z-]+\.[a-z]+)", _Files, files),
            ],
            default_handler_class=_Unknown,
            default_handler_args=arguments,
            log_function=lambda _: None,
        )
        self._http = HTTPServer(application, max_body_size=_LARGEST_BODY)
        listener.setblocking(False)
        self._http.add_socket(listener)

    async def close(self) -> None:
        """Close every connection, and wait until each feed has detached its operator."""
        self._http.stop()
        feeds = list(self._shared.feeds)
        for feed in feeds:
            feed.cancel()
        await asyncio.gather(*feeds, return_exceptions=True)
        await self._http.close_all_connections()
