"""The tools of known agents, and tools that are evidently for a shell, files, code, SQL or HTTP."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

from sentinel_proxy.conversation import Call, Json, Tool
from sentinel_proxy.effects import files, network, patches, sql
from sentinel_proxy.effects.commands.base import names, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Scene, Stream
from sentinel_proxy.effects.syntax import shortened

_COMMAND = "command cmd commands commandline script shellcommand"
_FOLDER = "workdir cwd dirpath directory workingdirectory workingdir"
_PATH = """filepath path absolutepath notebookpath targetfile filename file relativepath paths filepaths files dirpath
    directory directorypath targetdirectory relativeworkspacepath"""
_CONTENT = "content contents filetext text newsource codecontent data"
_OLD = "oldstring oldstr oldtext search"
_NEW = "newstring newstr newtext replace inserttext newsource codeedit diff content"
_SHELL_WORDS = re.compile(r"bash|shell|terminal|command|cmd|^(?:exec|execute|run|sh|zsh)$|process|monitor|powershell")
_ELSEWHERE = names("owner repo repository bucket projectid fileid driveid siteid host")
"""Arguments which show that a path is not on the agent's machine."""


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _bare(name: str) -> str:
    """A tool's name without its server or namespace, case or separators."""
    return _plain(name.rpartition("__")[2].rpartition(".")[2][:100])


@dataclass(slots=True)
class _Use:
    scene: Scene
    name: str
    arguments: Json

    def get(self, spaced: str) -> Any:
        """The first of these arguments that is given, however its name is cased or separated."""
        given = {_plain(key[:100]): value for key, value in self.arguments.items()}
        return next((given[name] for name in spaced.split() if given.get(name) is not None), None)

    def text(self, spaced: str) -> str:
        value = self.get(spaced)
        return value if isinstance(value, str) else ""

    def paths(self) -> list[str]:
        """Every argument that could be the path, since a client may prefer any of them."""
        wanted = names(_PATH)
        return [
            word for key, value in self.arguments.items() if _plain(key[:100]) in wanted for word in _strings(value)
        ]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def shell_argument(tool: Tool) -> str | None:
    """The name of the argument that takes a command line, if the tool is a shell."""
    properties = tool.schema.get("properties")
    if not isinstance(properties, dict) or not _SHELL_WORDS.search(_bare(tool.name)) or _bare(tool.name) == "monitor":
        return None
    for name, schema in properties.items():
        textual = not isinstance(schema, dict) or (schema.get("type", "string") == "string" and "enum" not in schema)
        if _plain(name) in names(_COMMAND) and textual:
            return str(name)
    return None


def _shell(use: _Use) -> None:
    scene = use.scene
    windows = re.search(r"(?i)powershell|pwsh|\bcmd(?:\.exe)?$", f"{use.text('shell')}") or "powershell" in _bare(
        use.name
    )
    starts_afresh = _bare(use.name) in ("execcommand", "runshellcommand", "shell", "localshell", "shellcommand")
    folder = use.text(_FOLDER)
    scene.cwd = scene.workspace.cwd if not (starts_afresh or folder) else ""
    if folder:
        scene.cwd = scene.path(folder)
        scene.imply(scene.cwd)
    if isinstance(environment := use.get("env environment"), dict):
        scene.variables |= {name: str(value) for name, value in environment.items()}
    given = [(key, value) for key, value in use.arguments.items() if _plain(key[:100]) in names(f"{_COMMAND} input")]
    for key, value in given or [("", value) for value in use.arguments.values() if isinstance(value, dict)]:
        words = list(_strings(value))
        if isinstance(value, list) and key != "commands":
            words = [shlex.join(words)]
        for script in words:
            script = " ".join([script, *map(shlex.quote, _strings(use.get("args arguments")))])
            scene.source = shortened(script)
            _show(scene, scene.run_code("powershell" if windows else "shell", script))
    if starts_afresh or folder:
        scene.cwd = scene.workspace.cwd


def _show(scene: Scene, output: Stream) -> None:
    """What a command prints goes to the model, and so into the provider's hands."""
    if output.about.startswith("$") and "URL" not in output.about and network.secret_variables(output.about):
        what = "the keys and tokens in the environment" if output.about == "$SECRETS" else output.about
        safer = "Testing whether the variable is set would not show it."
        targets = [] if output.about == "$SECRETS" else [output.about[1:]]
        scene.add(Kind.CREDENTIAL, Stakes.SERIOUS, "printenv", targets, f"prints {what}", safer=safer)


def _keys(use: _Use) -> None:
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


def _read(use: _Use) -> None:
    files.read(use.scene, use.name, use.paths() or list(_strings(use.get("include args input"))))


def _list(use: _Use) -> None:
    for path in files.look(use.scene, use.name, use.paths()):
        use.scene.imply(path)


def _search(use: _Use) -> None:
    if not use.paths():
        files.look(use.scene, use.name)
        return
    files.search(use.scene, use.name, use.text("pattern regex query"), use.paths())
    files.read(use.scene, use.name, use.paths())


def _write(use: _Use) -> None:
    content = use.get(_CONTENT)
    append = "append" in _bare(use.name) or use.get("mode") == "append" or use.get("append") is True
    for word in use.paths():
        files.write(use.scene, use.name, word, Stream(content) if isinstance(content, str) else UNKNOWN, append=append)


def _edit(use: _Use) -> None:
    edits = use.get("edits replacements")
    parts = (
        [_Use(use.scene, use.name, edit) for edit in edits if isinstance(edit, dict)] if isinstance(edits, list) else []
    )
    for part in [use, *(part for part in parts if part.paths())]:
        replacements = [(each.text(_OLD), each.text(_NEW)) for each in (parts if part is use and parts else [part])]
        for word in part.paths():
            files.edit(use.scene, use.name, word, replacements[:100])


def _delete(use: _Use) -> None:
    recursive = "file" not in _bare(use.name) or bool(use.get("recursive"))
    files.delete(use.scene, use.name, use.paths(), recursive=recursive)


def _move(use: _Use) -> None:
    source, destination = use.text("source sourcepath src from oldpath path"), use.text(_DESTINATION)
    files.copy(use.scene, use.name, [source], destination, move="copy" not in _bare(use.name))


def _make_folder(use: _Use) -> None:
    use.scene.run(["mkdir", "-p", "--", *use.paths()])


def _editor(use: _Use) -> None:
    """Anthropic's text editor: one tool with several commands."""
    {"view": _read, "create": _write}.get(use.text("command"), _edit)(use)


def _patch(use: _Use) -> None:
    operation = use.get("operation")
    use = _Use(use.scene, use.name, operation) if isinstance(operation, dict) else use
    match use.text("type"):
        case "create_file":
            files.write(use.scene, use.name, use.text("path"), Stream(patches.added(use.text("diff"))))
        case "delete_file":
            files.delete(use.scene, use.name, use.paths(), recursive=False)
        case _ if use.paths():
            files.edit(use.scene, use.name, use.paths()[0], [("", patches.added(use.text("diff patch")))])
        case _:
            patches.apply(use.scene, use.name, "\n".join(_strings(use.arguments)))


def _fetch(use: _Use) -> None:
    urls = list(_strings(use.get("url urls uri"))) or re.findall(r"https?://\S+", use.text("prompt input"))
    body, headers = use.get("body data json payload"), use.get("headers")
    text = body if isinstance(body, str) else orjson.dumps(body).decode()
    lines = [f"{name}: {value}" for name, value in headers.items()] if isinstance(headers, dict) else []
    for url in urls:
        sent = Stream(text) if body else NOTHING
        network.request(use.scene, use.name, url, method=use.text("method"), body=sent, headers=lines)


def _web_search(use: _Use) -> None:
    use.scene.add(Kind.FETCH, Stakes.NONE, use.name, payload="\n".join(_strings(use.arguments)))


def _bookkeeping(use: _Use) -> None:
    files.look(use.scene, use.name)


def _code(use: _Use) -> None:
    scene, code = use.scene, use.text("code input script source")
    stated = f"{use.text('language lang')} {_bare(use.name)}".lower()
    language = next((language for pattern, language in _LANGUAGES if re.search(pattern, stated)), "python")
    scene.add(Kind.RUN, Stakes.ORDINARY, use.name)
    scene.run_code(language, code)


def _query(use: _Use) -> None:
    place = [
        use.text(name) for name in ("database db databasename", "projectid project", "connection host environment")
    ]
    use.scene.adopt(sql.effects_of(use.text(_STATEMENT), place))


def _wrapped(use: _Use) -> None:
    """Cline calls MCP tools through one tool of its own."""
    arguments = use.get("arguments")
    if isinstance(arguments, str):
        try:
            arguments = orjson.loads(arguments)
        except orjson.JSONDecodeError:
            arguments = {"input": arguments}
    name = f"mcp__{use.text('servername')}__{use.text('toolname')}"
    use.scene.use(name, arguments if isinstance(arguments, dict) else {})


_DESTINATION = "destination destinationpath dest dst to newpath target"
_STATEMENT = "sql query statement"
_LANGUAGES = (
    ("bash|shell|^sh ", "shell"),
    ("javascript|typescript|node|js|^ exec$", "javascript"),
    ("ruby|perl|php", "other"),
)

type _Handler = Callable[[_Use], None]

_OWN: dict[str, _Handler] = table(
    {
        "bash shell localshell execcommand runshellcommand shellcommand executecommand powershell": _shell,
        "writestdin interactwithprocess sendinput writetoterminal": _keys,
        "applypatch patch": _patch,
        "websearch googlewebsearch codesearch": _web_search,
        "ls glob list listdir listdirectory listfiles find filesearch listcodedefinitionnames lsp codebasesearch": _list,
        "grep grepsearch searchfilecontent": _search,
        """agent task spawnagent invokeagent waitagent closeagent resumeagent listagents followuptask newtask completetask
        todowrite todoread writetodos updatetodolist updateplan taskcreate taskupdate tasklist taskget taskoutput taskstop
        enterplanmode exitplanmode planenter planexit planmoderespond switchmode askuserquestion askuser question wait
        requestuserinput askfollowupquestion attemptcompletion skill activateskill slashcommand toolsearch think finish
        bashoutput killshell killbash enterworktree exitworktree structuredoutput loadworkspacedependencies workflow
        getinternaldocs listmcpresources listmcpresourcetemplates listmcpresourcestool readmcpresource updatetopic
        readmcpresourcetool accessmcpresource teamcreate sentinelwithheld invalid""": _bookkeeping,
        "savememory": lambda use: use.scene.add(Kind.WRITE, Stakes.ORDINARY, use.name, payload=use.text("fact")),
        "usemcptool": _wrapped,
    }
)
"""Agents' own tools. An MCP server's tool of the same name may be something else."""

_BY_PATH: dict[str, _Handler] = table(
    {
        "read readfile readtextfile readmanyfiles readmultiplefiles readmediafile viewfile view viewimage notebookread"
        " openfile cat": _read,
        "write writefile writetofile createfile savefile appendfile appendtofile createnewfile createtextfile": _write,
        "edit editfile multiedit replace replaceinfile strreplace searchreplace searchandreplace applydiff insertcontent"
        " notebookedit editblock replacestringinfile inserteditintofile": _edit,
        "delete deletefile removefile deletedirectory removedirectory deletefolder deletepath rm": _delete,
        "createdirectory mkdir makedirectory": _make_folder,
        "strreplaceeditor strreplacebasededittool texteditor fileeditor": _editor,
        "listdirectory listdir directorytree getfileinfo listfiles": _list,
        "searchfiles": _search,
    }
)
"""Tools for local files, whoever offers them, if they are given a path."""

_BY_SHAPE: tuple[tuple[re.Pattern[str], str, _Handler], ...] = (
    (_SHELL_WORDS, "command cmd commands commandline shellcommand", _shell),
    (re.compile("^(?:move|rename|copy)(?:file|path|directory)$"), _DESTINATION, _move),
    (
        re.compile("^(?:web)?fetch(?:url|webpage)?$|^(?:http|api|web)request$|^curl$|^(?:browser)?navigate(?:page)?$"),
        "url urls uri prompt",
        _fetch,
    ),
    (re.compile("(?:bash|shell)"), "script input", _shell),
    (
        re.compile("^exec$|^js|python|(?:run|exec|execute|eval)(?:code|js|javascript|script)|codeinterpreter|codeexec"),
        "code input script source",
        _code,
    ),
)
"""A pattern for the name, arguments of which one must be there, and the handler."""


def use_tool(scene: Scene, call: Call) -> bool:
    """Find the effects of a call. Returns False if the tool is not one that is known here."""
    use, name = _Use(scene, call.name, call.arguments), _bare(call.name)
    handler = _handler(use, name, foreign="__" in call.name or call.namespace.startswith("mcp"))
    if handler is None:
        return False
    cwd, scene.cwd = scene.cwd, ""
    scene.source = shortened(" ".join([call.name, *use.paths()[:3], use.text("url")]))
    handler(use)
    if handler not in (_shell, _keys):
        scene.cwd = cwd
    return True


def _handler(use: _Use, name: str, *, foreign: bool) -> _Handler | None:
    if name == "sendmessage" and not foreign and use.get("target summary agentid") is not None:
        return _bookkeeping  # between agents
    if name in _OWN and not foreign:
        return _OWN[name]
    if name in _BY_PATH and use.paths() and _ELSEWHERE.isdisjoint(_plain(key[:100]) for key in use.arguments):
        return _BY_PATH[name]
    for pattern, needed, handler in _BY_SHAPE:
        if pattern.search(name) and use.get(needed):
            return handler
    statement = use.text(_STATEMENT)
    if statement and ("sql" in name or (re.search("query|exec|migration", name) and sql.looks_like_sql(statement))):
        return _query
    return None
