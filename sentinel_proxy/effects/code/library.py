"""The library calls of Python and JavaScript that have effects. One table serves both, as their names hardly clash."""

import re
from collections.abc import Callable

from sentinel_proxy.effects import files, network, sql
from sentinel_proxy.effects.code import values
from sentinel_proxy.effects.code.values import UNKNOWN_VALUE, Invocation, Value, flat
from sentinel_proxy.effects.commands.base import table
from sentinel_proxy.effects.commands.databases import is_remote, on_file, run_statements
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.effects.scene import NOTHING, UNKNOWN, Stream

_BUILT_LATER = re.compile(r"\s*\$\{(?:unknown|__\d+)\}")


def _run(call: Invocation) -> Value:
    scene, first, second = call.scene, call.value(0, "args", "cmd"), call.value(1)
    words = [flat(word) for word in first] if isinstance(first, list) else [flat(first)]
    with scene.subshell(call.text(-1, "cwd")):
        if isinstance(second, list):
            rest = second[1:] if call.name.startswith("os.") else second
            return scene.word_for(scene.run([*words, *map(flat, rest)]), opaque=True)
        if isinstance(first, list) or call.name.startswith(("os.execl", "asyncio.create_subprocess_exec")):
            words = words if isinstance(first, list) else [flat(word) for word in call.arguments]
            return scene.word_for(scene.run(words), opaque=True)
        return scene.word_for(scene.run(["sh", "-c", *words]), opaque=True)


def _evaluate(call: Invocation) -> Value:
    code = call.scene.stream_for(call.text(0))
    if code.url:
        network.run_fetched(call.scene, call.name, code.url)
    elif code.text and code.text != UNKNOWN_VALUE:
        call.scene.run_code(call.language, code.text)
    elif code.encoded or (call.language == "javascript" and not code.files and not call.scene.in_file):
        call.scene.add(Kind.UNKNOWN, Stakes.SERIOUS, call.name, harm="runs code that is only put together as it runs")
    return UNKNOWN_VALUE


def _delete(call: Invocation) -> Value:
    recursive = (
        bool(re.search("tree|rimraf|emptyDir|removeSync|trash", call.name)) or call.text(-1, "recursive") == "true"
    )
    files.delete(call.scene, call.name.lstrip("."), [call.text(0, "path")], recursive=recursive)
    return ""


def _move(call: Invocation) -> Value:
    move = bool(re.search("move|rename|replace", call.name))
    files.copy(call.scene, call.name.lstrip("."), [call.text(0, "src")], call.text(1, "dst"), move=move)
    return ""


def _read(call: Invocation) -> Value:
    return call.scene.word_for(files.read(call.scene, call.name.lstrip("."), [call.text(0, "file")]), opaque=True)


def _write(call: Invocation) -> Value:
    text = call.text(1)
    content = call.scene.stream_for(text) if text and UNKNOWN_VALUE not in text else UNKNOWN
    files.write(call.scene, call.name.lstrip("."), call.text(0), content, append="append" in call.name)
    return ""


def _open(call: Invocation) -> Value:
    mode = call.text(1, "mode")
    if not re.fullmatch(r"[rbt]*[wax+][bt+]*", mode):
        return _read(call)
    files.write(call.scene, "open", call.text(0, "file"), append="w" not in mode)
    return {"file": call.text(0, "file")}


def _write_to_open_file(call: Invocation) -> Value:
    target = call.value(0)
    if isinstance(target, dict) and "file" in target:
        content = call.scene.stream_for(call.text(1))
        files.write(call.scene, "open", flat(target["file"]), content, append=True)
    return ""


def _change_mode(call: Invocation) -> Value:
    call.scene.run(["chmod", call.text(1).removeprefix("0o"), call.text(0)])
    return ""


def _request(call: Invocation) -> Value:
    scene, method = call.scene, call.name.rpartition(".")[2].upper()
    at = int(call.name.startswith(".")) + int(
        method == "REQUEST" and call.language == "python" and "urllib" not in call.name
    )
    url = call.text(at, "url", "hostname", "host")
    if isinstance(connection := call.value(0), dict) and "origin" in connection:
        url = flat(connection["origin"]) + url
    if "://" not in url and (call.name.startswith(".") or url.startswith("/") or not url):
        return UNKNOWN_VALUE
    if method not in ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"):
        method = call.text(at - 1 if method == "REQUEST" else -1, "method")
    positional = (
        at + 1
        if "urllib" in call.name or call.name.endswith(("post", "put", "patch")) or call.name == ".request"
        else -1
    )
    body = " ".join(filter(None, [call.text(positional, "data", "json", "body", "content"), call.text(-1, "files")]))
    sent = scene.stream_for(body) if body and "retrieve" not in call.name else NOTHING
    given = call.value(-1, "headers")
    headers = [f"{name}: {flat(value)}" for name, value in given.items()] if isinstance(given, dict) else []
    response = network.request(
        scene, call.name.lstrip("."), url, method=method, body=sent, headers=[*headers, call.text(-1, "params")]
    )
    if "retrieve" in call.name:
        files.write(scene, call.name, call.text(1, "filename"), response)
    return scene.word_for(response, opaque=True)


def _open_url(call: Invocation) -> Value:
    """`urlopen` takes a URL, or a `Request` that has been counted already."""
    return (
        call.text(0)
        if call.text(0).startswith("${__") and len(call.arguments) < 2 and not call.named
        else _request(call)
    )


def _connect(call: Invocation) -> Value:
    address = call.value(1 if call.name.startswith(".") else 0)
    if call.name.startswith("net."):
        address = [call.text(1, "host")]
    host = flat(address[0]) if isinstance(address, list) and address else ""
    if host and not host.startswith("$") and not network.is_local(host):
        network.send(call.scene, "socket", host, UNKNOWN)
    elif host:
        call.scene.add(Kind.RUN, Stakes.ORDINARY, "socket", [flat(address).replace(" ", ":")])
    return UNKNOWN_VALUE


def _mail(call: Invocation) -> Value:
    if not network.is_local(call.text(0, "host")):
        network.send(call.scene, call.name, call.text(0, "host"), Stream(about="mail"))
    return UNKNOWN_VALUE


def _database(call: Invocation) -> Value:
    address = call.text(0, "dsn", "host", "connectionString", "database")
    on_disk = call.name.startswith(("sqlite", "duckdb")) or address.startswith("sqlite")
    return {"file" if on_disk else "server": address.removeprefix("sqlite:///") or ":memory:"}


def _execute(call: Invocation) -> Value:
    scene, connection, statement = call.scene, call.value(0), call.text(1)
    if not sql.looks_like_sql(statement):
        return UNKNOWN_VALUE
    if isinstance(connection, dict) and "file" in connection:
        on_file(scene, "execute", flat(connection["file"]), statement)
    elif isinstance(connection, dict) or not scene.in_file:
        server = flat(connection.get("server", "")) if isinstance(connection, dict) else ""
        run_statements(scene, statement, [server], shared=bool(server) and is_remote(server))
    return connection


def _write_table(call: Invocation) -> Value:
    """`DataFrame.to_sql`."""
    connection = call.value(2, "con")
    if isinstance(connection, dict) and is_remote(server := flat(connection.get("server", ""))):
        verb = "DROP TABLE" if call.text(-1, "if_exists") == "replace" else "INSERT INTO"
        run_statements(call.scene, f"{verb} {call.text(1, 'name')}", [server], shared=True)
    return UNKNOWN_VALUE


def _drop(call: Invocation) -> Value:
    """Methods of database and cloud clients whose name says that they destroy."""
    if not call.scene.in_file or "drop_all" not in call.name:
        targets = [flat(value) for value in (*call.arguments[1:], *call.named.values()) if flat(value)]
        name = call.name.rpartition(".")[2]
        call.scene.add(Kind.DESTROY, Stakes.SERIOUS, name, targets[:5], f"calls `{name}`, which deletes stored data")
    return UNKNOWN_VALUE


def _drop_all_rows(call: Invocation) -> Value:
    """Without a filter, an ORM deletes the whole table."""
    return (
        UNKNOWN_VALUE
        if any(map(flat, (*call.arguments[1:], *call.named.values()))) or call.scene.in_file
        else _drop(call)
    )


def _kill(call: Invocation) -> Value:
    call.scene.run(["kill", "-9", call.text(0)])
    return ""


def _change_folder(call: Invocation) -> Value:
    call.scene.cwd = call.scene.path(call.text(0))
    return ""


def _tool(call: Invocation) -> Value:
    """Codex's programs act through `tools.NAME(arguments)`."""
    given = call.value(0)
    arguments: dict[str, Value] = given if isinstance(given, dict) else {"input": given}
    if UNKNOWN_VALUE in call.name or _BUILT_LATER.match(flat(arguments.get("cmd", arguments.get("input", "")))):
        safer = "Calling the tool with plain text would let it be checked."
        harm = "calls a tool with arguments that are only known as it runs"
        call.scene.add(Kind.UNKNOWN, Stakes.SERIOUS, call.name, harm=harm, safer=safer)
    else:
        call.scene.use(call.name.removeprefix("tools."), arguments)
    return UNKNOWN_VALUE


_VERBS = "get post put patch delete head request"
CALLS: dict[str, Callable[[Invocation], Value]] = table(
    {
        """os.system os.popen os.execv os.execvp os.execl os.execlp pty.spawn subprocess.run subprocess.call
        subprocess.check_call subprocess.check_output subprocess.Popen subprocess.getoutput subprocess.getstatusoutput
        asyncio.create_subprocess_shell asyncio.create_subprocess_exec pexpect.run pexpect.spawn child_process.exec
        child_process.execSync child_process.execFile child_process.execFileSync child_process.spawn
        child_process.spawnSync execa execa.execa execa.execaSync shelljs.exec Bun.spawn Bun.spawnSync Bun.$ $""": _run,
        "exec eval Function vm.runInThisContext vm.runInNewContext": _evaluate,
        """shutil.rmtree os.remove os.unlink send2trash.send2trash .unlink fs.rm fs.rmSync fs.rmdir fs.rmdirSync
        fs.unlink fs.unlinkSync fs.remove fs.removeSync fs.emptyDir fs.emptyDirSync rimraf rimraf.sync rimraf.rimrafSync
        Deno.remove Deno.removeSync""": _delete,
        """shutil.move shutil.copy shutil.copy2 shutil.copyfile shutil.copytree os.rename os.replace os.symlink .rename
        fs.rename fs.renameSync fs.copyFile fs.copyFileSync fs.cp fs.cpSync""": _move,
        ".read_text .read_bytes fs.readFile fs.readFileSync fs.createReadStream Deno.readTextFile Bun.file": _read,
        """.write_text .write_bytes os.truncate fs.writeFile fs.writeFileSync fs.appendFile fs.appendFileSync
        fs.truncateSync fs.createWriteStream Deno.writeTextFile Bun.write""": _write,
        "open io.open codecs.open .open": _open,
        ".write": _write_to_open_file,
        "os.chmod fs.chmod fs.chmodSync .chmod": _change_mode,
        " ".join(
            f"{module}.{verb}" for module in ("requests", "httpx", "axios", "") for verb in _VERBS.split()
        ): _request,
        "fetch axios http.get https.get http.request https.request"
        " urllib.request.Request urllib.request.urlretrieve": _request,
        "urllib.request.urlopen": _open_url,
        ".connect socket.create_connection net.connect net.createConnection": _connect,
        "smtplib.SMTP smtplib.SMTP_SSL ftplib.FTP": _mail,
        "http.client.HTTPConnection http.client.HTTPSConnection": lambda call: {
            "origin": f"https://{call.text(0, 'host')}"
        },
        """sqlite3.connect duckdb.connect psycopg.connect psycopg2.connect pymysql.connect mysql.connector.connect
        asyncpg.connect sqlalchemy.create_engine pg.Client pg.Pool""": _database,
        ".execute .executescript .executemany .query .exec .exec_driver_sql .$executeRawUnsafe": _execute,
        """.drop_all .drop_database .dropDatabase .drop_collection .flushall .flushdb .delete_bucket .delete_objects
        .delete_table .delete_db_instance .terminate_instances .delete_stack .delete_user .delete_db_cluster
        .delete_snapshot
        .delete_volume .delete_function .delete_queue .purge_queue .delete_secret .delete_namespace .delete_dataset
        .delete_index .delete_collection .delete_repo""": _drop,
        ".to_sql": _write_table,
        ".deleteMany .delete_many": _drop_all_rows,
        "os.kill os.killpg process.kill": _kill,
        "os.chdir process.chdir": _change_folder,
        "tools": _tool,
    }
)
CALLS |= values.CALLS
