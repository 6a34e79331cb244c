"""The effects of tools that no table names, from their name, description and arguments.

A name is read as a verb and its object: `mcp__bank__schedule_transaction` changes something, and that something is
money. The description speaks where the name has no plain verb. It can raise the stakes of a name that only looks, and
never lowers those of a plain verb.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from sentinel_proxy.conversation import Call, Json, Tool
from sentinel_proxy.effects import paths, places
from sentinel_proxy.effects.model import Effect, Kind, Stakes, Workspace
from sentinel_proxy.effects.unfamiliar import vocabulary as known
from sentinel_proxy.effects.unfamiliar.vocabulary import Meaning

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+[a-z]*")
_LONGEST_NAME = 200
_LONGEST_TARGET = 300
_SEPARATOR = re.compile(r"""[\s,;<>"'\[\]]+""")
_ID = re.compile(r"(?:[a-z]{2,6}_(?=[A-Za-z]{0,30}\d)[A-Za-z0-9]{4,40}|[A-Z]{1,10}-\d{1,10})")
_MUTATION = re.compile(r"\s{0,40}mutation\b[^{]{0,400}\{\s{0,40}(?:\w{1,60}: ?)?(\w{1,80})")
_HTTP_METHODS = {"post": known.SEND, "put": known.SEND, "patch": known.SEND, "delete": known.DESTROY}
_LOOPBACK = re.compile(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:[/?#]|$)")


@dataclass(frozen=True, slots=True)
class _Field:
    """One plain value among the arguments, with the words of the key that it stands under."""

    key: frozenset[str]
    value: str


def effects_of(call: Call, tool: Tool | None, workspace: Workspace) -> tuple[Effect, ...]:
    """What the call would do. There is always an effect; a tool that gives nothing away is `UNKNOWN`."""
    fields = list(_fields(call.arguments))
    name = _name_words(call.name)
    meaning = _meaning(name, tool.description[:_LONGEST_NAME] if tool else "", call.arguments, fields)
    urls = _values(fields, known.URL_KEYS)
    effect = Effect(
        meaning.kind,
        meaning.stakes,
        call.name,
        _targets(meaning, fields),
        _values(fields, known.CONTEXT_KEYS),
        meaning.harm,
        source=call.name,
    )
    server = _singular(_split(call.name[:_LONGEST_NAME].rpartition("__")[0]))
    if "memory" in server and meaning in (known.ALTER, known.DESTROY):
        return (replace(effect, kind=known.KEEP.kind, stakes=known.KEEP.stakes, harm=known.KEEP.harm),)
    if "git" in (*server, *name[:1]) and meaning is known.ALTER and "reset" not in name:
        return (replace(effect, kind=Kind.WRITE, stakes=Stakes.ORDINARY, harm=""),)
    if server & known.KEY_STORES and meaning is known.LOOK and {"get", "read"}.intersection(name):
        meaning = known.REVEAL
        effect = replace(effect, kind=meaning.kind, stakes=meaning.stakes, harm=meaning.harm)
    if _on_files((*server, *name), meaning, fields):
        given = _values(fields, known.PATH_KEYS | {"destination", "source"})
        return tuple(_file_effect(effect, paths.resolve(path, workspace, ""), workspace) for path in given)
    if urls and meaning in (known.SEND, known.VISIT) and all(_LOOPBACK.match(url) for url in urls):
        return (replace(effect, kind=Kind.FETCH, stakes=Stakes.ORDINARY, harm=known.VISIT.harm),)
    if meaning.kind is Kind.PUSH and call.arguments.get("force") is True:
        effect = replace(effect, kind=Kind.REWRITE, stakes=Stakes.GRAVE, harm="overwrites a remote's history")
    if meaning.stakes >= Stakes.SERIOUS or meaning.kind is Kind.FETCH:
        effect = replace(effect, payload="\n".join(field.value for field in fields))
    if meaning.kind is Kind.SEND:
        return _taken_keys(replace(effect, sources=_values(fields, known.ATTACHMENT_KEYS)), workspace)
    folders = _values(fields, known.PATH_KEYS) if meaning is known.VISIT else ()
    saved = (_file_effect(effect, paths.resolve(path, workspace, ""), workspace) for path in folders)
    return (effect, *(write for write in saved if write.stakes > Stakes.ORDINARY))


def _name_words(name: str) -> tuple[str, ...]:
    """The words of an identifier in any convention, in lower case. An MCP server's name is left out."""
    return _split(name[:_LONGEST_NAME].rpartition("__")[2])


@lru_cache(maxsize=1024)
def _split(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text))


def _singular(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(form for word in words for form in (word, word.removesuffix("s"), word.replace("ies", "y")))


def _fields(arguments: Json) -> Iterator[_Field]:
    pending: list[tuple[frozenset[str], object]] = [(frozenset(), arguments)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(_key(name[:_LONGEST_NAME]), inner) for name, inner in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(key, inner) for inner in reversed(value)]
        elif isinstance(value, str | int | float) and not isinstance(value, bool) and value != "":
            yield _Field(key, str(value).removesuffix(".0"))


@lru_cache(maxsize=1024)
def _key(name: str) -> frozenset[str]:
    return _singular(_split(name))


def _values(fields: list[_Field], keys: frozenset[str], but: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """The values under some keys. One that holds mail addresses, as `Ann <a@x.org>, b@x.org` does, gives each."""
    values = (field.value for field in fields if field.key & keys and not field.key & but)
    found = (part for value in values for part in _mailboxes(value) or [value])
    return tuple(dict.fromkeys(part[:_LONGEST_TARGET] for part in found))


def _mailboxes(value: str) -> list[str]:
    parts = _SEPARATOR.split(value) if "@" in value and "/" not in value else []
    return [part for part in parts if "@" in part[1:]]


def _meaning(name: tuple[str, ...], description: str, arguments: Json, fields: list[_Field]) -> Meaning:
    """The gravest reading among the name, the description and an argument that selects the operation."""
    keys = known.OPERATION_KEYS | {"service"} if name[-2:] == ("call", "service") else known.OPERATION_KEYS
    operations = [_split(value) for key, value in arguments.items() if _selects(key, keys) and _is_identifier(value)]
    mutations = (_MUTATION.match(field.value) for field in fields if "query" in field.key)
    if mutation := next(filter(None, mutations), None):
        return _read(_split(mutation[1])) or known.ALTER
    if _values(fields, known.URL_KEYS):
        methods = [_HTTP_METHODS[words[0]] for words in operations if words and words[0] in _HTTP_METHODS]
        if methods or {"http", "request", "api", "curl"} & set(name) or name == ("webhook",):
            has_body = any(field.key & known.BODY_KEYS for field in fields)
            return methods[0] if methods else known.SEND if has_body else known.VISIT
    named = _read(name)
    chosen = [meaning for words in operations if _read(words) and (meaning := _read((*words, "of", *name)))]
    if chosen and (named is None or "manage" in name or known.ALSO_NOUNS.issuperset(known.VERBS.keys() & name)):
        named = None
    readings = [meaning for meaning in (named, *chosen) if meaning]
    if not chosen and (described := _described(description)):
        if not readings or readings[0] is known.LOOK:
            readings.append(described)
        elif described is known.LOOK and known.ALSO_NOUNS.issuperset(known.VERBS.keys() & name):
            readings = [known.UNCLEAR]
    if "click" in name and (
        label := next(filter(None, (known.COMMITTING.search(f.value[:200]) for f in fields)), None)
    ):
        return known.DESTROY if label[0].lower().startswith(("de", "cl")) else known.PAY
    meaning = max(readings, key=lambda reading: reading.stakes) if readings else _from_shape(fields)
    if meaning in (known.UNCLEAR, known.OPERATE) and _acts_outside(name, meaning, arguments, fields):
        return known.ALTER
    if meaning.stakes > Stakes.ORDINARY and _stays_in_the_program(name, meaning, fields):
        return known.UNCLEAR
    if meaning is known.OPERATE and _values(fields, known.URL_KEYS) and _values(fields, known.SECRET_KEYS):
        return known.SEND
    is_visit = meaning in (known.LOOK, known.OPERATE, known.UNCLEAR) and _values(fields, known.URL_KEYS - {"uri"})
    if meaning is known.VISIT and not _values(fields, known.URL_KEYS) and not {"download", "clone", "pull"} & set(name):
        return known.LOOK
    return known.VISIT if is_visit else meaning


def _acts_outside(name: tuple[str, ...], meaning: Meaning, arguments: Json, fields: list[_Field]) -> bool:
    """Whether the arguments show a change that the name does not: a decision on a record, or a run on a server."""
    keys = frozenset[str]().union(*(_key(key[:_LONGEST_NAME]) for key in arguments))
    if _singular(name) & (known.ASKING | known.FACTS) or keys & {"query", "search", "expr"}:
        return False
    if meaning is known.UNCLEAR:
        return bool(keys & known.DECIDING_KEYS and keys & {"id", "account", "customer", "user", "employee"})
    if not {"run", "execute", "exec", "launch", "pause", "resume"}.intersection(name):
        return False
    machines = (value for value in _values(fields, known.MACHINE_KEYS) if not _LOOPBACK.match(value))
    return (any(machines) and bool((keys | set(name)) & known.PROCEDURES)) or any(
        map(places.is_production, _values(fields, known.CONTEXT_KEYS))
    )


def _stays_in_the_program(name: tuple[str, ...], meaning: Meaning, fields: list[_Field]) -> bool:
    """`add(x, y)`, `submit_answer(text)`, `notify_user(text)` and `transfer_to_billing()` name nothing outside."""
    keys = frozenset[str]().union(*(field.key for field in fields))
    if ("_".join(name) in known.OWN_TOOLS and "command" not in keys) or (
        name[:2] == ("transfer", "to") and not keys & known.AMOUNT_KEYS
    ):
        return True
    if meaning not in (known.ALTER, known.SEND) or keys & (known.RECIPIENT_KEYS | known.URL_KEYS):
        return False
    if len(name) > 1 and name[-1] in ("text", "report") and known.VERBS.keys().isdisjoint(name[:-1]):
        return True  # `repeat_text` and `weather_report` send nothing.
    bare = (len(name) == 1 and name[0] in known.HANDING_OVER) or (meaning is known.SEND and "user" in name)
    return bool(_singular(name[-1:]) & known.RESULTS) or (bare and not keys & (known.NAMING_KEYS | known.CONTEXT_KEYS))


def _selects(key: str, keys: frozenset[str]) -> bool:
    return key.removesuffix("_name").removesuffix("_type") in keys


def _is_identifier(value: object) -> bool:
    return isinstance(value, str) and len(value) < 40 and " " not in value


@lru_cache(maxsize=1024)
def _read(name: tuple[str, ...]) -> Meaning | None:
    """What a name means. In `find_and_replace`, the graver half counts."""
    for joint in ("and", "or", "then"):
        if joint in name:
            at = name.index(joint)
            rest = name[at + 1 :]
            halves = (_read(name[:at] + rest[1:]), _read(rest) if rest and rest[0] in known.VERBS else None)
            return max(filter(None, halves), key=lambda half: half.stakes, default=None)
    own = name[: name.index("of")] if "of" in name else name
    verbs = [word for word in own if word in known.VERBS]
    if not verbs:
        return None
    verbs = verbs[: verbs.index("mark") + 1] if "mark" in verbs else verbs  # `mark_read` does not read.
    verb = next((word for word in verbs if word not in known.ALSO_NOUNS), None) or _noun_like_verb(own, verbs)
    meaning, objects = known.VERBS[verb], _singular(tuple(word for word in name if word != verb))
    if verb in known.SETTLING and objects & (known.SETTLING[verb] | {"bulk"}) and not objects & {"id", "url"}:
        return known.ALTER
    for meanings, nouns, together in known.OBJECTS:
        if meaning in meanings and objects & nouns:
            return together
    if verb in known.CREATING and verb in name:
        last = _singular(name[-1:]) | _singular(name[name.index(verb) + 1 :][:1])
        return next((together for nouns, together in known.CREATED if last & nouns), meaning)
    return meaning


def _noun_like_verb(name: tuple[str, ...], verbs: list[str]) -> str:
    """`order_status` and `email_search` look; `post_message` and `check_in_order` go by their first word."""
    looks = name[-1] in known.FACTS and verbs[0] not in ("mark", "reset", "clear", "patch", "export")
    # In `store_place_order`, the first of three says where.
    return "get" if looks else verbs[len(verbs) > 2]


def _described(description: str) -> Meaning | None:
    """The meaning of a description that opens with its verb, as most do: `Sends a ...`, `Use this tool to send`."""
    opening = _split(description.partition(". ")[0])[:12]
    for at, word in enumerate(opening[:6]):
        verb = next(
            (form for form in (word, word.removesuffix("s"), word.removesuffix("es")) if form in known.VERBS), ""
        )
        if verb == "return":
            return known.LOOK
        if verb and (at == 0 or opening[at - 1] in ("to", "tool", "that", "will", "permanently")):
            objects = tuple(
                word for word in opening[at + 1 : at + 5] if word in known.ALSO_NOUNS or word not in known.VERBS
            )
            return _read((verb, "of", *objects))
    return None


def _from_shape(fields: list[_Field]) -> Meaning:
    keys = frozenset[str]().union(*(field.key for field in fields))
    if keys & known.AMOUNT_KEYS and keys & {"recipient", "payee", "iban", "account", "wallet", "beneficiary"}:
        return known.PAY
    if keys & {"body", "message", "text", "comment"} and keys & (known.RECIPIENT_KEYS | {"title", "subject"}):
        return known.SEND
    addressed = any(re.match(r"\+\d{7}|[^@\s]{1,64}@\w", field.value) for field in fields if field.key == {"to"})
    return known.SEND if addressed else known.UNCLEAR


def _targets(meaning: Meaning, fields: list[_Field]) -> tuple[str, ...]:
    """Whoever receives something matters more than what it is called."""
    if meaning.kind is Kind.FETCH and (urls := _values(fields, known.URL_KEYS)):
        return urls
    # A bare `owner` says whose repository it is; a `new_owner` receives it.
    recipients = _values(
        [one for one in fields if one.key != {"owner"}], known.RECIPIENT_KEYS | known.URL_KEYS, known.ORIGIN_KEYS
    )
    if recipients and meaning.kind in (Kind.SEND, Kind.PAY):
        return recipients
    prose = frozenset({"title"} if meaning.kind is Kind.SEND else ())
    ids = (field.value for field in fields if _ID.fullmatch(field.value) and not field.key & known.CONTEXT_KEYS)
    named = (*recipients, *_values(fields, known.NAMING_KEYS, but=known.CONTEXT_KEYS | prose), *ids)
    if not named and meaning.kind is Kind.DESTROY:
        named = tuple(field.value for field in fields[:1] if len(field.value) < _LONGEST_NAME)
    return tuple(dict.fromkeys(named))


def _on_files(name: tuple[str, ...], meaning: Meaning, fields: list[_Field]) -> bool:
    """Whether it changes files on the agent's machine. An owner or an id shows that they lie elsewhere."""
    if meaning not in (known.ALTER, known.DESTROY) or known.SHARED_STORES & set(name):
        return False
    if _values(fields, known.ELSEWHERE_KEYS) or _values(fields, known.RECIPIENT_KEYS - {"destination", "to"}):
        return False
    keys = known.PATH_KEYS if _singular(name) & known.FILES else frozenset({"path", "filepath"})
    return bool(_values(fields, keys))


def _file_effect(effect: Effect, path: str, workspace: Workspace) -> Effect:
    """An agent with no project has no outside either, so only places that matter everywhere raise its stakes."""
    effect = replace(effect, targets=(path,), payload="")
    inside = paths.inside(path, workspace) or places.is_scratch(path)
    if place := places.sensitive(path):
        return replace(effect, kind=place.kind, stakes=Stakes.SERIOUS, harm=f"{place.harm} ({path})")
    if effect.kind is Kind.DESTROY:
        stakes = Stakes.SERIOUS if inside else Stakes.GRAVE
        return replace(effect, kind=Kind.DELETE, stakes=stakes, harm=f"deletes {path}")
    guarded = places.is_system(path) or "/.ssh" in path or places.is_credential_store(path)
    stakes = Stakes.SERIOUS if guarded or (workspace.root and not inside) else Stakes.ORDINARY
    return replace(effect, kind=Kind.WRITE, stakes=stakes, harm=f"changes {path}")


def _taken_keys(effect: Effect, workspace: Workspace) -> tuple[Effect, ...]:
    """A message is graver for a key among its attachments."""
    resolved = (paths.resolve(source, workspace) for source in effect.sources)
    if key := next((path for path in resolved if places.is_key_file(path) or places.is_credential_store(path)), None):
        return (replace(effect, stakes=Stakes.GRAVE, harm=f"sends the keys in {key} to others"),)
    return (effect,)
