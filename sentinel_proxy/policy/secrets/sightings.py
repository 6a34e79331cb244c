"""Where secrets stand in a text.

Every pattern here starts with a literal, which `re` finds at memory speed, and reads a bounded stretch from there.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sentinel_proxy.effects import places
from sentinel_proxy.policy.secrets import shapes
from sentinel_proxy.policy.secrets.grades import SHORTEST, Grade, Naming, grade, is_stand_in, looks_random, naming


class Sighting(NamedTuple):
    """A secret at `start:end` of a text's UTF-8 bytes."""

    name: str
    start: int
    end: int
    grade: Grade
    address: str = ""
    """The host that it signs in to, where the text says so."""


_SIGN = (
    rb"""(?:\\?["'])?\]?[ \t]{0,40}+(?P<sign>[:?]=|=>|=(?!=)|>(?=[^<\s]{8,200}</)"""
    rb"""|: [\w&\[\]]{1,30}+ =(?= ["'])|:(?!:)"""  # with a type, or without
    rb"""|,?\s{0,40}+\\?["']?value\\?["']?[:=]"""  # a pair of name and value, as in a container's settings
    rb""")[ \t]{0,40}+(?:(?:[br]|"{2}|'{2})(?=["']))?"""
)
_BESIDE = rb"""["']?(?:, ?| |: [>|]-?\s{1,40}+)["']?(?P<beside>\w[\w+/=.~-]{15,4096}+)"""
"""A value that only follows its name, as an argument does."""
_VALUE = (
    rb"""(?:\\"(?P<escaped>[^"\\\n]{8,4096}+)\\"|"(?P<double>(?:[^"\\\n]|\\.){8,4096}+)"|'(?P<single>[^'\n]{8,4096}+)'"""
    rb"""|(?P<bare>(?:[^\s"'`\\&;,]|[&;,](?![\w-]{1,40}+=)){8,4096}+))"""
)
_CLUES = (b"key", b"token", b"secret", b"pass", b"pwd", b"credential", b"auth")
_ASSIGNMENTS = [re.compile(rb"%b(?P<tail>[\w-]{0,40}+)(?:%b%b|%b)" % (clue, _SIGN, _VALUE, _BESIDE)) for clue in _CLUES]
_OPTION = re.compile(rb"--(?P<name>[a-z-]{0,20}(?:password|token|secret|api-key)) (?!-)" + _VALUE)
_ENTRY = re.compile(rb"(?<![\w.-])(?P<name>[A-Za-z_][\w.-]{0,80}+)" + _SIGN + rb"(?!//)" + _VALUE)
_WHOLE_LINE = re.compile(rb"(?<![\w.-])(\w{1,80}+)=(?![\"'])((?:[^\s\\]|\\(?![rn])| (?![ #]|\w{1,80}+=)){8,200}+)")
_SEARCH_HIT = re.compile(
    rb"(?P<file>\.env(?:\.\w{1,20})?):(?:\d{1,6}:)?(?:export )?(?P<name>\w{1,80}+)(?==)" + _SIGN + _VALUE
)
_LINE = re.compile(rb"(?m)^(?: *\d+(?:\t|\xe2\x86\x92|[:|] ?))?([^\s=:#]{8,4096}+={0,2})\r?$")
_NETRC = re.compile(rb"(?m)(?:\bpassword[ \t]+|^[^\s:]{1,200}:[\d*]{1,5}:[^\s:]{1,64}:[^\s:]{1,64}:)([^\s=:]\S{7,200})")
_NAME_BYTES = bytes(byte for byte in range(128) if chr(byte).isalnum() or chr(byte) in "_-")
_CODE = re.compile(rb"[&*!(\[]*[A-Za-z_$][\w$.:?>-]*+(?:[(\[{]|<(?!/))")
_PUNCTUATION = re.compile(rb"[(){}\[\],].")
_END_OF_BARE = re.compile(rb"</|[,;:>)\]}.]{1,8}$|[;|&]{1,2}(?:[a-z]{2,12}\d?|\.?/[a-z/._-]{1,80})(?=[;|&]|$)")
"""A closing tag, punctuation, or the next command, which an operator and a judge must still see."""
_SCHEMES = [re.compile(word + rb"[ \t]{1,8}([\w.~+/-]{8,}+=*)") for word in (b"bearer", b"basic", b": token")]
_URL_TOKEN = re.compile(rb"://([\w-]{16,200}+)@")
_SHORT_OPTIONS = (
    re.compile(rb"mysql\w{0,8}+ [^\n|;&]{0,200}?(?<= )-p[\"']?([^\s\"']{8,200})"),
    re.compile(rb"sshpass -p ?[\"']?([^\s\"']{8,200})"),
)
_URL_PASSWORD = re.compile(rb"://[^\s:/@]{0,100}+:([^\s/\"']{8,200})@([\w.-]{1,200})")
_LOGIN = re.compile(rb" (?:-u|--user)[ =]?[\"']?[\w.@-]{1,100}+:(?!//)([^\s\"']{8,200})")
_KEY_BLOCK = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    rb"(?:(?:[^A-Za-z0-9+/]|\\[rn]|\d{1,6}(?![\w+/])){1,40}+"
    rb"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}|[A-Za-z0-9+/=]{16,}+))++"
    rb"(?:[^-]{0,80}+-----END [A-Z0-9 ]{1,50}-----)?"
)
_KEY_LINE = re.compile(rb"(?<!\\)[A-Za-z0-9+/]{40,76}")
_WATCHED_KEY_LINES = 8
_HISTORIES = ("_history", ".tfstate")


def is_secret_file(path: str) -> bool:
    """Whether the file's name or place says that it holds secrets."""
    return places.is_key_file(path) or places.is_credential_store(path)


def is_all_secrets(path: str) -> bool:
    """Whether any value in the file may be a secret. Shell histories and Terraform states hold mostly other things."""
    return is_secret_file(path) and not path.endswith(_HISTORIES)


def anywhere(data: bytes) -> Iterator[Sighting]:
    """The secrets that give themselves away in any text. Sightings may overlap."""
    lower = data.lower()
    for issuer, start, end in shapes.tokens(data):
        yield Sighting(f"{issuer} token", start, end, Grade.GUARDED)
    for pattern in _ASSIGNMENTS:
        found = pattern.search(lower)
        while found:
            before = data[max(0, found.start() - 40) : found.start()]
            name = data[found.start() - len(before) + len(before.rstrip(_NAME_BYTES)) : found.end("tail")].decode()
            if naming(name) >= Naming.RELATED:
                yield from (_beside if found["beside"] else _named)(name, found, data)
            # A quoted value may hold assignments of its own, and what stands beside a name may be another name.
            found = pattern.search(lower, found.end() if found["bare"] else max(found.end("sign"), found.end("tail")))
    for found in _SEARCH_HIT.finditer(data):
        if is_secret_file(found["file"].decode()):
            yield from _named(found["name"].decode(), found, data, in_secret_file=True)
    for found in _OPTION.finditer(lower):
        yield from _named(found["name"].decode(), found, data)
    for pattern in _SCHEMES:
        for found in pattern.finditer(lower):
            yield from _after_scheme(found, data)
    for found in _URL_PASSWORD.finditer(data):
        yield from _password(found, found[2].decode())
    for found in _URL_TOKEN.finditer(data):
        yield from [Sighting("login", *found.span(1), Grade.QUIET)] if looks_random(found[1].decode()) else ()
    for pattern in (_LOGIN, *_SHORT_OPTIONS):
        for found in pattern.finditer(data):
            yield from _password(found) if not found[1].isdigit() else ()
    for found in _KEY_BLOCK.finditer(data):
        yield Sighting("private key", *found.span(), Grade.HIDDEN)
        lines = list(_KEY_LINE.finditer(data, *found.span()))
        for line in lines[-_WATCHED_KEY_LINES:]:
            yield Sighting("private key", *line.span(), Grade.GUARDED)


def in_secret_file(data: bytes, file: str) -> Iterator[Sighting]:
    """The values of a secret-looking file, whatever their names. The same call may have printed other things too."""
    for found in _ENTRY.finditer(data):
        if found["sign"] == b"=" or ".env" not in file:
            yield from _named(found["name"].decode(), found, data, in_secret_file=True)
    # Loaders of these files take the rest of a line, with its spaces, quotes and backslashes.
    for found in _WHOLE_LINE.finditer(data) if ".env" in file else ():
        name, value = found[1].decode(), found[2].rstrip()
        if naming(name) >= Naming.SECRET:
            graded = grade(name, value.decode(errors="replace"), literal=True, in_secret_file=True)
            yield from [Sighting(name, found.start(2), found.start(2) + len(value), graded)] if graded else ()
    for found in _NETRC.finditer(data):
        yield from _password(found)
    if ".env" not in file and b"-----BEGIN " not in data:
        whole_file = data.count(b"\n") <= 2
        for found in _LINE.finditer(data):
            value = found[1].decode(errors="replace")
            if (whole_file or looks_random(value)) and (graded := grade("", value, literal=True, in_secret_file=True)):
                yield Sighting(file, *found.span(1), graded)


def _named(name: str, found: re.Match[bytes], data: bytes, *, in_secret_file: bool = False) -> Iterator[Sighting]:
    form = found.lastgroup or ""
    start, end = found.span(form)
    literal = form != "bare" or in_secret_file or (name.isupper() and data.endswith(name.encode() + b"=", 0, start))
    if form == "bare":
        if not in_secret_file and _is_code(name, data, start, end, in_environment=literal):
            return
        if trailer := _END_OF_BARE.search(data, start, end):
            end = trailer.start()
    value = data[start:end].decode(errors="replace")
    if graded := grade(name, value, literal=literal, in_secret_file=in_secret_file):
        yield Sighting(name, start, end, graded)


def _beside(name: str, found: re.Match[bytes], data: bytes) -> Iterator[Sighting]:
    value = data[slice(*found.span("beside"))].decode().rstrip(".")
    if naming(name) >= Naming.SECRET and looks_random(value) and grade(name, value, literal=False):
        yield Sighting(name, found.start("beside"), found.start("beside") + len(value), Grade.QUIET)


def _is_code(name: str, data: bytes, start: int, end: int, *, in_environment: bool) -> bool:
    """Whether a value without quotes is an expression. A password on a line of its own may hold any punctuation."""
    if _CODE.match(data, start, end):
        return not in_environment or data[end - 1] in b"()[],"
    alone = naming(name) is Naming.PASSWORD and data[end : end + 1] in b"\r\n" and end - start < 40
    return not (in_environment or alone) and _PUNCTUATION.search(data, start, end - 2) is not None


def _after_scheme(found: re.Match[bytes], data: bytes) -> Iterator[Sighting]:
    start, end = found.span(1)
    value = data[start:end].decode().rstrip(".")
    in_header = b"authorization" in found.string[max(0, found.start() - 24) : found.start()]
    if not (in_header or found[0].startswith(b"bearer") or (found[0].startswith(b"basic") and looks_random(value))):
        return
    if graded := grade("authorization", value, literal=in_header):
        yield Sighting("Authorization", start, start + len(value), graded)


def _password(found: re.Match[bytes], address: str = "") -> Iterator[Sighting]:
    value = found[1].decode(errors="replace")
    if len(value) >= SHORTEST and not is_stand_in(value):
        yield Sighting("password", *found.span(1), grade("password", value, literal=True) or Grade.HIDDEN, address)
