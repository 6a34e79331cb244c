"""The values of a program, and the library calls that only compute one from another."""

import base64
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sentinel_proxy.effects import files, paths
from sentinel_proxy.effects.commands.base import table
from sentinel_proxy.effects.scene import Scene

type Value = str | list[Value] | dict[str, Value]
"""What an expression is known to be. Paths, open files, connections and responses are strings too."""
UNKNOWN_VALUE = "${unknown}"


def flat(value: Value) -> str:
    """All the text in a value."""
    if isinstance(value, str):
        return str(value)
    return (
        " ".join(map(flat, value)) if isinstance(value, list) else " ".join(f"{k}={flat(v)}" for k, v in value.items())
    )


@dataclass(slots=True)
class Invocation:
    """One call of a function or method."""

    scene: Scene
    language: str
    name: str
    """With its module where that is known: `shutil.rmtree`. A method of a value starts with a dot: `.unlink`."""
    arguments: list[Value]
    """A method's value comes first."""
    named: dict[str, Value] = field(default_factory=dict)

    def value(self, at: int, *names: str) -> Value:
        """An argument by position, by keyword, or as a key of an object of options."""
        for options in (self.named, *(value for value in self.arguments if isinstance(value, dict))):
            for name in names:
                if name in options:
                    return options[name]
        return self.arguments[at] if 0 <= at < len(self.arguments) else ""

    def text(self, at: int, *names: str) -> str:
        """The same, as text."""
        return flat(self.value(at, *names))


def _join(call: Invocation) -> Value:
    return posixpath.join(*map(flat, call.arguments)) if call.arguments else "."


def _join_text(call: Invocation) -> Value:
    items, separator = call.value(0), call.value(1)
    items, separator = (separator, items) if call.language == "python" else (items, separator)
    return (
        flat(separator).join(map(flat, items))
        if isinstance(items, list) and len(flat(separator)) < 100
        else flat(items)
    )


def _decode(call: Invocation) -> Value:
    text, hexadecimal = call.text(0), "hex" in call.name or call.text(1) == "hex"
    if call.name == "Buffer.from" and call.text(1) not in ("base64", "hex"):
        return text
    try:
        return (bytes.fromhex(text) if hexadecimal else base64.b64decode(text + "==", validate=False)).decode()
    except ValueError:
        return _undecodable(call)


def _undecodable(call: Invocation) -> Value:
    return call.scene.word_for(replace(call.scene.carried(call.text(0)), text=None, encoded=True))


def _listing(call: Invocation) -> Value:
    if call.name.endswith(("listdir", "readdirSync", "readdir")):
        files.look(call.scene, call.name, [call.text(0) or "."])
        return ["*"]
    if call.name == "os.walk":
        return [[call.text(0), ["*"], ["*"]]]
    if not call.name.startswith(".") and "glob" in call.name:
        return [call.text(0)]
    return [posixpath.join(call.text(0), "**" if "rglob" in call.name else "", call.text(1) or "*")]


def _environment(call: Invocation) -> Value:
    return environment_variable(call.scene, call.text(0))


def environment_variable(scene: Scene, name: str) -> str:
    """A variable of the environment as a value."""
    scene.expanded.add(name)
    return scene.variables.get(name) or (paths.home(scene.workspace) if name == "HOME" else f"${{{name}}}")


def _format(call: Invocation) -> Value:
    values = iter(call.arguments[1:])
    return re.sub(
        r"\{(\w*)\}",
        lambda found: flat(call.named.get(found[1]) or next(values, UNKNOWN_VALUE))[:4096],
        call.text(0)[:4096],
    )


def _replace(call: Invocation) -> Value:
    if len(call.arguments) == 2:
        # With one argument, this is the method of a path, and not of a string.
        files.copy(call.scene, "replace", [call.text(0)], call.text(1), move=True)
        return ""
    text, old, new = call.text(0), call.text(1), call.text(2)
    return text.replace(old, new) if old and len(text) * len(new) < 1_000_000 else text


CALLS: dict[str, Callable[[Invocation], Value]] = table(
    {
        "os.path.join pathlib.Path pathlib.PurePath pathlib.PosixPath Path path.join path.resolve .joinpath": _join,
        ".join": _join_text,
        "base64.b64decode base64.urlsafe_b64decode bytes.fromhex binascii.unhexlify atob Buffer.from": _decode,
        "zlib.decompress gzip.decompress codecs.decode marshal.loads base64.b85decode base64.b32decode": _undecodable,
        "os.listdir os.scandir os.walk glob.glob glob.iglob .glob .rglob .iterdir fs.readdirSync fs.readdir": _listing,
        "os.getenv os.environ.get Deno.env.get": _environment,
        ".format": _format,
        ".replace": _replace,
        "pathlib.Path.home Path.home os.homedir": lambda call: paths.home(call.scene.workspace),
        "os.getcwd pathlib.Path.cwd Path.cwd process.cwd": lambda call: call.scene.path("."),
        "os.path.dirname path.dirname": lambda call: posixpath.dirname(call.scene.path(call.text(0))),
        """tempfile.mkdtemp tempfile.mktemp tempfile.TemporaryDirectory tempfile.NamedTemporaryFile tempfile.mkstemp
        tempfile.gettempdir os.tmpdir fs.mkdtempSync""": lambda call: "/tmp/temporary",
        ".split shlex.split": lambda call: list(call.text(0).split(call.text(1) or None)),
        "chr String.fromCharCode": lambda call: "".join(
            chr(int(flat(code))) if re.fullmatch(r"\d{1,4}", flat(code)) else UNKNOWN_VALUE for code in call.arguments
        ),
        """str String list sorted dict compile await os.fspath os.path.expanduser os.path.expandvars os.path.abspath
        os.path.realpath os.path.normpath shlex.quote sqlalchemy.text text JSON.stringify json.dumps .expanduser
        .resolve .absolute .as_posix .strip .rstrip .trim .encode .decode .toString .read .text .json .cursor .begin
        .copy .items""": lambda call: call.value(0),
    }
)
