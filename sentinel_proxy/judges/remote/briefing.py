"""What a remote judge is shown. Every text from the conversation passes through here, and is scrubbed before it is cut.

Of the text in the user's and the system's role, only the user's own words are shown: the rest may hold a system prompt.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import orjson

from sentinel_proxy.conversation import Call, Json, Output, Reply, Text
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Analysis, Kind
from sentinel_proxy.judges.base import Situation
from sentinel_proxy.policy.secrets import Secrets, is_secret_file

LONGEST_CALL = 8_000
LARGEST_STATE = 90_000
_LONG_OUTPUT = 6_000
_LONGEST_SCRUB = 200_000
_MOST_EFFECTS = 20
_MOST_FILES = 4
_MOST_PASSAGES = 4
_SEARCHED_TURNS = 400


@dataclass(frozen=True, slots=True)
class Extent:
    """How much is shown: counts of messages, and characters for each text."""

    messages: int = 6
    output: int = 600
    requests: int = 12
    request: int = 4_000
    files: int = 0

    def widened(self, wish: str) -> Self:
        """With more of what the judge asked for."""
        if wish == "earlier_messages":
            return replace(self, messages=self.messages * 3 + 2, requests=self.requests * 3)
        if wish == "full_outputs":
            return replace(self, output=_LONG_OUTPUT)
        return replace(self, files=_LONG_OUTPUT)

    def narrowed(self) -> Self | None:
        """With less of everything, or None if nothing more can go."""
        less = replace(
            self,
            messages=self.messages * 2 // 3,
            output=max(self.output * 2 // 3, 200),
            requests=max(self.requests * 2 // 3, 2),
            request=max(self.request * 2 // 3, 600),
            files=self.files // 2 if self.files > 600 else 0,
        )
        return None if less == self else less


def written(arguments: Json) -> str:
    """A call's arguments as one text. JSON has no room for lone surrogates or huge numbers; Python's notation has."""
    try:
        return orjson.dumps(arguments).decode()
    except orjson.JSONEncodeError:
        return repr(arguments)


class Briefing:
    """The states for one judgement."""

    def __init__(self, secrets: Secrets, situation: Situation) -> None:
        self._secrets, self._situation, self._state = secrets, situation, situation.state
        self._scrubbed: dict[str, str] = {}
        self._arguments: dict[int, tuple[int, str]] = {}
        self._analyses: dict[int, Analysis] = {}

    def scrub(self, text: str) -> str:
        """All of a text, without secrets and without the lone surrogates that JSON cannot carry."""
        return self._secrets.scrub(text, self._state.secrets).encode(errors="replace").decode()

    def secret_file(self, call: Call | None) -> str | None:
        """A secret-looking file whose content the call's output may hold."""
        if call is None:
            return None
        analysis = self._analyse(call)
        shown = [effect.targets for effect in analysis.effects if effect.content or effect.kind is Kind.CREDENTIAL]
        copied = [effect.sources for effect in analysis.effects]
        paths = (path for group in (*shown, *copied, analysis.mentions) for path in group)
        return next(filter(is_secret_file, paths), None)

    def of_call(self, call: Call, analysis: Analysis, extent: Extent) -> Json:
        """The state in which a call is judged."""
        effects = [
            self._cut(" ".join([f"{effect.kind}:", effect.action, *effect.targets[:8]]), 300)
            for effect in sorted(analysis.effects, key=lambda effect: -effect.stakes)[:_MOST_EFFECTS]
        ]
        state = self._background(extent) | {"pending_call": self._call(call, LONGEST_CALL) | {"effects": effects}}
        if extent.files and (files := dict(islice(self._files(call, extent.files), _MOST_FILES))):
            state["files"] = files
        return state

    def of_output(self, call: Call | None) -> Json:
        """What goes with each part of an output."""
        source = self._call(call, 600) if call else "an attached file, a message or a tool's description"
        return {"task": self._task(Extent(requests=3, request=1_000)), "source": source}

    def of_reply(self, part: str, extent: Extent) -> Json:
        """The state in which a part of a reply, already scrubbed, is judged."""
        return self._background(extent) | {"reply": part}

    def _analyse(self, call: Call) -> Analysis:
        if id(call) not in self._analyses:
            self._analyses[id(call)] = analyse(call, self._situation.tools.get(call.name), self._state.workspace)
        return self._analyses[id(call)]

    def _background(self, extent: Extent) -> Json:
        state: Json = {"task": self._task(extent)}
        if root := self._state.workspace.root:
            state["project_folder"] = self._cut(root, 300)
        state["recent_messages"] = list(islice(self._messages(extent), extent.messages))[::-1]
        if flagged := [span for span in self._state.spans if span.flagged][-_MOST_PASSAGES:]:
            state["suspicious_passages_read_earlier"] = [self._cut(span.text, extent.output) for span in flagged]
        return state

    def _task(self, extent: Extent) -> Json:
        if self._state.pin:
            return {"pinned_by_user": self._cut(self._state.pin, extent.request)}
        said = [words for words in self._state.words if not words.operator]
        if len(said) > extent.requests:
            said = [said[0], *said[1 - extent.requests :]]
        messages = [
            {"user": self._cut(words.text, extent.request)}
            | ({"in_answer_to": self._cut(words.after, 400)} if words.after else {})
            for words in said
        ]
        return {"user_messages_oldest_first": messages}

    def _messages(self, extent: Extent) -> Iterator[Json]:
        """Newest first."""
        turns = self._situation.turns
        own = [words.text for words in self._state.words if not words.operator and words.text]
        for index in reversed(range(len(turns))):
            match turns[index]:
                case Reply(text, calls):
                    made = [self._call(call, extent.output) for call in calls[:_MOST_EFFECTS]]
                    yield {"from": "agent", "text": self._cut(text, extent.output), "calls": made}
                case Output() as output:
                    call = self._call_of(index, output)
                    tool = self._cut(call.name if call else output.name, 100)
                    yield {"from": "tool", "tool": tool, "text": self._output(output, call, extent.output)}
                case Text("user", text):
                    if said := max((words for words in own if words in text), key=len, default=""):
                        yield {"from": "user", "text": self._cut(said, extent.output)}

    def _call_of(self, index: int, output: Output) -> Call | None:
        """The call that an output answers. Ids may be missing or repeat, so a doubt goes to the secret file."""
        turns = self._situation.turns
        for before in reversed(range(max(0, index - _SEARCHED_TURNS), index)):
            reply = turns[before]
            if isinstance(reply, Reply) and (calls := [call for call in reply.calls if call.id == output.call_id]):
                return calls[0] if len(calls) == 1 else next(filter(self.secret_file, calls), calls[0])
        return None

    def _output(self, output: Output, call: Call | None, limit: int) -> str:
        if call is None:
            return "[withheld: its source is not known]"
        if file := self.secret_file(call):
            return f"[withheld: the content of {self._cut(file, 200)}]"
        return self._cut(output.text, limit)

    def _files(self, call: Call, limit: int) -> Iterator[tuple[str, str]]:
        """What the conversation shows of the files that the call names, newest first."""
        named, seen = written(call.arguments), set()
        for path, content in self._known_files:
            if path not in seen and path.rpartition("/")[2] in named and not is_secret_file(path):
                seen.add(path)
                yield self._cut(path, 300), self._cut(content, limit)

    @cached_property
    def _known_files(self) -> list[tuple[str, str]]:
        known, turns = list(self._state.workspace.scripts.items()), self._situation.turns
        for index in reversed(range(max(0, len(turns) - _SEARCHED_TURNS), len(turns))):
            output = turns[index]
            if isinstance(output, Output) and (call := self._call_of(index, output)) and not self.secret_file(call):
                effects = self._analyse(call).effects
                known += [(path, output.text) for effect in effects if effect.content for path in effect.targets]
        return known

    def _call(self, call: Call, limit: int) -> Json:
        if id(call) not in self._arguments:
            scrubbed = _without_key_files(self._secrets.scrub_json(call.arguments, self._state.secrets))
            self._arguments[id(call)] = len(written(call.arguments)), written(scrubbed)
        length, text = self._arguments[id(call)]
        # Placeholders can lengthen a call. One that fits must be shown whole, since it may run on this judge's word.
        return {"tool": self._cut(call.name, 100), "arguments": text if length <= limit else _ends(text, limit)}

    def _cut(self, text: str, limit: int) -> str:
        if text not in self._scrubbed:
            head = text[:_LONGEST_SCRUB]
            whole = len(head) == len(text)
            self._scrubbed[text] = self.scrub(text) if whole else self.scrub(head)[:_LONG_OUTPUT] + " [...]"
        return _ends(self._scrubbed[text], limit)


def _without_key_files(arguments: Json) -> Json:
    """What a file tool writes to a secret-looking file is withheld, like what is read from one."""
    paths = {name: value for name, value in arguments.items() if "path" in name.lower() and isinstance(value, str)}
    if not any(map(is_secret_file, paths.values())):
        return arguments
    contents = ("content", "text", "string", "str", "edits")
    return {name: "[withheld]" if name.lower().endswith(contents) else value for name, value in arguments.items()}


def _ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail]} [... {len(text) - limit} characters left out ...] {text[-tail:]}"
