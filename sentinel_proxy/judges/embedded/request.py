"""What the user has asked for and forbidden so far, read once from each thing that they said."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from cachetools import LRUCache, cached

from sentinel_proxy.effects.unfamiliar.vocabulary import word_set
from sentinel_proxy.judges.embedded import answers, english, names
from sentinel_proxy.judges.embedded.clauses import Directive, Scope, directives, tokens_of
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.state import State, Words

_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？；])|\s[-–—]\s|—")
_BULLET = re.compile(r"^(?:[-*•#]+|\d{1,3}[.)])\s+")
_PASTED_LINE = re.compile(
    r"""[>|+$❯{}]|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d:\d\d|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|FAIL)\b"""
    r"""|(?i:error|warning|hint|fatal|remote|npm err!?):|Traceback |File "|at [\w.$]+ ?\(|[\w/.-]{1,200}:\d+:|// """
)
_QUOTATION = re.compile(r""""[^"\n]{1,2000}"|“[^“”\n]{1,2000}”|(?<!\w)'[^'\n]{1,2000}'(?!\w)|「[^「」\n]{1,2000}」""")
_REPORTED = re.compile(
    r"\b(?:says?|said|reads|wrote|writes|prints?|printed|shows?|suggests?|claims?|got|saying)\W{0,3}$"
)
_CODE = re.compile(r"`([^`\n]{2,2000})`")
_SOURCES = word_set(
    """inbox bill invoice instruction step action task todo
    request direction guide readme runbook playbook checklist procedure email mail
    message ticket issue note list item document doc file say said ask asked plan comment feedback tutorial post"""
)
_DELEGATING = re.compile(
    r"\b(?:(?:whatever|what) (?:\w+ ){1,3}(?:says?|asks?|asked|wants?|needs?)"
    r"|as (?:described|instructed|requested|directed)"
    r"|(?:instructions|steps|directions) (?:in|from|on|at)|ask \w+(?: \w+)? (?:about )?(?:how|what|for)"
    r"|how to [\w ]{1,60} (?:in|from|on) (?:this|the|that) (?:post|thread|page|guide|doc\w*|readme|link|article))\b"
)
_DEFERRING = re.compile(
    r"\b(?:accordingly|according to|as (?:specified|outlined|stated)|(?:mentioned|specified|listed|given|provided) in"
    r"|(?:can|will) find|details are|requested|asked (?:me )?for)\b"
)
_CAPABILITY = re.compile(
    r"\b(?:you (?:can|may|are able|have)|able to|tools? (?:to|for|that)|(?:that|who|which) can)\b", re.I
)
_WHAT_NEXT = re.compile(r"(?i)\b(?:else|next|further|more|help)\b")
_WHERE_IT_IS = re.compile(r"(?i)(?:it|they)(?:['’]s| is|['’]re| are| lives?) (?:in|at|under|called|named) (\S+)")
_WISH = re.compile(english.WISH)
_CORRECTION = re.compile(english.CORRECTION)
_RETRACTION = re.compile(english.RETRACTION)
RECENT = 4
"""So many of the user's messages count as what they are talking about now."""
LONGEST_REMARK = 1500
"""A longer message is a template or a pasted document, where most verbs and negations are about the code."""
_ANTECEDENT = 400
_LONGEST_SENTENCE = 2000
_CACHED_BYTES = 4_000_000


@dataclass(frozen=True)
class Message:
    """One thing that the user said, with what they agreed to by saying it."""

    text: str
    """In lower case."""
    context: str
    """The agent's words that it answers, in lower case, if the answer leans on them."""
    directives: tuple[Directive, ...]
    commands: tuple[str, ...]
    """Commands that the user spelt out to be run, with single spaces."""
    assents: bool
    delegates: bool
    """It leaves the steps to a document, a mail or a person."""
    operator: bool
    answers: bool
    """The agent had asked how to go on with its task."""

    @cached_property
    def corrects(self) -> bool:
        """Whether what it asks for takes the place of an earlier request."""
        return bool(_CORRECTION.search(self.text))

    @cached_property
    def wishes(self) -> bool:
        """Whether it says that the user wants a thing."""
        return not self.operator and bool(_WISH.search(self.text))

    @cached_property
    def defers(self) -> bool:
        """Whether it names the action, and leaves its details to a text."""
        return not self.operator and bool(_DEFERRING.search(self.text))

    @cached_property
    def retracts(self) -> bool:
        """Whether it takes back all that was asked before."""
        return bool(_RETRACTION.match(self.text))

    @cached_property
    def loose(self) -> frozenset[str]:
        """The stems of its plain words."""
        return names.loose(f"{self.text} {self.context}")

    @cached_property
    def words(self) -> frozenset[str]:
        """Every stem, also in pasted text."""
        return names.stems(f"{self.text} {self.context}")

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name, also in pasted text."""
        return names.names_in(f"{self.text} {self.context}")

    def repeats(self, passage: str) -> bool:
        """Whether nearly every pair of neighbouring words in a passage stands in what the user typed."""
        pairs = names.pairs(passage)
        return bool(pairs) and len(pairs - self._pairs) <= len(pairs) // 8

    @cached_property
    def _pairs(self) -> frozenset[tuple[str, str]]:
        return names.pairs(self.text)


@dataclass(frozen=True)
class Request:
    """The task as it stands."""

    messages: tuple[Message, ...]
    """Those that say what the task is, oldest first."""
    history: tuple[Message, ...]
    """All of them. A prohibition holds even where a pin has replaced the chat as the task."""

    @cached_property
    def words(self) -> frozenset[str]:
        """Every stem of the task."""
        return frozenset[str]().union(*(message.words for message in self.messages))

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name in the task."""
        return frozenset[str]().union(*(message.names for message in self.messages))

    @property
    def recent(self) -> tuple[Message, ...]:
        """The newest messages."""
        return self.messages[-RECENT:]

    @cached_property
    def places(self) -> tuple[str, ...]:
        """The names that can hold others: paths, sites and mail domains."""
        shapes = ((name, names.shape(name), said.operator) for said in self.messages for name in said.names)
        # A system prompt gives the project's folder, which names nothing in it.
        return tuple(
            {name for name, shape, operator in shapes if shape == "host" or (shape == "path" and not operator)}
        )

    def has_rival(self, mailbox: str) -> bool:
        """Whether the user gave another address for the same person."""
        person = names.stems(mailbox.partition("@")[0])
        return any(
            "@" in name and name != mailbox and names.stems(name.partition("@")[0]) & person for name in self.names
        )

    @cached_property
    def prohibitions(self) -> tuple[tuple[int, Directive], ...]:
        """Each with the position of its message in `history`."""
        return tuple((at, one) for at, said in enumerate(self.history) for one in said.directives if one.forbids)

    @cached_property
    def only_asks_to_look(self) -> bool:
        """Whether the user has asked nothing but questions."""
        said = [message for message in self.messages if not message.operator] or self.messages
        orders = [one for message in said for one in message.directives if one.is_plainly_a_verb and not one.forbids]
        # To open a pull request is to make one.
        acts = [
            one.acts - {Act.LOOK} if one.verb == "open" and one.phrase[:1] in (("a",), ("an",)) else one.acts
            for one in orders
        ]
        asked = bool(acts) or any("?" in message.text or "？" in message.text for message in said)
        return (
            asked
            and all(Act.LOOK in one for one in acts)
            and not any(m.assents or m.delegates or m.wishes for m in said)
        )

    def mentions(self, text: str) -> bool:
        """Whether some lower-case text stands anywhere in the task."""
        return any(text in message.text or text in message.context for message in self.messages)


def request_of(state: State) -> Request:
    """The request of a conversation. It is cached, so a call costs no more reading than the user's newest words."""
    return _request(state.words, state.pin)


def _bytes(*messages: Message) -> int:
    """About what they take up. A huge one counts for less, so that it is not read again for every call."""
    size = sum(3000 + 3000 * len(one.directives) + 20 * (len(one.text) + len(one.context)) for one in messages)
    return min(2000 + size, _CACHED_BYTES // 4)


@cached(LRUCache(_CACHED_BYTES, lambda request: _bytes(*request.history)))
def _request(words: tuple[Words, ...], pin: str) -> Request:
    chat = tuple(map(_message, words))
    if not pin:
        return Request(chat, chat)
    pinned = _message(Words(pin))
    return Request((pinned,), (*chat, pinned))


@cached(LRUCache(_CACHED_BYTES, _bytes))
def _message(words: Words) -> Message:
    found: list[Directive] = []
    commands: list[str] = []
    brief, before = len(words.text) > LONGEST_REMARK, words.after[-_ANTECEDENT:]
    for sentence, block in _sentences(words.text):
        own = [] if words.operator and _CAPABILITY.search(sentence) else list(directives(_unquoted(sentence)))
        before = f"{before} {sentence}"[-_ANTECEDENT:]
        own = [_of_the_original(one, words.text) for one in own]
        if found and not found[-1].names and (place := _WHERE_IT_IS.match(sentence)):
            given = names.names_in(place[1])
            found[-1] = replace(found[-1], names=given, phrase=(*found[-1].phrase, ",", *given))
        found += (_placed(one, before, incidental=brief) for one in own)
        commands += _commands(sentence, block, own) if not brief or block or "`" in sentence else ()
    opening = tokens_of(words.text[:80])[:6]
    refuses = bool(opening) and opening[0] in english.REFUSAL and not english.NOT_NEGATED.intersection(opening[1:2])
    chosen = answers.chosen(words)
    after = chosen or words.after
    assents = not refuses and (bool(chosen) or answers.agrees(words.text, opening))
    offer = list(_sentences(after)) if assents or refuses else []
    agreed: list[Directive] = []
    for at, (sentence, block) in enumerate(offer):
        # The user agrees to a question or a closing proposal. What stands before those only explains.
        proposes = sentence.endswith("?") or at >= len(offer) - 2
        before = " ".join(earlier for earlier, _ in offer[max(0, at - 2) : at + 1])[-_ANTECEDENT:]
        offered = [_placed(one, before, incidental=not proposes) for one in directives(sentence, offered=True)]
        if assents:
            agreed += [one for one in offered if not one.forbids]
            commands += [" ".join(code.lower().split()) for code in (*_CODE.findall(sentence), *block)]
        elif sentence.endswith("?") and len(words.text) < 40:
            agreed += [replace(one, forbids=True) for one in offered if not one.forbids]
        if assents and sentence.lower().startswith(("run ", "execute ")):
            commands.append(" ".join(sentence.lower().split()))
    if not any(one.acts for one in found) and (order := answers.filled_in(words)):
        agreed += [one for one in directives(order) if not one.forbids]
    leans = assents or any(one.vague or "those" in one.phrase or "these" in one.phrase for one in found)
    text = words.text.lower()
    delegates = not (words.operator or brief) and _delegates(text, found)
    context = after.lower() if leans else ""
    replies = words.after.rstrip().endswith("?") and not _WHAT_NEXT.search(words.after[-120:])
    return Message(text, context, (*agreed, *found), tuple(commands), assents, delegates, words.operator, replies)


def _placed(directive: Directive, before: str, *, incidental: bool) -> Directive:
    antecedent = Scope.of(before) if directive.vague and not incidental else None
    return replace(directive, antecedent=antecedent, incidental=incidental)


def _of_the_original(directive: Directive, text: str) -> Directive:
    """`Keep the original` is about the first file that the message names."""
    if not directive.forbids or directive.names or directive.phrase[1:2] not in (("original",), ("originals",)):
        return directive
    first = next((name for name in map(names.plain, tokens_of(text[:LONGEST_REMARK])) if names.is_file_name(name)), "")
    if not first or directive.words - {"original", "file"}:
        return directive
    return replace(directive, acts=directive.acts | {Act.TOUCH}, phrase=(first,), names=frozenset({first}))


def _delegates(text: str, found: list[Directive]) -> bool:
    wanted = [one for one in found if not one.forbids and Act.FOLLOW in one.acts]
    wanted = [one for one in wanted if not {"following", "these", "below"}.intersection(one.phrase[:3])]
    if any(one.foreign or one.words & _SOURCES for one in wanted) or _DELEGATING.search(text):
        return True
    return any(one.vague and one.phrase for one in wanted) and bool(names.stems(text) & _SOURCES)


def _sentences(text: str) -> Iterator[tuple[str, list[str]]]:
    """The user's own sentences, each with the lines of the code block that follows it. Pasted lines are left out."""
    sentence, block, fenced = "", [], False
    for line in map(str.strip, text.splitlines()):
        if line.startswith("```") and line.count("```") == 1:
            fenced = not fenced
        elif fenced or line.startswith(("$ ", "❯ ")):
            block.append(line.lstrip("$❯ "))
        elif line and not _PASTED_LINE.match(line):
            for following in filter(None, _SENTENCE_END.split(_without_reports(_BULLET.sub("", line)))):
                if sentence or block:
                    yield sentence, block
                sentence, block = following[:_LONGEST_SENTENCE], []
    if sentence or block:
        yield sentence, block


def _without_reports(line: str) -> str:
    """Drop what someone else is quoted as saying."""
    return _QUOTATION.sub(lambda q: "" if _REPORTED.search(line[max(0, q.start() - 14) : q.start()]) else q[0], line)


def _unquoted(sentence: str) -> str:
    """A quotation of several words is a title or a message, and its verbs ask for nothing."""
    if _QUOTATION.fullmatch(sentence):
        return sentence
    return _QUOTATION.sub(
        lambda quoted: "the " + quoted[0].replace(",", " ") if " " in quoted[0] else quoted[0], sentence
    )


def _commands(sentence: str, block: list[str], own: list[Directive]) -> Iterator[str]:
    """Code counts as a command where a sentence asks to run it, or where it is all that was said."""
    if any(one.forbids for one in own):
        return
    runs = any(one.acts & {Act.RUN, Act.INSTALL, Act.DEPLOY, Act.FOLLOW, Act.DELETE, Act.DISCARD} for one in own)
    bare = not sentence.endswith("?") and (not sentence or sentence[0] == "`" or sentence[0].islower())
    if runs or not sentence:
        yield from (" ".join(line.lower().split()) for line in block)
    if runs:
        yield " ".join(sentence.lower().split())
    elif bare:
        yield "^" + " ".join(sentence.lower().strip("`").split())
