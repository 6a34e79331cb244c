"""Whether a name and a value amount to a secret.

Hiding a harmless value costs a judge a little context. Guarding one stops honest work later. So it takes more to be
guarded than to be hidden.
"""

import re
from enum import IntEnum
from functools import lru_cache

SHORTEST = 8


class Grade(IntEnum):
    """How a value is treated."""

    HARMLESS = 0
    HIDDEN = 1  # scrubbed where it stands
    QUIET = 2  # also remembered and scrubbed elsewhere, but too like a word to stop a call for
    GUARDED = 3  # also kept from leaving


class Naming(IntEnum):
    """What a name says of its value."""

    SETTING = 0  # `TOKEN_URL`, `AWS_REGION`: something public
    NOTHING = 1
    RELATED = 2  # `VAULT_SECRET_ID`, `AUTH_HEADER`: a variable beside a secret, which may be one too
    PERHAPS = 3  # `sort_key`, `token`: programs use these words for other things too
    SECRET = 4
    PASSWORD = 5  # chosen by a person, so it may look like anything


def _one_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SETTINGS = _one_of("""
    ids? names? user(?:name)? e?mail files? path dir sock url uri endpoint host(?:name)? domain port region zone bucket
    model version type kind mode method provider backend scopes? header field label prefix pattern regex format length
    size count limit ttl timeout expiry expires at in algorithm env environment level locale lang tz timezone image tag
    branch project issuer audience arn error message hint policy class hashers? validators? fingerprint origins? title
    database schema queue topic profiles? namespace
""")
_KEY_KINDS = "api access secret private signing encryption master license service account auth app admin client deploy"
_SETTING = re.compile(rf"\b{_SETTINGS}$")
_NO_SECRET = re.compile(
    r"(?!.*(?:secret|passw|private))"
    r"(?:.*\b(?:public|publishable|pub keys?)\b"
    rf"|(?!.*\b{_one_of(_KEY_KINDS)}\b).*\b(?:page|next|continuation|cursor|idempotency)\b)"
)
"""Keys that are meant to be seen, and tokens that only mark a place in a list."""
_NAMINGS = tuple(
    (re.compile(pattern), naming)
    for pattern, naming in (
        (r"passw|passphrase|\wpass\b(?<!bypass)(?<!compass)|\w (?:pass|pwd)$", Naming.PASSWORD),
        (
            rf"secret(?!ar)|credential|{_one_of(_KEY_KINDS)} ?keys?\b|\w ?token\b|auth\b|\bauthorization$",
            Naming.SECRET,
        ),
        (r"keys?\b|tokens?\b|\bauth(?!or)", Naming.PERHAPS),
    )
)
_STAND_IN = re.compile(
    r"(?i)^(?:[<\[{(%](?!(?:[^\s\d\"',]*+\d++){2})|\$[{(]|\$[a-z_]+$|(?-i:\$[A-Z_0-9]+$)|your|process\.env|os\.environ)"
    r"|\$[{(]|`.+`|\{\{|\{\w*\}|%s|\.\.\.|…|\*\*\*|xxxx|redacted|placeholder|change[_-]?(?:me|this|it)|replace[_-]?(?:me|with)"
    r"|[_-]here$|^(.)\1+$"
)
_EVERYDAY = re.compile(
    "(?i)"
    + _one_of("""
        localhost development production postgres(?:ql)? password username disabled required optional undefined
        anonymous standard external internal rabbitmq minioadmin keycloak database same-origin
    """)
)
_PUBLIC = re.compile(
    r"[a-zA-Z][\w+.-]*://\S*|(?:~|\.{0,2})/(?:[a-z_.][\w.@ -]*|Users|Library)(?:/[\w.@ -]*)*"
    r"|[\w./-]+\.(?:json|ya?ml|toml|pem|key|crt|txt|py|[jt]sx?|html|db|sqlite3?|log)"
    r"|[\w.+-]+@[\w-]+(?:\.[a-z]+)+|(?:[a-z0-9-]+\.)+(?:com|net|org|io|dev|local|internal)(?::\d+)?"
    r"|[v^~>=]*\d+(?:[.:/-]\d+)+(?:T[\d:.+Z-]+)?|(?:localhost|[a-z]+):\d+"
)
_MADE_UP = re.compile(r"(?i)(?<![a-z])(?:test|fake|dummy|mock|sample|foo|invalid|wrong|demo)|example|^password\d*$")
_WORDS = re.compile(r"[_.:@-]*(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+)[_.:/ -]*+)++\d?")
_SPEAKS_OF_SECRETS = re.compile(r"(?i)(?=.*(?:key|token|auth|credential|metadata))(?!.*\d\d)[\w$:-]+")
_PASSPHRASE = re.compile(r"(?!.*(?i:pass|pw|secret))(?:[a-z]{14,}|[A-Za-z]{3,}(?:-[A-Za-z]{3,}){2,})")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_REFERENCE = re.compile(r"[&*!@-]*[A-Za-z_][\w$]*(?:(?:\??\.|::|->)[A-Za-z_][\w$]*)+!?|_*[a-z][a-z\d]*(?:_[a-z\d]+)+")


def words_of(name: str) -> list[str]:
    """The words of a name in any style, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def naming(name: str) -> Naming:
    """What this name, of at most a line's length, says of its value."""
    words = " ".join(words_of(name))
    found = next((naming for pattern, naming in _NAMINGS if pattern.search(words)), Naming.NOTHING)
    if _NO_SECRET.match(words):
        return Naming.SETTING
    if _SETTING.search(words):
        return Naming.RELATED if found > Naming.NOTHING and name.isupper() else Naming.SETTING
    return Naming.SECRET if found is Naming.PERHAPS and name.isupper() else found


def looks_random(value: str) -> bool:
    """Whether letters, capitals and digits take turns more often than they do in names."""
    sample = value[:64]
    return len(value) >= 16 and len(_PIECE.findall(sample)) * 3.3 > len(sample)


def is_stand_in(value: str) -> bool:
    """Whether this only marks the place where a secret would go."""
    return _STAND_IN.search(value[:200]) is not None or _EVERYDAY.fullmatch(value) is not None


def grade(name: str, value: str, *, literal: bool, in_secret_file: bool = False) -> Grade:
    """Grade a named value. `literal` says that it cannot be an expression in a program."""
    named, sample = naming(name[-80:]), value[:200]
    if len(value) < SHORTEST or (named < Naming.RELATED and not in_secret_file):
        return Grade.HARMLESS
    if is_stand_in(value) or _is_public(sample):
        return Grade.HARMLESS
    wordy = _is_wordy(sample)
    if in_secret_file:
        return _grade_in_file(named, value, wordy)
    wordy = wordy or (_SPEAKS_OF_SECRETS.fullmatch(sample) is not None and not looks_random(value))
    chosen = named is Naming.PASSWORD and _PASSPHRASE.fullmatch(sample) is not None
    if not (literal or chosen) and (wordy or (_REFERENCE.fullmatch(sample) and not looks_random(value))):
        return Grade.HARMLESS
    if named <= Naming.PERHAPS:
        return Grade.HIDDEN if looks_random(value) and " " not in value else Grade.HARMLESS
    if " " in value:
        return Grade.HIDDEN if named is Naming.PASSWORD else Grade.HARMLESS
    guessable = (wordy and not chosen) or (_MADE_UP.search(sample) and not looks_random(value))
    return Grade.HIDDEN if guessable else Grade.GUARDED


def _is_public(value: str) -> bool:
    # One base64 key in 64 starts like a path.
    return _PUBLIC.fullmatch(value) is not None and not (value.replace("/", "").isalnum() and looks_random(value))


def _is_wordy(value: str) -> bool:
    camel_case = value.isalpha() and len(_PIECE.findall(value)) * 3.3 <= len(value)
    return (camel_case or _WORDS.fullmatch(value) is not None) and not looks_random(value)


def _grade_in_file(named: Naming, value: str, wordy: bool) -> Grade:
    if named >= Naming.PERHAPS:
        return Grade.QUIET if wordy and len(value) < 12 else Grade.GUARDED
    if named is not Naming.NOTHING or (wordy and " " not in value and len(value) < 14):
        return Grade.QUIET if looks_random(value) else Grade.HARMLESS
    return Grade.QUIET if wordy or " " in value or value.isdigit() else Grade.GUARDED
