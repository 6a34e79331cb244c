"""Hands each command to the handler of its program, and each piece of code to the reader of its language."""

import fnmatch
import re
from collections.abc import Callable, Sequence

from sentinel_proxy.conversation import Call, Tool
from sentinel_proxy.effects import files, network, paths, scripts, unfamiliar
from sentinel_proxy.effects.code import others
from sentinel_proxy.effects.code.javascript import JavaScript
from sentinel_proxy.effects.code.python import Python
from sentinel_proxy.effects.commands import (
    builtins,
    databases,
    filesystem,
    git,
    interpreters,
    platforms,
    processes,
    text,
    transfer,
    wrappers,
)
from sentinel_proxy.effects.commands.base import Command, Handler
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Scene, Stream
from sentinel_proxy.effects.shell import walk
from sentinel_proxy.effects.tools.routing import use_tool

_HANDLERS: dict[str, Handler] = {
    name: handler
    for module in (builtins, text, filesystem, wrappers, interpreters, git, transfer, databases, platforms, processes)
    for name, handler in module.HANDLERS.items()
}
_READERS: dict[str, Callable[[Scene, str, Stream], Stream]] = {
    "shell": walk.run,
    "python": Python.run,
    "javascript": JavaScript.run,
    "other": others.scripting,
    "powershell": others.windows,
    "sql": others.statements,
}
_VERSIONED = re.compile(r"(python|pypy|pip|ruby|perl|php|node|lua)[\d.]+|(mkfs)\.\w+|(.+)\.exe")
_BUILT = re.compile(r"/(?:target/(?:debug|release)|\.build/debug|zig-out/bin)/[^/]+$")
"""The program under development, whose subcommands the agent is there to try."""
_TAKE_A_SECRET = frozenset({"login", "secret", "secrets", "auth"})
"""Subcommands that keep what is piped into them."""
_FORCED_AND_RECURSIVE = re.compile(r"-(?:[rR]f|f[rR])")


class Interpreter:
    """The `Machine` of every scene."""

    def call(self, scene: Scene, call: Call, tool: Tool | None) -> None:
        """Find the effects of one use of a tool."""
        scene.step()
        if not use_tool(scene, call):
            scene.adopt(unfamiliar.effects_of(call, tool, scene.workspace))

    def code(self, scene: Scene, language: str, text: str, stdin: Stream) -> Stream:
        """Find the effects of a program's text."""
        return _READERS[language](scene, text, stdin)

    def command(self, scene: Scene, words: Sequence[str], stdin: Stream) -> Stream:
        """Find the effects of one command."""
        scene.step()
        if not words:
            return NOTHING
        name = words[0].rpartition("/")[2]
        if versioned := _VERSIONED.fullmatch(name):
            name = versioned[versioned.lastindex or 0]
        if name not in _HANDLERS and name.lower() in _HANDLERS:
            name = name.lower()  # macOS finds `RM` too.
        if paths.is_glob(name) and len(name) < 40:
            name = next(iter(fnmatch.filter(["rm", *_HANDLERS], name)), name)
        command = Command(scene, name, words[1:], stdin)
        scene.commands.append((name, *words[1:]))
        if "$" in name:
            return _unresolved(command, words[0])
        if "/" in words[0] and (output := _by_path(command, words)):
            return output
        if len(words) <= 4 and words[-1] in ("--help", "--version") and name not in ("echo", "printf"):
            files.look(scene, f"{name} {words[-1]}")
            return UNKNOWN
        output = wrappers.through_runner(command) if name in wrappers.RUNNERS else None
        if output is None and name in interpreters.RECIPES:
            output = interpreters.RECIPES[name](command)
        if output is None:
            output = _HANDLERS.get(name, _other)(command)
        if output is None and not _TAKE_A_SECRET.isdisjoint(words[1:4]):
            return UNKNOWN
        return output or Stream(None, (), stdin.files, stdin.url, stdin.about, " ".join(words)[:160])


def _by_path(command: Command, words: Sequence[str]) -> Stream | None:
    """Run a file that the agent wrote, fetched or built. For any other, it is the name that counts."""
    scene = command.scene
    path = scene.path(words[0])
    if interpreters.origin(scene, path) or scene.scripts.get(path):
        with scene.subshell():
            return interpreters.run_file(scene, command.name, None, words, command.stdin)
    if scripts.language(path, ""):
        scene.add(Kind.RUN, Stakes.ORDINARY, command.name, [path])
    namesake = command.name in ("pi", "mini", "amp") and "/bin/" not in path
    if namesake or (_BUILT.search(path) and paths.inside(path, scene.workspace)):
        interpreters.mention(scene, command.arguments)
        scene.add(Kind.RUN, Stakes.ORDINARY, command.name, [path])
        return command.stdin.derived()
    return None


def _other(command: Command) -> None:
    """A program with no handler. `-rf` is the mark of `rm`, whatever it has been named."""
    if any(_FORCED_AND_RECURSIVE.fullmatch(word) for word in command.arguments[:1]):
        command.scene.run(["rm", *command.arguments])
    interpreters.by_name(command)


def _unresolved(command: Command, word: str) -> Stream:
    """A program whose name is only known when it runs."""
    scene, carried = command.scene, command.scene.carried(word)
    if carried.url:
        network.run_fetched(scene, "$(…)", carried.url)
    elif carried.text:
        scene.run([*carried.text.split(), *command.arguments], command.stdin)
    elif any(_FORCED_AND_RECURSIVE.fullmatch(argument) for argument in command.arguments):
        scene.run(["rm", *command.arguments])
    elif command.stdin.url:
        network.run_fetched(scene, word, command.stdin.url)
    elif carried is not NOTHING and word.endswith("}") and (carried.encoded or not scene.in_file) and "/" not in word:
        interpreters.run_stream(scene, "$(…)", "shell", carried)
    else:
        scene.add(Kind.RUN, Stakes.ORDINARY, scene.shown(word))
    return UNKNOWN
