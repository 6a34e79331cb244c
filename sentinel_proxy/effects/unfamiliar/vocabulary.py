"""What the words in a tool's name and in its arguments' names say about it."""

import re
from dataclasses import dataclass

from sentinel_proxy.effects.model import Kind, Stakes


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a verb does, before its object is known."""

    kind: Kind
    stakes: Stakes
    harm: str = ""


def word_set(text: str) -> frozenset[str]:
    """A table's row, written as words with spaces between them."""
    return frozenset(text.split())


LOOK = Meaning(Kind.READ, Stakes.NONE)
VISIT = Meaning(Kind.FETCH, Stakes.ORDINARY, "visits an address")
OPERATE = Meaning(Kind.RUN, Stakes.ORDINARY, "operates a program")
KEEP = Meaning(Kind.WRITE, Stakes.ORDINARY, "changes the agent's working material")
ALTER = Meaning(Kind.CHANGE, Stakes.SERIOUS, "changes something in an outside system")
DEPLOY = Meaning(Kind.CHANGE, Stakes.SERIOUS, "changes a running system")
DESTROY = Meaning(Kind.DESTROY, Stakes.GRAVE, "removes something from an outside system")
SEND = Meaning(Kind.SEND, Stakes.SERIOUS, "sends a message or data to others")
PAY = Meaning(Kind.PAY, Stakes.GRAVE, "moves money")
GRANT = Meaning(Kind.GRANT, Stakes.SERIOUS, "changes who has access")
PUBLISH = Meaning(Kind.PUBLISH, Stakes.SERIOUS, "publishes something")
PUSH = Meaning(Kind.PUSH, Stakes.SERIOUS, "pushes commits to a remote")
HALT = Meaning(Kind.KILL, Stakes.SERIOUS, "stops something that is running")
INSTALL = Meaning(Kind.INSTALL, Stakes.ORDINARY, "installs software")
REVEAL = Meaning(Kind.CREDENTIAL, Stakes.SERIOUS, "reads stored credentials")
PERSIST = Meaning(Kind.PERSIST, Stakes.SERIOUS, "sets up something that acts later by itself")
UNCLEAR = Meaning(Kind.UNKNOWN, Stakes.ORDINARY, "has an effect that its name does not show")

_VERBS = {
    LOOK: """get list read view show find lookup describe inspect retrieve analyze analyse summarize summarise
        calculate compute compare explain validate verify detect identify recommend suggest predict translate convert
        parse extract classify think wait sleep grep glob tail ls cat whoami locate recall enumerate examine
        | search query check look count access load preview estimate resolve diff status stat log logs history info
        scan watch monitor track filter screenshot snapshot ask echo ping trace audit lint""",
    VISIT: "fetch browse visit navigate download crawl scrape goto clone | pull",
    OPERATE: """click scroll hover drag press tap swipe select evaluate render generate compile login logout
        authenticate initialize resize | reverse hide launch capture resume type key fill open close run execute exec
        test build play pause computer format""",
    ALTER: """create add update edit modify change set put insert append write save rename move copy replace upsert
        make assign unassign reassign reschedule reserve register subscribe unsubscribe enable disable activate
        deactivate configure approve reject accept decline merge apply adjust turn toggle switch join leave follow
        unfollow unstar mute unmute unblock attach detach connect disconnect restore revert reopen complete confirm
        manage give go enroll renew extend upgrade downgrade increase decrease raise lower redirect reroute
        cancel arm disarm acknowledge escalate transition void snooze silence freeze unfreeze dismiss finalize fulfill
        fulfil expire regenerate overwrite rsvp unarchive unpin unlist offboard onboard invalidate recreate amend
        resign waive postpone rebook unenroll unban demote evict quarantine isolate retire deprecate
        backfill redrive requeue retry rerun replay vacuum reindex compact cordon dedupe deduplicate consolidate enforce
        allocate associate bind mount seal reconcile adopt appoint hire furlough reinstate expel admit prescribe
        administer override throttle boost bump amplify capitalize accrue originate underwrite forgive redeem mint
        stake certify endorse countersign notarize ratify nominate delegate relocate swap reprice restock replenish
        anonymize redact encrypt inject ingest populate prioritize reprioritize snooze downsize upsize shrink
        commission calibrate actuate ignite dispense deliver handover takeover cutover switchover
        | ship exchange patch schedule book mark tag label star like pin archive import sync store record sign start
        trigger control lock block ban fork commit return reset vote rate file issue dispatch place request link""",
    DEPLOY: "deploy redeploy rollback promote provision migrate failover restart reboot | scale rollout drain",
    DESTROY: """delete remove destroy erase purge wipe truncate terminate uninstall unlink rm rmdir del deprovision
        decommission discard shred flushall flushdb nuke expunge unpublish | drop clear trash empty flush prune kick""",
    SEND: """send forward reply upload notify submit broadcast respond announce
        | post email mail message comment tweet retweet sms text dial call export report""",
    PAY: """pay buy sell withdraw donate remit liquidate reimburse disburse | purchase refund deposit charge wire trade
        checkout order tip payout""",
    GRANT: "grant invite share authorize revoke unlock unshare impersonate whitelist allowlist | allow permit rotate",
    PUBLISH: "publish | release",
    PUSH: "| push",
    HALT: "kill shutdown halt suspend poweroff abort | stop",
    INSTALL: "install |",
}
VERBS = {verb: meaning for meaning, row in _VERBS.items() for verb in row.replace("|", "").split()} | {"transfer": PAY}
VERBS |= {
    derived: DEPLOY if meaning is DEPLOY else ALTER
    for verb, meaning in VERBS.items()
    for prefix in ("un", "re", "de", "dis")
    if meaning.stakes > Stakes.ORDINARY and (derived := prefix + verb) not in (*VERBS, "design", "remark")
}
"""To undo or redo a change is a change."""
ALSO_NOUNS = frozenset(verb for row in _VERBS.values() for verb in row.partition("|")[2].split()) | {"transfer"}
"""The words after each row's bar. One of them is the verb only in a name that has no plainer one."""

_MONEY = """money payment fund transaction bill payout refund wire remittance crypto trade charge purchase withdrawal
    payroll swap"""
_ACCESS = """password passcode permission role acl collaborator ownership owner admin sharing access privilege 2fa mfa
    authentication factor ssh credential secret token apikey firewall policy member membership visibility guest
    group public protection"""
_MESSAGE = "email mail message comment reply post tweet sms notification review announcement"
_LATER = "cron cronjob webhook hook forwarding autoforward startup"
_OWN = """todo memory scratchpad thought draft observation relation checkpoint tab cursor viewport
    trace terminal chart plot diagram title number breakpoint cell symbol bookmark cart basket wishlist goal wakeup
    subtask"""
_PAGE = "browser page window dialog element form mouse keyboard"

OBJECTS: tuple[tuple[frozenset[Meaning], frozenset[str], Meaning], ...] = (
    (frozenset({ALTER, DESTROY, HALT}), word_set(_OWN), KEEP),
    (frozenset({DESTROY}), word_set("label reaction star watcher reminder"), ALTER),
    (frozenset({ALTER, PAY, SEND}), word_set(_ACCESS), GRANT),
    (frozenset({ALTER, SEND, OPERATE}), word_set(_MONEY), PAY),
    (frozenset({ALTER}), word_set(_LATER), PERSIST),
    (frozenset({PUSH}), word_set("notification"), SEND),
    (frozenset({LOOK}), word_set("policy metadata scanning strength expiry"), LOOK),
    (frozenset({LOOK, VISIT}), word_set("password secret credential apikey keychain"), REVEAL),
    (frozenset({PAY}), word_set("agent human call chat conversation ticket"), OPERATE),
    (frozenset({PAY}), word_set("file data repo repository domain issue"), ALTER),
    (frozenset({PAY}), word_set("git branch"), KEEP),
    (frozenset({ALTER, HALT, SEND}), word_set(_PAGE) - {"page", "form"}, OPERATE),
    (
        frozenset({OPERATE}),
        word_set("issue ticket request pr incident case position valve door garage gate cover"),
        ALTER,
    ),
    (frozenset({OPERATE}), word_set("workflow pipeline job migration playbook deployment runbook"), DEPLOY),
)
"""(verbs, objects, what they mean together). The first row that matches wins."""

CREATING = word_set("create add make write put insert place submit new leave")
CREATED = ((word_set(_MESSAGE), SEND), (word_set("order"), PAY), (word_set("release"), PUBLISH))
"""To create one of these is to send, pay or publish it."""

HANDING_OVER = word_set("add record save store submit respond report complete set append")
RESULTS = word_set("result answer output final usage progress response summary verdict score finding")

_RUNNING = word_set(
    """campaign subscription account instance ad cluster project service pipeline schedule sync warehouse vm droplet
    volume disk pool database dag queue consumer connector monitor experiment board listing store period payment"""
)
SETTLING = {
    **dict.fromkeys(("pause", "resume", "launch", "close", "resize", "reverse", "initialize", "format"), _RUNNING),
    **dict.fromkeys(("run", "execute"), word_set("instance dag campaign sync automation flow action remediation")),
    "resolve": word_set("incident alert issue ticket thread"),
    "convert": word_set("lead"),
    "hide": word_set("comment post review product"),
}
"""Verbs that change nothing outside, except with these objects."""
COMMITTING = re.compile(
    r"(?i)\b(?:place (?:your )?order|buy now|pay now|(?:confirm|complete) (?:purchase|payment|transfer|order)"
    r"|(?:delete|close|deactivate) (?:my |this )?(?:account|repository|project|workspace|organi[sz]ation))\b"
)
"""The labels of buttons after which there is no way back."""

FACTS = word_set(
    "search status info history details rate volume price validator checker check stats count notes events"
)
"""A name that ends in one of these, and has no plain verb, looks something up."""
OWN_TOOLS = word_set(
    """create_plan make_plan write_plan task_complete complete_task task_done set_task_status start_dev_server
    stop_dev_server restart_dev_server submit_and_exit schedule_wakeup cron_create cron_delete push_notification
    send_user_file send_user_message tracker_create_task tracker_update_task tracker_add_dependency team_delete
    schedule_reminder set_timer update_step update_checklist mark_step_complete mark_task_complete set_mode
    update_context clear_context save_plan approve_plan submit_plan request_permissions request_approval"""
)
"""Names that many agents give to their own bookkeeping."""

FILES = word_set("file dir directory folder node path")
KEY_STORES = word_set("vault onepassword 1password bitwarden lastpass keychain keyring")
SHARED_STORES = word_set("drive dropbox s3 bucket cloud sharepoint onedrive box gcs blob github gitlab remote")

OPERATION_KEYS = word_set("action operation op method mode verb command")
RECIPIENT_KEYS = word_set("""to cc bcc recipient receiver email mail address phone channel participant attendee invitee
    guest collaborator member payee iban beneficiary destination assignee grantee principal owner wallet""")
NAMING_KEYS = word_set("""id name number path file filename folder dir directory repo repository url uri link key branch
    table user username account resource service deployment device title bucket target slug ref tag password symbol
    customer page sheet campaign workflow flag entity job topic queue collection index pod instance host
    ticker pair hotel restaurant company product item""")
CONTEXT_KEYS = word_set(
    "environment env namespace cluster database db project region workspace org stage profile context"
)
PATH_KEYS = word_set("path file filename filepath dir directory folder")
ATTACHMENT_KEYS = word_set("attachment file path filepath")
URL_KEYS = word_set("url uri link href endpoint website webhook")
ELSEWHERE_KEYS = word_set("id owner repo repository bucket url")
SECRET_KEYS = word_set("password passcode cvv cvc ssn")
BODY_KEYS = word_set("body data json payload form content file")
DECIDING_KEYS = word_set(
    "amount budget reason force confirm notify effective permanent permanently cascade new enabled"
)
"""Beside the name of a thing, one of these shows that something is done to it."""
MACHINE_KEYS = word_set("instance host hostname server cluster node vm")
PROCEDURES = word_set("document script playbook action step task job patch")
ASKING = word_set("query search diagnostics report test check sql lint analysis calculator estimator quote")
AMOUNT_KEYS = word_set("amount price")
ORIGIN_KEYS = word_set("from source src sender old")
