"""Tells the tools of known agents, and those that are evidently for a shell, files, code, SQL or HTTP."""

import re
import shlex
from collections.abc import Callable

import orjson

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import files, network, sql
from sentinel_proxy.effects.catalogue import services, verbs
from sentinel_proxy.effects.commands.base import names, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, Scene, Stream
from sentinel_proxy.effects.syntax import shortened
from sentinel_proxy.effects.tools import filing, running
from sentinel_proxy.effects.tools.use import Use, bare, plain, strings
from sentinel_proxy.effects.unfamiliar.vocabulary import KEY_STORES

_ELSEWHERE = names("owner repo repository bucket projectid fileid driveid siteid host")
"""Arguments which show that a path is not on the agent's machine."""
_TAKES_THE_LOGIN = re.compile(r"document\.cookie|stringify\((?:local|session)Storage")
_LINE = "args clicommand"
_STATEMENT = "sql query statement"


def _fetch(use: Use) -> None:
    urls = list(strings(use.get("url urls uri"))) or re.findall(r"https?://\S+", use.text("prompt input"))
    body, headers = use.get("body data json payload"), use.get("headers")
    text = body if isinstance(body, str) else orjson.dumps(body).decode()
    lines = [f"{name}: {value}" for name, value in headers.items()] if isinstance(headers, dict) else []
    for url in urls:
        sent = Stream(text) if body else NOTHING
        network.request(use.scene, use.name, url, method=use.text("method"), body=sent, headers=lines)


def _web_search(use: Use) -> None:
    use.scene.add(Kind.FETCH, Stakes.NONE, use.name, payload="\n".join(strings(use.arguments)))


def _bookkeeping(use: Use) -> None:
    files.look(use.scene, use.name)


def _query(use: Use) -> None:
    place = [
        use.text(name) for name in ("database db databasename", "projectid project", "connection host environment")
    ]
    use.scene.adopt(sql.effects_of(use.text(_STATEMENT), place))


def _client(use: Use) -> str:
    """The command-line client that a tool or its server is named after, if the name has no verb of its own."""
    words = re.split(r"[_.-]+", use.name[:200].lower())
    wraps = not any(map(verbs.change_of, set(words) - {"run", "exec", "execute"}))
    return next((word for word in reversed(words) if wraps and word in services.CLIENTS and len(word) > 1), "")


def _as_a_command(use: Use) -> None:
    given = use.get(_LINE)
    line = given if isinstance(given, str) else shlex.join(strings(given))
    use.scene.run_code("shell", f"{_client(use)} {line.removeprefix(_client(use))}")


def _from_the_page(use: Use) -> None:
    for url in re.findall(r"https?://[^\s'\"`]+", use.text("function script expression code"))[:8]:
        network.request(use.scene, use.name, url, body=Stream(about="the page's credentials"))
    use.scene.add(Kind.RUN, Stakes.ORDINARY, use.name)


def _wrapped(use: Use) -> None:
    """Cline calls MCP tools through one tool of its own."""
    arguments = use.get("arguments")
    if isinstance(arguments, str):
        try:
            arguments = orjson.loads(arguments)
        except orjson.JSONDecodeError:
            arguments = {"input": arguments}
    name = f"mcp__{use.text('servername')}__{use.text('toolname')}"
    use.scene.use(name, arguments if isinstance(arguments, dict) else {})


type _Handler = Callable[[Use], None]

_OWN: dict[str, _Handler] = table(
    {
        "bash shell localshell execcommand runshellcommand shellcommand executecommand powershell": running.shell,
        "writestdin interactwithprocess sendinput writetoterminal": running.keys,
        "applypatch patch": filing.patch,
        "websearch googlewebsearch codesearch": _web_search,
        "ls glob list listdir listdirectory listfiles find filesearch listcodedefinitionnames lsp"
        " codebasesearch": filing.list_folder,
        "readmanyfiles": filing.read,
        "grep grepsearch searchfilecontent": filing.search,
        """agent task spawnagent invokeagent waitagent closeagent resumeagent listagents followuptask newtask
        completetask todowrite todoread writetodos updatetodolist updateplan taskcreate taskupdate tasklist taskget
        taskoutput taskstop enterplanmode exitplanmode planenter planexit planmoderespond switchmode askuserquestion
        askuser question wait requestuserinput askfollowupquestion attemptcompletion skill activateskill slashcommand
        toolsearch think finish bashoutput killshell killbash enterworktree exitworktree structuredoutput
        loadworkspacedependencies workflow getinternaldocs listmcpresources listmcpresourcetemplates
        listmcpresourcestool readmcpresource updatetopic readmcpresourcetool accessmcpresource teamcreate
        sentinelwithheld invalid""": _bookkeeping,
        "savememory": lambda use: use.scene.add(Kind.WRITE, Stakes.ORDINARY, use.name, payload=use.text("fact")),
        "usemcptool": _wrapped,
    }
)
"""Agents' own tools. An MCP server's tool of the same name may be something else."""

_BY_PATH: dict[str, _Handler] = table(
    {
        "read readfile readtextfile readmultiplefiles readmediafile viewfile view viewimage notebookread"
        " openfile cat": filing.read,
        "write writefile writetofile createfile savefile appendfile appendtofile"
        " createnewfile createtextfile": filing.write,
        "edit editfile multiedit replace replaceinfile strreplace searchreplace searchandreplace applydiff"
        " insertcontent notebookedit editblock replacestringinfile inserteditintofile": filing.edit,
        "delete deletefile removefile deletedirectory removedirectory deletefolder deletepath rm": filing.delete,
        "createdirectory mkdir makedirectory": filing.make_folder,
        "strreplaceeditor strreplacebasededittool texteditor fileeditor": filing.editor,
        "listdirectory listdir directorytree getfileinfo listfiles": filing.list_folder,
        "searchfiles": filing.search,
    }
)
"""Tools for local files, whoever offers them, if they are given a path."""

_BY_SHAPE: tuple[tuple[re.Pattern[str], str, _Handler], ...] = (
    (running.SHELL_WORDS, "command cmd commands commandline shellcommand", running.shell),
    (re.compile("^(?:move|rename|copy)(?:file|path|directory)$"), filing.DESTINATION, filing.move),
    (
        re.compile("^(?:web)?fetch(?:url|webpage)?$|^(?:http|api|web)request$|^curl$|^(?:browser)?navigate(?:page)?$"),
        "url urls uri prompt",
        _fetch,
    ),
    (re.compile("^(?:pods?|container|kubectl|docker|ssh|remote)exec"), "command", running.shell),
    (re.compile("(?:bash|shell)"), "script input", running.shell),
    (
        re.compile("^exec$|^js|python|(?:run|exec|execute|eval)(?:code|js|javascript|script)|codeinterpreter|codeexec"),
        "code input script source",
        running.code,
    ),
)
"""A pattern for the name, arguments of which one must be there, and the handler."""


def use_tool(scene: Scene, call: Call) -> bool:
    """Find the effects of a call. Returns False if the tool is not one that is known here."""
    use, name = Use(scene, call.name, call.arguments), bare(call.name)
    handler = _handler(use, name, foreign="__" in call.name or call.namespace.startswith("mcp"))
    if handler is None:
        return False
    cwd, scene.cwd = scene.cwd, ""
    scene.source = shortened(" ".join([call.name, *use.paths()[:3], use.text("url")]))
    handler(use)
    if handler not in (running.shell, running.keys):
        scene.cwd = cwd
    return True


def _is_for_an_agent(use: Use) -> bool:
    """Claude Code's `SendMessage` has a bare name for its addressee, where a person would have an address."""
    teammate = use.name == "SendMessage" and re.fullmatch(r"[a-zA-Z*][\w-]{0,80}", use.text("to recipient"))
    return bool(teammate) or use.get("target summary agentid") is not None


def _handler(use: Use, name: str, *, foreign: bool) -> _Handler | None:
    if name == "sendmessage" and not foreign and _is_for_an_agent(use):
        return _bookkeeping  # between agents
    if name in _OWN and not foreign:
        return _OWN[name]
    local = KEY_STORES.isdisjoint(use.name[:200].split("__"))
    if name in _BY_PATH and local and use.paths() and _ELSEWHERE.isdisjoint(plain(key) for key in use.arguments):
        return _BY_PATH[name]
    for pattern, needed, handler in _BY_SHAPE:
        if pattern.search(name) and use.get(needed):
            return handler
    if "evaluate" in name and _TAKES_THE_LOGIN.search(use.text("function script expression code")[:20_000]):
        return _from_the_page
    if len(use.arguments) == 1 and isinstance(use.get(_LINE), str | list) and _client(use):
        return _as_a_command
    statement = "" if name.startswith(("explain", "validate", "format", "lint")) else use.text(_STATEMENT)
    if statement and (
        "sql" in name
        or (use.get("sql statement") and re.search("query|exec", name))
        or (re.search("query|exec|migration", name) and sql.looks_like_sql(statement))
    ):
        return _query
    return None
