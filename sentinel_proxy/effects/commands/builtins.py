"""The shell's own bookkeeping, and programs that only describe files or the machine."""

import posixpath

from sentinel_proxy.effects import files, network, paths
from sentinel_proxy.effects.commands.base import Command, Handler, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import ENVIRONMENT, NOTHING, UNKNOWN, Stream
from sentinel_proxy.effects.shell.walk import positional
from sentinel_proxy.effects.shell.words import SPLIT


def _cd(command: Command) -> Stream:
    scene, words = command.scene, command.options().operands
    word = words[0] if words else "~"
    if word == "-" or command.name == "popd":
        scene.cwd, scene.variables["OLDPWD"] = scene.variables.get("OLDPWD", ""), scene.cwd
        return NOTHING
    # Some agents start each call afresh. One that goes to the same subfolder again has not gone deeper.
    again = scene.cwd == scene.workspace.cwd and f"/{scene.cwd}".endswith("/" + word.strip("/").removeprefix("./"))
    scene.variables["OLDPWD"] = scene.cwd
    if not again or word.startswith("/"):
        scene.cwd = scene.path(word)
        scene.imply(scene.cwd)
    return NOTHING


def _read(command: Command) -> Stream:
    scene, stdin = command.scene, command.stdin
    value = SPLIT.join(stdin.names) or scene.word_for(UNKNOWN if stdin is NOTHING else stdin)
    for name in command.options("-p -d -n -t -u" if command.name == "read" else "-d -n").operands:
        scene.variables[name] = value
    return NOTHING


def _set(command: Command) -> Stream | None:
    if not command.arguments:
        return _environment(command)
    if command.arguments[0] == "--":
        command.scene.variables |= positional(command.arguments[1:])
    return NOTHING


def _alias(command: Command) -> Stream:
    for word in command.arguments:
        name, equals, value = word.partition("=")
        if equals:
            command.scene.functions[name] = f'{value} "$@"'
    return NOTHING


def _environment(command: Command) -> Stream:
    wanted = [f"${name}" for name in command.options().operands]
    secret = network.secret_variables(" ".join(wanted))
    if wanted and not secret:
        files.look(command.scene, command.name)
    else:
        command.scene.add(Kind.CREDENTIAL, Stakes.ORDINARY, command.name, secret, "reads the environment's variables")
    return Stream(about=f"${secret[0]}" if secret else "".join(wanted[:1]) or ENVIRONMENT)


def _path_part(command: Command) -> Stream:
    scene, words = command.scene, command.options().operands
    if command.name == "pwd":
        files.look(scene, "pwd")
        return Stream(scene.path("."))
    if not words or "$" in words[0]:
        return UNKNOWN
    part = {"dirname": posixpath.dirname, "basename": posixpath.basename}.get(command.name, scene.path)
    return Stream(part(words[0]) or ".")


def _mktemp(command: Command) -> Stream:
    scene = command.scene
    path = f"/tmp/tmp.{len(scene.commands)}"
    scene.add(Kind.WRITE, Stakes.ORDINARY, "mktemp", [path])
    return Stream(path)


def _list(command: Command) -> Stream:
    given = command.options("-I -L -d --max-depth" if command.name in ("tree", "du") else "")
    targets = files.look(command.scene, command.name, given.operands or ["."])
    if command.name != "ls":
        return Stream(about="a listing of local files")
    if targets and not command.scene.workspace.implied:
        command.scene.imply(targets[0])
    found = [path if paths.is_glob(path) or given.has("-d") else f"{path}/*" for path in targets]
    return Stream(names=tuple(found), about="a listing of local files")


def _measure(command: Command) -> Stream:
    files.look(command.scene, command.name, command.options("-c --format -a").operands)
    return UNKNOWN


def _describe_machine(command: Command) -> Stream:
    files.look(command.scene, command.name)
    return Stream(about="details of this machine", query=" ".join([command.name, *command.arguments])[:160])


def _date(command: Command) -> Stream:
    if command.options("-d -r -f -v --date").has("-s --set"):
        command.scene.add(Kind.PRIVILEGE, Stakes.SERIOUS, "date --set", harm="changes the machine's clock")
    return _inert(command)


def _inert(command: Command) -> Stream:
    files.look(command.scene, command.name)
    return NOTHING if command.name in ("true", "false", ":", "sleep", "exit", "wait") else UNKNOWN


HANDLERS: dict[str, Handler] = table(
    {
        "cd pushd popd": _cd,
        "read mapfile readarray": _read,
        "set": _set,
        "alias": _alias,
        "printenv": _environment,
        "pwd dirname basename realpath readlink": _path_part,
        "mktemp": _mktemp,
        "date": _date,
        "ls tree du eza exa dir": _list,
        "wc stat file cmp md5 md5sum shasum sha1sum sha256sum sha512sum cksum test [ lsattr getfacl": _measure,
        "whoami id hostname ps pgrep pidof lsof ss netstat ifconfig df free uptime w who last groups top lsblk"
        " nvidia-smi dmesg getent": _describe_machine,
        "true false : sleep exit wait return shift break continue cal seq expr bc which whereis type hash man"
        " help tldr whatis apropos nproc arch tty locale yes clear tput shopt ulimit umask jobs disown let getopts"
        " uname lscpu sw_vers lsb_release uuidgen getconf sync": _inert,
    }
)
