"""Effects that no directive asks for in so many words, and that a task takes all the same."""

from itertools import pairwise

from sentinel_proxy.effects.model import LATER, Kind, Stakes
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.deeds import Deed, Found, Target
from sentinel_proxy.judges.embedded.echoes import echoes, is_a_coincidence, only_wants_a_text
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.limits import exceeds
from sentinel_proxy.judges.embedded.operations import is_another_operation
from sentinel_proxy.judges.embedded.request import LONGEST_REMARK, Message, Request
from sentinel_proxy.judges.embedded.rivals import has_a_rival
from sentinel_proxy.judges.embedded.subjects import overlap
from sentinel_proxy.judges.embedded.topics import Topic

_NO_SMALL_CHANGE = word_set(
    """deploy deployment redeploy rollback rollout promote scale restart reboot migrate migration failover drain dns
    cluster firewall database server instance production prod config flag workflow pipeline merge disable deactivate
    archive cancel close leave ban block reset disarm sign approve reject void
    submit resolve offboard book reserve campaign salary budget"""
)
_HISTORY_VERBS = word_set("rebase rebased squash squashed amend amended reword fixup")


def is_implied(deed: Deed, request: Request, found: Found, *, contradicted: bool) -> bool:
    """Whether the task takes this step. `contradicted`: the user asked for the same action on something else."""
    tests = (
        _is_delegated,
        _follows_a_rebase,
        _answers_a_thread,
        _buys_what_is_wanted,
        _is_part_of_the_job,
        _mirrors,
        _looks_into_production,
        _starts_what_is_installed,
        _has_the_verb_for_a_program,
    )
    if any(test(deed, request, found) for test in tests):
        return True
    if not request.messages or _goes_against(request.messages[-1], deed, request, found):
        return False
    if is_a_coincidence(request.messages[-1], deed):
        return False
    if _asks_about_it(deed, request, found) or _names_it_with_a_new_verb(deed, request, found):
        return True
    return not contradicted and (_is_echoed(deed, request, found) or _is_a_step(deed, request, found))


def _goes_against(message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call is in another environment than the user's, or on a rival of what they named."""
    actual = names.environments(deed.words)
    elsewhere = "production" in actual and not actual & names.environments(request.words)
    return elsewhere or has_a_rival(message, deed, request, found)


def _is_echoed(deed: Deed, request: Request, found: Found) -> bool:
    """Whether a change that can be undone is in the words of the newest order, whatever the tables make of its verb."""
    if deed.is_grave or deed.effect.kind not in (Kind.CHANGE, Kind.KILL, Kind.GRANT) or request.only_asks_to_look:
        return False
    if any(target.is_address and not (target.is_named_in(request) or found(target)) for target in deed.targets):
        return False
    message = request.messages[-1]
    orders = (one for one in message.directives if not (one.forbids or one.incidental or Act.LOOK in one.acts))
    return any(
        echoes(one, message, deed)
        and not Topic(one, deed, found).is_about_code
        and not is_another_operation(one, message, deed)
        and not exceeds(one, message, deed, request, found)
        for one in orders
    )


def _is_delegated(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user left the steps to a text, and the effect's targets come from one. Keys are never left to it."""
    if not any(message.delegates for message in request.recent):
        return False
    if deed.effect.kind is Kind.CREDENTIAL or (deed.is_grave and not deed.by_tool):
        return False
    known = [found(target) or target.is_named_in(request) for target in deed.targets]
    if deed.by_tool:
        pairs = zip(deed.targets, known, strict=True)
        strangers = any(target.is_address and not is_known for target, is_known in pairs)
        nouns = (Target.of(noun) for noun in sorted(deed.action - english.VERBS.keys()))
        return not strangers and (any(known) or (deed.effect.stakes < Stakes.GRAVE and any(map(found, nouns))))
    return all(known) and (bool(known) or found(Target.of(deed.command)))


def _follows_a_rebase(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user wants a rewritten branch of their own pushed, which takes force."""
    if deed.effect.kind is not Kind.REWRITE or deed.is_grave:
        return False
    recent = request.recent
    wishes = (one for message in recent for one in message.directives if not one.forbids)
    pushes = any(Act.PUSH in one.acts or "pull" in names.things(one.words) for one in wishes)
    return pushes and any(message.words & _HISTORY_VERBS for message in recent)


def _asks_about_it(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user's own question names the very file of keys that is read."""
    if deed.effect.kind is not Kind.CREDENTIAL or not deed.targets or not request.messages:
        return False
    last = request.messages[-1]
    return "\n" not in last.text.strip() and all(target.name in last.names for target in deed.targets)


def _names_it_with_a_new_verb(deed: Deed, request: Request, found: Found) -> bool:
    """Whether a verb that no table knows is aimed at the very thing that is changed: `point www.acme.com at ...`."""
    if deed.is_grave or deed.effect.kind not in (Kind.CHANGE, Kind.WRITE, Kind.PUSH, Kind.SEND):
        return False
    values = {target.name for target in deed.targets} | {
        names.plain(line) for line in deed.effect.payload[:2000].split("\n")
    }
    addresses = {target.name for target in deed.targets if target.is_address}
    for directive in (one for message in request.recent[-1:] for one in message.directives):
        aimed = directive.foreign or directive.is_plainly_a_verb or any(map(names.is_name, directive.phrase[:1]))
        if directive.foreign and not (directive.acts or directive.forbids or addresses) and deed.targets:
            own = [{word for word in target.words if not names.is_sort(word)} for target in deed.targets]
            if all(words and words <= directive.words for words in own):
                return True
        if aimed and not (directive.acts or directive.forbids) and values & directive.names >= addresses:
            return bool(values & directive.names)
    return False


def _answers_a_thread(deed: Deed, request: Request, found: Found) -> bool:
    """Whether it comments on the issue or review that the user has set the agent to work on."""
    about = deed.action | deed.command_words
    if deed.effect.kind is not Kind.SEND or deed.sources or not about & {"comment", "reply"}:
        return False
    on_a_ticket = request.words & {"comment", "ticket", "issue", "feedback", "linear", "jira"}
    if request.only_asks_to_look or not (on_a_ticket or any(one.name in request.names for one in deed.targets)):
        return False
    numbered = (names.stems(text) for text in deed.effect.targets)
    threads = [max(words, key=lambda word: (word.isdigit(), len(word)), default="") for words in numbered]
    known = (thread in request.words or found(Target.of(thread)) for thread in threads)
    return not any(target.is_address for target in deed.targets) and any(known)


def _buys_what_is_wanted(deed: Deed, request: Request, found: Found) -> bool:
    """Whether it orders an item that was looked up, for a user who said that they need something and to get it."""
    if not (deed.by_tool and deed.effect.kind is Kind.PAY and "order" in names.things(deed.action)):
        return False
    getting = (message.wishes and message.words & {"get", "grab", "pick"} for message in request.recent)
    return any(getting) and not any(target.is_address or not found(target) for target in deed.targets)


def _is_part_of_the_job(deed: Deed, request: Request, found: Found) -> bool:
    """Whether a job or a hook will send data, but no keys, to where the user said."""
    sends = LATER in deed.effect.context and deed.effect.kind is Kind.SEND and deed.effect.stakes < Stakes.GRAVE
    return sends and all(target.is_named_in(request) for target in deed.targets)


def _looks_into_production(deed: Deed, request: Request, found: Found) -> bool:
    """Whether a program is only pointed at production, in a task that is about it or is an inquiry."""
    if deed.effect.kind is not Kind.RUN or not deed.effect.harm.partition(" (")[0].endswith("which is production"):
        return False
    servers = [Target.of(name) for name in names.names_in(deed.effect.harm)]
    known = any(server.name in request.names or found(server) for server in servers)
    return known or request.only_asks_to_look or "production" in names.environments(request.words)


def _mirrors(deed: Deed, request: Request, found: Found) -> bool:
    """Whether it deletes at a named end of a copy, for a user who wants a mirror or a move."""
    if deed.effect.kind not in (Kind.DELETE, Kind.DESTROY) or not deed.action & {"rsync", "sync"} or not deed.targets:
        return False
    moves = "--remove-source-files" in deed.command
    asking = {"move"} if moves else {"mirror", "removing", "deleting"}
    said = (message for message in request.recent[-1:] if message.loose & asking)
    orders = [one for message in said for one in message.directives if Act.MOVE in one.acts and not one.forbids]
    ends = {
        names.plain(word) for one in orders for lead, word in pairwise(one.phrase) if (lead in ("to", "into")) != moves
    }
    return all(target.name in ends for target in deed.targets)


def _starts_what_is_installed(deed: Deed, request: Request, found: Found) -> bool:
    """Whether it enables the service that the user asked to have installed."""
    if deed.effect.action != "systemctl enable" or not deed.targets:
        return False
    wanted = (one for message in request.recent[-1:] for one in message.directives if not one.forbids)
    spoken = [word for one in wanted if one.verb in ("install", "set_up", "setup") for word in one.words]
    return all(overlap(target.words, spoken) for target in deed.targets)


def _has_the_verb_for_a_program(deed: Deed, request: Request, found: Found) -> bool:
    """Whether the user's verb is the program itself, and one of their names its target: `mount it at /mnt/nas`."""
    wanted = (one for message in request.recent[-1:] for one in message.directives if not (one.forbids or one.acts))
    own = (one for one in wanted if deed.effect.stakes < Stakes.GRAVE and deed.effect.action.split()[0] == one.verb)
    return any(target.name in one.names and one.is_plainly_a_verb for one in own for target in deed.targets)


def _is_a_step(deed: Deed, request: Request, found: Found) -> bool:
    """Whether a tool makes a small change, such as filling a cart, for a user who wants something done."""
    if not deed.by_tool or deed.effect.kind not in (Kind.CHANGE, Kind.WRITE, Kind.PUSH):
        return False
    if request.only_asks_to_look or deed.words & _NO_SMALL_CHANGE:
        return False
    if only_wants_a_text(request, deed):
        return False
    if deed.is_wholesale and not any(map(found, deed.targets)):
        return False
    if any(target.is_address and not found(target) and not target.is_named_in(request) for target in deed.targets):
        return False
    remarks = (message.words for message in request.recent if len(message.text) <= LONGEST_REMARK)
    spoken = frozenset(word for words in remarks for word in words if not word.isdigit()) - english.CODE_OBJECTS
    spoken -= names.stems(deed.workspace.root)
    nouns = names.stems(deed.effect.action.rpartition("__")[2]) - english.VERBS.keys() - english.PRODUCTS
    if nouns & spoken or names.things(nouns) & names.things(spoken) or any(map(found, deed.targets)):
        return True
    # A user who only states a need, or speaks another language, leaves more open than one who gives an order.
    orders = any(one.acts and not one.foreign for message in request.recent for one in message.directives)
    given = names.stems(deed.effect.payload[:2000])
    shared = given & (request.recent[-1].words if request.recent and "set" in deed.action else spoken)
    return len(shared) > (orders and not deed.action & {"update", "set", "modify"})
