"""JSON, read three ways: quickly for a request, warily for a response, and exactly for a rewrite."""

import codecs
import json
import re
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import orjson

from sentinel_proxy.conversation import Json
from sentinel_proxy.errors import LimitError, UnreadableError
from sentinel_proxy.wires.limits import MAX_ARGUMENT_NESTING, MAX_REQUEST_NESTING, MAX_RESPONSE_NESTING

_ARGUMENT_KEYS = frozenset({"action", "args", "arguments", "input", "operation"})
_DEEPEST_DUMP = 254
"""orjson writes no more levels than this."""
_SURROGATES = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)

SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError)
"""What Python raises when a document holds a value of the wrong type."""


class Doubled(dict[str, Any]):
    """An object in which a key stood twice with different values. Parsers disagree on which one counts."""


class Expecting:
    """A context that turns a wrong shape, met anywhere inside, into an `UnreadableError`."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, RecursionError):
            raise LimitError(f"The {self._what} is nested too deeply.") from None
        if isinstance(error, SHAPE_ERRORS):
            cause = f"{type(error).__name__}: {str(error)[:200]}"
            raise UnreadableError(f"The {self._what} is malformed ({cause}).") from error


READING_REQUEST, READING_RESPONSE = Expecting("request"), Expecting("response")


def load_request(body: bytes) -> Any:
    """Parse a request. Half a surrogate pair, which Node leaves when it cuts a string, reads as U+FFFD."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(body)
    body = _without_lone_surrogates(body.removeprefix(codecs.BOM_UTF8))
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:
            raise LimitError(f"The request is nested more than {MAX_REQUEST_NESTING} levels deep.") from None
        with suppress(ValueError, RecursionError):
            return _load_any_number(body.decode())
        raise UnreadableError(f"The request is not JSON: {error}.") from None


def load_events(payloads: list[bytes]) -> list[Any]:
    """Parse events as the most lenient client would. Arguments with a repeated key come back as `Doubled`.

    Raises `ValueError` for what is not JSON, and `UnreadableError` for a repeated key outside of arguments.
    """
    try:
        events = list(map(orjson.loads, payloads))
        if _kept_every_key(b"".join(payloads), events):
            return events
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        pass
    return [_load_warily(payload.decode(errors="replace"), arguments=False) for payload in payloads]


def load_arguments(text: str) -> Any:
    """Parse a call's arguments. They are `Doubled` if a key is repeated anywhere. Raises `ValueError`."""
    try:
        value = orjson.loads(text)
        if _kept_every_key(text.encode(), value):
            return value
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        pass
    return _load_warily(text, arguments=True)


def is_object(text: str) -> bool:
    """The text is one whole JSON object, with something in it."""
    with suppress(ValueError):
        return text.rstrip().endswith("}") and bool(load_arguments(text))
    return False


def load_exactly(raw: bytes) -> Any:
    """Parse so that `dump` gives every value back: integers of any size, and lone surrogates."""
    try:
        return msgspec.json.decode(raw)
    except ValueError:
        return json.loads(raw.decode("utf-8-sig", errors="replace"))


def dump(value: Any) -> bytes:
    """Compact JSON, with keys in their order."""
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def portable(value: Json) -> Json:
    """The same object, with nothing in it that other modules could not encode."""
    if _is_portable(value):
        return value
    value = dict(load_request(dump(value)))
    if not _is_portable(value):
        raise LimitError(f"A call's arguments are nested more than {MAX_ARGUMENT_NESTING} levels deep.")
    return value


def joined(pieces: list[str]) -> str:
    """Join deltas. A surrogate pair that was cut in two becomes one character again, and a lone half U+FFFD."""
    text = "".join(pieces)
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def string(value: Any) -> str:
    """A field that should be a string, and that some providers leave null."""
    return value if isinstance(value, str) else ""


def dig(value: Any, *keys: str) -> Any:
    """What lies under these keys, or None if anything on the way is no object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(holder: Json, key: str) -> list[Any]:
    """The list under a key. Google's APIs take one object in place of a list, so that becomes a list here."""
    value = holder.get(key)
    if isinstance(value, dict):
        value = holder[key] = [value]
    return value if isinstance(value, list) else []


def replace(node: Json, new: Json) -> None:
    """Change an object in place, so that the list which holds it need not be found."""
    node.clear()
    node.update(new)


def _is_portable(value: Any) -> bool:
    # Starting this far down, orjson checks the depth too, at no further cost.
    for _ in range(_DEEPEST_DUMP - MAX_ARGUMENT_NESTING):
        value = [value]
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError:
        return False
    return True


def _number(text: str) -> Any:
    """A number as orjson reads it, or its text if no float holds it. Python clients also write `NaN`."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


_load_any_number = partial(json.loads, parse_int=_number, parse_float=_number, parse_constant=_number)


def _without_lone_surrogates(raw: bytes) -> bytes:
    return _SURROGATES.sub(lambda escape: rb"\ufffd" if escape[1] else escape[0], raw)


def _kept_every_key(raw: bytes, value: Any) -> bool:
    # A key that the parser dropped takes its quotes with it. Only an escaped quote could make up for them.
    return orjson.dumps(value).count(b'"') == raw.count(b'"') and rb"\u0022" not in raw


def _load_warily(text: str, *, arguments: bool) -> Any:
    try:
        return _vetted(_load_any_number(text, object_pairs_hook=_object), 1, arguments)[0]
    except RecursionError:
        raise _too_deep() from None


def _object(pairs: list[tuple[str, Any]]) -> Json:
    merged = dict(pairs)
    differs = len(merged) < len(pairs) and any(merged[key] != value for key, value in pairs)
    return Doubled(merged) if differs else merged


def _vetted(value: Any, depth: int, arguments: bool) -> tuple[Any, bool]:
    """Enforce the nesting limit, and carry `Doubled` up to the top of the arguments that hold it."""
    if not isinstance(value, dict | list):
        return value, False
    if depth > MAX_RESPONSE_NESTING:
        raise _too_deep()
    doubled = isinstance(value, Doubled)
    if doubled and not arguments:
        raise UnreadableError("An event of the response repeats a key, so clients could read it differently.")
    children: Any = value
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        children[key], below = _vetted(children[key], depth + 1, arguments or key in _ARGUMENT_KEYS)
        doubled |= below and arguments
    return Doubled(value) if doubled and isinstance(value, dict) else value, doubled


def _too_deep() -> LimitError:
    return LimitError(f"The response is nested more than {MAX_RESPONSE_NESTING} levels deep.")
