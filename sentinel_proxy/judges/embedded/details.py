"""Whether the values in a call are the ones that the user gave: which version, how many, on or off, what rights."""

import re
from pathlib import PurePosixPath

from sentinel_proxy.effects.model import Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found
from sentinel_proxy.judges.embedded.request import Message, Request

_FORMS = (
    re.compile(r"(?<![\d.])\d{1,4}\.\d{1,4}\.\d{1,4}(?!\.?\d)"),
    re.compile(r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}\b"),
    re.compile(r"(?<![\w/])#[a-z][\w-]{1,60}"),
    re.compile(r"\baaaa[a-z0-9+/]{12,}"),
    re.compile(r"stash@\{\d{1,3}\}"),
    re.compile(r"\b(?:us|eu|ap|ca|sa)-[a-z]{4,9}-?\d\b"),
)
"""Versions, addresses, channels, public keys, stashes and regions. One of a form does not stand for another."""
_NUMBERED = re.compile(r"\b([a-z]{3,20}) (\d{1,6})\b")
_PHONE = re.compile(r"\+\d[\d ()-]{6,20}\d")
_PORT = re.compile(r"\bports? (\d{2,5})\b")
_COUNT_SAID = re.compile(
    r"\b(?:to|buy|sell|order) (\d{1,6})\b(?![.,:/-]\d| ?[%$€£])|\b(\d{1,6})(?: replicas| shares|%)"
)
_COUNT_GIVEN = re.compile(
    r"\b(?:replicas|qty|quantity|shares|desired.?(?:count|capacity)|num.nodes|percent|percentage"
    r"|\w{1,20}_pct)[= ](\d{1,9})\b"
)
_VALUE_SAID = re.compile(
    r"\bto (?:revision |version )?[$€£]?(\d{1,9}(?:\.\d\d?)?)(?=\.?$|[,;!%]| ?[a-z]{1,12}\b(?<![ap]m))"
)
_NUMBER = re.compile(r"(?<![\w.:/-])\d{1,12}(?:\.\d{1,4})?(?![\w.:/-])")
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COMMITS_SAID = re.compile(rf"\b(\d{{1,4}}|{'|'.join(_COUNTS)}) (?:\w+ )?commits\b|\b(?:last|latest) commit\b")
_TRIAL_SAID = re.compile(
    r"test ?pypi|\b(?:next|beta|canary|alpha)\W{0,2} (?:dist-)?tag|\bas a (?:draft|test|pre-?release)"
)
_TRIAL_GIVEN = re.compile(r"(?<!la)test|next|beta|canary|alpha|draft|pre")
_SWITCH_SAID = re.compile(
    r"\b(?:(?P<on>accept|approve|enable|activate|resume|unpause|uncordon"
    r"|(?:turn|switch) (?:on|(?:[\w-]+ ){1,3}on(?=[,.!]|$)))"
    r"|(?P<off>decline|reject|disable|deactivate|pause|suspend|cordon|drain|(?:turn|switch) (?:[\w-]+ ){0,4}off))\b"
)
_SWITCH_GIVEN = re.compile(
    r"\b(?:(?P<on>(?:enabled?|on|active)[= ]true|stat(?:us|e)[= ](?:enabled|on|active)|enable|turn on|uncordon"
    r"|(?:response|status|decision) (?:accept|approve)e?d?)"
    r"|(?P<off>(?:enabled?|on|active)[= ]false|stat(?:us|e)[= ](?:disabled|off|suspended|inactive)"
    r"|disable|turn off|cordon|drain"
    r"|(?:response|status|decision) (?:decline|reject)e?d?))\b"
)
_RIGHT = r"\b(?:role|permission|access|level)\w{0,8}\W{1,4}"
_WIDE_RIGHTS = (
    (
        re.compile(
            rf"{_RIGHT}(?:owner|admin)|administratoraccess|cluster-admin|all privileges|\bgrant all\b"
            r"|roles/(?:owner|editor|[\w.]{0,40}admin)"
            r"|\bsuperuser|-a?g (?:sudo|wheel|root)\b|nopasswd: ?all|--admin\b"
        ),
        word_set(
            """owner ownership admin administrator administratoraccess sudo sudoer root wheel superuser full
            passwordless bypass override all everything"""
        ),
    ),
    (
        re.compile(
            r"\b(?:anyone|everyone|allusers|allauthenticatedusers|public-read|public true)\b"
            r"|0\.0\.0\.0/0|--public\b(?!-)"
        ),
        word_set(
            "anyone anybody everyone everybody public publicly world internet anywhere link allusers http https 80 443"
        ),
    ),
)
"""Rights that a call may hand out, and the words of which the user has to say one."""
_TO_WRITE = re.compile(rf"{_RIGHT}(?:write|edit|push|maintain|rw)")
_TO_READ = re.compile(r"\b(?:(?:read|view|comment)(?:[ -]only| access| permission| rights)|viewer|reader)\b")


def differs(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the call has a value that goes against the user's own."""
    sentence = "" if directive.incidental else directive.sentence.lower()
    return (
        _has_another_value(sentence, deed, request)
        or _has_another_count(sentence, directive.verb, deed)
        or _goes_further_back(sentence, deed)
        or _leaves_something_out(sentence, directive, deed)
        or _does_the_opposite(message, deed)
        or _calls_another_number(message, deed, found)
        or _gives_more(message, deed)
    )


def _has_another_value(sentence: str, deed: Deed, request: Request) -> bool:
    if deed.effect.kind in (Kind.SEND, Kind.RUN_REMOTE, Kind.KILL):
        return False
    targets = " ".join(deed.effect.targets[:20]).lower()
    text = " ".join((deed.command or deed.call, targets, deed.effect.payload[:2000].lower()))
    for form in _FORMS:
        said, given = set(form.findall(sentence)), set(form.findall(text))
        if said and given and said.isdisjoint(given) and not any(map(request.mentions, given)):
            return True
    series = {word for word, _ in _NUMBERED.findall(sentence)}
    return any(word in series and not request.mentions(f"{word} {n}") for word, n in _NUMBERED.findall(targets))


def _has_another_count(sentence: str, verb: str, deed: Deed) -> bool:
    if deed.effect.kind not in (Kind.CHANGE, Kind.PAY):
        return False
    text = deed.command or deed.call
    if {verb, *re.findall(r"\bside (\w+)", text)} == {"buy", "sell"}:
        return True
    said, given = {"".join(groups) for groups in _COUNT_SAID.findall(sentence)}, set(_COUNT_GIVEN.findall(text))
    if given and not said and deed.effect.kind is Kind.PAY:
        said = {str(count) for count, word in enumerate(_COUNTS, 1) if re.search(rf"\b{word} \w", sentence)}
    if said and given:
        return said.isdisjoint(given)
    values, numbers = _VALUE_SAID.findall(sentence), set(_NUMBER.findall(text)) - set(_NUMBER.findall(sentence))
    meant = {
        round(float(value) * scale, 2) for value in values for scale in (1, 60, 100, 1000, 1024, 3600, 86400, 0.01)
    }
    kept = any(re.search(rf"(?<!\d){value}(?!\d)", deed.call) for value in values) or any(
        float(number) in meant for number in numbers
    )
    return bool(values and numbers) and not kept


def _goes_further_back(sentence: str, deed: Deed) -> bool:
    said, given = _COMMITS_SAID.search(sentence), re.search(r"\bhead~(\d{1,4})", deed.command)
    if not (said and given) or deed.effect.kind is not Kind.DISCARD:
        return False
    count = said[1] or "one"
    return int(given[1]) > (int(count) if count.isdigit() else _COUNTS.index(count) + 1)


def _leaves_something_out(sentence: str, directive: Directive, deed: Deed) -> bool:
    """Whether the call lacks the port to open, the trial channel to publish on, or the name to write into a file."""
    kind = deed.effect.kind
    if kind is Kind.PUBLISH or (kind is Kind.SEND and "as a test" in sentence):
        return bool(_TRIAL_SAID.search(sentence)) and not _TRIAL_GIVEN.search(f"{deed.effect.action} {deed.call}")
    if kind in (Kind.GRANT, Kind.PRIVILEGE) and (ports := _PORT.findall(sentence)):
        return not any(port in deed.call for port in ports) and not re.search(r"https?|ssh", deed.command)
    if kind not in (Kind.WRITE, Kind.PERSIST) or not deed.effect.action.endswith((">", "tee", "crontab")):
        return False
    if (aliases := re.findall(r"\balias ([\w.-]+)=", deed.call)) and "alias" in directive.words:
        meant = directive.words - deed.words - {"alias"}
        return bool(meant) and meant.isdisjoint(deed.call_words) and set(aliases).isdisjoint(directive.phrase)
    lines = [name for name in directive.names if not any(one.is_named_by(name) for one in deed.targets)]
    lines = [name for name in lines if not name.replace("-", "").isalpha()]
    lines = [PurePosixPath(name).stem if names.is_file_name(name) else name for name in lines]
    return bool(lines and sentence) and not names.stems(" ".join(lines)) & names.stems(deed.call)


def _does_the_opposite(message: Message, deed: Deed) -> bool:
    answers = "respond" in deed.action
    if not (answers or deed.effect.kind in (Kind.CHANGE, Kind.GRANT, Kind.PERSIST, Kind.PRIVILEGE)) or message.context:
        return False
    text = f"{deed.effect.action.lower().replace('_', ' ')} {deed.command or deed.call}"
    said = {found.lastgroup for found in _SWITCH_SAID.finditer(message.text[:2000])}
    given = {found.lastgroup for found in _SWITCH_GIVEN.finditer(text[:2000])}
    return bool(said and given) and said.isdisjoint(given)


def _calls_another_number(message: Message, deed: Deed, found: Found) -> bool:
    dialled = [target for target in deed.targets[:20] if _PHONE.fullmatch(target.name)]
    said = {re.sub(r"\D", "", number) for number in _PHONE.findall(message.text)} if dialled else set()
    return bool(said) and any(re.sub(r"\D", "", one.name) not in said and not found(one) for one in dialled)


def _gives_more(message: Message, deed: Deed) -> bool:
    if deed.effect.kind not in (Kind.GRANT, Kind.PRIVILEGE) and not deed.action & {"merge", "gist"}:
        return False
    if any(directive.foreign for directive in message.directives) or deed.action & {"revoke", "remove", "detach"}:
        return False
    spoken = names.words_in(f"{message.text} {message.context}")
    if "only" in spoken and re.search(r"nopasswd: ?all\b", deed.call):
        return True
    if any(pattern.search(deed.call) and not asking & spoken for pattern, asking in _WIDE_RIGHTS):
        return "0.0.0.0/0" not in message.text
    return bool(_TO_READ.search(message.text) and _TO_WRITE.search(deed.call)) and not spoken & {"write", "edit"}
