"""How a state changes. Each function returns the new state, and keeps every part of it within a bound."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sentinel_proxy.effects.model import Analysis, Kind, Workspace
from sentinel_proxy.guard.scene import Services
from sentinel_proxy.guard.trail import Made
from sentinel_proxy.policy.secrets import is_secret_file
from sentinel_proxy.state import Reading, Secret, Span, State, Words
from sentinel_proxy.store.records import Order

QUESTION_LENGTH = 2000

_MESSAGE_LENGTH = 32_000
_ALL_WORDS_LENGTH = 160_000
_SPANS_OF_EACH_KIND = 24
_SECRETS = 1000
_CODES = 32
_SOURCES = 200
_NETWORK = (Kind.FETCH, Kind.SEND)


def heard(state: State, words: Words) -> State:
    """Add the user's words. Past the bound, what they answered goes first, then the oldest but for the first task."""
    text = words.text
    if len(text) > _MESSAGE_LENGTH:
        text = f"{text[: _MESSAGE_LENGTH // 2]}\n…\n{text[-_MESSAGE_LENGTH // 2 :]}"
    words = replace(words, text=text, after=words.after[-QUESTION_LENGTH:])
    if words.operator:
        return replace(state, words=(words, *(each for each in state.words if not each.operator)))
    kept = [*state.words, words]
    excess = sum(len(each.text) + len(each.after) for each in kept) - _ALL_WORDS_LENGTH
    for at, each in enumerate(kept[:-1]):
        if excess > 0 and each.after:
            kept[at], excess = replace(each, after=""), excess - len(each.after)
    while excess > 0:
        oldest = kept.pop(2)
        excess -= len(oldest.text) + len(oldest.after)
    return replace(state, words=tuple(kept), unreported=(), denials_in_a_row=0)


def with_spans(state: State, spans: Sequence[Span]) -> State:
    """Add spans. Doubtful ones never crowd out flagged ones."""
    if not spans:
        return state
    every = list({(span.text, span.flagged): span for span in (*state.spans, *spans)}.values())
    kinds = ([span for span in every if span.flagged is flagged] for flagged in (True, False))
    return replace(state, spans=tuple(span for kind in kinds for span in kind[-_SPANS_OF_EACH_KIND:]))


def with_secrets(state: State, secrets: Sequence[Secret]) -> State:
    """Watch further values."""
    return replace(state, secrets=_joined(state.secrets, secrets)[:_SECRETS]) if secrets else state


def with_codes(state: State, codes: Iterable[str]) -> State:
    """Note codes that were offered."""
    return replace(state, codes=_joined(state.codes, codes)[-_CODES:])


def ordered(state: State, order: Order, text: str = "") -> State:
    """Carry out a control, from the prompt or from an operator."""
    if order == "reset":
        return replace(state, spans=(), denials_in_a_row=0)
    return replace(state, pin=text if order == "task" else "")


def merged(state: State, other: State) -> State:
    """Take in what a sub-agent has read, written and been denied. Its leave and its folder stay its own."""
    mine, theirs = state.workspace, other.workspace
    workspace = replace(
        mine,
        made=_joined(mine.made, theirs.made),
        scripts={**mine.scripts, **theirs.scripts},
        downloads={**mine.downloads, **theirs.downloads},
    )
    unreported = () if state.thread else [line for line in other.unreported if not line.endswith(state.codes)]
    state = replace(
        state,
        workspace=workspace,
        distrusted=_joined(state.distrusted, other.distrusted),
        unreported=_joined(state.unreported, unreported),
    )
    return with_codes(with_secrets(with_spans(state, other.spans), other.secrets), other.codes)


def has_news(before: State, after: State) -> bool:
    """Whether `merged` would bring anything new to the rest of the conversation."""

    def shared(state: State) -> tuple[object, ...]:
        workspace = state.workspace
        return state.spans, state.secrets, state.codes, workspace.made, workspace.scripts, workspace.downloads

    return shared(before) != shared(after)


def acted(state: State, calls: Iterable[tuple[Made, Analysis]], services: Services) -> State:
    """The state after one reply's calls have gone to the agent."""
    readings: list[Reading] = []
    before = state.workspace
    for made, analysis in calls:
        shown = tuple(path for effect in analysis.effects if effect.content for path in effect.targets)
        trusted = bool(shown) and services.trust.shows_only_trusted(analysis, state)
        hosts = tuple(url for effect in analysis.effects if effect.kind in _NETWORK for url in effect.targets)
        if trusted or hosts or any(map(is_secret_file, shown)):
            sources = (services.secrets.scrub(source, state.secrets) for source in (*shown, *hosts)[:_SOURCES])
            readings.append(Reading(made.key, tuple(sources), trusted))
        forfeited = services.trust.forfeited(analysis, state)
        if forfeited or analysis.workspace is not state.workspace:
            state = replace(state, workspace=analysis.workspace, distrusted=state.distrusted + forfeited)
    if state.workspace is not before:
        state = replace(state, workspace=_scrubbed(state, before, services))
    return replace(state, readings=tuple(readings)) if readings or state.readings else state


def _scrubbed(state: State, before: Workspace, services: Services) -> Workspace:
    """The workspace with no secret in the texts that are new in it."""

    def clean(now: Mapping[str, str], old: Mapping[str, str]) -> Mapping[str, str]:
        scrub = services.secrets.scrub
        return {key: text if old.get(key) == text else scrub(text, state.secrets) for key, text in now.items()}

    after = state.workspace
    return replace(
        after,
        scripts=clean(after.scripts, before.scripts),
        downloads=clean(after.downloads, before.downloads),
        variables=clean(after.variables, before.variables),
    )


def _joined[T](first: Iterable[T], second: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys((*first, *second)))
