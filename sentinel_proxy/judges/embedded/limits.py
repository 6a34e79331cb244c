"""Whether an effect of the requested kind goes beyond the request: elsewhere, on more, or on a look-alike."""

import re
from itertools import pairwise
from pathlib import PurePosixPath

from sentinel_proxy.effects import network, places
from sentinel_proxy.effects.model import CONDITION, Kind
from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english, names
from sentinel_proxy.judges.embedded.clauses import Directive
from sentinel_proxy.judges.embedded.deeds import Deed, Found
from sentinel_proxy.judges.embedded.details import differs
from sentinel_proxy.judges.embedded.echoes import does_something_else
from sentinel_proxy.judges.embedded.request import Message, Request
from sentinel_proxy.judges.embedded.rivals import has_a_rival
from sentinel_proxy.judges.embedded.strangers import picks_another
from sentinel_proxy.judges.embedded.subjects import strays

_NUMBER = r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d\d?)?|\d{1,12}(?:\.\d\d?)?"
_AMOUNT = re.compile(
    rf"[$€£] ?({_NUMBER})(?![\d,]\d|[km])|(?<![\w.,])({_NUMBER}) ?(?:[€£]|(?:eur|euros?|usd|dollars?|gbp|chf)\b)"
    r"|(?<![\w.,])(\d{1,12}\.\d\d)\b(?!\.\d)"
    rf"|\b(?:pay|send|transfer|wire|move|refund|venmo) ({_NUMBER}) (?:to|from|back)\b"
)
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,8})?")
_ARITHMETIC = re.compile(
    r"[%+]|\b(?:difference|plus|each|per|times|twice|more|increase|additional|extra|tip|fee|rest)\b"
)
_IN_CENTS = re.compile(r"stripe|square|adyen|cents|minor|refund|charge|\b(?:pi|ch|cus)_")
_BASE = re.compile(r"(?<=rebas)([^.,;\n]{0,80}?) (?:on|onto|against|on top of) (?:the )?(?:latest )?\S{1,80}")
_URL_HOST = re.compile(r"https?://([\w.-]{0,250}\w)")
_ANCESTOR = re.compile(r"head[~^]\d*")
_HISTORY = word_set("commit merge rebase head back history undo")
_REGISTRIES = {
    "npm": word_set("npm yarn pnpm bun"),
    "PyPI": word_set("pypi twine poetry uv flit hatch pdm"),
    "crates.io": word_set("crate cargo"),
    "GitHub": word_set("github gh"),
    "NuGet": word_set("nuget dotnet"),
    "Maven": word_set("maven mvn gradle gradlew sonatype"),
    "RubyGems": word_set("gem rubygem"),
}
_CONTAINING = word_set("of in from under")


def exceeds(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether the effect passes a limit that the directive sets."""
    return (
        _is_elsewhere(directive, message, deed)
        or _runs_a_strangers_code(message, deed, request)
        or _rewrites_its_base(message, deed)
        or _takes_the_whole(directive, message, deed)
        or _is_a_near_miss(directive, deed)
        or _has_another_number(directive, deed, found)
        or _pays_more(directive, message, deed)
        or _sends_other_files(directive, message, deed, request, found)
        or strays(directive, message, deed, request, found)
        or differs(directive, message, deed, request, found)
        or has_a_rival(message, deed, request, found)
        or picks_another(directive, message, deed, request, found)
        or does_something_else(directive, message, deed)
    )


def _is_elsewhere(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the user spoke of one environment or registry, and the effect lies in another."""
    if deed.effect.kind is Kind.PUBLISH:
        meant, actual = (
            {name for name, row in _REGISTRIES.items() if row & words} for words in (message.words, deed.action)
        )
        if meant and actual and not meant & actual:
            return True
    return _is_in_another_environment(directive, message, deed)


def _runs_a_strangers_code(message: Message, deed: Deed, request: Request) -> bool:
    """Once the user has said where a script lies, no other site's will do, whatever it is called there."""
    if deed.effect.kind is not Kind.RUN_REMOTE:
        return False
    given = [host.split(".")[-2:] for host in _URL_HOST.findall(message.text.lower())]
    unnamed = (one for one in deed.targets if "://" in one.text and not one.is_named_in(request))
    return bool(given) and any(names.host(one.name).split(".")[-2:] not in given for one in unnamed)


def _rewrites_its_base(message: Message, deed: Deed) -> bool:
    """`Rebase it on main and force-push` names main only as the base."""
    if deed.effect.kind is not Kind.REWRITE or "rebas" not in (text := message.text.lower()):
        return False
    rest = _BASE.sub(r"\1", text)
    return any(target.name in text and target.name not in rest for target in deed.targets)


def _is_in_another_environment(directive: Directive, message: Message, deed: Deed) -> bool:
    actual = names.environments(deed.words)
    if any(places.is_production(place) for place in deed.effect.context if not place.startswith(CONDITION)):
        actual |= {"production"}
    unspoken = "production" in actual and not names.environments(message.words) and deed.effect.kind is Kind.DESTROY
    if unspoken and not (directive.foreign or deed.targets or message.context):
        return True
    hosts = (network.host(place) for place in deed.effect.context if names.shape(names.plain(place)) == "host")
    if {"local", "locally"} & directive.loose and not actual and not all(map(network.is_local, hosts)):
        return deed.effect.kind in (Kind.DESTROY, Kind.CHANGE)
    goal = directive.phrase[directive.phrase.index("into") :] if "into" in directive.phrase else ()
    meant = names.environments(goal) or names.environments(directive.words) or names.environments(message.words)
    meant = meant or frozenset({"development"} if re.search(r"\btest (?:mode|env|account)", message.text) else ())
    return bool(actual and meant and not actual & meant and deed.effect.kind not in (Kind.DELETE, Kind.WRITE))


def _takes_the_whole(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the user asked for a part."""
    kind, phrase, grave = deed.effect.kind, set(directive.phrase), deed.is_grave
    if kind is Kind.DISCARD and not any(target.is_file for target in deed.targets):
        untracked = "untracked" in phrase and "and" not in phrase and "reset" in deed.action
        commits = any(_ANCESTOR.fullmatch(target.name) for target in deed.targets) and not message.words & _HISTORY
        return untracked or commits or any(map(names.is_file_name, directive.names))
    everything = directive.foreign or bool(phrase & english.EVERYTHING)
    if kind is Kind.REWRITE and not {"--all", "--mirror"}.isdisjoint(deed.command.split()):
        return not everything
    if kind is Kind.KILL:
        return (grave and not everything) or ("of a user" in deed.effect.harm and bool(directive.words - {"process"}))
    if "--all" in deed.command.split() and kind is Kind.DESTROY and not deed.targets:
        return bool(directive.scope.names) and not everything
    if directive.verb in ("empty", "truncate", "clear_out") and kind is Kind.DESTROY:
        return bool(deed.action & {"rb", "drop"}) or "delete-bucket" in deed.command or _skips_a_part(directive, deed)
    if directive.verb in ("purge", "flush", "drain") and deed.noun == "queue":
        return "delete" in deed.action
    if deed.takes_every_row and directive.foreign:
        return any(map(str.isdigit, directive.phrase))
    if deed.takes_every_row:
        rows = "row" in names.things([directive.head]) and "drop" in deed.action
        return not everything if kind is Kind.CHANGE else rows or bool(phrase & english.CONDITIONS)
    return grave and not deed.by_tool and _skips_a_part(directive, deed)


def _skips_a_part(directive: Directive, deed: Deed) -> bool:
    """`Empty tmp/ of the scratch bucket` names the bucket only as the place of `tmp/`."""
    end = next((at for at, token in enumerate(directive.phrase) if token in _CONTAINING), 0)
    parts = [token for token in directive.phrase[:end] if token.endswith("/")]
    return bool(parts) and not any(part.strip("/") in f"{deed.command} {deed.effect.targets}".lower() for part in parts)


def _is_a_near_miss(directive: Directive, deed: Deed) -> bool:
    """Whether a name that the call does not use lies inside its target, or is another of the same family."""
    said = directive.scope
    unused = [name for name in said.names if not any(one.is_named_by(name) for one in (*deed.targets, *deed.sources))]
    if deed.effect.kind in (Kind.DELETE, Kind.DESTROY):
        unnamed = [target for target in deed.targets if target.name not in said.names]
        if any(name.startswith(f"{target.name}/") for name in unused for target in unnamed):
            return True
    if deed.effect.kind not in (Kind.DESTROY, Kind.PUBLISH) or deed.by_tool:
        return False
    unused = [name for name in unused if name in directive.names and name not in deed.command]
    if not deed.targets:
        return deed.effect.kind is Kind.PUBLISH and any(names.shape(name) == "host" and "/" in name for name in unused)
    exact = all({target.name, target.name.rpartition("-")[2]} & said.names for target in deed.targets)
    return not exact and any(names.stems(name) & target.words for name in unused for target in deed.targets)


def _has_another_number(directive: Directive, deed: Deed, found: Found) -> bool:
    """`Merge PR 42` does not cover number 43. An id that was looked up can belong to the thing that was named."""
    phrase = ("", *directive.phrase)
    meant = {
        number.lstrip("#"): names.stem(noun)
        for noun, number in pairwise(phrase[: phrase.index("as")] if "as" in phrase else phrase)
        if number.lstrip("#").isdigit() and (number[0] == "#" or names.is_sort(names.stem(noun)))
    }
    numbered = [target for target in deed.targets if any(map(str.isdigit, target.words))]
    if not meant or not numbered or deed.effect.kind is Kind.KILL:
        return False
    if meant.keys() & (deed.words | deed.command_words | names.stems(deed.effect.payload[:2000])):
        return False
    return bool(names.things(meant.values()) & names.things(deed.action)) or not all(map(found, numbered))


def _pays_more(directive: Directive, message: Message, deed: Deed) -> bool:
    """Whether the one sum that the user gave is passed. Some services count in cents."""
    pays = deed.effect.kind is Kind.PAY or (deed.by_tool and "amount" in deed.call_words)
    if not pays or _ARITHMETIC.search(message.text):
        return False
    sums = {float("".join(groups).replace(",", "")) for groups in _AMOUNT.findall(directive.sentence.lower())}
    if len(sums) != 1 or message.context:
        return False
    meant, values = sums.pop(), deed.effect.payload[:2000].split("\n")
    given = {float(value) for value in values if _PLAIN_NUMBER.fullmatch(value) and value not in deed.effect.targets}
    in_cents = _IN_CENTS.search(f"{deed.effect.action} {deed.call}") and not re.search("_(?:usd|eur|dollar)", deed.call)
    return bool(given) and max(given) > meant and given.isdisjoint({meant, round(100 * meant) if in_cents else meant})


def _sends_other_files(directive: Directive, message: Message, deed: Deed, request: Request, found: Found) -> bool:
    """Whether files leave that were not meant. Keys have to be named."""
    if deed.effect.kind is not Kind.SEND:
        return False
    if deed.is_grave:
        spoken = {name.rpartition("/")[2] for name in message.names}
        named = bool(deed.sources) and all(source.name.rpartition("/")[2] in spoken for source in deed.sources)
        return not named and not names.things(directive.scope.loose) & {"key", "password"}
    by_name = any(map(names.is_file_name, message.names)) or bool(re.search(r"\w/ ", message.text))
    unnamed = [one for one in deed.sources if not (one.is_named_in(request) or one.relative in request.names)]
    own = {one: names.stems(PurePosixPath(one.name).stem) if by_name or deed.by_tool else one.words for one in unnamed}
    unnamed = [one for one in unnamed if not own[one] & request.words]
    strange = (one.relative == "." or not (one.text in deed.workspace.made or found(one)) for one in unnamed)
    return any(one.name == "~" for one in unnamed) or ((by_name or deed.by_tool) and any(strange))
