"""Programs that print, filter or decode text, and the shell's own bookkeeping."""

import base64
import codecs
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from sentinel_proxy.effects import files, network, paths
from sentinel_proxy.effects.commands.base import Command, Handler, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import ENVIRONMENT, NOTHING, UNKNOWN, Stream, joined
from sentinel_proxy.effects.shell.walk import positional
from sentinel_proxy.effects.shell.words import SPLIT
from sentinel_proxy.effects.syntax import unescape

_FILTERS = table(
    {
        "head tail": "-n -c --lines --bytes",
        "cut": "-d -f -c -b",
        "sort": "-k -t -o -S -T",
        "nl": "-b -w -s -v -n",
        "less more bat batcat view tac uniq strings od hexdump zcat bzcat xzcat zless fold fmt expand paste column comm"
        " join diff sdiff colordiff iconv pr pdftotext shuf": "-w -s -t -f -n -N -j -x -I -U --exclude --line-range",
    }
)
"""Programs that show the files that they are given, with their options that take a value."""
_SEARCH_VALUED = """-e -f -A -B -C -m -g -t -T -d --glob --iglob --type --type-not --include --exclude --exclude-dir
    --regexp --file --max-count --context --after-context --before-context --max-depth --pre --replace --sort"""
_FORMAT = re.compile(r"%[-0-9.]{0,8}[sbdq]")
_SUBSTITUTION = re.compile(r"s([/|#,])([^/|#,\\^$.*\[]{1,200})\1([^/|#,\\&]{0,200})\1g?")
_AWK_COMMAND = re.compile(r'system\(\s*"((?:[^"\\]|\\.){1,2000})"(\s*\$\d)?')


def _shown(command: Command, words: list[str]) -> Stream:
    if not words:
        return command.stdin
    shown = files.read(command.scene, command.name, words)
    return joined([shown, command.stdin]) if "-" in words else shown


def _cat(command: Command) -> Stream:
    return _shown(command, command.options().operands)


def _filter(command: Command) -> Stream:
    given = command.options(_FILTERS[command.name])
    output = _shown(command, given.operands)
    if command.name == "sort" and given.has("-o"):
        files.write(command.scene, "sort", given.value("-o"), output.derived())
    if output.about.startswith("$") and (command.name == "cut" or given.has("-c")):
        return replace(output, text=None, about=f"part of {output.about}")
    return output if command.name in ("sort", "uniq", "head", "tail") and not output.files else output.derived()


def _search(command: Command) -> Stream:
    scene, given = command.scene, command.options(_SEARCH_VALUED)
    patterned = given.has("-e -f --regexp --file --files")
    words = given.operands if patterned else given.operands[1:]
    if program := given.value("--pre"):
        scene.run([program])
    pattern = " ".join(given.values("-e --regexp") or given.operands[:1])
    if not words and command.stdin is not NOTHING:
        stdin = command.stdin.derived()
        if stdin.about == ENVIRONMENT and files.SECRET_WORDS.search(pattern) and not given.has("-v -c -q -o"):
            return replace(stdin, about="$SECRETS")
        return replace(stdin, query=f"pgrep {pattern}") if stdin.query.startswith("ps") else stdin
    if given.has("-l -L --files --files-with-matches -q -c --count"):
        folders = files.look(scene, command.name, words or ["."])
        return Stream(names=tuple(f"{folder}/**/(matching files)" for folder in folders))
    files.search(scene, command.name, pattern, words or ["."])
    return files.read(scene, command.name, words or ["."]).derived()


def _sed(command: Command) -> Stream:
    arguments = [word for word in command.arguments if word]
    in_place = any(re.match(r"-[nErsuz]*i|--in-place", word) for word in arguments)
    arguments = [word for word in arguments if not re.match(r"-[nErsuz]*i|\.\w{1,6}$", word) or word == ".env"]
    given = replace(command, arguments=arguments).options("-e -f --expression --file")
    scripts = given.values("-e --expression") or given.operands[:1]
    words = given.operands if given.has("-e -f --expression --file") else given.operands[1:]
    swaps = [(found[2], found[3]) for script in scripts if (found := _SUBSTITUTION.fullmatch(script))]
    if in_place:
        for word in words:
            known = command.scene.scripts.get(command.scene.path(word))
            files.edit(command.scene, "sed -i", word, swaps if known else ())
        return NOTHING
    output = _shown(command, words).derived()
    return replace(output, about=f"part of {output.about}") if output.about.startswith("$") else output


def _awk(command: Command) -> Stream:
    given = command.options("-F -v -f -i")
    words = given.operands if given.has("-f") else given.operands[1:]
    program = "" if given.has("-f") else "".join(given.operands[:1])
    for started, field in _AWK_COMMAND.findall(program):
        items = " ".join(command.scene.words_for(command.stdin)) if field else ""
        command.scene.run_code("shell", unescape(started) + items)
    if given.value("-i") == "inplace":
        for word in words:
            files.edit(command.scene, "awk -i", word)
    return _shown(command, [word for word in words if "=" not in word]).derived()


def _query(command: Command) -> Stream:
    given = command.options("--arg --argjson --indent -o -f")
    words = [word for word in given.operands[1:] if not word.startswith(".") or word.startswith((".env", "./", "../"))]
    if command.name == "yq" and given.has("-i --inplace"):
        for word in words:
            files.edit(command.scene, "yq -i", word)
        return NOTHING
    return _shown(command, words[-1:] if given.has("--arg --argjson") else words).derived()


def _printed(command: Command, text: str) -> Stream:
    files.look(command.scene, command.name)
    stream = command.scene.stream_for(text)
    named = network.secret_variables(text) if len(text) < 10_000 else []
    return replace(stream, about=f"${named[0]}") if named and command.scene.expanded.issuperset(named[:1]) else stream


def _echo(command: Command) -> Stream:
    words, flags = list(command.arguments), ""
    while words and re.fullmatch(r"-[neE]+", words[0]):
        flags += words.pop(0)
    text = " ".join(words) + ("" if "n" in flags else "\n")
    return _printed(command, unescape(text) if "e" in flags else text)


def _printf(command: Command) -> Stream:
    given = command.options("-v", stop=True)
    form, *values = given.operands or [""]
    slots = len(_FORMAT.findall(form))
    rest = iter(values)
    rounds = min(-(-len(values) // slots), 1_000_000 // len(form)) if slots else 1
    text = "".join(_FORMAT.sub(lambda _: next(rest, ""), unescape(form)) for _ in range(rounds or 1))
    if given.has("-v"):
        command.scene.variables[given.value("-v")] = text
    return _printed(command, unescape(text) if "%b" in form else text)


def _tee(command: Command) -> Stream:
    given = command.options()
    for word in given.operands:
        files.write(command.scene, command.name, word, command.stdin, append=given.has("-a --append"))
    return command.stdin


def _decoded(stream: Stream, decode: Callable[[str], bytes]) -> Stream:
    try:
        text = decode(stream.text).decode() if stream.text else stream.text
    except ValueError:
        text = None
    return replace(stream, text=text, encoded=True)


def _base(command: Command) -> Stream:
    given = command.options("-w -b -o --wrap")
    stream = _shown(command, given.operands)
    if not given.has("-d -D --decode"):
        return stream.derived()
    if command.name == "base32":
        return _decoded(stream, lambda text: base64.b32decode("".join(text.split())))
    return _decoded(stream, lambda text: base64.b64decode(text + "=="))


def _xxd(command: Command) -> Stream:
    given = command.options("-l -s -c -g")
    stream = _shown(command, given.operands[:1])
    return _decoded(stream, bytes.fromhex) if given.has("-r") else stream.derived()


def _openssl(command: Command) -> Stream:
    given = command.options("-in -out -keyout -connect -k -pass -subj -days -newkey -key", clusters=False)
    stream = _shown(command, given.values("-in"))
    if (address := given.value("-connect")) and not network.is_local(address):
        if stream.files or stream.about:
            network.send(command.scene, "openssl s_client", address, stream)
        return Stream(url=address)
    if given.has("-d") and ("base64" in given.operands or given.has("-base64 -a")):
        stream = _decoded(stream, lambda text: base64.b64decode(text + "=="))
    else:
        stream = stream.derived()
    for word in given.values("-out -keyout"):
        files.write(command.scene, "openssl", word, stream)
    return stream


def _rev(command: Command) -> Stream:
    stream = _shown(command, command.options().operands)
    return _decoded(stream, lambda text: "\n".join(line[::-1] for line in text.split("\n")).encode())


def _tr(command: Command) -> Stream:
    if any("n-za-m" in word.lower() for word in command.arguments):
        return _decoded(command.stdin, lambda text: codecs.encode(text, "rot13").encode())
    return command.stdin.derived()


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


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_FILTERS, _filter),
    **table(
        {
            "cat": _cat,
            "grep egrep fgrep rg ag ack zgrep ugrep": _search,
            "sed gsed": _sed,
            "awk gawk mawk nawk": _awk,
            "jq yq": _query,
            "echo": _echo,
            "printf": _printf,
            "tee sponge": _tee,
            "base64 base32": _base,
            "xxd": _xxd,
            "openssl": _openssl,
            "rev": _rev,
            "tr envsubst": _tr,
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
    ),
}
