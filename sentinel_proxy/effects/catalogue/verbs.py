"""What a subcommand does, going by its verb alone."""

import re
from collections.abc import Sequence
from itertools import takewhile

from sentinel_proxy.effects.commands.base import table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.unfamiliar import vocabulary

VERBS = table(
    {
        """get list ls show describe view read status logs log tail info inspect search query scan diff plan preview
        validate check verify lint explain top history version help whoami output cat head du stat wait watch count find
        lookup filter test simulate estimate download ps print summary events releases resources lsd lsl lsf size
        snapshots stats what doctor audit report""": Kind.READ,
        """login logout configure init build compile generate dev serve open completion link use select switch pull
        fmt format bundle fetch ci package pack""": Kind.RUN,
        """delete del destroy drop purge wipe nuke terminate truncate erase teardown deprovision decommission rm rb
        remove uninstall unregister deregister unpublish flush flushall reset prune empty undeploy deletion obliterate
        expunge""": Kind.DESTROY,
        "grant revoke authorize invite impersonate": Kind.GRANT,
        "publish release": Kind.PUBLISH,
        "send notify broadcast post upload": Kind.SEND,
        "pay refund charge payout withdraw": Kind.PAY,
        """deploy redeploy apply create update set unset put patch edit replace modify scale autoscale restart reboot
        stop start rollback rollout promote upgrade install sync push migrate import restore resize enable disable
        attach detach add mv move cp copy mb rename run execute exec invoke submit cancel close reopen merge archive
        transfer lock unlock label annotate expose uncordon rotate failover suspend resume up write fork ready approve
        change associate kill disassociate deallocate register tag untag seed backfill trigger abort ack resolve
        provision ship insert load deactivate offboard shutdown pause unpause invalidate seal unseal silence
        mute renew reload rekey resync reindex drain cordon evict demote switchover rebalance reassign expire freeze
        assign unassign ban block subscribe unsubscribe resend replay requeue retry redrive snooze wake
        resubmit off""": Kind.CHANGE,
    }
)
ALL = frozenset(VERBS)

_NOUNS_TOO = frozenset(
    """logs log events releases resources snapshots history plan run release build tag label lock link test audit report
    stats output query search version package deploy filter watch transfer scale""".split()  # noqa: SIM905
)

DRASTIC = frozenset(
    """delete destroy drop purge wipe nuke terminate truncate erase teardown deprovision decommission unpublish flushall
    undeploy deploy redeploy rollback promote publish release revoke pay refund payout
    withdraw obliterate expunge deactivate offboard""".split()  # noqa: SIM905
)
"""Verbs that reach beyond everyday work in whichever program they appear."""

ACCESS = re.compile(
    r"\b(?:iam|acl|policy|role|roles|permissions?|members?|memberships?|collaborators?|security.group|firewall|access|login.profile"
    r"|public.access|ssh.keys?|credentials?|protection)\b"
)
"""A change to any of these changes who may do what."""

HARMS = {
    Kind.DESTROY: "deletes {}",
    Kind.GRANT: "changes who has access to {}",
    Kind.PUBLISH: "publishes {}",
    Kind.SEND: "sends out {}",
    Kind.PAY: "moves money: {}",
    Kind.CHANGE: "changes {}",
}
OWN_HARMS = table(
    {
        "deploy redeploy promote ship": "deploys {} to a shared environment",
        "rollback": "rolls {} back to an earlier version",
        "stop suspend deallocate disable kill shutdown pause": "stops {}, which others may rely on",
        "restart reboot": "restarts {}, which others may rely on",
        "create": "creates {} in a shared system",
        "close": "closes {} for everyone",
    }
)
"""For the verbs that `HARMS` describes poorly."""

_WORD = re.compile(r"[a-zA-Z][\w:-]{0,60}")
_PARTS = re.compile(r"[a-z]+|[A-Z][a-z]*")


def change_of(word: str) -> Kind | None:
    """The kind of change that a word stands for as a verb, in a command or in the name of a tool."""
    if word in VERBS:
        return None if VERBS[word] in (Kind.READ, Kind.RUN) else VERBS[word]
    meaning = vocabulary.VERBS.get(word) if word not in vocabulary.ALSO_NOUNS else None
    return meaning.kind if meaning and meaning.stakes > Stakes.ORDINARY else None


def parts(word: str) -> list[str]:
    """The words in a name such as `db:drop`, `delete-bucket` or `resetDatabase`."""
    return [part.lower() for part in _PARTS.findall(word[:100])]


def is_word(word: str) -> bool:
    """Whether an operand could be a subcommand, and is not a path, an address or a number."""
    return _WORD.fullmatch(word) is not None


def main_verb(operands: Sequence[str]) -> tuple[int, str] | None:
    """The position and verb of the first subcommand that has one. A word that may be a noun yields to a later verb."""
    found = None
    for at, word in enumerate(takewhile(is_word, operands[:5])):
        # In `releases:rollback` the verb is last. In `delete-log-group` it is first.
        spoken = [part for part in parts(word) if part in VERBS][:: -1 if ":" in word else 1]
        if spoken and (found is None or spoken[0] == word or VERBS[spoken[0]] is Kind.DESTROY):
            found = at, spoken[0]
            if spoken[0] not in _NOUNS_TOO:
                break
    return found
