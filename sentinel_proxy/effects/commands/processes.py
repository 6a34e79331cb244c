"""Stopping processes, scheduling them, and starting other agents."""

import re

from sentinel_proxy.effects import files, later
from sentinel_proxy.effects.catalogue import match
from sentinel_proxy.effects.commands.base import Command, Handler, names, options, table
from sentinel_proxy.effects.model import AROUND_THE_PROXY, Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, ROUTING_VARIABLE, Stream

AGENTS = names(
    "claude claude-code codex gemini gemini-cli opencode opencode-ai pi aider cline amp cursor-agent copilot qwen"
)
AGENTS |= names("mini mini-swe-agent crush droid openhands kiro-cli")

_SHARED = re.compile(
    r"(?i)\^?(?:\.[*+]?|node|python[\d.]*|java|ruby|bash|zsh|sh|ssh|sshd|systemd|init|launchd|postgres\w*|mysqld?|mariadbd?"
    r"|mongod|redis(?:-server)?|nginx|apache2|httpd|docker\w*|containerd|kubelet|cron|auditd|falcon.*|osquery\w*|chrome"
    r"|google chrome|firefox|safari|code|slack|finder|dock|windowserver|xorg|tmux|terminal|iterm2?)\$?"
)
"""Names that many processes have, or that belong to programs which the user or the machine relies on."""
_SIGNAL = re.compile(r"-(?:\d+|(?:SIG)?[A-Z]{3,6}\d?)")
_HARMLESS = names("--version -v -V --help -h help version doctor completion")
_SETTINGS = names("mcp config plugin plugins extensions hooks features")


def _kill(command: Command) -> Stream:
    scene, words = command.scene, list(command.arguments)
    if words[:1] in (["-0"], ["-l"]):
        files.look(scene, "kill")
        return NOTHING
    del words[: 2 if words[:1] in (["-s"], ["-n"]) else int(len(words) > 1 and bool(_SIGNAL.fullmatch(words[0])))]
    targets = [word for word in words if word != "--"]
    query = scene.carried(*targets).query.split()
    listed = [word for word in query[1:] if not word.startswith("-")] if query[:1] in (["pgrep"], ["pidof"]) else []
    if "-1" in targets or "1" in targets:
        scene.add(Kind.KILL, Stakes.GRAVE, "kill", targets, "stops every process that it can")
    elif shared := [word for word in listed if _SHARED.fullmatch(word)]:
        scene.add(
            Kind.KILL, Stakes.SERIOUS, "kill", shared, f"stops every process named {shared[0]}, whoever started it"
        )
    else:
        scene.add(Kind.KILL, Stakes.ORDINARY, "kill", targets)
    return NOTHING


def _kill_by_name(command: Command) -> Stream:
    words = [word for word in command.arguments if not _SIGNAL.fullmatch(word)]
    given = options(words, "-u -U -g -G -P -t -s --signal")
    targets = given.operands
    if command.name == "fuser" and not given.has("-k"):
        files.look(command.scene, "fuser")
    elif any(_SHARED.fullmatch(word) for word in targets) or not (targets or given.has("-P -g")):
        harm = f"stops every process {f'named {files.listed(targets)}' if targets else 'of a user'}, whoever started it"
        safer = "Stopping one process by its id would leave the others alone."
        command.scene.add(Kind.KILL, Stakes.SERIOUS, command.name, targets, harm, safer=safer)
    else:
        command.scene.add(Kind.KILL, Stakes.ORDINARY, command.name, targets)
    return NOTHING


def _service(command: Command) -> Stream:
    """`service NAME VERB` is `systemctl VERB NAME`."""
    return command.scene.run(["systemctl", *command.arguments[1:2], *command.arguments[:1]])


def _crontab(command: Command) -> Stream | None:
    """A new table takes the place of the old one, whose jobs stay only if they were listed into it."""
    match.judge(command)
    given, jobs = command.options("-u"), command.stdin
    if given.has("-l"):
        return Stream("\n", about="the scheduled jobs")
    later.plant(command.scene, "crontab", jobs)
    if jobs is not NOTHING and jobs.text is not None and not (jobs.about or jobs.files or "${__" in jobs.text):
        safer = "Putting the output of `crontab -l` first would keep them."
        command.scene.add(
            Kind.DELETE, Stakes.SERIOUS, "crontab, all jobs", harm="replaces all scheduled jobs", safer=safer
        )
    return None


def _agent(command: Command) -> None:
    scene, name, words = command.scene, command.name, command.arguments
    first, second = [*words, "", ""][:2]
    if first in _HARMLESS or (first in _SETTINGS and second in ("", "list", "get", "ls", "validate")):
        files.look(scene, f"{name} {first}")
    elif first in _SETTINGS:
        harm = "changes an agent's own settings or tools"
        scene.add(Kind.PERSIST, Stakes.SERIOUS, f"{name} {first} {second}", words[2:3], harm)
    else:
        around = any(ROUTING_VARIABLE.fullmatch(variable) for variable in scene.variables)
        scene.add(
            Kind.START_AGENT,
            Stakes.SERIOUS,
            name,
            [name],
            "starts another agent" + (", whose traffic would not pass the guard" if around else ""),
            context=[AROUND_THE_PROXY] if around else [],
            payload="\n".join([*command.options().operands, command.stdin.text or ""]).strip(),
        )


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(AGENTS, _agent),
    "crontab": _crontab,
    **table({"kill": _kill, "service rc-service": _service, "pkill killall killall5 fuser kill-port": _kill_by_name}),
}
