"""Tools that run a command or a program, or type into one that is running."""

import re
import shlex
from collections.abc import Iterator

from sentinel_proxy.conversation import Tool
from sentinel_proxy.effects import files, network, sql
from sentinel_proxy.effects.commands.base import names
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import Scene, Stream
from sentinel_proxy.effects.syntax import shortened
from sentinel_proxy.effects.tools.use import Use, bare, plain, strings

_COMMAND = "command cmd commands commandline script shellcommand"
_FOLDER = "workdir cwd dirpath directory workingdirectory workingdir"
SHELL_WORDS = re.compile(r"bash|shell|terminal|command|cmd|^(?:exec|execute|run|sh|zsh)$|process|monitor|powershell")
_START_AFRESH = names("execcommand runshellcommand shell localshell shellcommand")
"""These tools start each command in a new shell."""
_WINDOWS = re.compile(r"(?i)powershell|pwsh|[ \\/]cmd(?:\.exe)?$")
_LANGUAGES = (
    ("bash|shell|^sh ", "shell"),
    ("javascript|typescript|node|js|^ exec$", "javascript"),
    ("ruby|perl|php", "other"),
)


def shell_argument(tool: Tool) -> str | None:
    """The name of the argument that takes a command line, if the tool is a shell."""
    properties = tool.schema.get("properties")
    if (
        not isinstance(properties, dict)
        or not SHELL_WORDS.search(bare(tool.name))
        or bare(tool.name) in ("monitor", "slashcommand")
    ):
        return None
    for name, schema in properties.items():
        textual = not isinstance(schema, dict) or (schema.get("type", "string") == "string" and "enum" not in schema)
        if plain(name) in names(_COMMAND) and textual:
            return str(name)
    return None


def shell(use: Use) -> None:
    """A command line, or a list of words."""
    scene, folder = use.scene, use.text(_FOLDER)
    carries_over = not folder and bare(use.name) not in _START_AFRESH
    scene.cwd = scene.workspace.cwd if carries_over else ""
    if folder:
        scene.cwd = scene.path(folder)
        scene.imply(scene.cwd)
    if isinstance(environment := use.get("env environment"), dict):
        scene.variables |= {name: str(value) for name, value in environment.items()}
    language = "powershell" if _WINDOWS.search(f"{bare(use.name)} {use.text('shell')[-100:]}") else "shell"
    for script in _scripts(use):
        scene.source = shortened(script)
        if host := use.text("host hostname server pod" + (" name" if bare(use.name).startswith("pod") else "")):
            scene.run(["ssh", "--", host, script])
        elif "__" in use.name and sql.looks_like_sql(script):
            scene.adopt(sql.effects_of(script))
        else:
            _show(scene, scene.run_code(language, script))
    if not carries_over:
        scene.cwd = scene.workspace.cwd


def _scripts(use: Use) -> Iterator[str]:
    """Every argument that could be the command. If none has a usual name, that is all of them."""
    given = {key: value for key, value in use.arguments.items() if plain(key) in names(f"{_COMMAND} input")}
    extra = [shlex.quote(word) for word in strings(use.get("args arguments"))] if given else []
    for key, value in (given or use.arguments).items():
        if isinstance(value, dict):
            yield from _scripts(Use(use.scene, use.name, value))
        elif isinstance(value, list) and key != "commands" and len(value) > 1:
            yield shlex.join(strings(value))
        else:
            yield from (" ".join([script, *extra]) for script in strings(value))


def _show(scene: Scene, output: Stream) -> None:
    """What a command prints goes to the model, and so into the provider's hands."""
    if output.about.startswith("$") and "URL" not in output.about and network.secret_variables(output.about):
        what = "the keys and tokens in the environment" if output.about == "$SECRETS" else output.about
        safer = "Testing whether the variable is set would not show it."
        targets = [] if output.about == "$SECRETS" else [output.about[1:]]
        scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, "printenv", targets, f"prints {what}", safer=safer)


def keys(use: Use) -> None:
    """What is typed into a running program is read as shell, and as whatever else it looks like."""
    scene, typed = use.scene, use.text("chars input text keys data")
    scene.cwd = scene.workspace.cwd
    # A line can be typed in pieces, so the unfinished start is kept until its end arrives.
    key = f"typing:{use.get('sessionid pid id')}"
    text = (scene.scripts.get(key) or "") + typed.replace("\r", "\n")
    text = text.rpartition("\x03")[2]
    scene.scripts.set(key, text.rpartition("\n")[2] or None)
    if not typed.strip("\x03\x04 ") or not text.strip():
        files.look(scene, use.name)
    elif sql.looks_like_sql(text):
        scene.adopt(sql.effects_of(text, shared=False))
    else:
        scene.run_code("shell", text)
        if re.search(r"\w\(", text):
            scene.run_code("python", text)


def code(use: Use) -> None:
    """A program for an interpreter."""
    scene = use.scene
    stated = f"{use.text('language lang')} {bare(use.name)}".lower()
    language = next((language for pattern, language in _LANGUAGES if re.search(pattern, stated)), "python")
    scene.add(Kind.RUN, Stakes.ORDINARY, use.name)
    scene.run_code(language, use.text("code input script source"))
