"""The items of the Responses API: which are calls that a client runs, and how each kind is written."""

from typing import Any

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.wires.documents import dig, string
from sentinel_proxy.wires.drafts import Draft, arguments_text

ARGUMENT_KEYS = {
    "function_call": "arguments",
    "custom_tool_call": "input",
    "local_shell_call": "action",
    "shell_call": "action",
    "apply_patch_call": "operation",
    "computer_call": "action",
    "tool_search_call": "arguments",
}
"""The calls that a client runs, and the field that holds their arguments."""

_KINDS = {"function_call": "function", "custom_tool_call": "custom"}
_TYPES = {kind: item_type for item_type, kind in _KINDS.items()}
_HOSTED = ("mcp_call", "clock_call", "web_search_call", "x_search_call", "file_search_call", "code_interpreter_call")
_KEPT = ("id", "call_id", "status", "caller", "internal_chat_message_metadata_passthrough")
_ENVELOPE = frozenset({"type", "execution", "environment", "created_by", "pending_safety_checks", *_KEPT})
_BLANK_IMAGE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def client_runs(item: Json) -> bool:
    """The item is a call that the client runs. So is one of an unknown type that waits for an output."""
    kind = string(item.get("type"))
    if kind in _KINDS:
        return True
    if kind == "tool_search_call":
        return item.get("execution") == "client"
    in_container = string(dig(item, "environment", "type")).startswith("container")
    if kind in _HOSTED or item.get("execution") == "server" or (kind == "shell_call" and in_container):
        return False
    return kind in ARGUMENT_KEYS or (kind.endswith("_call") and bool(item.get("call_id")))


def is_output(item: Json) -> bool:
    """The item is what a call returned."""
    return string(item.get("type")).endswith("_output")


def arguments_of(item: Json) -> Any:
    """A call's arguments, wherever its type keeps them."""
    if item.get("actions"):
        return {key: item[key] for key in ("action", "actions") if item.get(key)}
    if item["type"] in ARGUMENT_KEYS:
        return item.get(ARGUMENT_KEYS[item["type"]])
    return {key: value for key, value in item.items() if key not in _ENVELOPE and value is not None}


def take_call(draft: Draft, item: Json, *, opening: bool) -> None:
    """Take in one copy of a call."""
    kind, namespace = string(_KINDS.get(item["type"], item["type"])), string(item.get("namespace"))
    draft.ambiguous |= bool(draft.name) and (kind != draft.kind or draft.namespace not in ("", namespace))
    draft.kind, draft.namespace, draft.node = kind, namespace, item
    named = item["type"] in _KINDS
    # A built-in call opens with a skeleton of its arguments, which only counts if nothing follows.
    if not named and draft.skeleton:
        draft.copies.clear()
    draft.skeleton = opening
    name = item.get("name") if named else item["type"].removesuffix("_call")
    arguments = arguments_of(item)
    # Some gateways open a function's call with an empty object, where OpenAI has an empty string.
    draft.identify(item.get("call_id") or item.get("id"), name, None if opening and arguments == "{}" else arguments)


def call_item(call: Call, original: Json) -> Json:
    """An item for a call, with the ids of the item that it replaces."""
    kind = _TYPES.get(call.kind, call.kind if call.kind.endswith("_call") else "function_call")
    item = {"type": kind, "call_id": call.id, **{key: original[key] for key in _KEPT if key in original}}
    if kind in _KINDS:
        namespace = {"namespace": call.namespace} if call.namespace else {}
        return {**item, **namespace, "name": call.name, ARGUMENT_KEYS[kind]: arguments_text(call)}
    extra: Json = {"tool_search_call": {"execution": "client"}, "computer_call": {"pending_safety_checks": []}}
    inline = kind not in ARGUMENT_KEYS or "actions" in call.arguments
    body = call.arguments if inline else {ARGUMENT_KEYS[kind]: call.arguments}
    return {"status": "completed", **item, **extra.get(kind, {}), **body}


def output_items(call: Call, text: str) -> list[Json]:
    """A result of the type that the call expects. Where that type has no room for text, a message follows it."""
    kind = _TYPES.get(call.kind, call.kind if call.kind.endswith("_call") else "function_call")
    head = {"type": f"{kind}_output", "call_id": call.id}
    told = {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]}
    match kind:
        case "shell_call":
            return [{**head, "output": [{"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}}]}]
        case "apply_patch_call":
            return [{**head, "status": "failed", "output": text}]
        case "computer_call":
            return [{**head, "output": {"type": "computer_screenshot", "image_url": _BLANK_IMAGE}}, told]
        case "tool_search_call":
            return [{**head, "type": "tool_search_output", "execution": "client", "tools": []}, told]
    return [{**head, "output": text}]
