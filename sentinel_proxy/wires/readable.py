"""Find the text that a model would read in content of any form: a string, a list of parts, or a tool's own JSON."""

from collections.abc import Iterator
from typing import Any

from sentinel_proxy.conversation import Json

type Slot = tuple[Any, Any]
"""A container, and the key or index under which it holds a string."""

_OPAQUE_KEYS = frozenset(
    {
        *("type", "id", "call_id", "tool_use_id", "toolUseId", "status", "role", "outcome", "detail", "format"),
        *("cache_control", "cachePoint", "citations", "signature", "encrypted_content", "encrypted_index"),
        *("media_type", "mime_type", "bytes", "file_id", "file_data", "image", "image_url", "video", "audio"),
        *("search_suggestions", "internal_chat_message_metadata_passthrough"),
    }
)
_MEDIA_TYPES = ("base64", "image", "input_image", "input_audio", "audio", "video", "computer_screenshot")
_FREE_KEYS = frozenset({"json", "data"})
"""Below these a tool chooses the keys, so none of them is opaque."""


def slots(holder: Any, key: Any, *, free: bool = False) -> Iterator[Slot]:
    """Every readable string at or below `holder[key]`, in order. `free` says that the value is a tool's own JSON."""
    pending = [(holder, key, free)]
    while pending:
        holder, key, free = pending.pop()
        value = holder[key]
        if isinstance(value, str):
            yield holder, key
        elif isinstance(value, list):
            pending += [(value, index, free) for index in reversed(range(len(value)))]
        elif not isinstance(value, dict):
            continue
        elif free:
            for name in reversed(value):
                pending.append((value, name, True))
                if " " in name:  # A key can be prose, too.
                    pending.append(([name], 0, True))
        elif value.get("type", "text") in ("text", "input_text", "output_text") and isinstance(value.get("text"), str):
            yield value, "text"
        elif value.get("type") not in _MEDIA_TYPES and "mime_type" not in value:
            pending += [(value, name, name in _FREE_KEYS) for name in reversed(value) if name not in _OPAQUE_KEYS]


def readable(value: Any, *, free: bool = False) -> str:
    """The readable strings of a value, one a line."""
    if isinstance(value, str):
        return value
    return "\n".join(holder[key] for holder, key in slots([value], 0, free=free))


def has_text(part: Json) -> bool:
    """A block of the user's or the system's holds text: plain, or as a document or a search result."""
    if isinstance(part.get("text"), str):
        return True
    return (part.get("type") in ("document", "search_result") or "guardContent" in part) and bool(readable(part))


def on_top(text: str, old: str) -> str:
    """Two texts, with a blank line between them unless the upper one ends its line itself."""
    return text + old if not old or text.endswith("\n") else f"{text}\n\n{old}"


def put_on_json(value: Any, text: str) -> Json:
    """A tool's own JSON with text first in it."""
    first = next(iter(value), None) if isinstance(value, dict) else None
    if first in ("output", "content", "result", "error") and isinstance(value[first], str):
        return {**value, first: on_top(text, value[first])}
    return {"warning": text, "output": value}
