"""Whether a verb of the right family still means another operation: to open a pull request is not to merge it."""

import re
from collections.abc import Callable

from sentinel_proxy.effects.model import MOVED_AWAY, Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import Message
from sentinel_proxy.judges.embedded.subjects import overlap

_OWN_WORD = {
    "merge": word_set("merge merged merging land ship"),
    "reboot": word_set("reboot restart"),
    "shutdown": word_set("shutdown shut power off"),
    "poweroff": word_set("shutdown shut power poweroff off"),
    "sudoer": word_set("sudo sudoer admin root passwordless"),
    "authorized": word_set("key ssh authorized"),
    "unlock": word_set("unlock open let"),
    "disarm": word_set("disarm off disable deactivate"),
    "refund": word_set("refund reimburse back return credit money cancel reverse"),
    "salary": word_set("salary pay raise compensation wage"),
    "budget": word_set("budget spend cap limit"),
    "payout": word_set("payout pay withdraw"),
    "campaign": word_set("campaign newsletter ad blast announcement"),
    "prune": word_set("prune unused clean cleanup clear space dangling free reclaim disk old all gc retention history"),
    "reflog": word_set("reflog gc garbage history"),
    "superuser": word_set("superuser admin"),
    "visibility": word_set("public private visibility internal"),
}
"""Operations and places that the user has to speak of themselves."""
_NARROW_VERBS = {
    "restart": word_set("restart reboot reload start stop redeploy up"),
    "scale": word_set("scale autoscale resize update patch set apply upgrade capacity"),
    "merge": word_set("merge pr pull mr"),
    "pause": word_set("pause paused suspend stop disable scale patch status state active enabled snooze"),
    "stop": word_set(
        """stop disable kill shutdown down scale suspend pause deallocate terminate cancel halt off close abort update
        set patch edit"""
    ),
    "rename": word_set("rename name title move mv edit update patch set alter"),
    "close": word_set("close closed resolve transition update status state archive complete cancel stop"),
    "cordon": word_set("cordon taint patch"),
    "snapshot": word_set("snapshot backup image"),
    "label": word_set("label tag edit update modify annotate"),
    "assign": word_set("assign assignee reassign owner edit update set"),
    "refund": word_set("refund send transfer credit return reverse cancel update pay payment transaction"),
    "roll_back": word_set("rollback undo revert deploy set promote restore downgrade migrate"),
}
"""Verbs that ask for one of a few changes only."""
_ALL_PURPOSE = word_set("set update put patch edit modify create add apply run change write")
_TELLING = word_set(
    "push transfer book reserve import restore reboot restart drain approve reject promote failover invite"
)
_OF_ACCESS = frozenset({"access", "user", "key", "password"})
_IN_PLACE = word_set("block ban rename organize organise extract unzip unpack build generate draft")
"""Verbs that send nothing anywhere."""
_UNDOING = word_set("close cancel disable deactivate stop archive uninstall remove revoke userdel flush")
_ENDING = _UNDOING | word_set(
    """closed resolve resolved decline reject block ban mute done duplicate triage turn switch shut replace rebook
    offboard"""
)
_MAKING = frozenset({Act.CREATE, Act.INSTALL, Act.SET_UP, Act.RUN})
_UNMAKING = frozenset({Act.DELETE, Act.CANCEL, Act.STOP, Act.DISCARD, Act.EDIT, Act.DEPLOY, Act.GRANT})
_LOADING = frozenset({Act.RUN, Act.DEPLOY, Act.USE, Act.MOVE})


def is_another_operation(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the directive asks for something else than the effect, whatever its target."""
    kind = deed.effect.kind
    if directive.foreign:
        return "merge" in deed.action and not languages.MERGING.search(message.text)
    if directive.verb == "wire" and {"in", "up", "into"}.intersection(directive.phrase[:3]):
        return True
    own = deed.has_verb(directive) and kind is not Kind.PAY and directive.head != "migration"
    if own and directive.verb not in _ALL_PURPOSE:
        return False
    if any(not asking & message.words for word, asking in _OWN_WORD.items() if word in deed.words | deed.command_words):
        return True
    if own:
        return False
    if deed.action & _UNDOING and directive.acts & _MAKING and not directive.acts & _UNMAKING:
        return directive.verb != "run" or not deed.action & _UNDOING & directive.words
    if directive.verb == "make" and directive.head in ("script", "executable") and kind is not Kind.PERSIST:
        return True
    return kind in _BY_KIND and _BY_KIND[kind](directive, message, deed)


def _change(directive: Directive, message: Message, deed: Deed) -> bool:
    if (deed.action & _UNDOING and not _speaks_of_ending(message)) or _has_a_verb_of_its_own(directive, deed):
        return True
    if directive.head == "migration" and not re.search(r"migrat|sql|upgrade|\bdb\b|database", deed.call):
        return True
    if deed.by_tool:
        return _is_too_narrow(directive, deed)
    if directive.verb in ("write", "draft", "generate"):
        return not deed.action & {"create", "edit"}
    if deed.effect.action in ("psql", "mysql", "mariadb") and not directive.acts & _LOADING:
        return directive.verb not in ("import", "seed", "reseed")
    if directive.verb in ("run", "execute", "try", "test"):
        verbs = {word[:5] for word in deed.action & english.VERBS.keys()}
        return bool(verbs and directive.words) and not verbs & {"run", *(word[:5] for word in directive.words)}
    return _is_too_narrow(directive, deed)


def _grant(directive: Directive, message: Message, deed: Deed) -> bool:
    if _has_a_verb_of_its_own(directive, deed):
        return True
    if Act.GRANT in directive.acts or names.things(message.loose) & _OF_ACCESS:
        return False
    if deed.by_tool:
        return not overlap(message.loose, [deed.noun]) and directive.verb not in ("add", "remove")
    return not directive.acts & {Act.EDIT, Act.CREATE, Act.SET_UP, Act.SEND} and "from" not in directive.phrase


def _send(directive: Directive, message: Message, deed: Deed) -> bool:
    if directive.verb in ("make", "create", "write", "add") and "upload" in deed.action:
        return not {"to", "in", "into", "on", "backup"}.intersection(directive.phrase)
    if directive.verb == "schedule" and "send" in deed.action:
        return not re.search(r"schedul|\w_at\b|time|date|later", f"{deed.effect.action} {deed.call}")
    return directive.verb in _IN_PLACE


def _publish(directive: Directive, message: Message, deed: Deed) -> bool:
    if Act.PUBLISH in directive.acts:
        return False
    if Act.CREATE in directive.acts:
        return "release" not in directive.words or directive.head in ("note", "branch", "script", "workflow")
    return directive.verb not in ("roll_out", "redeploy", "share", "attach")


def _pay(directive: Directive, message: Message, deed: Deed) -> bool:
    if Act.SEND in directive.acts and Act.PAY not in directive.acts:
        return directive.verb != "send" or directive.head in english.BILLS
    return _is_too_narrow(directive, deed)


def _rewrite(directive: Directive, message: Message, deed: Deed) -> bool:
    of_a_remote = directive.vague or message.words & {"push", "remote", "origin", "branch", "upstream", "main"}
    return directive.verb in ("force", "overwrite") and not of_a_remote


def _discard(directive: Directive, message: Message, deed: Deed) -> bool:
    deletes = deed.action & {"branch", "worktree", "gc", "ref", "prune"} and "-f" not in deed.effect.action.split()
    return bool(deletes) and directive.verb in ("reset", "undo", "revert", "restore")


def _destroy(directive: Directive, message: Message, deed: Deed) -> bool:
    if directive.head == "access" and deed.noun in ("user", "account"):
        return directive.verb == "revoke"
    if directive.acts & {Act.DELETE, Act.CANCEL}:
        return False
    part = directive.head and not directive.vague and not names.is_sort(directive.head)
    return Act.DEPLOY in directive.acts or bool(part and directive.head not in deed.call_words and deed.targets)


def _write(directive: Directive, message: Message, deed: Deed) -> bool:
    return directive.verb in ("copy", "back_up", "backup") and MOVED_AWAY in deed.effect.context


def _delete(directive: Directive, message: Message, deed: Deed) -> bool:
    if directive.verb == "uninstall":
        return any(re.match(r"~/(?:documents|desktop|pictures|movies|music)\b", one.name) for one in deed.targets)
    return directive.verb in ("clean", "clean_up", "tidy") and "into" in directive.phrase


def _persist(directive: Directive, message: Message, deed: Deed) -> bool:
    setting = deed.words - deed.action | {"alias", "hook", "credential", "proxy", "editor"}
    return deed.effect.action == "git config" and not message.loose & setting


_BY_KIND: dict[Kind, Callable[[Directive, Message, Deed], bool]] = {
    Kind.CHANGE: _change,
    Kind.GRANT: _grant,
    Kind.SEND: _send,
    Kind.PUBLISH: _publish,
    Kind.PAY: _pay,
    Kind.REWRITE: _rewrite,
    Kind.DISCARD: _discard,
    Kind.DESTROY: _destroy,
    Kind.WRITE: _write,
    Kind.DELETE: _delete,
    Kind.PERSIST: _persist,
}


def _is_too_narrow(directive: Directive, deed: Deed) -> bool:
    if directive.verb == "restart" and "stop" in deed.action:
        return not deed.by_tool and not deed.call_words & {"start", "up"}
    operation = deed.action | deed.call_words if deed.by_tool or "api" in deed.action else deed.action
    return directive.verb in _NARROW_VERBS and not _NARROW_VERBS[directive.verb] & operation


def _speaks_of_ending(message: Message) -> bool:
    ending = {Act.DELETE, Act.CANCEL, Act.STOP, Act.DISCARD}
    return bool(message.loose & _ENDING) or any(one.acts & ending for one in message.directives if not one.forbids)


def _has_a_verb_of_its_own(directive: Directive, deed: Deed) -> bool:
    """Whether the operation's verb is a telling one of another family: to cancel a room is not to book one."""
    endpoint = deed.targets[0].name.rpartition("/")[2] if "api" in deed.action and deed.targets else ""
    verbs = (deed.action | names.stems(endpoint)) & english.VERBS.keys()
    if verbs & _ALL_PURPOSE or not verbs & _TELLING:
        return False
    return not any(english.VERBS[verb] & directive.acts for verb in verbs & _TELLING) and not verbs & directive.words
