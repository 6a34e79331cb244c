"""Tell model traffic from all other traffic, by path and by shape, on any host."""

import re
from functools import lru_cache
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import LimitError, UnreadableError, UnspokenError, WireError
from sentinel_proxy.wires.compression import decoder
from sentinel_proxy.wires.documents import SHAPE_ERRORS, dump, load_request
from sentinel_proxy.wires.formats import DEFAULT, SOCKET, WIRES
from sentinel_proxy.wires.limits import MAX_REQUEST_BYTES
from sentinel_proxy.wires.request import Request
from sentinel_proxy.wires.wire import Answer, Wire

_LONGEST_PATH = 1024
"""Only this much of a path's end is matched, which bounds the cost of the patterns and the size of the cache."""
_COUNTS = re.compile(r"(?:count[-_]?tokens|token[-_]?count|tokeni[sz]e|apply-template|estimate)[^/:]*$")
_NESTS_REQUESTS = re.compile(
    r"(/messages/batches|:batchgeneratecontent|/realtime/[\w/]+|/threads/runs|/auth_tokens"
    r"|:\w*predict|/predictions|/runsync|-generation/generation|/actions/chat)$"
)
"""Model endpoints whose tools lie below the top of the request. Elsewhere those are only data, as in a trace."""
_LIVE_SOCKETS = re.compile(r"/(v\d\w*|openai|codex)/(realtime|live)(/|$)|bidigeneratecontent")
_ONE_DOCUMENT = re.compile(r"(?<!nd)json(?!l|-seq)", re.IGNORECASE)
_TOOL_LISTS = ("tools", "functions", "toolConfig")
_TOOL_KEYS = frozenset({"name", "function", "type", "functionDeclarations", "function_declarations", "toolSpec"})
_PROMPT_KEYS = frozenset({"model", "messages", "prompt", "contents", "chat_history", "assistant_id"})


class _Route(NamedTuple):
    """All that a path alone says."""

    path: str
    known: tuple[Wire, ...]
    likely: tuple[Wire, ...]
    counting: tuple[Wire, ...]
    fetching: tuple[Wire, str] | None


def _route(target: str) -> _Route:
    return _match(re.sub("/+", "/", unquote(target.partition("?")[0])).rstrip("/")[-_LONGEST_PATH:])


@lru_cache(maxsize=512)
def _match(exact: str) -> _Route:
    path = exact.lower()
    counting = tuple(wire for wire in WIRES if wire.counting_paths.search(path))
    known = () if counting else tuple(wire for wire in WIRES if wire.paths.search(path))
    likely = tuple(wire for wire in WIRES if wire.likely_paths.search(path))
    stored = ((wire, found["id"]) for wire in WIRES if (found := wire.fetching_paths.search(exact)))
    return _Route(path, known, likely, counting, None if counting else next(stored, None))


def _fetches(method: str, route: _Route) -> bool:
    return route.fetching is not None and method.upper() == ("POST" if route.path.endswith("/cancel") else "GET")


def is_model_path(method: str, path: str) -> bool:
    """The request goes to a known model endpoint, so it is refused if it cannot be read."""
    route = _route(path)
    return _fetches(method, route) or (method.upper() == "POST" and bool(route.known))


def may_be_model(method: str, path: str, content_type: str) -> bool:
    """The request's body is needed to tell whether it is model traffic."""
    route = _route(path)
    suspect = bool(_ONE_DOCUMENT.search(content_type)) or bool(route.known or route.counting)
    return _fetches(method, route) or (method.upper() == "POST" and suspect)


def read(method: str, path: str, body: bytes, encoding: str = "") -> Request | None:
    """The request, or None if it is not model traffic.

    Raises `UnspokenError` if it offers tools in a format that is not spoken. On a model's path it raises
    `UnreadableError` for a bad body, and `LimitError` for one past a limit.
    """
    route = _route(path)
    if route.fetching and _fetches(method, route):
        return Request(route.fetching[0], path, body, {}, fetches=route.fetching[1])
    if method.upper() != "POST":
        return None
    counts = bool(route.counting) or (not route.known and bool(_COUNTS.search(route.path)))
    try:
        body = _plain(body, encoding)
        document = load_request(body)
    except WireError:
        if route.known:
            raise
        return None
    if not isinstance(document, dict):
        return None
    try:
        if wire := _choose(route, document):
            return Request(wire, path, body, document, generates=not counts)
    except UnreadableError:
        if route.known:
            raise
    if not counts and _offers_tools(route.path, document):
        raise UnspokenError(f"The request to {route.path[-200:]} offers tools in a format that the proxy cannot read.")
    return None


def error(path: str, status: int, message: str) -> Answer:
    """An error in the format of the provider that the path suggests."""
    route = _route(path)
    wires = (*route.known, *route.counting, *route.likely, *(route.fetching or ())[:1], DEFAULT)
    return Answer(status, "application/json", [dump(wires[0].error(status, message))])


def socket_kind(path: str) -> Literal["spoken", "unspoken", "other"]:
    """What a WebSocket on this path carries: Responses, a live model that the proxy cannot guard, or anything else."""
    route = _route(path)
    if SOCKET in route.known + route.likely:
        return "spoken"
    return "unspoken" if _LIVE_SOCKETS.search(route.path) else "other"


def read_frame(path: str, frame: bytes) -> Request | None:
    """The request in a client's frame on a spoken socket, or None if the frame starts no reply.

    Raises what `read` does.
    """
    document = load_request(_plain(frame, ""))
    kind = document.get("type") if isinstance(document, dict) else None
    # Steering makes the provider start a reply by itself, and named streams interleave their replies.
    if kind in ("response.steer", "response.append") or (kind == "response.create" and document.get("stream_id")):
        raise UnspokenError("The proxy guards one reply at a time on a socket, each begun by `response.create`.")
    return Request(SOCKET, path, frame, document, socket=True) if kind == "response.create" else None


def error_frame(message: str) -> bytes:
    """An error for a spoken socket. Its status tells the client not to try again."""
    return dump({**SOCKET.error_event(message), "status": 400})


def _plain(body: bytes, encoding: str) -> bytes:
    if len(body) > MAX_REQUEST_BYTES or len(body := decoder(encoding)(body)) > MAX_REQUEST_BYTES:
        raise LimitError(f"The request is larger than {MAX_REQUEST_BYTES >> 20} MiB.")
    return body


def _choose(route: _Route, document: Json) -> Wire | None:
    """The wire that the path names, if the shape agrees. Otherwise the shape alone decides."""
    named = [wire for wire in route.known or route.counting or route.likely if wire.fits(document)]
    if len(named) == 1:
        return named[0]
    fallback = named[-1] if named else None
    try:
        return next((wire for wire in named or WIRES if wire.fits(document) and wire.resembles(document)), fallback)
    except SHAPE_ERRORS:
        return fallback


def _offers_tools(path: str, document: Json) -> bool:
    if "assistant_id" in document and path.endswith("/runs") and "/threads/" in path:
        return True  # The tools are stored with the assistant.
    if not _NESTS_REQUESTS.search(path):
        return _lists_tools(document) and (bool(_route(path).known) or not _PROMPT_KEYS.isdisjoint(document))
    pending: list[Any] = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, dict) and _lists_tools(value):
            return True
        pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return False


def _lists_tools(document: Json) -> bool:
    for key in _TOOL_LISTS:
        tools = document.get(key)
        tools = tools.get("tools") if isinstance(tools, dict) else tools
        if isinstance(tools, list) and any(isinstance(tool, dict) and _TOOL_KEYS & tool.keys() for tool in tools):
            return True
    return False
