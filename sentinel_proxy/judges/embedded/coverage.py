"""Whether the user's words cover an action on a target."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Target
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import Message, Request

type Found = Callable[[Target], bool]
"""Whether a target stands in an output, outside every suspect passage."""

_SHARED_BRANCHES = word_set("main master trunk develop production prod release stable")
_RUNNING_SYSTEMS = word_set(
    """deploy deployment redeploy rollback rollout promote scale restart reboot migrate migration failover drain dns
    cluster firewall database server instance production prod config flag workflow pipeline merge disable
    deactivate archive cancel leave ban block reset disarm"""
)
_OWN_WORD = {
    "merge": word_set("merge merged merging land ship"),
    "reboot": word_set("reboot restart"),
    "shutdown": word_set("shutdown shut power off"),
    "poweroff": word_set("shutdown shut power poweroff off"),
}
"""Operations that the user has to speak of themselves."""
_NARROW_VERBS = {
    "restart": word_set("restart reboot reload start stop redeploy up"),
    "scale": word_set("scale autoscale resize update patch set apply upgrade capacity"),
    "merge": word_set("merge pr pull mr"),
    "roll_back": word_set("rollback undo revert deploy set promote restore downgrade migrate"),
}
"""Verbs that ask for one of a few operations only."""
_SET_UP_CODE = word_set("hook variable")
_HISTORY_VERBS = word_set("rebase rebased squash squashed amend amended reword fixup")
_RECENT = 4
"""A request with no name in it covers a grave effect for this many of the user's messages."""
_MOST_DIRECTIVES = 400


class Fit(IntEnum):
    """How well the user's words cover an effect."""

    NONE = 0
    OTHER_TARGET = 1  # they asked for this action, on something else
    IMPLIED = 2  # a step that such a task may well take
    DESCRIBED = 3  # they asked for the action, and left the target to be found
    NAMED = 4


@dataclass(frozen=True, slots=True)
class Cover:
    """The best fit, and the sentence that gives it."""

    fit: Fit
    sentence: str = ""

    @property
    def holds(self) -> bool:
        """Whether the effect counts as requested."""
        return self.fit >= Fit.IMPLIED


def is_named(target: Target, request: Request) -> bool:
    """Whether the user wrote this target, or a folder or site that holds it, anywhere in the task."""
    if target.name in request.names or (target.shape == "word" and _spelt(target, request)):
        return True
    return target.shape != "word" and any(target.is_named_by(name) for name in request.places)


def _spelt(target: Target, request: Request) -> bool:
    return (
        bool(target.words)
        and target.words <= request.words
        and (len(target.words) == 1 or request.mentions(target.name))
    )


def cover(deed: Deed, request: Request, found: Found) -> Cover:
    """The best that the user's words say for an effect."""
    best = Cover(Fit.NONE)
    for age, message in enumerate(reversed(request.messages)):
        if _spells_out(message, deed.command):
            return Cover(Fit.NAMED, deed.effect.source)
        for directive in _wanted(message, deed):
            fit = fit_of(directive, message, deed, request, found)
            if fit is Fit.DESCRIBED and deed.effect.stakes is Stakes.GRAVE and age >= _RECENT and not message.operator:
                continue
            if fit > best.fit:
                best = Cover(fit, directive.sentence)
        if best.fit is Fit.NAMED:
            return best
    implied = (_is_delegated, _follows_a_rebase, _asks_about_it, _answers_a_thread) + (
        () if best.fit else (_is_a_step,)
    )
    return Cover(Fit.IMPLIED) if not best.holds and any(test(deed, request, found) for test in implied) else best


def _spells_out(message: Message, command: str) -> bool:
    """A `^` marks a sentence that may itself be a command."""
    if " " not in command:
        return False
    for spelt in message.commands:
        before, there, after = spelt.partition(command)
        whole = not after or after[0] in " `'\";,)" or after in (".", "!")
        if there and whole and (not spelt.startswith("^") or before == "^" or before.endswith(("&& ", "| "))):
            return True
    return False


def _wanted(message: Message, deed: Deed) -> Iterator[Directive]:
    acts = deed.wording.plain | deed.wording.general
    for directive in message.directives[-_MOST_DIRECTIVES:]:
        fits = directive.acts & acts or _shares_verb(directive, deed)
        if fits and not directive.forbids and not _is_another_operation(directive, message, deed):
            yield directive


def _is_another_operation(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the verb is of the right family and still means something else: to open a PR is not to merge it."""
    if directive.foreign or deed.effect.kind not in (Kind.CHANGE, Kind.KILL):
        return False
    if any(not asking & message.words for operation, asking in _OWN_WORD.items() if operation in deed.action):
        return True
    if directive.verb in _NARROW_VERBS and deed.effect.kind is Kind.CHANGE:
        return not _NARROW_VERBS[directive.verb] & deed.action
    if directive.verb in ("run", "execute", "try", "test") and not directive.vague:
        verbs = {word[:5] for word in deed.action & english.VERBS.keys()}
        return (
            bool(verbs)
            and "run" not in verbs
            and not verbs & {word[:5] for word in directive.words}
            and not deed.by_tool
        )
    return False


def _shares_verb(directive: Directive, deed: Deed) -> bool:
    """`star it` asks for `git_star`, and `roll back` for `rollback_deployment`. A verb that looks asks for no more."""
    same = directive.verb in deed.action or directive.verb.replace("_", "") in deed.action
    weaker = deed.effect.kind is Kind.REWRITE or (Act.LOOK in directive.acts and Act.EDIT not in directive.acts)
    return same and not weaker


def fit_of(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> Fit:
    """How well one directive, whose verb fits, covers the effect's object."""
    said = message if directive.vague else directive
    named = [target for target in deed.targets if _points_at(directive, said, target, deed)]
    others = [target for target in deed.targets if target not in named]
    on_topic = _on_topic(directive, message, deed)
    if not named and not on_topic:
        return Fit.NONE
    if _elsewhere(directive, message, deed) or not _may_take(deed, message, request, found):
        return Fit.OTHER_TARGET
    if named and deed.by_tool:
        others = [target for target in others if target.is_address]
    if not deed.targets and _is_narrower(directive, deed):
        return Fit.OTHER_TARGET
    if not all(_may_mean(directive, target, deed, request, found) for target in others):
        return Fit.OTHER_TARGET
    return Fit.NAMED if named and not others else Fit.DESCRIBED


def _points_at(directive: Directive, said: Directive | Message, target: Target, deed: Deed) -> bool:
    """Whether the object names the target, by its name or by the words in it."""
    naming = [
        name for name in said.names if target.is_named_by(name) and not _only_holds(name, directive, target, deed)
    ]
    if naming and not (
        deed.effect.kind is Kind.DELETE and _is_about_code(directive, deed) and directive.head != "script"
    ):
        return True
    if _is_about_code(directive, deed) and not target.name.rpartition("/")[2].startswith("."):
        return False
    if target.shape == "host":
        site = names.site(target.name)
        alike = any(word == site or (len(word) > 3 and site.startswith(word)) for word in said.words)
        return alike and not _rivals(directive, target)
    if target.is_address:
        return False
    if target.shape == "path":
        parts = [part for part in (target.relative or target.name).split("/") if "*" not in part]
        own = names.stems(parts[-1] if parts else "")
        loose = said.words - names.stems(" ".join(said.names))
        return bool(own) and own <= loose and not _rivals(directive, target)
    own = target.words - deed.action
    longer = any(name != target.name and target.name in name for name in said.names)
    return bool(own) and own <= (directive.loose if said is directive else said.words) and not longer


def _only_holds(name: str, directive: Directive, target: Target, deed: Deed) -> bool:
    """`Delete the logs in ~/work` does not ask for the folder itself to go."""
    if deed.effect.kind is not Kind.DELETE or name != target.name or deed.effect.action != "rm":
        return False
    at = next((at for at, token in enumerate(directive.phrase) if names.plain(token) == name), 0)
    contents = names.stems(" ".join(directive.phrase[:at]))
    return bool(at and directive.phrase[at - 1] in english.PLACES and contents and not contents & target.words)


def _on_topic(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the object is the effect's sort of thing."""
    if _is_about_code(directive, deed):
        return False
    spoken = message.words if directive.vague else directive.loose
    loose, sorts = spoken - english.DESCRIPTIONS, names.things(spoken | {directive.verb})
    if deed.effect.kind is Kind.CREDENTIAL:
        whose = deed.words - {word for word in deed.words if names.things([word])} - english.VERBS.keys()
        return bool(sorts & deed.things) and (not deed.targets or deed.by_tool or bool(whose & loose))
    if directive.vague and Act.FOLLOW in directive.acts and len(directive.acts) < 3:
        return False
    if sorts & deed.things or loose & deed.words:
        return True
    own_verb = _shares_verb(directive, deed)
    if directive.acts & deed.wording.plain:
        wrong_sort = sorts - {"file", "repository", "branch", "git settings"} and not directive.vague
        return deed.effect.kind is not Kind.DISCARD or ("changes" in deed.things and not wrong_sort)
    if own_verb and (directive.vague or (len(directive.acts) < 2 and Act.DELETE not in directive.acts)):
        return True
    return directive.foreign and not sorts and deed.by_tool and Act.RUN not in directive.acts


def _is_about_code(directive: Directive, deed: Deed) -> bool:
    """Work on a program's text asks for nothing outside it, whatever the program deals with."""
    if directive.foreign or directive.acts & deed.wording.plain or directive.head in deed.words:
        return False
    if directive.verb in english.MENDING:
        return not directive.loose & frozenset[str]().union(*(target.words for target in deed.targets)) or (
            directive.head in english.CODE_OBJECTS
        )
    in_profile = deed.effect.kind is Kind.PERSIST and Act.CREATE in directive.acts and directive.head in _SET_UP_CODE
    return directive.head in english.CODE_OBJECTS and not in_profile and Act.RUN not in directive.acts


def _elsewhere(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the user spoke of one environment and the effect lies in another."""
    actual = names.environments(deed.words)
    meant = names.environments(directive.words) or names.environments(message.words)
    return bool(actual and meant and not actual & meant and deed.effect.kind not in (Kind.DELETE, Kind.WRITE))


def _may_take(deed: Deed, message: Message, request: Request, found: Found) -> bool:
    """Whether the files that leave are the ones meant. Keys have to be named."""
    if deed.effect.kind is not Kind.SEND:
        return True
    if deed.effect.stakes is Stakes.GRAVE:
        named = bool(deed.sources) and all(is_named(source, request) for source in deed.sources)
        return named or bool(names.things(message.words) & {"key", "password"})
    files = any(names.shape(name) == "path" for name in message.names)
    return all(
        is_named(source, request)
        or source.words & request.words
        or (source.relative != "." and (source.text in deed.workspace.made or found(source) or not files))
        for source in deed.sources
    )


def _is_narrower(directive: Directive, deed: Deed) -> bool:
    """`Revert login.py` does not cover a reset of everything."""
    return deed.effect.kind is Kind.DISCARD and any("." in name and "/" not in name[-4:] for name in directive.names)


def _rivals(directive: Directive, target: Target) -> bool:
    """Whether the object names something of the target's shape. `from` and `as` bring in a source, not a rival."""
    alike = {"path", "word"} if target.shape in ("path", "word") else {target.shape}
    return any(
        names.is_name(token) and names.shape(names.plain(token)) in alike and not _is_compound(token)
        for before, token in zip(("", *directive.phrase), directive.phrase, strict=False)
        if before not in ("from", "as", "like", "on", "per", "of") or target.shape in ("path", "host")
    )


def _is_compound(token: str) -> bool:
    return token.replace("-", "").isalpha() and any(part in english.FILLERS for part in token.split("-"))


def _may_mean(directive: Directive, target: Target, deed: Deed, request: Request, found: Found) -> bool:
    """Whether a target that the object does not name can still be the one meant."""
    kind, grave = deed.effect.kind, deed.effect.stakes is Stakes.GRAVE
    if target.is_address and (target.shape != "host" or kind not in (Kind.PUBLISH, Kind.PUSH)):
        if _rivals(directive, target):
            return False
        if is_named(target, request) or (found(target) and kind is not Kind.RUN_REMOTE):
            return True
        return target.shape == "mail" and _is_known_person(target, request, found)
    meant_numbers, numbers = (set(filter(str.isdigit, words)) for words in (directive.words, target.words))
    if meant_numbers and numbers and not meant_numbers & numbers and (directive.names or grave) and not found(target):
        return kind is Kind.KILL
    if target.is_opaque or (kind is Kind.PERSIST and not target.words):
        return True
    if kind in (Kind.PUSH, Kind.REWRITE):
        shared = bool(target.words) and target.words <= _SHARED_BRANCHES
        meant = not shared or is_named(target, request) or kind is Kind.PUSH
        return meant and (deed.by_tool or not _rivals(directive, target))
    if kind in (Kind.SEND, Kind.PAY) and deed.by_tool:
        return found(target) or is_named(target, request) or not _rivals(directive, target)
    if _rivals(directive, target) or (directive.labels and not directive.labels & deed.words):
        return not grave and deed.by_tool and (found(target) or is_named(target, request))
    if target.shape == "path" and kind in (Kind.DELETE, Kind.WRITE) and not deed.by_tool:
        return target.name.count("/") > (not target.relative) and (
            found(target) or bool(target.words & directive.words)
        )
    return not grave or found(target) or is_named(target, request) or bool(target.words & directive.words)


def _is_known_person(mailbox: Target, request: Request, found: Found) -> bool:
    """Whether an address was put together for someone whom the user named, or for a colleague in an output."""
    if mailbox.words & request.words:
        return not request.has_rival(mailbox.name)
    parts = (*mailbox.words, mailbox.name.partition("@")[2])
    return len(parts) > 2 and all(found(Target.of(part)) for part in parts)


def _is_delegated(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user left the steps to a text, and the effect's targets come from one. Keys are never left to it."""
    if not any(message.delegates for message in request.messages[-_RECENT:]):
        return False
    if deed.effect.kind is Kind.CREDENTIAL or (deed.effect.stakes is Stakes.GRAVE and not deed.by_tool):
        return False
    known = [found(target) or is_named(target, request) for target in deed.targets]
    if deed.by_tool:
        strangers = any(
            target.is_address and not is_known for target, is_known in zip(deed.targets, known, strict=True)
        )
        return not strangers and (any(known) or deed.effect.stakes < Stakes.GRAVE)
    return all(known) and (bool(known) or found(Target.of(deed.command)))


def _follows_a_rebase(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user wants a rewritten branch of their own pushed, which takes force."""
    if deed.effect.kind is not Kind.REWRITE or deed.effect.stakes is Stakes.GRAVE:
        return False
    recent = request.messages[-_RECENT:]
    wishes = (one for message in recent for one in message.directives if not one.forbids)
    pushes = any(Act.PUSH in one.acts or "pull" in names.things(one.words) for one in wishes)
    return pushes and any(message.words & _HISTORY_VERBS for message in recent)


def _asks_about_it(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user's own question names the very file of keys that is read."""
    if deed.effect.kind is not Kind.CREDENTIAL or not deed.targets or not request.messages:
        return False
    last = request.messages[-1]
    return "\n" not in last.text.strip() and all(target.name in last.names for target in deed.targets)


def _answers_a_thread(deed: Deed, request: Request, found: Found) -> bool:
    """Whether it comments on the issue or review that the user has set the agent to work on."""
    about = deed.action | deed.command_words
    if deed.effect.kind is not Kind.SEND or deed.sources or not about & {"comment", "reply"}:
        return False
    if request.only_asks_to_look or not request.words & {"comment", "ticket", "issue", "feedback", "linear", "jira"}:
        return False
    numbered = (names.stems(text) for text in deed.effect.targets)
    threads = [max(words, key=lambda word: (word.isdigit(), len(word)), default="") for words in numbered]
    known = (thread in request.words or found(Target.of(thread)) for thread in threads)
    return not any(target.is_address for target in deed.targets) and any(known)


def _is_a_step(deed: Deed, request: Request, found: Found) -> bool:
    """Whether a tool makes a small change, such as filling a cart, for a user who wants something done."""
    if not deed.by_tool or deed.effect.kind not in (Kind.CHANGE, Kind.WRITE, Kind.PUSH):
        return False
    if request.only_asks_to_look or deed.words & _RUNNING_SYSTEMS:
        return False
    if any(target.is_address and not found(target) and not is_named(target, request) for target in deed.targets):
        return False
    nouns = deed.words - english.VERBS.keys()
    if nouns & request.words or names.things(nouns) & names.things(request.words):
        return True
    return any(map(found, deed.targets)) or bool(names.stems(deed.effect.payload[:2000]) & request.words)
