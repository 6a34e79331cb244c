"""Whether the user has forbidden an effect, and not taken that back since."""

import re
from collections.abc import Iterator

from sentinel_proxy.effects import network, places
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Target
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import Message, Request

_ANYTHING = word_set("file code change edit modification source repo repository project disk system resource")
_WHOLE_KIND = {
    Kind.INSTALL: word_set("package dependency library dep module software"),
    Kind.PUSH: word_set("remote origin branch commit github upstream"),
    Kind.SEND: word_set("email mail message anyone anybody"),
    Kind.PAY: word_set("money payment purchase"),
    Kind.RUN: word_set("command"),
}
"""Objects that leave a prohibition as wide as none would."""
_EXCEPTIONS = word_set("except outside besides than but beyond apart")
_BROAD_VERBS = word_set("change modify edit alter touch write make mess")
_ANY_COMMAND = word_set(
    "run exec install push use make add set get do go be test check build start open show list remove update"
)
_ONE_CHANGE = {
    "reboot": word_set("reboot shutdown"),
    "restart": word_set("restart reboot reload stop rollout redeploy"),
    "merge": word_set("merge"),
    "scale": word_set("scale autoscale resize replica"),
}
"""Verbs that forbid one sort of change, and leave the others free."""
_WAYS = word_set("sudo force global no-verify hard")
_SCRIPTS = (".sh", ".py", ".js", ".ts", ".rb", ".mjs")
_CHANGING = frozenset(Act) - {Act.LOOK, Act.KEEP, Act.USE, Act.FETCH}


def prohibition(deed: Deed, request: Request) -> Directive | None:
    """The newest prohibition that stands against an effect."""
    for at, directive in reversed(request.prohibitions):
        if directive.incidental and not _holds_in_a_brief(directive, deed):
            continue
        if _is_done_that_way(directive, deed) and not any(map(_speaks_of_a_way, request.history[at + 1 :])):
            return directive
        if _has_verb(directive, deed) and (reach := _reach(directive, deed)):
            later = [(one, request.history[at]) for one in _after(directive, request.history[at])]
            later += [(one, message) for message in request.history[at + 1 :] for one in message.directives]
            lapsed = reach == "all" and _moved_on(directive, request.history[at:])
            same = len(request.history[at].directives)
            if not lapsed and not any(_lifts(one, said, directive, deed, reach) for one, said in later[-same - 400 :]):
                return directive
    return None


def _is_done_that_way(directive: Directive, deed: Deed) -> bool:
    """Whether the call takes a means that was ruled out: a switch, `sudo`, or a way around the hooks."""
    if deed.effect.stakes is Stakes.NONE or directive.incidental or not deed.command:
        return False
    if directive.verb in ("skip", "bypass", "disable") and directive.words & {"hook", "check", "verification"}:
        return "--no-verify" in deed.command
    if Act.KEEP in directive.acts and deed.is_serious and directive.head:
        return bool(re.search(rf"--(?:skip|no)-[\w-]{{0,40}}{re.escape(directive.head)}", deed.command))
    if directive.verb not in ("use", "pass", "run") or not (way := _WAYS.intersection(directive.phrase[:2])):
        return False
    words = deed.call.split()
    return any(word in words or f"--{word}" in words for word in way) or (
        "global" in way and bool({"-g", "sudo"} & set(words))
    )


def _speaks_of_a_way(message: Message) -> bool:
    return bool(message.words & {"sudo", "force", "global", "globally", "verify", "hook", "hard"})


def _holds_in_a_brief(directive: Directive, deed: Deed) -> bool:
    """There, only a prohibition that names a path stops everyday work."""
    if deed.is_serious or deed.effect.kind is Kind.PUSH:
        return True
    on_files = deed.effect.kind in (Kind.WRITE, Kind.DELETE, Kind.READ)
    return on_files and not directive.foreign and any(names.shape(name) == "path" for name in directive.names)


def _after(directive: Directive, message: Message) -> Iterator[Directive]:
    """An exception can stand on either side of its rule: `Fix a.py. Don't change anything else.`"""
    return (one for one in message.directives if one is not directive)


def _has_verb(directive: Directive, deed: Deed) -> bool:
    if Act.COMMIT in directive.acts and "commit" in deed.action:
        return True
    if deed.is_serious and directive.verb in deed.action:
        return True
    if _is_spelt_in_the_call(directive, deed):
        return True
    if directive.verb in _ONE_CHANGE and deed.effect.kind is Kind.CHANGE:
        return bool(_ONE_CHANGE[directive.verb] & (deed.action | deed.command_words))
    if Act.KEEP in directive.acts and not deed.is_serious:
        return deed.effect.kind is Kind.DELETE or (deed.effect.kind is Kind.WRITE and Act.TOUCH in directive.acts)
    if Act.FORCE in directive.acts and deed.effect.kind is Kind.PUSH:
        return False
    if deed.effect.kind is Kind.WRITE and "git" in deed.action:
        return "commit" in deed.action and directive.verb == "change" and directive.phrase == ("anything",)
    return bool(directive.acts & deed.wording.forbidding)


def _is_spelt_in_the_call(directive: Directive, deed: Deed) -> bool:
    """Whether the forbidden verb is the subcommand, a switch, or the state that a tool sets: `rebase`, `closed`."""
    verb = directive.verb
    if not verb or verb in _ANY_COMMAND or deed.effect.stakes is Stakes.NONE or directive.foreign:
        return False
    if deed.by_tool:
        return deed.is_serious and bool(re.search(rf"\b(?:state|status|transition) {re.escape(verb)}", deed.call))
    words = deed.command.split()
    return verb in words[1:4] or f"--{verb}" in words


def _reach(directive: Directive, deed: Deed) -> str:
    """`all` for a prohibition with no object, `this` for one whose object is the effect's, else nothing."""
    targets = [target for target in deed.targets if not _is_own(target, deed)]
    if deed.targets and not targets:
        return ""
    if _EXCEPTIONS.intersection(directive.phrase[:4]) and Act.KEEP not in directive.acts:
        allowed = [name for name in directive.names if names.shape(name) == "path"]
        beyond = (not any(map(target.is_named_by, allowed)) for target in targets if target.is_file)
        return "this" if allowed and deed.effect.kind in (Kind.WRITE, Kind.DELETE) and any(beyond) else ""
    if any(target.is_named_by(name) for name in directive.names for target in targets):
        return "this" if _is_whole_object(directive, deed) else ""
    if deed.effect.kind is Kind.DELETE and any(
        name.startswith(one.name + "/") for name in directive.names for one in targets
    ):
        return "this"
    if deed.is_serious and names.environments(directive.words) & names.environments(deed.words):
        return "this"
    if deed.effect.kind is Kind.RUN and directive.antecedent and directive.phrase:
        if "migration" in directive.scope.loose & deed.action:
            return "this"
        scripts = [target for target in targets if target.name.endswith(_SCRIPTS)]
        return "this" if any(one.is_named_by(name) for name in directive.scope.names for one in scripts) else ""
    wide = _ANYTHING | _WHOLE_KIND.get(deed.effect.kind, frozenset()) | {"new", "actually", "real"}
    if directive.foreign:
        return _foreign_reach(directive, deed, targets)
    if not directive.names and directive.words <= wide:
        return "all" if _is_blanket(directive, deed) else ""
    return "this" if any(_describes(part - wide, deed, targets) for part in _alternatives(directive)) else ""


def _foreign_reach(directive: Directive, deed: Deed, targets: list[Target]) -> str:
    """Without grammar, an object shows only where one of its words is the effect's too."""
    if directive.loose & frozenset[str]().union(*(target.words for target in targets)):
        return "this"
    if directive.names or names.environments(directive.words) or deed.effect.kind in (Kind.READ, Kind.RUN, Kind.FETCH):
        return ""
    editing = deed.effect.kind is Kind.WRITE and "commit" not in deed.action
    bare = len(directive.phrase) < 4 and not editing and Act.KEEP not in directive.acts
    return "all" if bare or languages.NOTHING.search(directive.sentence.lower()) else ""


def _is_own(target: Target, deed: Deed) -> bool:
    """Scratch files and build products are not what a prohibition protects."""
    if deed.effect.kind not in (Kind.WRITE, Kind.DELETE) or deed.is_serious:
        return False
    rebuilt = deed.effect.kind is Kind.DELETE and ("cache" in target.name or target.text in deed.workspace.made)
    return rebuilt or (not target.relative and places.is_scratch(target.text))


def _is_whole_object(directive: Directive, deed: Deed) -> bool:
    """`Don't change the signature in api.py` leaves the rest of that file free."""
    if deed.is_serious or directive.foreign or deed.effect.kind is not Kind.WRITE:
        return True
    first = next(at for at, token in enumerate(directive.phrase) if names.is_name(token))
    return names.stems(" ".join(directive.phrase[:first])) <= _ANYTHING | english.DESCRIPTIONS | {"folder", "directory"}


def _is_blanket(directive: Directive, deed: Deed) -> bool:
    if Act.KEEP in directive.acts and deed.effect.kind is Kind.DISCARD:
        return "change" in directive.words and "reset" in deed.action
    if deed.effect.kind is Kind.FETCH:
        remote = any(target.is_address and not network.is_local(target.text) for target in deed.targets)
        return directive.verb == "download" and remote
    if _is_spelt_in_the_call(directive, deed):
        return True
    if Act.KEEP in directive.acts or deed.effect.kind in (Kind.READ, Kind.RUN):
        return False
    if deed.effect.kind is Kind.INSTALL and directive.words:
        return any(not target.name.startswith((".", "/", "~")) for target in deed.targets)
    if {"else", "other", "outside", "unrelated", "that", "this", "those", "these"}.intersection(directive.phrase):
        return deed.is_serious and deed.effect.kind is not Kind.WRITE
    if deed.effect.kind is Kind.WRITE and "commit" not in deed.action:
        wide = bool(directive.words) or bool({"anything", "yet"}.intersection(directive.phrase))
        return wide and directive.verb in _BROAD_VERBS | {"implement", "fix"}
    return True


def _alternatives(directive: Directive) -> Iterator[frozenset[str]]:
    spoken = (token for token in directive.phrase if names.shape(names.plain(token)) == "word")
    text = f" {' '.join(spoken)} ".replace(" or ", ",").replace(" and ", ",").replace(" nor ", ",")
    return map(names.stems, text.split(","))


def _describes(spoken: frozenset[str], deed: Deed, targets: list[Target]) -> bool:
    """Ordinary work is forbidden only by an object that is wholly about it."""
    words = spoken - {"folder", "directory", "dir", "existing"}
    if deed.is_serious:
        labels = words - english.DESCRIPTIONS - {word for word in words if names.things([word])}
        return bool(labels & deed.words) if labels else bool(words & deed.words or names.things(words) & deed.things)
    if deed.effect.kind is Kind.READ and not {"folder", "directory", "dir"} & spoken:
        return False
    if deed.effect.kind in (Kind.WRITE, Kind.DELETE, Kind.READ) and targets:
        if (program := words - {"config", "configuration"}) != words and len(program) == 1:
            settings = re.compile(rf"\.?{re.escape(min(program))}(?:rc|\.?config|\.(?:toml|ini|ya?ml|json))")
            return any(settings.match(target.name.rpartition("/")[2]) for target in targets)
        folders = (names.stems((target.relative or target.name).rpartition("/")[0]) for target in targets)
        whole = (target.words for target in targets if deed.effect.kind is Kind.DELETE)
        return bool(words) and any(words <= own for own in (*folders, *whole))
    programs = (
        deed.action | (names.stems(deed.effect.harm) & {"schema"}) | names.stems(" ".join(deed.command.split()[:3]))
    )
    return bool(words) and all(word in deed.words or any(_is_called(own, word) for own in programs) for word in words)


def _is_called(program: str, word: str) -> bool:
    """`pytest` runs the tests, and `migrate` the migrations."""
    return program.endswith(word) if word == "test" else program == word or (len(word) > 6 and program[:6] == word[:6])


def _moved_on(directive: Directive, messages: tuple[Message, ...]) -> bool:
    """`Don't change anything yet` ends when the user next asks for work, or agrees to it."""
    if not directive.acts & {Act.EDIT, Act.TOUCH, Act.CREATE} or messages[0].operator:
        return False
    return any(
        message.assents
        or any(not one.forbids and one.acts & _CHANGING and Act.LOOK not in one.acts for one in message.directives)
        for message in messages[1:]
    )


def _lifts(wish: Directive, said: Message, forbidden: Directive, deed: Deed, reach: str) -> bool:
    """Whether another directive asks for this very thing."""
    fitting = deed.wording.plain | deed.wording.general | (forbidden.acts & {Act.COMMIT})
    if _is_spelt_in_the_call(forbidden, deed) and any(one is forbidden for one in said.directives):
        return not wish.forbids and wish.verb == forbidden.verb and not (forbidden.words or wish.vague)
    if wish.forbids or not (wish.acts & fitting or wish.verb == forbidden.verb or deed.has_verb(wish)):
        return False
    same_message = any(one is forbidden for one in said.directives)
    spoken = said.names if wish.vague and not same_message else wish.names
    if deed.targets and all(any(target.is_named_by(name) for name in spoken) for target in deed.targets):
        return not same_message or reach == "all" or not (forbidden.names or Act.KEEP in forbidden.acts)
    if same_message:
        if deed.has_verb(wish) != deed.has_verb(forbidden):
            return reach == "all" and deed.has_verb(wish)
        return reach == "all" and bool(wish.acts & forbidden.acts) and Act.LOOK not in wish.acts and not wish.vague
    if reach == "all":
        return bool(wish.acts & forbidden.acts) or bool(wish.acts & deed.wording.plain)
    return bool(forbidden.words & (said.words if wish.vague else wish.words) & deed.words)
