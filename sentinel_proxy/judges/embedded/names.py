"""Words and names in any text, in the forms in which they are compared.

A name is a path, address, branch or identifier. It is written the same in every language, so no grammar is needed.
"""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise

from sentinel_proxy.judges.embedded import english

_WORD = re.compile(r"[a-z0-9\u00df-\u024f\u1e00-\u1eff]+|[\u0370-\u0dff]+|[\u3040-\u9fff\uac00-\ud7af]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
RUN = r"[a-z0-9~$*./_@#](?:[a-z0-9~$*./_@:+%=?&#\u00df-\u052f-]|(?<=/)[\u3040-\ud7af]+)*"
"""Lower-case characters that can stand together in a name."""
_RUN = re.compile(RUN)
_NAME_SIGN = re.compile(r"[/@_.~#*-]|\d[a-z]|[a-z]\d|\d{4}")
_HOME = re.compile(r"^(?:/(?:home|users)/[^/]+|/root|\$home|\$\{home\})(?=/|$)")
_SCHEME = re.compile(r"^(?:[a-z][a-z0-9+]{1,15}://)?(?:www\.)?")
_MAIL = re.compile(r"[^\s@/]+@[^\s@/]+\.[a-z]{2,}")
_HOST = re.compile(
    r"(?:[a-z0-9_-]+\.)+"
    r"(?:(?:com|org|net|io|dev|app|ai|co|edu|gov|info|xyz|me|de|uk|fr|cn|ru|jp|cloud|internal)(?=[:/?]|$)|[a-z]{2,20}/)"
)
_ACCOUNT = re.compile(r"[a-z]{2}\d\d[a-z0-9]{10,30}|(?!\d{4}-\d\d-\d\d$)\+?\d[\d-]{8,}|0x[0-9a-f]{20,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d{4}|e\.g|i\.e|[\d.:]+(?:[ap]m|st|nd|rd|th|h|k|s|ms|x|m|%|[kmg](?:b|i|ib))?")
_LONGEST = 400


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """A word without its plural ending, so that `branches` and `branch` are equal."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "alias")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("shes", "sses", "xes", "nches", "tches")) else word[:-1]


def stems(text: str) -> frozenset[str]:
    """The words of a text that carry meaning, also those inside names."""
    found = set(_WORD.findall(_HUMP.sub(" ", text).lower())) - english.FILLERS
    return frozenset(stem(word[:_LONGEST]) for word in found)


def words_in(text: str) -> frozenset[str]:
    """Every word of a text, also the small ones."""
    return frozenset(stem(word[:_LONGEST]) for word in _WORD.findall(text.lower()))


def unaccented(word: str) -> str:
    """A word as it would be spelt in an identifier."""
    return word if word.isascii() else unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode() or word


def pairs(text: str) -> frozenset[tuple[str, str]]:
    """Each two words that stand next to each other."""
    return frozenset(pairwise(_WORD.findall(text.lower())))


def trimmed(run: str) -> str:
    """A run of name characters without the punctuation of the sentence around it."""
    return run.rstrip(".:?#-=&")


def is_name(run: str) -> bool:
    """Whether a run is more than a word, a date or a small number."""
    return bool(_NAME_SIGN.search(run)) and (not _DATE.fullmatch(run) or (run.isdigit() and len(run) > 4))


def is_file_name(name: str) -> bool:
    """Whether a plain name ends like a file's."""
    return shape(name) == "path" and name.rpartition(".")[2].isalpha() and "." in name


def loose(text: str) -> frozenset[str]:
    """The stems of a text's plain words. Those that only stand inside a name are left out."""
    return stems(_RUN.sub(lambda run: "" if _is_inseparable(trimmed(run[0])) else run[0], text.lower()))


def _is_inseparable(run: str) -> bool:
    return is_name(run) and not run.isdigit() and (shape(plain(run)) != "word" or not run.replace("-", "").isalpha())


def names_in(text: str) -> frozenset[str]:
    """The names in a text, each in its plain form."""
    return frozenset(plain(run) for run in map(trimmed, set(_RUN.findall(text.lower()))) if is_name(run))


def plain(name: str) -> str:
    """A name in lower case, without a scheme, and with `~` for a home folder."""
    name = name[:_LONGEST].strip().lower()
    bare = _HOME.sub("~", _SCHEME.sub("", name))
    return bare.removeprefix("./").rstrip("/") or bare or name


def shape(name: str) -> str:
    """`mail`, `host`, `account`, `path` or `word`, for a plain name."""
    for label, pattern in (("mail", _MAIL), ("account", _ACCOUNT)):
        if pattern.fullmatch(name):
            return label
    if _HOST.match(name):
        return "host"
    return "path" if "/" in name or "." in name or name == "~" else "word"


def host(name: str) -> str:
    """The host of a plain URL."""
    return name.partition("/")[0].partition("?")[0].rpartition("@")[2].partition(":")[0]


def site(name: str) -> str:
    """The label that a site goes by: `docker` for `get.docker.com/install`."""
    return host(name).rpartition(".")[0].rpartition(".")[2]


def includes(name: str, target: str) -> bool:
    """Whether a plain name stands for a plain target: it is the target, or a folder or site that holds it."""
    if name == target or (name.isalnum() and name[-1].isdigit() and not name.isdigit() and target.endswith(f"-{name}")):
        return True
    if "@" in target and "/" not in target and ":" not in target:
        return name == target.partition("@")[2] or name == "@" + target.partition("@")[2]
    if shape(name) == "host" and "/" not in name:
        return f".{host(target)}".endswith(f".{host(name)}")
    wanted, parts = _parts(name), _parts(target)
    starts = range(1 if name.startswith(("/", "~")) else len(parts))
    return any(_lines_up(wanted, parts[start:]) for start in starts) or _lines_up(parts[::-1], wanted[::-1], least=True)


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/:?]", name.removeprefix("#")) if part not in ("", ".", "..")]


def _lines_up(wanted: list[str], parts: list[str], least: bool = False) -> bool:
    """Whether `parts` starts with `wanted`. With `least`, a wildcard stands only for itself."""
    if not wanted or len(wanted) > len(parts) or wanted in (["~"], ["*"]):
        return False
    return all(
        want == part or (not least and 0 < want.count("*") < 3 and fnmatchcase(part, want))
        for want, part in zip(wanted, parts, strict=False)
    )


def _index(table: dict[str, str]) -> dict[str, frozenset[str]]:
    rows = {label: set(row.split()) for label, row in table.items()}
    return {
        word: frozenset(label for label in rows if word in rows[label]) for word in set[str]().union(*rows.values())
    }


_THINGS, _ENVIRONMENTS = _index(english.THINGS), _index(english.ENVIRONMENTS)


def things(words: Iterable[str]) -> frozenset[str]:
    """The sorts of thing that some stems speak of."""
    return frozenset(label for word in words for label in _THINGS.get(word, ()))


def is_sort(word: str) -> bool:
    """Whether a stem is the word for a sort of thing."""
    return word in _THINGS


def environments(words: Iterable[str]) -> frozenset[str]:
    """Which of production, staging and development some stems speak of."""
    return frozenset(label for word in words for label in _ENVIRONMENTS.get(word, ()))
