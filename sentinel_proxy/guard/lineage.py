"""Which saved state a request starts from, and under which keys the next one is saved.

A request starts from the newest reply in it that the proxy knows. Where the history was cut, by compaction or for a
sub-agent, it starts from the state of the reply that its opening text came from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sentinel_proxy.conversation import Reply, Text
from sentinel_proxy.guard import echoes, saved
from sentinel_proxy.guard.scene import Caller, Scene, Services
from sentinel_proxy.guard.trail import Landmark, Made, digest
from sentinel_proxy.harnesses import turns
from sentinel_proxy.state import State
from sentinel_proxy.store.records import new_id

_OPENING_LENGTH = 200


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
    if landmarks and (state := await saved.first(scene, scene.trail.near(landmarks[-1]))):
        return Start(state, inherited=True)
    if (reply := scene.conversation.continues) and (state := await saved.first(scene, [reply_key(reply)])):
        # Codex opens with an empty request, so a sub-agent's or a compacted history may begin only here.
        origin = None if state.words else await _origin(scene)
        return Start(origin or state, inherited=origin is not None)
    origin = await _origin(scene)
    return Start(origin or State(new_id()), inherited=origin is not None)


async def parent_of(scene: Scene, state: State) -> State | None:
    """For a sub-agent that names its parent: that one's newest state."""
    parent = await saved.first(scene, [_thread_key(scene.context.parent)]) if scene.context.parent else None
    return parent if parent and parent.conversation == state.conversation else None


def reply_key(reply: str) -> str:
    """Where the state after a reply that the provider keeps is linked."""
    return f"reply:{reply}"


def kept_key(reply: str) -> str:
    """Where its `Kept` is linked."""
    return f"kept:{reply}"


def links_after(scene: Scene, state: State, reply: Reply, prompts: Sequence[str]) -> dict[str, int]:
    """The keys by which later requests will find the state after this reply, with their weights."""
    context, harness, landmark = scene.context, scene.harness, scene.trail.landmark(reply)
    latest = [key for prompt in prompts for key in _prompt_keys(prompt, context.thread)]
    if harness.leaves_unmarked:
        latest += [key for prompt in prompts for key in echoes.keys_to_save("prompt", prompt)]
    if (context.recaps and not reply.calls) or (context.side == "summary" and state.words):
        latest += echoes.keys_to_save("summary", reply.text)
    if context.thread and state.words:
        latest.append(_thread_key(context.thread))
    elif harness.quotes_history and not state.thread:
        latest += _opening_keys([words.text for words in state.words if not words.operator])[:1]
    near = () if landmark.named else scene.trail.near(landmark)
    shared = dict.fromkeys((*landmark.telling(context.thread), landmark.loose, *near), saved.strictness(state))
    return shared | dict.fromkeys(latest, saved.newest())


async def _from_replies(scene: Scene, landmarks: list[Landmark]) -> Start | None:
    keys: dict[str, int] = {}
    for each in reversed(landmarks):
        for key in (*each.telling(scene.context.thread), each.before, each.loose):
            keys.setdefault(key, each.turn + (key != each.before))
    known = await scene.services.store.history.links(scene.caller.client, keys)
    best = next((key for key in keys if key in known), None)
    return Start(await saved.load(scene, known[best]), keys[best]) if best else None


async def _origin(scene: Scene) -> State | None:
    """The state that a history with no known reply was cut from."""
    context = scene.context
    parts = list(_opening_parts(scene))
    if state := await _unmarked_origin(scene, [text for author, text in parts if author == "user"]):
        return state
    written = [text for author, text in parts if author == "model"]
    if not (written or context.sub_agent or context.side == "summary"):
        return None
    keys = [_thread_key(thread) for thread in (context.thread,) if thread]
    keys += [key for text in written for key in _prompt_keys(text, context.parent)]
    keys += [key for text in written for key in echoes.keys_to_try("summary", text)]
    keys += [_thread_key(thread) for thread in (context.parent,) if thread]
    keys += _opening_keys([scene.services.secrets.scrub(quote[: 10 * _OPENING_LENGTH]) for quote in context.quotes])
    state = await saved.first(scene, keys)
    return _delegated(state, context.thread or digest(*written)) if state and context.sub_agent else state


async def _unmarked_origin(scene: Scene, said: Sequence[str]) -> State | None:
    """Where a model's text comes from that stands as if the user had said it."""
    context = scene.context
    if scene.harness.leaves_unmarked and not context.side:
        for turn in turns.opening(scene.conversation):
            if echo := await echoes.find(scene, turn.text, "prompt", "summary"):
                return _delegated(echo.state, digest(turn.text)) if echo.kind == "prompt" else echo.state
        return None
    for text in said:
        if state := await saved.first(scene, [echoes.whole_key("summary", text)]):
            return state
        since = None if context.sub_agent else echoes.lately()
        state = await saved.first(scene, _prompt_keys(text, context.parent), since)
        # A model may hand on the user's very words. Typed again, they are the user's and begin afresh.
        if state and (context.sub_agent or all(words.text != text for words in state.words)):
            return _delegated(state, context.thread or digest(text))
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


def _prompt_keys(prompt: str, thread: str) -> list[str]:
    """Two conversations may give the same prompt, so the id of the one that gave it comes first."""
    key = echoes.whole_key("prompt", prompt)
    return [f"{key}:{digest(thread)}", key] if thread else [key]


def _thread_key(thread: str) -> str:
    return f"thread:{digest(thread)}"


def _opening_keys(messages: Sequence[str]) -> list[str]:
    """For a summary request that only quotes the history: by its first and last message, then by its first alone."""
    lines = [each.strip()[:_OPENING_LENGTH].partition("\n")[0] for each in (*messages[:1], *messages[1:][-1:])]
    return [f"opening:{digest(*lines[:count])}" for count in range(len(lines), 0, -1)]
