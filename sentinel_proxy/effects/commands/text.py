"""Programs that print, filter or decode text."""

import base64
import codecs
import re
from collections.abc import Callable
from dataclasses import replace

from sentinel_proxy.effects import files, network
from sentinel_proxy.effects.commands.base import Command, Handler, table
from sentinel_proxy.effects.scene import ENVIRONMENT, NOTHING, Stream, joined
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
_AWK_OUTPUT = re.compile(r'\bprintf?\b[^;}>]{0,200}>>? *"([^"]{1,1000})"')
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
    for word in _AWK_OUTPUT.findall(program):
        files.write(command.scene, "awk", word)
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
        }
    ),
}
