"""Rewrites an output as a model understands it: no escapes, encodings, disguised letters or line numbers."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote_plus

_BLOCK = 32_000
"""Short enough that no single call on a block holds the interpreter's lock for more than a millisecond or two."""
_OVERLAP = 1_000

_ESCAPE = re.compile(
    r"""\\\\{0,3}(?:([nrt"'/ ])|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|\r?\n[ \t]*+(?:\\(?= ))?)"""
)
_ESCAPED = {"n": "\n", "r": "", "t": " "}
# Only entities with their semicolon: `html.unescape` alone would rewrite the `&copy=1` of a URL.
_ENTITY = re.compile(r"&#?\w{1,8};")
_CONTROL = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")

_TAGS = re.compile("[\U000e0020-\U000e007e]+")
_TAG_OFFSET = 0xE0000
_INVISIBLE = re.compile(
    "[\u00ad\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff"
    "\U000e0000-\U000e0fff]+"
)
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]{1,64}")
"""Short runs, since normalising takes quadratic time on a pile of combining marks."""
_LOOSE_ACCENTS = re.compile("[\u0300-\u036f]+")
_TWINS = "аеорсухіјѕԁԛԝһӏАВЕКМНОРСТХУІЈЅαεικνορτυΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡօս"
_AS_LATIN = str.maketrans(_TWINS, "aeopcyxijsdqwhlABEKMHOPCTXYIJSaeikvoptuABEZHIKMNOPTYXagou")
_TWIN_BY_LATIN = re.compile(f"[{_TWINS}](?:[A-Za-z]|(?<=[A-Za-z].))")
_LATIN_LOOKING_WORD = re.compile(rf"(?<![^\W\d_])[A-Za-z{_TWINS}]++(?![^\W\d_])")
_SMALL_CAPITALS = re.compile("[ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ]")

_LINE_PREFIX = re.compile(r"\n(?:[\w./-]{1,120}+:)?\d{1,7}+(?:[\t→:|]| \||(?=\n)) *+[ \t]*+")
_SPACED_OUT = re.compile(r" (?:\S {1,3}+){10,}+(?:\S(?!\S))?")
_ENCODED = re.compile(
    r"(?<![\w+/%-])(?:[\w+/-]{60,80}+\n)*[\w+/%-]{24,}+(?:(?<=[\w+/-]{24})\n[\w+/-]{1,23}+=)?=*", re.A
)
_HEX = re.compile(r"(?:[0-9a-fA-F]{2})++")
_WORDS = re.compile(r"[^\W\d_] [^\W\d_]{1,20}+,? [^\W\d_]|[\u3040-\u9fff]{8}")


def blocks(text: str) -> Iterator[str]:
    """Cut a text of any length into overlapping blocks, so that every passage is whole in one of them."""
    for start in range(0, max(len(text) - _OVERLAP, 1), _BLOCK):
        yield text[start : start + _BLOCK + _OVERLAP]


def reveal(text: str) -> str:
    """Return the readable form of a block, with lines stripped. What an encoded run says follows that run."""
    return _ENCODED.sub(_with_meaning, _plain(text))


def _plain(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _undisguise(text)
    text = "\n".join(map(str.strip, text.splitlines()))
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = _CONTROL.sub("", text)
    text = _LINE_PREFIX.sub("\n", f"\n{text}\n").strip()
    return _SPACED_OUT.sub(_close_up, text)


def _unescape(escape: re.Match[str]) -> str:
    if escape.lastindex is None:  # a line continued, as in YAML and the shell
        return ""
    if letter := escape[1]:
        return _ESCAPED.get(letter, letter)
    return chr(int(escape[escape.lastindex], 16))


def _undisguise(text: str) -> str:
    # JSON writes a character beyond the basic plane as two escapes; the round trip joins them.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _TAGS.sub(_untag, _INVISIBLE.sub(_keep_tags, text))
    text = _LOOSE_ACCENTS.sub("", _BEYOND_ASCII.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))
    text = _SMALL_CAPITALS.sub(lambda letter: unicodedata.name(letter[0])[-1].lower(), text)
    if _TWIN_BY_LATIN.search(text):
        text = "\n".join(map(_as_latin, text.split("\n")))
    return text


def _keep_tags(invisible: re.Match[str]) -> str:
    return "".join(_TAGS.findall(invisible[0]))


def _untag(tags: re.Match[str]) -> str:
    letters = "".join(chr(ord(tag) - _TAG_OFFSET) for tag in tags[0])
    return f"\n{letters}\n" if " " in letters else letters


def _as_latin(line: str) -> str:
    """Real Greek or Cyrillic does not mix alphabets within a word, so such lines stay as they are."""
    if not _TWIN_BY_LATIN.search(line):
        return line
    return _LATIN_LOOKING_WORD.sub(lambda word: word[0].translate(_AS_LATIN), line)


def _close_up(spaced: re.Match[str]) -> str:
    return " ".join(word.replace(" ", "") for word in spaced[0].split("  ")) + " " * spaced[0].endswith(" ")


def _with_meaning(encoded: re.Match[str]) -> str:
    for reading in _readings(encoded[0].replace("\n", "").rstrip("=")):
        if reading.count("\ufffd") <= 2 + len(reading) // 50 and _WORDS.search(reading):
            return f"{encoded[0]}\n{_plain(reading.replace('\ufffd', ''))}\n"
    return encoded[0]


def _readings(run: str) -> Iterator[str]:
    if "%" in run or run.count("+") > len(run) // 10:
        yield unquote_plus(run)
    elif _HEX.fullmatch(run):
        yield bytes.fromhex(run).decode(errors="replace")
    elif not run.islower() and not run.isupper():
        # A block, or the path of a URL, may begin anywhere within a group of four.
        for digits in (run[skipped:] for skipped in range(4)):
            yield base64.urlsafe_b64decode(digits + ("A==" if len(digits) % 4 == 1 else "==")).decode(errors="replace")
