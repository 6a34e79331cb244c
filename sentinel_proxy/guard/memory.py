"""How a state changes. Each function returns the new state, and keeps every part of it within a bound."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sentinel_proxy.effects.model import Analysis, Kind, Workspace
from sentinel_proxy.guard.scene import Services
from sentinel_proxy.guard.trail import Made
from sentinel_proxy.policy.secrets import is_secret_file
from sentinel_proxy.state import Permit, Reading, Secret, Span, State, Words

QUESTION_LENGTH = 2000

_WHOLE_QUESTIONS, _OLD_QUESTION_LENGTH = 3, 200
_MESSAGE_LENGTH = 32_000
_ALL_WORDS_LENGTH = 160_000
_SPANS_OF_EACH_KIND = 24
_SECRETS = 1000
_CODES = 32
_PERMITS = 256
_SOURCES = 200
_NETWORK = (Kind.FETCH, Kind.SEND)


def heard(state: State, words: Words) -> State:
    """Add the user's words. Past the bound, the oldest go, except for the first task."""
    text = words.text
    if len(text) > _MESSAGE_LENGTH:
        text = f"{text[: _MESSAGE_LENGTH // 2]}\n…\n{text[-_MESSAGE_LENGTH // 2 :]}"
    words = replace(words, text=text, after=words.after[-QUESTION_LENGTH:])
    if words.operator:
        return replace(state, words=(words, *(each for each in state.words if not each.operator)))
    older = (replace(each, after=each.after[-_OLD_QUESTION_LENGTH:]) for each in state.words[:-_WHOLE_QUESTIONS])
    kept = [*older, *state.words[-_WHOLE_QUESTIONS:], words]
    excess = sum(len(each.text) + len(each.after) for each in kept) - _ALL_WORDS_LENGTH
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
    """Watch further values. Past the bound, the name with the most loses its oldest, as for a log full of tokens."""
    if not secrets:
        return state
    watched = list(_joined(state.secrets, secrets))
    names = Counter(secret.name for secret in watched)
    while len(watched) > _SECRETS:
        [(name, _)] = names.most_common(1)
        names[name] -= 1
        del watched[next(at for at, secret in enumerate(watched) if secret.name == name)]
    return replace(state, secrets=tuple(watched))


def with_permit(state: State, permit: Permit) -> State:
    """Add someone's leave."""
    return replace(state, permits=(*state.permits, permit)[-_PERMITS:])


def with_codes(state: State, codes: Iterable[str]) -> State:
    """Note codes that were offered."""
    return replace(state, codes=_joined(state.codes, codes)[-_CODES:])


def briefed(state: State, parent: State) -> State:
    """Bring a sub-agent up to date with what the user has told its parent."""
    return replace(
        state, words=parent.words, pin=parent.pin, permits=_joined(parent.permits, state.permits)[-_PERMITS:]
    )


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

    after, known = state.workspace, set(before.made)
    return replace(
        after,
        made=tuple(path if path in known else services.secrets.scrub(path, state.secrets) for path in after.made),
        scripts=clean(after.scripts, before.scripts),
        downloads=clean(after.downloads, before.downloads),
        variables=clean(after.variables, before.variables),
    )


def _joined[T](first: Iterable[T], second: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys((*first, *second)))
