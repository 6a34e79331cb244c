"""An agent as its hooks show it: the calls and outputs in their events, and who wrote a prompt."""

from collections.abc import Iterable, Iterator, Mapping

import orjson

from sentinel_proxy.conversation import Call, Conversation, Json, Output, Text
from sentinel_proxy.harnesses import Context, Harness, Part
from sentinel_proxy.harnesses.claude_code import ClaudeCode
from sentinel_proxy.harnesses.codex import Codex
from sentinel_proxy.harnesses.reading import json_object

_ON_THE_WIRE: Mapping[str, Harness] = {"claude": ClaudeCode(), "codex": Codex()}
_ASKING = frozenset({"AskUserQuestion", "ExitPlanMode"})
_WRITING = frozenset({"Edit", "MultiEdit", "NotebookEdit", "TodoWrite", "Write"})
"""Their events repeat the whole file, while the model reads only that the call worked."""
_UNREAD = frozenset({"base64", "prompt", "type"})


class Hooked(Harness):
    """One event's view of an agent. A labelled block is none of the user's."""

    def __init__(self, agent: str, folders: tuple[str, ...]) -> None:
        self._agent, self._folders = _ON_THE_WIRE[agent], folders
        self.name = self._agent.name

    def context(self, conversation: Conversation, headers: Mapping[str, str]) -> Context:
        return Context(folders=self._folders)

    def parts(self, text: Text, conversation: Conversation, turn: int) -> Iterable[Part]:
        if text.label:
            return (Part("model" if text.label == "delegated" else "harness", text.text),)
        return self._agent.parts(text, conversation, turn)

    def answers(self, call: Call, output: Output) -> Iterable[tuple[str, str]]:
        match call.name, json_object(output.text) if call.name in _ASKING else None:
            case "AskUserQuestion", {"answers": {**given}}:
                return [(str(question), str(answer)) for question, answer in given.items()]
            case "ExitPlanMode", {"plan": str(plan)}:
                return [(plan, "Yes")]
        return self._agent.answers(call, output)

    def delegation(self, call: Call) -> str | None:
        return self._agent.delegation(call)


def call_of(event: Json) -> Call:
    """The call that an event is about."""
    name, given = event["tool_name"], event["tool_input"]
    arguments = given if isinstance(given, dict) else {"input": given}
    if name == "apply_patch" and "command" in arguments:
        arguments = {"input": arguments["command"]}
    elif name == "Bash":
        # The event names the shell's folder, so the guard need not follow each `cd`.
        arguments = {**arguments, "workdir": event["cwd"]}
    # Codex runs a tool's namespace into its name.
    return Call(event.get("tool_use_id", ""), name.removeprefix("collaboration"), arguments)


def output_of(event: Json) -> str:
    """What the model reads of a call's result."""
    result = event.get("tool_response", event.get("error"))
    if event["tool_name"] in _ASKING:
        return orjson.dumps(result).decode()
    if event["tool_name"] in _WRITING:
        return ""
    return "\n".join(_texts(result, () if event["tool_name"].startswith("mcp__") else _UNREAD))


def _texts(value: object, unread: Iterable[str]) -> Iterator[str]:
    match value:
        case str(text) if text:
            yield text
        case {"type": "image" | "audio", "data": str(blob), **rest} if " " not in blob:
            yield from _texts(rest, unread)
        case dict():
            for key, each in value.items():
                if " " in key:  # a key can be a sentence too
                    yield key
                if key not in unread:
                    yield from _texts(each, unread)
        case list():
            for each in value:
                yield from _texts(each, unread)
