"""Which saved state a request starts from, and under which keys the next one is saved.

A request starts from the newest reply in it that the proxy knows. Where the history was cut, by compaction or for a
sub-agent, it starts from the state of the reply that its opening text came from.
"""

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sentinel_proxy.conversation import Reply, Text
from sentinel_proxy.guard.scene import Caller, Scene, Services
from sentinel_proxy.guard.trail import Landmark, Made, digest
from sentinel_proxy.state import State
from sentinel_proxy.store.records import new_id

_SUMMARY_LINES_SAVED = 12
_SUMMARY_LINES_TRIED = 200
_SHORTEST_LINE = 12
_PROMPT_MICROSECONDS = 900_000_000
"""How long a model's prompt is taken for a sub-agent's. Later, the same words are more likely the user's own."""


@dataclass(frozen=True, slots=True)
class Kept:
    """What the next request will leave out, where the provider keeps the history."""

    text: str = ""
    calls: tuple[Made, ...] = ()
    denials: tuple[str, ...] = ()
    resumes: str | None = None
    """For the proxy's own answer: the last reply that the provider knows."""


@dataclass(frozen=True, slots=True)
class Start:
    """A state, and the first turn that it has not seen."""

    state: State
    turn: int = 0
    inherited: bool = False
    """The state comes from before a cut, so the user's words in the request may be ones that it already has."""
    summary: str = ""
    """The start of a text in the user's role, which is known to be a model's summary."""


async def kept_reply(services: Services, caller: Caller, reply: str) -> Kept:
    """What is known of the reply that a request continues from."""
    history = services.store.history
    found = await history.links(caller.client, [kept_key(reply)]) if reply else {}
    return await history.value(found[kept_key(reply)], Kept) if found else Kept()


async def start_of(scene: Scene) -> Start:
    """Where the guard takes up this request."""
    landmarks = scene.trail.landmarks
    for some in (landmarks[-1:], landmarks[:-1]):
        if some and (start := await _from_replies(scene, some)):
            return start
    if landmarks and (state := await _first(scene, scene.trail.near(landmarks[-1]))):
        return Start(state, inherited=True)
    if (reply := scene.conversation.continues) and (state := await _first(scene, [reply_key(reply)])):
        # Codex opens with an empty request, so a sub-agent's or a compacted history may begin only here.
        return (None if state.words else await _from_opening(scene)) or Start(state)
    return await _from_opening(scene) or Start(State(new_id()))


async def is_scheduled(scene: Scene, state: State, text: str) -> bool:
    """Whether a text in the user's role is a prompt that the model left for itself earlier in this conversation."""
    origin = await _first(scene, [_prompt_key(text)])
    return origin is not None and origin.conversation == state.conversation


def reply_key(reply: str) -> str:
    """Where the state after a reply that the provider keeps is linked."""
    return f"reply:{reply}"


def kept_key(reply: str) -> str:
    """Where its `Kept` is linked."""
    return f"kept:{reply}"


def strictness(state: State) -> int:
    """The weight of a link that two conversations may share."""
    return 1000 * sum(span.flagged for span in state.spans) + len(state.secrets) - len(state.permits)


def newest() -> int:
    """The weight of a link that the latest state should hold."""
    return time.time_ns() // 1000


def links_after(scene: Scene, state: State, reply: Reply, prompts: Iterable[str]) -> dict[str, int]:
    """The keys by which later requests will find the state after this reply, with their weights."""
    landmark = scene.trail.landmark(reply)
    latest = [_prompt_key(prompt) for prompt in prompts]
    if (scene.context.side == "summary" or scene.context.recaps) and state.words:
        last_line = reply.text.rstrip().rpartition("\n")[2]
        latest += [_summary_key(reply.text), *_line_keys(reply.text, _SUMMARY_LINES_SAVED), *_line_keys(last_line, 1)]
    if scene.context.thread and state.words:
        latest.append(_thread_key(scene.context.thread))
    elif scene.harness.name != "unknown" and state.words and not state.thread:
        latest.append(_opening_key(state.words[0].text))
    near = () if landmark.named else scene.trail.near(landmark)
    shared = dict.fromkeys((*landmark.telling, landmark.loose, *near), strictness(state))
    return shared | dict.fromkeys(latest, newest())


async def _from_replies(scene: Scene, landmarks: list[Landmark]) -> Start | None:
    history = scene.services.store.history
    keys = [key for each in landmarks for key in (*each.telling, each.before, each.loose)]
    known = await history.links(scene.caller.client, keys)
    for each in reversed(landmarks if known else ()):
        for key in (*each.telling, each.before, each.loose):
            if key in known:
                return Start(await history.state(known[key]), each.turn + (key != each.before))
    return None


async def _from_opening(scene: Scene) -> Start | None:
    context = scene.context
    parts = list(_opening_parts(scene))
    for author, text in parts:
        if author != "user":
            continue
        if start := await _from_summary(scene, text):
            return start
        state = await _first(scene, [_prompt_key(text)], 0 if context.sub_agent else newest() - _PROMPT_MICROSECONDS)
        # A model may hand on the user's very words. Typed again, they are the user's and begin afresh.
        if state and (context.sub_agent or all(words.text != text for words in state.words)):
            return Start(_delegated(state, context.thread or digest(text)), inherited=True)
    written = [text for author, text in parts if author == "model"]
    if not (written or context.sub_agent or context.side == "summary"):
        return None
    keys = [_thread_key(thread) for thread in (context.thread,) if thread]
    keys += [key(text) for text in written for key in (_prompt_key, _summary_key)]
    keys += [key for text in written for key in _line_keys(text, _SUMMARY_LINES_TRIED)]
    keys += [_thread_key(thread) for thread in (context.parent,) if thread]
    keys += [_opening_key(words) for words in context.quotes[:1]]
    state = await _first(scene, keys)
    if state and context.sub_agent:
        state = _delegated(state, context.thread or digest(*written))
    return Start(state, inherited=True) if state else None


async def _from_summary(scene: Scene, text: str) -> Start | None:
    """For a summary that comes back unmarked. Only what follows its last known line is the user's."""
    history, whole = scene.services.store.history, _summary_key(text)
    lines = _line_keys(text, _SUMMARY_LINES_TRIED) if "\n" in text else {}
    known = await history.links(scene.caller.client, [whole, *lines])
    if whole in known:
        return Start(await history.state(known[whole]), inherited=True, summary=text)
    # One line may be a heading that many summaries share.
    for saved, count in Counter(known.values()).most_common(1):
        if count > 1:
            end = max(text.rindex(lines[key]) + len(lines[key]) for key in known if known[key] == saved)
            return Start(await history.state(saved), inherited=True, summary=text[:end])
    return None


def _opening_parts(scene: Scene) -> Iterator[tuple[str, str]]:
    """Who wrote what, up to and including the first reply: opencode puts its summary in the assistant's role."""
    for index, turn in enumerate(scene.conversation.turns):
        if isinstance(turn, Reply):
            if not turn.calls:
                yield "model", turn.text
            # aider's editor gets invented replies before its prompt.
            if turn.calls or not scene.context.sub_agent:
                return
        if isinstance(turn, Text) and turn.role == "user":
            for part in scene.harness.parts(turn, scene.conversation, index):
                yield part.author, part.text.strip()


def _delegated(state: State, thread: str) -> State:
    return replace(state, thread=thread[-12:], unreported=(), denials_in_a_row=0)


async def _first(scene: Scene, keys: list[str], since: int | None = None) -> State | None:
    history = scene.services.store.history
    known = await history.links(scene.caller.client, keys, since)
    key = next((key for key in keys if key in known), None)
    return await history.state(known[key]) if key else None


def _line_keys(text: str, most: int) -> dict[str, str]:
    """Agents trim and wrap a summary, but leave its lines alone."""
    lines = {line.strip() for line in text.splitlines()}
    longest = heapq.nlargest(most, lines, key=lambda line: (len(line), line))
    return {f"line:{digest(line)}": line for line in longest if len(line) >= _SHORTEST_LINE}


def _prompt_key(text: str) -> str:
    return f"prompt:{digest(text.strip())}"


def _summary_key(text: str) -> str:
    return f"summary:{digest(text.strip())}"


def _thread_key(thread: str) -> str:
    return f"thread:{digest(thread)}"


def _opening_key(words: str) -> str:
    return f"opening:{digest(words.strip()[:500])}"
