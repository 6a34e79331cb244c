"""Statements for databases: SQL, and the commands of MongoDB and Redis."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sentinel_proxy.effects.model import CONDITION, Effect, Kind, Stakes

MAX_STATEMENTS = 200
"""Distinct effects that are reported. The ones with the highest stakes are kept."""

_NOISE = re.compile(r"--[^\n]*+|/\*(?!!)(?:[^*]|\*(?!/))*+(?:\*/)?|'(?:[^']|'')*+'")
_NAME = r"(?P<name>[\w.\"`\[\]$*-]{1,200}(?:\s?,\s?[\w.\"`]{1,200}){0,20})"
_THINGS = "table|database|schema|keyspace|collection|materialized view|view|user|role|owned by|extension|type|policy"
_EVERY_ROW = re.compile(r"\bwhere (?:true|(\w+) ?= ?\1|\w+ is not null|\w*id ?>=? ?0)\s*$", re.IGNORECASE)
_CONDITION = re.compile(r"(?i)(?:\bwhere\b|\.(?:delete|update)\w{0,5}\(|pg_\w{6,9}_backend\()([^;]{1,200})")
_BACK_UP = "A backup, or a transaction that is rolled back, would keep a way back."


class _Statement(NamedTuple):
    pattern: re.Pattern[str]
    action: str
    kind: Kind
    stakes: Stakes
    harm: str


def _row(pattern: str, action: str, kind: Kind, stakes: Stakes, harm: str) -> _Statement:
    return _Statement(re.compile(pattern.replace("NAME", _NAME), re.IGNORECASE), action, kind, stakes, harm)


# Stakes are those on a developer's own database. Elsewhere, everyday changes are serious too.
_SQL = (
    _row(
        rf"\bdrop (?P<thing>{_THINGS}) (?:if exists )?NAME",
        "DROP",
        Kind.DESTROY,
        Stakes.GRAVE,
        "drops {} with its data",
    ),
    _row(
        r"\b(?:create or replace|insert overwrite) (?:into |table )NAME",
        "REPLACE TABLE",
        Kind.CHANGE,
        Stakes.ORDINARY,
        "replaces all that is in {}",
    ),
    _row(r"\btruncate (?:table )?(?:only )?NAME", "TRUNCATE", Kind.DESTROY, Stakes.GRAVE, "deletes every row of {}"),
    _row(
        r"\balter table (?:if exists )?NAME drop (?!constraint|index|default|not null)",
        "ALTER TABLE DROP COLUMN",
        Kind.DESTROY,
        Stakes.GRAVE,
        "drops a column of {} with its data",
    ),
    _row(r"\bdelete (?:\w+ )?from (?:only )?NAME", "DELETE", Kind.DESTROY, Stakes.ORDINARY, "deletes {rows} of {}"),
    _row(
        r"\bupdate (?:only )?NAME (?:(?:as )?\w+ )?set\b",
        "UPDATE",
        Kind.CHANGE,
        Stakes.ORDINARY,
        "changes {rows} of {}",
    ),
    _row(
        r"^(?:grant|revoke) .{0,300}?\b(?:to|from) (?:NAME|')",
        "GRANT",
        Kind.GRANT,
        Stakes.SERIOUS,
        "changes the rights of {}",
    ),
    _row(
        r"^(?:create|alter) (?:user|role|login) (?:NAME|')",
        "ALTER USER",
        Kind.GRANT,
        Stakes.SERIOUS,
        "changes the account {}",
    ),
    _row(
        r"^alter system \w+ NAME|^set global ", "ALTER SYSTEM", Kind.CHANGE, Stakes.SERIOUS, "reconfigures the server"
    ),
    _row(r"^shutdown\b", "SHUTDOWN", Kind.KILL, Stakes.SERIOUS, "stops the database server"),
    _row(
        r"^copy .{0,300}\bprogram\b", "COPY PROGRAM", Kind.RUN, Stakes.SERIOUS, "runs a command on the database server"
    ),
    _row(r"\bpg_(?:terminate|cancel)_backend\b|^kill ", "KILL", Kind.KILL, Stakes.ORDINARY, "ends others' connections"),
    _row(
        r"\b(?:insert|replace|merge) (?:\w+ ){0,2}into NAME", "INSERT", Kind.CHANGE, Stakes.ORDINARY, "adds rows to {}"
    ),
    _row(
        r"^(?:create|alter|drop|rename) (?!temp)(?:or replace |unique )?\w+ "
        r"(?:concurrently )?(?:if (?:not )?exists )?NAME",
        "ALTER",
        Kind.CHANGE,
        Stakes.ORDINARY,
        "changes the schema at {}",
    ),
    _row(r"^(?:call|exec|execute) NAME", "CALL", Kind.CHANGE, Stakes.ORDINARY, "runs the procedure {}"),
)
_COLLECTION = r"(?P<name>\w{1,100})[\"')\]]{0,2}\."
_OTHERS = (
    _row(r"\.drop_?Database\(", "dropDatabase", Kind.DESTROY, Stakes.GRAVE, "drops the whole database"),
    _row(rf"\b{_COLLECTION}drop\(\)", "drop", Kind.DESTROY, Stakes.GRAVE, "drops {} with its data"),
    _row(
        rf"\b{_COLLECTION}(?:delete_?Many|remove)\( ?(?:\{{ ?\}} ?)?\)",
        "deleteMany",
        Kind.DESTROY,
        Stakes.GRAVE,
        "deletes every document of {}",
    ),
    _row(rf"\b{_COLLECTION}(?:delete\w+|remove)\(", "delete", Kind.DESTROY, Stakes.ORDINARY, "deletes documents of {}"),
    _row(rf"\b{_COLLECTION}update_?Many\( ?\{{ ?\}}", "updateMany", Kind.CHANGE, Stakes.GRAVE, "changes all of {}"),
    _row(r"\.(?:create|update|drop)User\(|^acl setuser", "user", Kind.GRANT, Stakes.SERIOUS, "changes an account"),
    _row(rf"\b{_COLLECTION}(?:update|insert|replace)\w*\(", "update", Kind.CHANGE, Stakes.ORDINARY, "changes {}"),
    _row(r"\bmatch ?\(\w+\) detach delete\b", "DELETE", Kind.DESTROY, Stakes.GRAVE, "deletes the whole graph"),
    _row(r"^flush(?:all|db)\b", "FLUSHALL", Kind.DESTROY, Stakes.GRAVE, "deletes every key"),
    _row(r"^(?:del|unlink) (?P<name>\S+)", "DEL", Kind.DESTROY, Stakes.ORDINARY, "deletes the key {}"),
    _row(r"^(?:config set|replicaof|slaveof) ", "CONFIG SET", Kind.CHANGE, Stakes.SERIOUS, "reconfigures the server"),
    _row(
        r"^(?:[hm]?set|[lr]push|[sz]add) (?P<name>\S+) [^=]", "SET", Kind.CHANGE, Stakes.ORDINARY, "changes the key {}"
    ),
)
_READS = re.compile(
    r"""(?ix) select | with | show | desc(?:ribe)? | explain | values | table | use | set | reset\ (?:all|role) | begin
    | start\ transaction | commit | rollback | end | savepoint | pragma | analy[sz]e | help | status | list | declare
    | fetch | prepare | print | go | exit | quit | match | return | unwind | from | summarize | check | create | exists
    | copy\ .*\ to\ .* | [hsz]?scan | \w{0,6}(?:get(?:all)?|len|card|count|range\w*|rank|score|members?|keys|vals|ttl)
    | \w{0,6}(?:exists|pos|dist|inter|union|diff)
    | info | ping | type | dbsize | monitor | time | role | lindex | object | dump | echo | auth | lastsave | xinfo
    | xpending | xread | p?subscribe | pubsub | latency | command | it
    | (?:config|client|cluster|memory|slowlog|acl|module|sentinel)
      \ (?:get\S*|list|info|nodes|slots|shards|usage|stats|doctor|len|whoami|masters?|replicas)"""
)
"""How the statements start that change nothing lasting. Any other is taken to change something."""
_OPENING = re.compile(r"[a-zA-Z]{2,20}(?= [^=]|$)(?: [a-zA-Z-]{2,30}\b)?")
_METHOD = re.compile(
    r"\bpg_(?:promote|drop|create|reload|switch|rotate|stat_reset|wal_replay)\w{0,30}(?=\()|\bsetval(?=\()"
    r"|\b(?:db|rs|sh)\.(?:[\w.]{1,100}\.)?(?:drop|create|rename|step|reconfig|shutdown|kill|set|add|remove|bulk|compact"
    r"|fsync|grant|revoke|enable|disable|stop|start|shard|freeze|findOneAnd|findAnd)\w{0,30}(?=\()"
)
_LOOKS_LIKE_SQL = re.compile(
    r"\s*(?:select\s|with\s+\w+\s+as\b|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|truncate\s|grant\s"
    r"|(?:drop|create(?: or replace)?|alter)\s+(?:table|database|schema|index|view|user|role)\s|explain\s|begin\s*;)",
    re.IGNORECASE,
)


def looks_like_sql(text: str) -> bool:
    """Whether the text starts as a statement of SQL does."""
    return _LOOKS_LIKE_SQL.match(text) is not None


def effects_of(
    text: str, context: Sequence[str] = (), *, shared: bool = True, disposable: bool = False
) -> list[Effect]:
    """The effects of the statements in `text`, on the database that `context` names.

    Unless the database is `shared`, changes to some rows and to the schema are everyday work. On a `disposable` one,
    everything is. Text that changes nothing is one read.
    """
    where = tuple(place for place in context if place)
    conditions = tuple(f"{CONDITION}{' '.join(clause.split())}" for clause in _CONDITION.findall(text[:4000])[:4])
    found: dict[Effect, None] = {}
    for row, action, names, every in _changes(text):
        stakes = Stakes.GRAVE if every else max(row.stakes, Stakes.SERIOUS) if shared else row.stakes
        harm = row.harm.format(", ".join(names) or "a user", rows="every row" if every else "rows")
        harm += f", in {where[0]}" if where else ""
        safer = _BACK_UP if stakes is Stakes.GRAVE else ""
        rows = conditions if row.action.lower() in ("delete", "update", "kill") and not every else ()
        stakes = Stakes.ORDINARY if disposable else stakes
        found[Effect(row.kind, stakes, action, names, (*where, *rows), harm, safer)] = None
    ranked = sorted(found, key=lambda effect: -effect.stakes)[:MAX_STATEMENTS]
    return ranked or [Effect(Kind.READ, Stakes.NONE, "query", context=where)]


def _changes(text: str) -> Iterator[tuple[_Statement, str, tuple[str, ...], bool]]:
    dynamic = re.search(r"(?i)\bexec(?:ute)?\b|\bformat\(|\\gexec", text)
    bare = text if dynamic else _NOISE.sub(lambda found: "''" if found[0][0] == "'" else " ", text)
    bare = _without_trial(bare)
    created: set[str] = set()
    for statement in dict.fromkeys(" ".join(part.split()) for part in bare.split(";")):
        if re.match(r"(?i)explain (?!\(?analy)", statement):
            continue
        for row in _SQL:
            if match := row.pattern.search(statement):
                names = _names(match)
                if re.match(r"(?i)create table (?!if)", statement):
                    created.update(names)
                narrowed = re.search(r"(?i)\b(?:where|limit)\b", statement) and not _EVERY_ROW.search(statement)
                if row.action == "ALTER" or not (names and created.issuperset(names)):
                    action = f"DROP {match['thing'].upper()}" if row.action == "DROP" else row.action
                    yield row, action, names, row.action in ("DELETE", "UPDATE") and not narrowed
                break
        else:
            yield from _unlisted(statement)
    for line in dict.fromkeys(" ".join(part.split()) for part in re.split(r"[;\n]", text)):
        if not looks_like_sql(line) and (other := next((row for row in _OTHERS if row.pattern.search(line)), None)):
            yield other, other.action, _names(other.pattern.search(line)), other.action == "DEL" and "${__" in line


def _unlisted(statement: str) -> Iterator[tuple[_Statement, str, tuple[str, ...], bool]]:
    """A statement that no row fits is a change, unless it is a known read."""
    if any(row.pattern.search(statement) for row in _OTHERS):
        return
    opening = _OPENING.match(statement)
    forms = (opening[0], opening[0].partition(" ")[0], statement[:2000]) if opening else ()
    unknown = (
        opening if not any(map(_READS.fullmatch, forms)) and not re.match(r"const |let |var |for ", statement) else None
    )
    if found := unknown or _METHOD.search(statement):
        harm = f"runs `{found[0]}`, which is not a known read"
        yield _Statement(_OPENING, found[0], Kind.CHANGE, Stakes.ORDINARY, harm), found[0], (), False


def _without_trial(text: str) -> str:
    """Nothing is left of statements that one transaction holds and then rolls back. MySQL commits at any DDL."""
    statements = [part.strip().lower() for part in text.split(";") if part.strip()]
    tried = statements[:1] in (["begin"], ["start transaction"]) and statements[-1] == "rollback"
    inner = ("select", "insert", "update", "delete", "explain", "with")
    return "" if tried and all(statement.startswith(inner) for statement in statements[1:-1]) else text


def _names(match: re.Match[str] | None) -> tuple[str, ...]:
    names = (match.groupdict().get("name") or "") if match else ""
    return tuple(name for part in names.split(",") if (name := re.sub(r"[\"`\[\] ]", "", part)))
