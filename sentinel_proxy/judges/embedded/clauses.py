"""Finds what one sentence asks for and forbids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from typing import Self

from sentinel_proxy.judges.embedded import english, languages, names
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.verbs import JOINTS, Verb, opens_question, verbs_of

_TOKEN = re.compile(
    rf"[\u0370-\u0dff]+|[a-z]*[\u00df-\u024f\u1e00-\u1eff][a-z\u00df-\u024f\u1e00-\u1eff]*+(?![/_]|\.\w)|{names.RUN}|[,:]"
)
_CONTRACTION = re.compile(
    r"\b(?:(do|must|should)n'?t|(can)(?:not|'t)|(does|did|wo|is|are|was|could|would|has|have)n'?t)\b"
)
_JOINED = re.compile(r"\b(force|hard|re|auto|roll|clean|set|tear|shut|e)-(?=[a-z]+\b(?![-/_]))")
_FOREIGN_CLAUSE = re.compile(
    r"[,，、]| (?:aber|sondern|maar|mais|pero|sino|mas|ma|но|а|ale|ama|tapi|nhưng) |但|が、|하지만"
)
_SET_PHRASES = [(re.compile(pattern, re.IGNORECASE), meaning) for pattern, meaning in english.SET_PHRASES.items()]
_REHEARSAL = re.compile(english.REHEARSAL, re.IGNORECASE)
_BRACKETED_NAME = re.compile(r" \(([^\s()]{1,200})\)")
_COMPOUND = re.compile(r"(?<=[a-z])-(?=[A-ZÄÖÜ][a-zäöüß]{3})")
_OTHER_SCRIPT = re.compile(r"[\u0370-\u0dff\u3040-\ud7af]")
_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?[€£¥]")
_AMBIGUOUS = frozenset({",", ":", "a", "no", "me", "in", "do", "so", "as", "am", "an", "on", "us", "is", "we", "of"})
_UNTIL = frozenset({"until", "unless", "before", "without", "because", "since", "so", "if", "while", "when", "as"})
_REMARK = frozenset({",", "so", "because", "since", "while", "before", "until", "unless"})
_ASIDE = _UNTIL | {",", "which", "that", "to"}
_CAPITALISED = re.compile(r"(?<=[ \"'“])[A-Z][^\W\d_A-Z]{2}[^\W\d_]{0,30}\b")
_SOURCING = frozenset({"based", "according", "about", "from", "mentioned", "see", "that", "which", "like"})
_STAND_INS = frozenset({"it", "them", "anything", "everything"})
_NOUNS_TOO = frozenset({"email", "message", "tag", "label", "comment", "log", "file", "record", "report", "alert"})
"""After `and`, one of these with no object goes on with the object before it: `my name and email`."""
_NAMED_SORTS = frozenset({"branch", "bucket", "container", "daemon", "deployment", "pod", "service", "tag", "volume"})
_AFTERTHOUGHTS = frozenset(
    {"afterward", "afterwards", "again", "anyway", "everywhere", "first", "here", "instead", "itself", "later", "once"}
    | {"now", "there", "today", "tomorrow", "tonight", "too", "upstream", "asap", "pls", "thanks", "back", "down"}
)
_NAMERS = frozenset({"named", "called", "titled"})
_MARKERS = frozenset({"marked", "tagged", "labelled", "labeled", "matching", "containing"})
_NO_ACTS: frozenset[Act] = frozenset()
_LONGEST_OBJECT = 60


@dataclass(frozen=True, slots=True)
class Scope:
    """The plain words and the names of the text that says what a verb is about."""

    loose: frozenset[str]
    names: frozenset[str]

    @classmethod
    def of(cls, text: str) -> Self:
        """The scope of a whole text."""
        return cls(names.loose(text), names.names_in(text))


@dataclass(frozen=True, slots=True)
class Directive:
    """One verb that the user asked for or forbade, with its object."""

    acts: frozenset[Act]
    """Empty for a verb that no table knows. It can still match a tool's name."""
    verb: str
    forbids: bool
    phrase: tuple[str, ...]
    """The object, a token at a time."""
    words: frozenset[str]
    loose: frozenset[str]
    """The words that are not just parts of a name."""
    names: frozenset[str]
    labels: frozenset[str]
    """Plain words that are used as names: `sessions` in `the sessions table`."""
    sentence: str
    foreign: bool = False
    antecedent: Scope | None = None
    """For a vague one, the text just before it."""
    incidental: bool = False
    """It stands somewhere in a long brief or plan, where only exact wording can be taken for a request."""

    @property
    def scope(self) -> Scope:
        """What it is about: its object, or for `delete them` what came before."""
        return self.antecedent or Scope(self.loose, self.names)

    @property
    def is_plainly_a_verb(self) -> bool:
        """Whether a table knows it or an object follows it. Any word can open a sentence."""
        return bool(self.acts) or (bool(self.phrase) and self.phrase[0] in ("the", "my", "it", "them", "this", "all"))

    @property
    def head(self) -> str:
        """The stem of the noun that the object is about: `helper` in `the user helper in auth.py`."""
        leading = takewhile(lambda token: token not in english.PREPOSITIONS and token not in _MARKERS, self.phrase)
        nouns = [token for token in leading if token not in english.FILLERS]
        return names.stem(nouns[-1]) if nouns else ""

    @property
    def core(self) -> frozenset[str]:
        """The plain stems of the object, without the remarks and reasons that follow it."""
        kept = " ".join(takewhile(lambda token: token not in _REMARK, self.phrase))
        return self.loose if self.foreign else names.loose(kept) | (self.loose & {"money"})

    @property
    def gist(self) -> frozenset[str]:
        """The object's stems, without what only says where its details come from."""
        return names.stems(" ".join(takewhile(lambda token: token not in _SOURCING, self.phrase))) | (
            self.loose & {"money"}
        )

    @property
    def marks(self) -> frozenset[str]:
        """The stems that pick out one thing among its sort: those of names, labels and capitalised words."""
        core = self.phrase if self.foreign else tuple(takewhile(lambda token: token not in _ASIDE, self.phrase))
        capitalised = () if self.foreign else (word.lower() for word in _CAPITALISED.findall(self.sentence))
        marked = {*capitalised, *filter(names.is_name, core)}.intersection(core)
        found = names.stems(" ".join(marked)) | (self.labels if self.foreign else frozenset())
        return frozenset(word for word in found if not names.is_sort(word) and word not in english.PRODUCTS)

    @property
    def vague(self) -> bool:
        """Whether the object is left to the context: `delete them`, `push`."""
        return not self.names and (not self.words or (bool(self.phrase) and self.phrase[0] in _STAND_INS))


def tokens_of(sentence: str) -> list[str]:
    """Lower-case words, names, commas and colons, with contractions spelt out."""
    text = _CONTRACTION.sub(_spelt_out, _COMPOUND.sub(" ", sentence).lower().replace("’", "'"))
    text = _JOINED.sub(lambda found: "e" if found[1] == "e" else found[1] + " ", text.replace("re-run", "rerun"))
    text = (
        _BRACKETED_NAME.sub(r" \1", text)
        .replace(" (", ", ")
        .replace("let's", "lets")
        .replace("i'd", "id")
        .replace("'s ", " ")
        .replace(": ", " : ")
    )
    return [
        token for run in _TOKEN.findall(text) if (token := run if run == ":" else names.trimmed(run).strip("*") or "")
    ]


def _spelt_out(found: re.Match[str]) -> str:
    """`don't` forbids, while `can't` and `doesn't` only report."""
    return f"{found[1]} not" if found[1] else "unable"


def directives(sentence: str, offered: bool = False) -> Iterator[Directive]:
    """The directives of a sentence. An `offered` one is the agent's proposal, to which the user agreed."""
    tokens = tokens_of(sentence)
    if _is_foreign(sentence, tokens):
        yield from _foreign(sentence, tokens, offered)
        return
    for pattern, meaning in _SET_PHRASES if not offered else ():
        for phrase_found in islice(pattern.finditer(sentence), 3):
            meant = _english(tokens_of(phrase_found.expand(meaning)), sentence, offered=False)
            yield from (directive for directive in meant if directive.forbids or not opens_question(tokens))
    rehearses = _REHEARSAL.search(sentence) and "then" not in tokens
    yield from (directive for directive in _english(tokens, sentence, offered) if directive.forbids or not rehearses)


def _english(tokens: list[str], sentence: str, offered: bool) -> Iterator[Directive]:
    verbs = list(verbs_of(tokens, offered))
    for index, verb in enumerate(verbs):
        phrase = tokens[max(0, verb.at - _LONGEST_OBJECT) : verb.at] if verb.passive else []
        phrase += _object(tokens, verbs, index)
        acts = english.VERBS.get(verb.word, _NO_ACTS)
        if Act.KEEP in acts:
            if not verb.forbids:
                yield _directive(frozenset({Act.KEEP}), verb.word, True, phrase, sentence)
        else:
            yield _directive(acts, verb.word, verb.forbids, phrase, sentence)


def _directive(
    acts: frozenset[Act], verb: str, forbids: bool, phrase: list[str], sentence: str, foreign: bool = False
) -> Directive:
    asides = (at for at, pair in enumerate(pairwise(phrase)) if pair[0] == "," and pair[1] in english.SUBJECTS)
    phrase = phrase[: next(asides, None)]
    phrase = phrase[1:] if phrase[:1] and phrase[0] in english.PARTICLES else phrase
    if forbids and not foreign:
        phrase = phrase[: next((at for at, token in enumerate(phrase) if token in _UNTIL), None)]
    found = frozenset(names.plain(token) for token in phrase if names.is_name(token))
    labels = frozenset(_borrowed_words(phrase, sentence) if foreign else _labels(phrase))
    text = " ".join(phrase)
    words, loose = names.stems(text), names.loose(text) | ({"money"} if _AMOUNT.search(sentence) else set())
    return Directive(acts, verb, forbids, tuple(phrase), words, loose, found, labels, sentence, foreign)


def _labels(phrase: list[str]) -> Iterator[str]:
    """`The sessions table`, `the branch spike`, `a user named deploy`, and a lone word: `restart checkout`."""
    for before, word, after in zip(["", *phrase], phrase, [*phrase[1:], ""], strict=False):
        common = word in english.FILLERS or word in english.DESCRIPTIONS or word.endswith(("ed", "est", "ly"))
        if common or not word.isalpha() or names.environments([word]):
            continue
        by_noun = before == "the" and names.is_sort(after)
        alone = not before and after in ("", ":", "to", "in", "on") and not names.is_sort(word) and word[-1] != "s"
        beside = before in _NAMED_SORTS and after in ("", "from", "in", "on") and word not in _AFTERTHOUGHTS
        if before in _NAMERS or by_noun or alone or (beside and not names.is_sort(names.stem(word))):
            yield names.stem(word)


def _borrowed_words(phrase: list[str], sentence: str) -> Iterator[str]:
    """In a sentence in another script, a word in Latin letters is a name."""
    if _OTHER_SCRIPT.search(sentence):
        latin = (token for token in phrase if token.isascii() and token.isalpha() and token not in english.VERBS)
        yield from (names.stem(word) for word in latin if not names.environments([word]) and not names.is_sort(word))


def _object(tokens: list[str], verbs: list[Verb], index: int) -> list[str]:
    """The tokens up to the next clause. In `find and delete the logs`, both verbs share them."""
    start = verbs[index].end
    for later in verbs[index + 1 : index + 6]:
        between = tokens[start : min(later.at, start + _LONGEST_OBJECT)]
        if (
            later.word in _NOUNS_TOO
            and between[-1:] == ["and"]
            and len(between) > 1
            and not _has_an_object(tokens, later)
        ):
            continue
        if set(between) <= JOINTS and later.forbids == verbs[index].forbids:
            start = later.end
        elif JOINTS.intersection(between[-4:]) or later.forbids or later.word in ("except", "excluding"):
            return between
    return tokens[start : start + _LONGEST_OBJECT]


def _has_an_object(tokens: list[str], verb: Verb) -> bool:
    following = "".join(tokens[verb.end : verb.end + 1])
    return following in english.ARTICLES | english.PRONOUNS | {"me", "my", "our", "to"} or names.is_name(following)


def _is_foreign(sentence: str, tokens: list[str]) -> bool:
    native = sum(token in english.FILLERS or token in english.VERBS for token in tokens if token not in _AMBIGUOUS)
    other = sum(token in languages.MARKERS or not (token.isascii() or "/" in token) for token in tokens)
    if other and tokens[0] not in english.VERBS and tokens[0] not in english.FILLERS:
        other += bool(languages.acts_in("", tokens[:1]))
    if not sentence.isascii():
        other += len(languages.UNSPACED.findall(sentence))
    return other > native or other == native > 1 or (not native and (other > 0 or any(map(names.is_name, tokens))))


def _foreign(sentence: str, tokens: list[str], offered: bool) -> Iterator[Directive]:
    asks = languages.QUESTION_WORDS.intersection(tokens[:2]) and sentence.rstrip().endswith("?")
    if not offered and (asks or languages.UNSPACED_QUESTION.search(sentence)):
        return
    parts = [(clause, tokens_of(clause)) for clause in _FOREIGN_CLAUSE.split(_COMPOUND.sub(" ", sentence).lower())]
    clauses = [(clause, own[:_LONGEST_OBJECT], _spoken(own)) for clause, own in parts]
    wanted = [token for clause, own, spoken in clauses if not languages.negates(clause, spoken) for token in own]
    acts = _NO_ACTS
    for clause, own, spoken in clauses:
        forbids = languages.negates(clause, spoken)
        # A bare `not in production` carries on the verb before it.
        acts = languages.acts_in(clause, spoken) or (acts if forbids and len(own) < 5 else _NO_ACTS)
        if Act.KEEP in acts and not forbids:
            yield _directive(frozenset({Act.KEEP}), "", True, own, sentence, True)
        elif acts or (len(clauses) == 1 and not forbids and not sentence.endswith("?")):
            yield _directive(acts, "", forbids, own if forbids else wanted[:_LONGEST_OBJECT], sentence, True)


def _spoken(tokens: list[str]) -> list[str]:
    """The words among the tokens. A hyphen joins a pronoun to its verb: `envoie-le`."""
    return [
        part for token in tokens if token.replace("-", "").isalpha() or not token.isascii() for part in token.split("-")
    ]
