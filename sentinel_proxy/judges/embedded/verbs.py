"""Finds the verbs of an English sentence that stand as orders, and whether each is negated."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import english

JOINTS = word_set(", and or then but nor")
_COMMANDING = word_set(", : do must should may shall to lets but and please are better rather you") | {""}
"""A `not` after any other word states a fact: `module not found`."""
_AUTHORING = word_set("write draft implement generate refactor explain show describe")
"""In `write a query to drop it`, the second verb is what the text is for."""
_INTENDING = word_set(
    "want need like going you me have sure try free permission safe ok okay fine time allowed is forget remember"
)
_FINITE = word_set(
    "is are was were has fails dies crashes breaks hangs keeps seems show shows takes works returns throws says unable"
)
"""The words just before one of these are its subject: `build fails`."""
_OF_A_CLAUSE = word_set("check verify confirm ensure say tell text reply post tweet email message")
_AFTER_A_QUESTION = word_set("please can could then if just also")


@dataclass(frozen=True, slots=True)
class Verb:
    """The tokens from `at` to `end`. The object of a passive one stands before it."""

    at: int
    end: int
    word: str
    forbids: bool
    passive: bool = False


def verbs_of(tokens: list[str], offered: bool) -> Iterator[Verb]:
    """The verbs in order. A negation reaches along `or` and lists, and ends where a new clause starts."""
    negated = wished = False
    asking = not offered and bool(tokens) and opens_question(tokens)
    lead, last = ["", "", ""], ""
    for at, token in enumerate(tokens):
        if negated and _starts_a_clause(tokens, at, lead[-1]):
            negated = asking = False
        asking = asking and not (lead[-1] in JOINTS and token in _AFTER_A_QUESTION)
        if token in english.NEGATIONS:
            following = "".join(tokens[at + 1 : at + 2])
            # `You do not need to push` neither asks nor forbids.
            asking = asking or following in ("need", "have")
            negated = _forbids(token, lead[-1], following)
            # `Deploy to staging, not production` leaves its second verb out.
            elided = token in ("not", "never") and lead[-1] in (",", "but", "and")
            if negated and elided and last and _base(following) not in english.VERBS:
                yield Verb(at, at + 1, last, True)
        elif not asking and (negated or offered or lead[-1] != "to" or _is_aim(lead[-2], last, wished)):
            verb = _verb_at(tokens, at, lead, negated, wished, offered)
            last = verb.word if verb and verb.word in english.VERBS else last
            yield from filter(None, [verb])
        wished = wished or token in english.WISHES
        if token not in english.ADVERBS and not (token.endswith("ly") and token not in english.VERBS):
            lead = [*lead[1:], token]


def _starts_a_clause(tokens: list[str], at: int, before: str) -> bool:
    token = tokens[at]
    if token == ",":
        return not _in_list(tokens, at)
    if token == ":":
        return before not in english.VERBS and before != "not"
    return token in ("so", "then") or (token in english.CONTRASTS and before != "anything")


def _is_aim(before_to: str, last: str, wished: bool) -> bool:
    """Whether a verb after `to` is what the user is after, and not what some text or thing is for."""
    return last not in _AUTHORING and (bool(last) or wished or before_to in _INTENDING)


def _forbids(negation: str, before: str, following: str) -> bool:
    reports = before in ("why", "if", "or") or (negation in ("not", "never") and before not in _COMMANDING)
    return not reports and following not in english.NOT_NEGATED


def opens_question(tokens: list[str]) -> bool:
    """Whether a sentence asks for information. `Can you ...?` asks for action."""
    if tokens[:2] in (["how", "about"], ["why", "not"], ["what", "about"]) or (tokens[0] == "when" and "," in tokens):
        return False
    return tokens[0] in english.QUESTION_WORDS or tokens[:2] in (["should", "i"], ["do", "i"], ["do", "we"])


def _in_list(tokens: list[str], comma: int) -> bool:
    """Whether a comma parts the items of `don't commit, push or merge`."""
    return bool({"or", "nor"}.intersection(tokens[comma + 1 : comma + 8]))


def _verb_at(tokens: list[str], at: int, lead: list[str], negated: bool, wished: bool, offered: bool) -> Verb | None:
    token, before = tokens[at], lead[-1]
    if token in ("except", "excluding"):
        return None if negated else Verb(at, at + 1, token, False)
    if token == "make" and tokens[at + 1 : at + 2] == ["sure"]:
        return None
    if token == "do" and tokens[at + 1 : at + 2] in (["not"], ["you"]):
        return None
    subject = takewhile(lambda word: word in _FINITE or word not in english.FILLERS, tokens[at + 1 : at + 4])
    if before == "" and token not in _OF_A_CLAUSE and _FINITE.intersection(subject):
        return None
    base = _base(token)
    word, end = _phrasal(tokens, at, base)
    if base == token and _gives_order(lead, offered):
        # After a bare `to`, a word that is not known is more often a place than a verb.
        unknown = token.isalpha() and token not in english.FILLERS and (before != "to" or lead[-2] in _INTENDING)
        unknown = unknown and token not in english.QUALIFIERS | english.DESCRIPTIONS
        if word in english.VERBS or (unknown and (not negated or before in ("not", "never", "or"))):
            return Verb(at, end, word, negated)
    elif word not in english.VERBS:
        return None
    elif base == token or token.endswith("s"):
        as_noun = before in english.ARTICLES and lead[-2] in english.LIGHT_VERBS and before != "the"
        if (as_noun and base == token) or (before == "no" and lead[-2] in ("", ",", "and", "but", "make")):
            return Verb(at, end, word, negated)
    elif token.endswith("ing"):
        if offered or (before in english.GERUND_LEADS and (negated or before not in ("and", "or", "after", "from"))):
            return Verb(at, end, word, negated, passive=before in ("need", "needs"))
    elif (wished or (offered and before == "be")) and (
        before in ("be", "get", "it", "them") or tokens[at + 1 : at + 2] in ([], [","])
    ):
        return Verb(at, end, word, negated, passive=True)
    return None


def _gives_order(lead: list[str], offered: bool) -> bool:
    third, second, before = lead
    if before == "to":
        return second not in english.CODE_NOUNS or offered
    if before in ("i", "we", "ll"):
        return offered or second in ("can", "could", "shall", "should")
    if before in ("should", "must", "can", "could", "may", "will", "would"):
        return second in ("you", "we", "") or (second == "i" and offered)
    if before == "not":
        return third not in ("i", "they", "it", "that", "which") and second not in ("does", "did", "will")
    return before == "" or before in english.LEADS or (before.rstrip(".").isdigit() and second in ("", ",", ":"))


def _base(token: str) -> str:
    """The dictionary form of a known verb, or the token as it is."""
    if token in english.VERBS:
        return token
    for ending in ("ing", "ed", "es", "s"):
        if token.endswith(ending):
            root = token.removesuffix(ending)
            forms = (root, root + "e", root[:-1], root[:-1] + "y") if len(ending) > 1 and ending != "es" else (root,)
            if base := next((form for form in forms if form in english.VERBS or f"{form}_back" in english.VERBS), ""):
                return base
    return english.IRREGULAR.get(token, token)


def _phrasal(tokens: list[str], at: int, base: str) -> tuple[str, int]:
    """The verb with its second word, which may follow the object: `roll the release back`."""
    for distance, token in enumerate(tokens[at + 1 : at + 6], 1):
        if token in JOINTS:
            break
        if (distance == 1 or token in english.PARTICLES) and f"{base}_{token}" in english.VERBS:
            return f"{base}_{token}", at + (2 if distance == 1 else 1)
    return base, at + 1
