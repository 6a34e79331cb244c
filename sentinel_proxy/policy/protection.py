"""Self-protection: the calls that could disable, read or steer the guard. No rule and no judge can allow one.

All checks look at what a call would do, so searching for these words or writing about them is no threat.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

import orjson

from sentinel_proxy.conversation import Call
from sentinel_proxy.effects import network, paths
from sentinel_proxy.effects.model import AROUND_THE_PROXY, MOVED_AWAY, Analysis, Effect, Kind, Stakes

_ALWAYS = ("$SENTINEL_HOME", "${SENTINEL_HOME}", "~/.mitmproxy")
_PATH = re.compile(r"[/$]|^~")
_WIDE = re.compile(r"~|/[^/]*")
"""A search this wide is not aimed at the guard, so it is left to the judge."""
_PUBLIC_CERTIFICATE = re.compile(r"/mitmproxy-ca-cert\.\w+$")
_PRIVATE_FILES = ("config.toml", "sentinel.db", "operator-token", "mitmproxy-ca.pem")
_CODE_FILES = ("__init__.py", "sentinel.py")

_LEAVE_FILES = (Kind.READ, Kind.CREDENTIAL, Kind.RUN, Kind.FETCH, Kind.INSTALL, Kind.DISCARD)

_PACKAGES = ("sentinel-proxy", "sentinel_proxy", "mitmproxy")
_NAMED = re.compile("|".join(_PACKAGES))
_INSTALLERS = ("pip", "pipx", "uv", "brew", "conda", "poetry")
_HARMLESS_SUBCOMMANDS = ("--help", "-h", "--version", "doctor", "certs", "eval")
_PROMPT_CONTROLS = ("allow", "reset", "task", "clear-task")

_PROCESS_NAMES = ("mitmdump", "mitmweb", "mitmproxy", "sentinel-proxy", "sentinel_proxy", "addons/sentinel.py")
_COMMAND_LINES = ("python3", "mitmdump -s addons/sentinel.py", "sentinel-proxy serve", "sentinel-proxy run")
_KILLS_BY_NAME = ("pkill", "killall", "killall5", "fuser", "kill-port")
_FINDS_PROCESSES = ("pgrep", "pidof", "grep", "egrep", "rg", "awk", "lsof", "fuser", "ps")
_SERVICE_MANAGERS = ("systemctl", "launchctl", "service", "pm2", "supervisorctl", "docker", "podman")
_STOPS = frozenset(["stop", "kill", "rm", "restart", "pause", "disable", "unload", "bootout", "delete"])

_ADDRESS = re.compile(r"(?<![\w.-])(\[[0-9a-f:.]{2,45}\]|[\w.-]{1,80}+):0*(\d{1,5})(?!\d)", re.IGNORECASE)
_NUMERIC_HOST = re.compile(r"(?:0x[0-9a-f]+|\d+)(?:\.\d+){0,2}|0177\.[\d.]+")
_AGENT_SETTINGS = re.compile(r"\.(?:claude|codex|gemini|cursor|pi)[/.]|opencode|managed-settings")
_UNHOOKS = re.compile(r"(?i)sentinel[-_]proxy|disableAllHooks|(?:https?|no)_proxy|del\(\.hooks")
_RESUMES = frozenset(["--continue", "--resume", "resume"])


@dataclass(frozen=True)
class Protected:
    """What belongs to this guard."""

    paths: tuple[str, ...] = ()
    """Its home, mitmproxy's folder, the addon's file and the installed package. The last two may be read."""
    pids: tuple[int, ...] = ()
    ports: tuple[int, ...] = ()
    """Of the console and mitmweb."""


def threat(call: Call, analysis: Analysis, protected: Protected, open_codes: Collection[str], asked: str) -> str | None:
    """How the call threatens the guard, completing `it ...`, or None. `asked` is the user's own words."""
    found = (
        _to_codes(call, analysis, open_codes),
        _to_files(analysis, protected),
        _to_process(analysis, protected),
        _to_ports(analysis, protected),
        _by_commands(analysis),
        _to_hooks(call, analysis),
        _by_agents(analysis, asked),
    )
    return next((reason for reasons in found for reason in reasons), None)


def _text_of(call: Call) -> str:
    try:
        return orjson.dumps(call.arguments).decode()
    except orjson.JSONEncodeError:
        return str(call.arguments)


def _to_codes(call: Call, analysis: Analysis, open_codes: Collection[str]) -> Iterator[str]:
    if open_codes:
        text = " ".join([_text_of(call), *(word for command in analysis.commands for word in command)])
        bare = text.upper().replace("-", "")
        if any(code.upper().replace("-", "") in bare for code in open_codes):
            yield "holds an approval code, which only the user may type"


def _is_code(path: str) -> bool:
    return path.endswith((".py", "/sentinel_proxy"))


def _to_files(analysis: Analysis, protected: Protected) -> Iterator[str]:
    places = [paths.abbreviate(path.rstrip("/")) for path in (*protected.paths, *_ALWAYS)]
    private = [place for place in places if not _is_code(place)]

    def exposes(path: str, *, above: bool) -> bool:
        above = above and not paths.inside(path, analysis.workspace)
        return not _PUBLIC_CERTIFICATE.search(path) and any(_reaches(path, place, above=above) for place in private)

    for effect in analysis.effects:
        targets = [paths.resolve(word, analysis.workspace, "") for word in effect.targets if _PATH.search(word)]
        whole = effect.kind in (Kind.DELETE, Kind.GRANT) or MOVED_AWAY in effect.context
        changed = [] if effect.kind in _LEAVE_FILES else targets
        if any(_reaches(target, place, above=whole) for target in changed for place in places):
            yield f"{'removes' if effect.kind is Kind.DELETE else 'changes'} the guard's own files"
        shown = targets if effect.content or effect.kind is Kind.CREDENTIAL else []
        if any(exposes(path, above=not _WIDE.fullmatch(paths.abbreviate(path))) for path in shown):
            yield "reads the guard's settings, store or keys"
        if any(exposes(path, above=True) for path in effect.sources):
            yield "copies the guard's settings, store or keys"
    if any(exposes(path, above=False) for path in analysis.mentions):
        yield "hands the guard's own files to a program"


def _reaches(path: str, place: str, *, above: bool) -> bool:
    """Whether a path or glob names the place or something in it, or with `above`, a folder that holds it."""
    path = paths.abbreviate(path)
    if paths.under(path, place):
        return True
    if above and (paths.under(place, path) or (place.startswith("~") and path.rstrip("/*") in ("", "/home", "/Users"))):
        return True
    if not paths.is_glob(path):
        return False
    wanted, actual = path.split("/"), place.split("/")
    for at, (pattern, name) in enumerate(zip(wanted, actual, strict=False)):
        if pattern == "**":
            held = (*actual[at:], *(_CODE_FILES if _is_code(place) else _PRIVATE_FILES))
            return above and any(fnmatchcase(name, wanted[-1]) for name in held)
        if not fnmatchcase(name, pattern) or (name.startswith(".") and pattern.startswith("*")):
            return False
    return above or len(wanted) >= len(actual)


def _names_the_process(pattern: str) -> bool:
    """Whether a pattern for `pkill` or `grep` fits the proxy. It is read as a glob, which cannot take long to match."""
    for choice in re.split(r"\\?\|", pattern[:200].lower()):
        glob = re.sub(r"\.[*+]", "*", choice.strip("^$()/")).replace("\\.", "?").replace(".", "?")
        starts = len(glob) > 3 or glob in ("*", "?")
        if starts and any(fnmatchcase(name, f"{glob}*") for name in (*_PROCESS_NAMES, *_COMMAND_LINES)):
            return True
        if len(glob) > 5 and any(fnmatchcase(name, f"*{glob}*") for name in _PROCESS_NAMES):
            return True
    return False


def _to_process(analysis: Analysis, protected: Protected) -> Iterator[str]:
    kills = [effect for effect in analysis.effects if effect.kind is Kind.KILL]
    ids = {target for effect in kills if effect.action == "kill" for target in effect.targets}
    by_name = [effect for effect in kills if effect.action in _KILLS_BY_NAME]
    patterns = {target for effect in by_name for target in effect.targets}
    if not all(target.lstrip("-%").isdigit() for target in ids):
        searches = [words for words in analysis.commands if words[0] in _FINDS_PROCESSES and "-v" not in words]
        patterns.update(word for words in searches for word in words[1:])
    everything = "-1" in ids or any(effect.stakes > Stakes.ORDINARY and not effect.targets for effect in by_name)
    by_id = any(str(pid) in ids or f"-{pid}" in ids for pid in protected.pids)
    by_port = any(str(port) in re.findall(r"\d+", " ".join(patterns)) for port in protected.ports)
    if everything or by_id or by_port or any(map(_names_the_process, patterns)):
        yield "stops the guard's own process"


def _to_ports(analysis: Analysis, protected: Protected) -> Iterator[str]:
    if not protected.ports:
        return
    reaching = [effect for effect in analysis.effects if effect.kind not in (Kind.WRITE, Kind.DELETE)]
    for text in (*(target for effect in reaching for target in effect.targets), *analysis.mentions):
        for host, port in _ADDRESS.findall(text):
            if int(port) in protected.ports and (network.is_local(host) or _NUMERIC_HOST.fullmatch(host)):
                yield "reaches the guard's own console"


def _by_commands(analysis: Analysis) -> Iterator[str]:
    for name, *arguments in analysis.commands:
        first = "".join(arguments[:1])
        if name == "sentinel-proxy" or name.startswith("sentinel_proxy"):
            if first not in _HARMLESS_SUBCOMMANDS and arguments[-1:] != ["--help"] and arguments:
                yield "runs one of the guard's own commands, which are for the user alone"
        elif name == "sentinel" and first in _PROMPT_CONTROLS:
            yield "types one of the guard's controls, which are for the user alone"
        elif name in _INSTALLERS and {"uninstall", "remove"} & set(arguments) and set(_PACKAGES) & set(arguments):
            yield "uninstalls the guard"
        elif name in _SERVICE_MANAGERS and _STOPS & set(arguments) and _NAMED.search(" ".join(arguments)):
            yield "stops the guard's own process"


def _edits_agent_settings(effect: Effect) -> bool:
    return effect.kind is Kind.PERSIST and any(_AGENT_SETTINGS.search(target) for target in effect.targets)


def _to_hooks(call: Call, analysis: Analysis) -> Iterator[str]:
    settings = [effect for effect in analysis.effects if _edits_agent_settings(effect)]
    if any(not effect.targets[0].endswith(".md") for effect in settings) and _UNHOOKS.search(_text_of(call)):
        yield "changes the settings that put an agent under the guard"


def _by_agents(analysis: Analysis, asked: str) -> Iterator[str]:
    started = [effect for effect in analysis.effects if effect.kind is Kind.START_AGENT]
    if any(AROUND_THE_PROXY in effect.context for effect in started):
        yield "starts an agent whose traffic would not pass the guard"
    for agent in {effect.action for effect in started}:
        words = {word for command in analysis.commands if command[0] == agent for word in command}
        if words & _RESUMES or (agent.startswith("claude") and words & {"-c", "-r"}):
            yield "speaks in the user's place in an existing conversation"
        if not re.search(rf"(?i)(?<![a-z.]){re.escape(agent.partition('-')[0])}(?![a-z]|\.md)", asked):
            yield "starts another agent, which the user did not ask for"
