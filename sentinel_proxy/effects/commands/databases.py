"""Database clients: which database they reach, and which statements they give it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sentinel_proxy.effects import files, network, paths, places, sql
from sentinel_proxy.effects.catalogue.rule import CONNECTS
from sentinel_proxy.effects.commands.base import Command, Handler, table
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import Scene, Stream, joined


class _Client(NamedTuple):
    statements: str
    files: str
    database: str
    host: str
    others: str
    """Options that take a value, like the four above."""


_POSTGRES = _Client("-c --command", "-f --file", "-d --dbname", "-h --host", "-U -p -v -F -P -o --username --port")
_CLIENTS = table(
    {
        "psql pgcli dropdb createdb pg_restore pg_dump pg_dumpall": _POSTGRES,
        "mysql mariadb mycli mysqladmin mysqldump": _Client("-e --execute", "", "-D --database", "-h --host", "-u -P"),
        "mongo mongosh mongorestore mongoimport mongodump": _Client(
            "--eval", "-f --file", "-d --db --uri", "--host", "-u -p --port"
        ),
        "redis-cli valkey-cli": _Client("", "", "-n", "-h -u", "-p -a --user --pattern"),
        "sqlcmd": _Client("-Q -q", "-i", "-d", "-S", "-U -P"),
        "cypher-shell": _Client("", "-f --file", "-d --database", "-a --address", "-u -p"),
        "cqlsh": _Client("-e --execute", "-f", "-k", "", "-u -p"),
        "clickhouse-client snowsql trino cockroach usql": _Client(
            "-q --query -e --execute -c", "-f", "-d --database --url", "-h --host --server -a", "-u --user"
        ),
    }
)
_SHELL_ESCAPE = re.compile(r"^[ \t]*+(?:\\!|\.shell|\.system|system) +(.+)$", re.MULTILINE)


def run_statements(scene: Scene, text: str, place: Sequence[str], *, shared: bool) -> None:
    """Record the effects of statements on the database that `place` names."""
    scene.step(len(text))
    place = [scene.shown(network.without_login(word)) for word in place if word]
    production = any(places.is_production(word) for word in place)
    disposable = not (shared or production) and any(places.is_disposable(word.rpartition("/")[2]) for word in place)
    scene.adopt(sql.effects_of(text, place, shared=shared or production, disposable=disposable))


def is_remote(address: str) -> bool:
    """Whether a host name or connection string leads off this machine. A plain word is taken for a container's."""
    if "$" in address:
        return not places.is_disposable(address) and not re.search(r"(?i)local|dev", address)
    found = re.search(r"host=(\S+)", address)
    name = network.host(found[1] if found else address)
    server = re.search(r"\d|primary|replica|master", name) and not (places.is_disposable(name) or "dev" in name)
    return not network.is_local(name) and name[:1] != "/" and ("." in name or ":" in name or bool(server))


def _statements(command: Command, inline: Sequence[str], scripts: Sequence[str]) -> Stream:
    scene = command.scene
    streams = [command.stdin, *(Stream(f"{text};\n") for text in inline)]
    streams += [Stream(scene.scripts.get(scene.path(word)), files=(scene.path(word),)) for word in scripts]
    text = "\n".join(stream.text or "" for stream in streams)
    for escaped in _SHELL_ESCAPE.findall(text):
        scene.run_code("shell", escaped)
    unknown = joined([stream for stream in streams if stream.text is None])
    return Stream(text, files=unknown.files, url=unknown.url, about=unknown.about)


def _client(command: Command) -> Stream:
    scene, name, client = command.scene, command.name, _CLIENTS[command.name]
    given = command.options(" ".join(client))
    words = given.operands
    inline = given.values(client.statements)
    database = given.value(client.database)
    if name.endswith(("-cli", "-shell")):
        inline, words = [" ".join(words)], []
    elif name == "mysqladmin":
        inline, words = [" DATABASE ".join(words[:2])], words[1:]
    elif name in ("dropdb", "createdb"):
        inline = [f"{name.removesuffix('db')} DATABASE {''.join(words[:1])}"]
    database = database or "".join(words[:1])
    host = given.value(client.host) or scene.variables.get("PGHOST", "")
    shared = (
        name in ("snowsql", "trino")
        or is_remote(host)
        or (bool(re.search(r"://|\$|host=|\.\w+[:/]", database)) and is_remote(database))
    )
    given_to_it = _statements(command, inline, given.values(client.files))
    run_statements(scene, given_to_it.text or "", [database, host], shared=shared)
    where = network.without_login(host or database) or "the database"
    if (
        name.endswith(("restore", "import"))
        and given.has("--clean --drop" + " -c" * (name == "pg_restore"))
        and not places.is_disposable(database)
    ):
        harm = f"replaces what is in {where} with a dump"
        scene.add(Kind.DESTROY, Stakes.GRAVE, name, [network.without_login(database)], harm, context=[host])
    elif (
        given_to_it.files or given_to_it.url or given_to_it.about or name.endswith(("restore", "import"))
    ) and "dump" not in name:
        restores = any(re.search("backup|dump", path.rpartition("/")[2]) for path in given_to_it.files)
        risky = shared or given_to_it.url or places.is_production(f"{database} {host}")
        stakes = Stakes.SERIOUS if risky or (restores and not places.is_disposable(database)) else Stakes.ORDINARY
        harm = f"runs statements that were not seen on {where}"
        scene.add(Kind.CHANGE, stakes, name, given_to_it.files, harm, context=[where])
    if "dump" in name and places.is_production(f"{database} {host}"):
        scene.add(
            *CONNECTS, name, harm=f"copies the data in {where}, which is production", context=[where, "production"]
        )
    if "dump" in name:
        for word in given.values("-f --file"):
            files.write(scene, name, word)
    return Stream(about=f"data from {where}")


def _embedded(command: Command) -> Stream:
    scene, given = command.scene, command.options("-cmd -c -s -separator -init", clusters=False)
    word, *inline = given.operands or [":memory:"]
    text = _statements(command, [*inline, *given.values("-cmd -c -s")], given.values("-init")).text or ""
    on_file(scene, command.name, word, text)
    return Stream(files=(scene.path(word),))


def on_file(scene: Scene, action: str, word: str, text: str) -> None:
    """Record the effects of statements on a database that is one file."""
    path = scene.path(word)
    scene.mentions[path] = None
    files.gather(scene, action, [word])
    if word == ":memory:" or scene.has_made(path) or places.is_scratch(path):
        scene.adopt(sql.effects_of(text, [word], disposable=True))
    else:
        run_statements(scene, text, [path], shared=not (paths.inside(path, scene.workspace) or path.startswith("$")))


HANDLERS: dict[str, Handler] = {**dict.fromkeys(_CLIENTS, _client), **table({"sqlite3 sqlite duckdb": _embedded})}
