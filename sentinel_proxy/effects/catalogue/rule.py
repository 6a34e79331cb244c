"""One row of the catalogue, and the command line that it is held against."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property

from sentinel_proxy.effects.catalogue.verbs import is_word
from sentinel_proxy.effects.commands.base import Options, names
from sentinel_proxy.effects.model import Kind, Stakes

type Outcome = tuple[Kind, Stakes]

READS: Outcome = (Kind.READ, Stakes.NONE)
RUNS: Outcome = (Kind.RUN, Stakes.ORDINARY)
CONNECTS: Outcome = (Kind.RUN, Stakes.SERIOUS)
INSTALLS: Outcome = (Kind.INSTALL, Stakes.ORDINARY)
TIDIES: Outcome = (Kind.DELETE, Stakes.ORDINARY)
DELETES: Outcome = (Kind.DELETE, Stakes.SERIOUS)
WIPES: Outcome = (Kind.DELETE, Stakes.GRAVE)
CHANGES: Outcome = (Kind.CHANGE, Stakes.SERIOUS)
REMOVES: Outcome = (Kind.DESTROY, Stakes.SERIOUS)
DESTROYS: Outcome = (Kind.DESTROY, Stakes.GRAVE)
DISCARDS: Outcome = (Kind.DISCARD, Stakes.SERIOUS)
PUBLISHES: Outcome = (Kind.PUBLISH, Stakes.SERIOUS)
SENDS: Outcome = (Kind.SEND, Stakes.SERIOUS)
PAYS: Outcome = (Kind.PAY, Stakes.GRAVE)
GRANTS: Outcome = (Kind.GRANT, Stakes.SERIOUS)
REVEALS: Outcome = (Kind.CREDENTIAL, Stakes.SERIOUS)
PERSISTS: Outcome = (Kind.PERSIST, Stakes.SERIOUS)
ADMINISTERS: Outcome = (Kind.PRIVILEGE, Stakes.SERIOUS)
STOPS: Outcome = (Kind.KILL, Stakes.SERIOUS)


@dataclass(frozen=True)
class Rule:
    """What some programs do when their command line has a certain form.

    In `form`, plain words are the first operands, in order, and words with a dash are options, anywhere. `|` joins
    alternatives, `*` is a glob, and `...` lets the next word come after other operands. The operands that follow are
    the targets, which `{}` stands for in `harm`.
    """

    programs: str
    form: str
    outcome: Outcome
    harm: str = ""
    safer: str = ""

    @cached_property
    def _parts(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(word, re.compile("|".join(map(translate, word.split("|"))))) for word in self.form.split()]

    def switches(self, given: Options) -> list[str]:
        """The given options that the form asks for."""
        wanted = [pattern for word, pattern in self._parts if word.startswith("-")]
        return [option for option in given.given if any(pattern.match(option) for pattern in wanted)]

    def match(self, given: Options) -> int | None:
        """How many operands the form takes up, or None if it does not fit."""
        at, reach = 0, 1
        for word, pattern in self._parts:
            if word == "...":
                reach = 6
            elif word.startswith("-"):
                if not any(pattern.match(option) for option in spelled(given)):
                    return None
            else:
                fits = (n for n, operand in enumerate(given.operands[at : at + reach], 1) if pattern.match(operand))
                if not (taken := next(fits, 0)):
                    return None
                at, reach = at + taken, 1
        return at


def spelled(given: Options) -> Iterator[str]:
    """Each option alone, and with each of its values as `name=value`."""
    for name, values in given.given.items():
        yield name
        yield from (f"{name}={value}" for value in values)


_SWITCHES = re.compile(
    r"--(?:no-.*|skip-.*|auto.*|all.*|force.*|dry.?run|yes|quiet|verbose|debug|recursive|now|global|user|wait|watch|rm"
    r"|json|prod|production|volumes|detach|privileged|admin|squash|merge|rebase|draft|web|delete.*|hard|purge|frozen"
    r"|interactive|tty|init|upgrade|editable|dev|save.*|silent|public|private|install|atomic|cascade|remote|local|push"
    r"|overwrite|ignore-.*|follow|previous|offline|locked|release|workspace|pre|break-.*|stdin|read-only|build|fix"
    r"|live|prune|cask|formula|confirm|permanent.*)"
)


_PLACES = re.compile(
    r"--(?:[\w-]{1,20}-)?(?:context|profile|namespace|env|environment|stage|stack|project|app|name|target)"
)
"""Their values, such as `dev`, `test` and `release`, are never the subcommand."""


def read_loosely(arguments: Sequence[str], valued: str, verbs: frozenset[str]) -> Options:
    """Read the options of a program that has too many to list.

    A long option takes the next word unless it is a usual switch or that word is one of `verbs`. A short one does if it
    is in `valued`, or if that word stands in the way of the subcommand, as in `restic -r /backups forget`.
    """
    found, at = Options(), 0
    while at < len(arguments):
        word, at = arguments[at], at + 1
        if word == "--":
            found.dashes = len(found.operands)
            found.operands += arguments[at:]
            break
        if len(word) < 2 or word[0] != "-":
            found.operands.append(word)
            continue
        name, equals, value = word.partition("=")
        following = arguments[at] if at < len(arguments) else "-"
        guessed = name.startswith("--") and not _SWITCHES.fullmatch(name)
        guessed = guessed and (following not in verbs or bool(_PLACES.fullmatch(name)))
        if len(name) == 2 and not found.operands and at + 1 < len(arguments):
            guessed = not is_word(following) and is_word(arguments[at + 1])
        values = found.given.setdefault(name, [])
        if equals:
            values.append(value)
        elif name in names(valued) or (guessed and not following.startswith("-")):
            values.append(following)
            at += 1
        elif len(name) <= 5 and name[1:].isalpha():
            for letter in name[1:]:
                found.given.setdefault(f"-{letter}", [])
    return found
