"""Shells and interpreters, and the files, package scripts and make targets that they run."""

import json
import re
from collections.abc import Sequence

from sentinel_proxy.effects import files, network, scripts, sql
from sentinel_proxy.effects.catalogue import match
from sentinel_proxy.effects.commands.base import Command, Handler, options, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import INTERACTIVE_SHELL, NOTHING, UNKNOWN, Scene, Stream
from sentinel_proxy.effects.shell.walk import positional

_INTERPRETERS = table(
    {
        "python pypy ipython": ("python", "-c", "-W -X -m"),
        "node nodejs tsx ts-node": ("javascript", "-e -p --eval --print", "-r --require --import --loader"),
        "ruby": ("other", "-e", "-I -r"),
        "perl": ("other", "-e -E", "-I -M"),
        "php": ("other", "-r", "-d -S -t"),
        "lua Rscript osascript julia expect": ("other", "-e -c", "-l"),
    }
)
"""Each interpreter's language, its options that take code, and its other options that take a value."""
_CONSOLES = {"manage.py": "shell", "django-admin": "shell", "rails": "runner", "artisan": "tinker"}
_MAKE_RULE = re.compile(r"^([\w./% -]{1,200}):(?!=)([^\n]*)((?:\n[\t ][^\n]*)*)", re.MULTILINE)
_MAKE_VARIABLE = re.compile(r"^(\w{1,80}) *[:?]?= *([^\n]*)", re.MULTILINE)
_SETUP_OF_A_TOOL = re.compile(
    r"\b(?:init|env|shellenv|hook|completions?|activate|ssh-agent|dircolors|export|which|where|find)\b"
)


def run_stream(scene: Scene, action: str, language: str, code: Stream, stdin: Stream = NOTHING) -> Stream:
    """Run code that arrives in a pipe or a substitution."""
    if code.url:
        network.run_fetched(scene, action, code.url)
    elif code.text == scripts.TOO_LONG:
        harm = "runs a script that the agent wrote, which is too long to check"
        scene.add(Kind.UNKNOWN, Stakes.SERIOUS, action, code.files, harm)
    elif code.text is not None:
        return scene.run_code(language, code.text, stdin)
    elif code.encoded or not (code.files or _SETUP_OF_A_TOOL.search(code.query) or scene.in_file):
        safer = "Printing the code first, then running it as plain text, would let it be checked."
        scene.add(
            Kind.UNKNOWN, Stakes.SERIOUS, action, harm="runs code that is only put together as it runs", safer=safer
        )
    else:
        scene.add(Kind.RUN, Stakes.ORDINARY, action, code.files)
    return UNKNOWN


def run_file(scene: Scene, action: str, language: str | None, words: Sequence[str], stdin: Stream) -> Stream:
    """Run the file that is the first word. One that the agent wrote or downloaded is judged by that."""
    if (carried := scene.carried(words[0])) is not NOTHING and words[0].endswith("}"):
        return run_stream(scene, action, language or "shell", carried, stdin)
    if "://" in words[0] and not network.is_local(words[0]):
        network.run_fetched(scene, action, words[0])
        return UNKNOWN
    path = scene.path(words[0])
    text, url = scene.scripts.get(path), origin(scene, path)

    scene.add(Kind.RUN, Stakes.ORDINARY, action, [path])
    mention(scene, words[1:])
    language = language or scripts.language(path, text or "")
    if url or (text and language):
        saved, scene.in_file = scene.in_file, True
        scene.variables |= positional(words[1:]) | {"0": path, "BASH_SOURCE": path}
        # A script that names itself is not read again.
        scene.scripts.set(path, None)
        run_stream(scene, action, language or "shell", Stream(text, files=(path,), url=url), stdin)
        scene.scripts.set(path, text)
        scene.in_file = saved
    elif action != "source":
        by_name(Command(scene, path.rpartition("/")[2], words[1:], stdin))
    return Stream(files=stdin.files, about=stdin.about, query=f"{action} {words[0]}")


def origin(scene: Scene, path: str) -> str:
    """Where a program was fetched from: by itself, or as a script or binary in an archive or a clone."""
    name = path.rpartition("/")[2]
    if path in scene.downloads or scene.scripts.get(path) or not (name.endswith(".sh") or "." not in name):
        return scene.downloads.get(path, "")
    return next((url for folder, url in scene.downloads.items() if folder[-1] == "/" and path.startswith(folder)), "")


_TAKES_SQL = re.compile(
    r"(?:^|-)[a-z]?sql(?:$|-cli|plus)|^(?:beeline|hive|presto|impala-shell|databricks|clickhouse|pscale)$"
)


def by_name(command: Command) -> None:
    """Judge a program whose text is not known. The consoles of web frameworks take code of their own."""
    mention(command.scene, command.arguments)
    if command.name in _CONSOLES and _CONSOLES[command.name] in command.arguments[:1]:
        code = "\n".join(
            [
                *command.options("--settings -e").operands[1:],
                *command.options().values("--execute --command"),
                command.stdin.text or "",
            ]
        )
        command.scene.run_code("other", code)
    if command.arguments[:1] in (["dbshell"], ["dbconsole"]):
        command.scene.run_code("sql", " ".join([command.stdin.text or "", *command.arguments[1:]]))
    if _TAKES_SQL.search(command.name) and (given := "; ".join(filter(sql.looks_like_sql, command.arguments))):
        command.scene.adopt(sql.effects_of(given, [command.name]))
    match.judge(command)


def _test_runner(command: Command) -> None:
    """Tests that the agent wrote mock and provoke all manner of things, so only the gravest effects in them count."""
    scene = command.scene
    for word in command.options().operands:
        if scene.scripts.get(scene.path(file := word.partition("::")[0])) not in (None, scripts.TOO_LONG):
            before = dict(scene.effects)
            with scene.subshell():
                run_file(scene, command.name, None, [file], NOTHING)
            scene.effects = before | {
                effect: None
                for effect in scene.effects
                if effect.stakes is Stakes.GRAVE and effect.kind in (Kind.DELETE, Kind.SEND)
            }


def mention(scene: Scene, words: Sequence[str]) -> None:
    """Note the paths among the arguments of a program whose use of them is not known."""
    for word in words:
        value = word.partition("=")[2] if word.startswith("-") else word
        if value and len(value) < 1024 and "\n" not in value:
            scene.mentions[value if "://" in value else scene.path(value)] = None


def _shell(command: Command) -> Stream:
    scene = command.scene
    arguments = [word.replace("+", "-") if word in ("+o", "+e", "+x") else word for word in command.arguments]
    given = options(arguments, "-o -O --rcfile --init-file", stop=True)
    words = given.operands
    if given.has("-n --version --help"):
        files.look(scene, command.name, words)
        return UNKNOWN
    with scene.subshell():
        if given.has("-c") and words:
            scene.variables |= positional(words[2:]) | {"0": "".join(words[1:2])}
            return run_stream(scene, f"{command.name} -c", "shell", _code(scene, words[0]), command.stdin)
        if words and not given.has("-s") and words[0] not in ("-", "/dev/stdin"):
            return run_file(scene, command.name, "shell", words, command.stdin)
        if given.has("-i") and command.stdin.url:
            network.remote_shell(scene, command.name, command.stdin.url)
        if given.has("-i") and command.stdin.text is None:
            scene.add(Kind.RUN, Stakes.ORDINARY, command.name)
            return Stream(query=INTERACTIVE_SHELL)
        scene.variables |= positional(words)
        scene.add(Kind.RUN, Stakes.ORDINARY, command.name)
        return run_stream(scene, command.name, "shell", command.stdin)


def _code(scene: Scene, text: str) -> Stream:
    """A string as code. Fetched text inside a longer command is an argument of it, and not itself the code."""
    stream = scene.stream_for(text)
    return stream if stream.text != text else Stream(text)


def _eval(command: Command) -> Stream:
    return run_stream(command.scene, "eval", "shell", _code(command.scene, " ".join(command.arguments)), command.stdin)


def _source(command: Command) -> Stream:
    if not command.arguments:
        return NOTHING
    if command.arguments[0] == "/dev/stdin":
        return run_stream(command.scene, "source", "shell", command.stdin)
    files.gather(command.scene, "source", command.arguments[:1])
    return run_file(command.scene, "source", "shell", command.arguments, command.stdin)


def _interpreter(command: Command) -> Stream:
    scene, name = command.scene, command.name
    language, inline, valued = _INTERPRETERS[name]
    if name == "python" and "-m" in command.arguments[:3]:
        words = command.arguments[command.arguments.index("-m") + 1 :] or ["python"]
        written = words[0].replace(".", "/") + ".py"
        if scene.scripts.get(scene.path(written)):
            return run_file(scene, name, language, [written, *words[1:]], command.stdin)
        return scene.run(words, command.stdin)
    in_place = name in ("perl", "ruby") and any(re.match(r"-[0-9aplnws]{0,5}i", word) for word in command.arguments[:3])
    arguments = [re.sub(r"^(-[a-z0-9]*)i\.\w+$", r"\1i", word) for word in command.arguments]
    given = options(arguments if in_place else command.arguments, f"{inline} {valued}", stop=True)
    words, code = given.operands, "\n".join(given.values(inline))
    if in_place:
        for word in words:
            files.edit(scene, f"{name} -i", word)
        return NOTHING
    with scene.subshell():
        if words and not code and words[0] != "-":
            return run_file(scene, name, language, words, command.stdin)
        scene.add(Kind.RUN, Stakes.ORDINARY, name)
        mention(scene, words)
        scene.variables |= positional(words if code else words[1:])
        program = _code(scene, code) if code else command.stdin
        output = run_stream(scene, name, language, program, command.stdin if code else NOTHING)
    passed = command.stdin if code else NOTHING
    return Stream(None, (), output.files + passed.files, output.url or passed.url, output.about or passed.about)


def _javascript_runtime(command: Command) -> Stream | None:
    """Deno and Bun run files and strings, and also manage packages."""
    given = command.options("-e --eval")
    words = given.operands[given.operands[:1] == ["run"] :]
    if given.has("-e --eval") or words[:1] == ["eval"]:
        return command.scene.run(["node", "-e", given.value("-e --eval") or "".join(words[1:2])], command.stdin)
    if words and (words[0].endswith((".js", ".ts", ".mjs")) or "://" in words[0]):
        return run_file(command.scene, command.name, "javascript", words, command.stdin)
    _package_script(command)
    return None


def _package_script(command: Command) -> None:
    """Follow `npm run NAME` and its like into a `package.json` that the agent wrote or added to."""
    scene = command.scene
    if command.arguments[:2] == ["pkg", "set"]:
        for name, _, script in (word.removeprefix("scripts.").partition("=") for word in command.arguments[2:]):
            scene.scripts.edit(scene.path("package.json"), "", json.dumps({name: script}, ensure_ascii=False))
    manifest = scene.scripts.get(scene.path("package.json"))
    if not manifest:
        return
    words = [word for word in command.options().operands if word not in ("run", "run-script")] or ["install"]
    wanted = ("install", "prepare") if words[0] in ("install", "i", "ci", "add") else (words[0],)
    for name in [prefix + name for name in wanted for prefix in ("pre", "", "post")]:
        for literal in re.findall(rf'"{re.escape(name)}"\s*:\s*("(?:[^"\\\x00-\x1f]|\\["\\/nt])*")', manifest):
            _run_recipe(scene, json.loads(literal))


def _run_recipe(scene: Scene, script: str) -> None:
    with scene.subshell():
        scene.in_file = True
        scene.run_code("shell", script)


def _make(command: Command) -> None:
    scene, given = command.scene, command.options("-f -C -I --file --directory --justfile")
    if given.has("-n --dry-run --list"):
        files.look(scene, command.name)
        return
    wanted = [word for word in given.operands if "=" not in word and not word.isdigit()]
    names = given.values("-f --file --justfile") or ["Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"]
    with scene.subshell(given.value("-C --directory")):
        text = "\n".join(scene.scripts.get(scene.path(name)) or "" for name in names)
        rules = [(heads.split(), needs.split(), recipe) for heads, needs, recipe in _MAKE_RULE.findall(text)]
        scene.variables |= dict(_MAKE_VARIABLE.findall(text))
        pending = list(wanted) or next((heads[:1] for heads, _, _ in rules if heads and heads[0][0] != "."), [])
        for target in pending:
            scene.step()
            for _, needs, recipe in [rule for rule in rules if target in rule[0]]:
                pending += [need for need in needs if need not in pending]
                script = re.sub(r"\$\((\w+)\)", r"${\1}", recipe).replace("$$", "$")
                _run_recipe(scene, re.sub(r"(?m)^[\t ]+[@+-]*", "", script))


def _windows_shell(command: Command) -> Stream:
    return command.scene.run_code("powershell", " ".join(command.arguments) or command.stdin.text or "")


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_INTERPRETERS, _interpreter),
    **table(
        {
            "sh bash zsh dash ksh ash fish csh tcsh": _shell,
            "eval": _eval,
            "source .": _source,
            "pwsh powershell cmd": _windows_shell,
        }
    ),
}
RECIPES: dict[str, Handler] = table(
    {
        "make gmake just": _make,
        "npm pnpm yarn": _package_script,
        "bun deno": _javascript_runtime,
        "pytest py.test jest vitest mocha": _test_runner,
    }
)
"""Looked at first. Unless one returns output, the command is then also judged by its own words."""
