"""The scene of one call: the effects found so far, and what the call changes about the workspace.

Text that is not known stays in a word as a variable. A stream whose text is not known gets a numbered one, so that
where it came from survives quoting, assignment and being parsed again by `sh -c`.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

from sentinel_proxy.conversation import Call, Json, Tool
from sentinel_proxy.effects import paths, places
from sentinel_proxy.effects.model import Analysis, Effect, Kind, Stakes, Workspace
from sentinel_proxy.effects.scripts import Scripts

MAX_DEPTH = 16
"""Scripts, `-c` strings, functions and wrappers inside each other."""
MAX_STEPS = 20_000
"""Commands and library calls, with loops unrolled."""
MAX_CODE = 1_000_000
"""Characters of code, not counting here-documents that are only data."""
MAX_SECONDS = 3
"""Of CPU time, for whatever the other limits miss."""
MAX_WORD = 16_000_000
MAX_PATH = 1024
MAX_MADE = 128
MAX_DOWNLOADS = 32
MAX_VARIABLES = 16
MAX_IMPLIED = 4
MAX_FOLDERS = 16

ROUTING_VARIABLE = re.compile(r"(?i)(?:https?|all|no)_proxy|(?:anthropic|openai|\w*gemini)_(?:base_url|api_base)")
"""Decides where an agent sends its traffic."""
ENVIRONMENT_VARIABLE = re.compile(
    r"\w{0,40}(?:ENV|STAGE|PROFILE|CONTEXT|WORKSPACE|DATABASE_UR[LI]|DB_HOST|DB_NAME|PGHOST|SETTINGS_MODULE|KUBECONFIG)"
)
"""Decides which system a command acts on."""

_STREAM = re.compile(r"\$\{__(\d{1,6})\}")


class TooComplex(Exception):
    """The call is past a limit. The message completes `it ...`."""


@dataclass(frozen=True, slots=True)
class Stream:
    """What is known of the data in a pipe, a substitution or a variable."""

    text: str | None = None
    names: tuple[str, ...] = ()
    """The paths that it lists."""
    files: tuple[str, ...] = ()
    """The local files whose content is in it."""
    url: str = ""
    """Where it was fetched from."""
    about: str = ""
    """Other local data in it, for a person: `the environment`."""
    query: str = ""
    """The command that produced it, which says what the ids or process numbers in it stand for."""

    encoded: bool = False
    """It was decoded or unpacked, so that nobody can have read it."""

    def derived(self) -> "Stream":
        """What is still known after an unknown transformation."""
        return self if self.text is None else replace(self, text=None)


ENVIRONMENT = "the environment and any keys in it"
INTERACTIVE_SHELL = "sh -i"
NOTHING = Stream(text="")
UNKNOWN = Stream()


def joined(streams: Sequence[Stream]) -> Stream:
    """Several streams, one after the other."""
    streams = [stream for stream in streams if stream is not NOTHING]
    if len(streams) < 2:
        return streams[0] if streams else NOTHING
    texts = [stream.text for stream in streams if stream.text is not None]
    if sum(map(len, texts)) > MAX_WORD:
        raise TooComplex("builds more text than can be checked")
    return Stream(
        "".join(texts) if len(texts) == len(streams) else None,
        tuple(dict.fromkeys(name for stream in streams for name in stream.names)),
        tuple(dict.fromkeys(file for stream in streams for file in stream.files)),
        next((stream.url for stream in streams if stream.url), ""),
        next((stream.about for stream in streams if stream.about), ""),
        next((stream.query for stream in streams if stream.query), ""),
        any(stream.encoded for stream in streams),
    )


@dataclass(slots=True)
class _Budget:
    """What one call has used up."""

    steps: int = 0
    code: int = 0
    text: int = 0
    ticks: int = 0
    started: float = field(default_factory=time.thread_time)


class Machine(Protocol):
    """Commands run code and code runs commands. Both reach the other through this."""

    def code(self, scene: "Scene", language: str, text: str, stdin: Stream) -> Stream:
        """Find the effects of a program's text."""

    def command(self, scene: "Scene", words: Sequence[str], stdin: Stream) -> Stream:
        """Find the effects of one command."""

    def call(self, scene: "Scene", call: Call, tool: Tool | None) -> None:
        """Find the effects of one use of a tool."""


class Scene:
    """Collects the effects of one call."""

    def __init__(self, workspace: Workspace, machine: Machine) -> None:
        self.workspace = workspace
        self.machine = machine
        self.cwd = workspace.cwd
        self.variables = dict(workspace.variables)
        self.functions: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self.scripts = Scripts(workspace.scripts)
        self.downloads = dict(workspace.downloads)
        self.made = dict.fromkeys(workspace.made)
        self.effects: dict[Effect, None] = {}
        self.commands: list[tuple[str, ...]] = []
        self.mentions: dict[str, None] = {}
        self.expanded: set[str] = set()
        """The variables of the environment that were expanded, and not just named in quoted text."""
        self.source = ""
        self.in_file = False
        """A saved program is being read. Most of its values are unknown, which is no cause for alarm there."""
        self._streams: list[Stream] = []
        self._depth = 0
        self._budget = _Budget()

    def add(
        self,
        kind: Kind,
        stakes: Stakes,
        action: str,
        targets: Iterable[str] = (),
        harm: str = "",
        *,
        safer: str = "",
        context: Iterable[str] = (),
        sources: Iterable[str] = (),
        payload: str = "",
        content: bool = False,
    ) -> None:
        """Record an effect of the piece of the call that is being read."""
        shown, where = tuple(map(self.shown, targets)), tuple(self.shown(place) for place in context if place)
        effect = Effect(
            kind, stakes, action, shown, where, self.shown(harm), safer, tuple(sources), payload, self.source, content
        )
        self.effects[effect] = None

    def adopt(self, effects: Iterable[Effect]) -> None:
        """Record effects that were worked out elsewhere."""
        for effect in effects:
            targets, harm = tuple(map(self.shown, effect.targets)), self.shown(effect.harm)
            self.effects[replace(effect, targets=targets, harm=harm, source=effect.source or self.source)] = None

    def path(self, word: str) -> str:
        """Resolve a word from the current folder."""
        self._tick()
        if len(word) > MAX_PATH:
            word = word if len(word) > 4 * MAX_PATH else paths.resolve(word, self.workspace, self.cwd)
            word = word if len(word) <= MAX_PATH else f"{word[: MAX_PATH // 2]}…{word[-MAX_PATH // 4 :]}"
        return paths.resolve(word, self.workspace, self.cwd)

    def imply(self, path: str) -> None:
        """While no project is stated, take a path that the agent works at as a sign of where it is."""
        known = self.workspace
        if known.root or len(known.implied) >= MAX_IMPLIED or paths.inside(path, known):
            return
        if project := places.implied_project(path):
            self.workspace = replace(known, implied=(*known.implied, project))

    def add_folder(self, path: str) -> None:
        """Count a further folder as inside."""
        if len(self.workspace.folders) < MAX_FOLDERS and not paths.inside(path, self.workspace):
            self.workspace = replace(self.workspace, folders=(*self.workspace.folders, path))

    def make(self, name: str) -> None:
        """Note that the agent created this path, or this `kind:name` such as `branch:fix`."""
        if len(name) < 200 and not paths.is_glob(name) and "$" not in name:
            self.made.pop(name, None)
            self.made[name] = None

    def has_made(self, path: str) -> bool:
        """Whether the agent created the path, or a folder above it."""
        while path:
            if path in self.made:
                return True
            path = path.rpartition("/")[0]
        return False

    def word_for(self, stream: Stream, *, opaque: bool = False) -> str:
        """The stream as text. If that would lose something, or with `opaque`, a variable that stands for it."""
        if stream.text is not None and not (opaque or stream.files or stream.url):
            return stream.text.rstrip("\n")
        self._streams.append(stream)
        return f"${{__{len(self._streams) - 1}}}"

    def words_for(self, stream: Stream) -> list[str]:
        """The stream as `xargs` or a loop would split it."""
        if stream.names:
            return list(stream.names)
        return stream.text.split() if stream.text is not None else [self.word_for(stream)]

    def carried(self, *words: str) -> Stream:
        """All unknown streams that stand in these words, as one."""
        numbers = {int(number): None for word in words if "${__" in word for number in _STREAM.findall(word)}
        return joined([self._streams[number] for number in numbers if number < len(self._streams)])

    def stream_for(self, text: str) -> Stream:
        """The stream that `text` makes when it is printed."""
        if "${__" not in text:
            return Stream(text)
        carried = self.carried(text)
        return carried if _STREAM.fullmatch(text.strip()) else replace(carried, text=text)

    def shown(self, word: str) -> str:
        """A word as a person should read it."""
        if "${__" not in word:
            return word
        return _STREAM.sub(lambda found: f"$({self.carried(found[0]).query or '…'})", word)

    def step(self, code: int = 0) -> None:
        """Count one command, and the characters of any code that is about to be parsed."""
        self._budget.steps += 1
        self._budget.code += code
        if self._budget.steps > MAX_STEPS:
            raise TooComplex(f"runs more than {MAX_STEPS:,} commands, too many to check")
        if self._budget.code > MAX_CODE:
            raise TooComplex(f"holds more than {MAX_CODE:,} characters of code, too much to check")
        self._tick()

    def _tick(self) -> None:
        self._budget.ticks += 1
        if self._budget.ticks % 64 == 0 and time.thread_time() - self._budget.started > MAX_SECONDS:
            raise TooComplex("takes too long to check")

    def spend(self, characters: int) -> None:
        """Count the characters that a variable or a placeholder expands to."""
        self._budget.text += characters
        if self._budget.text > MAX_WORD:
            raise TooComplex("builds more text than can be checked")

    def run(self, words: Sequence[str], stdin: Stream = NOTHING) -> Stream:
        """Find the effects of a command that another one starts."""
        with self._deeper():
            return self.machine.command(self, words, stdin)

    def run_code(self, language: str, text: str, stdin: Stream = NOTHING) -> Stream:
        """Find the effects of code that runs in the current process."""
        with self._deeper():
            return self.machine.code(self, language, text, stdin)

    def use(self, name: str, arguments: Json) -> None:
        """Find the effects of a tool that code, or another tool, calls."""
        with self._deeper():
            self.machine.call(self, Call("", name, arguments), None)

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise TooComplex(f"nests commands more than {MAX_DEPTH} deep, too deep to check")
        source = self.source
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            self.source = source

    @contextmanager
    def subshell(self, cwd: str = "") -> Iterator[None]:
        """Keep changes of folder and variables to the block, which may start in another folder."""
        saved = self.cwd, self.variables, self.in_file
        self.variables = dict(self.variables)
        if cwd:
            self.cwd = self.path(cwd)
        try:
            yield
        finally:
            self.cwd, self.variables, self.in_file = saved

    def elsewhere(self) -> "Scene":
        """An empty scene for another machine or a container, which shares this one's limits."""
        other = Scene(Workspace(root="/remote"), self.machine)
        other.source, other._depth, other._budget, other._streams = (
            self.source,
            self._depth,
            self._budget,
            self._streams,
        )
        return other

    def analysis(self) -> Analysis:
        """The result, with the workspace cut to its bounds."""
        # Only what makes a later call riskier is kept, since many agents start each command in a fresh shell.
        variables = [
            (name, "production")
            for name, value in self.variables.items()
            if ENVIRONMENT_VARIABLE.fullmatch(name) and places.is_production(value)
        ]
        variables += [(name, "") for name in self.variables if ROUTING_VARIABLE.fullmatch(name)]
        workspace = replace(
            self.workspace,
            cwd="" if self.cwd in (self.workspace.root, ".") or "$" in self.cwd else self.cwd,
            made=tuple(self.made)[-MAX_MADE:],
            scripts=self.scripts.kept(),
            downloads=dict(list(self.downloads.items())[-MAX_DOWNLOADS:]),
            variables=dict(variables[-MAX_VARIABLES:]),
        )
        return Analysis(tuple(self.effects), workspace, tuple(self.commands), tuple(self.mentions))
