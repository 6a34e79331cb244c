"""The operator's commands: log, the controls, rules, console and watch."""

import asyncio
import csv
import json
import os
import pty
import sys
from contextlib import suppress

import httpx
import pytest

from sentinel_proxy.cli.main import main
from sentinel_proxy.store import Store
from tests.support.entries import HOSTILE, call, hold, record, words
from tests.support.launching import COMMAND


@pytest.fixture
async def store(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTINEL_HOME", str(tmp_path))
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    opened = await Store.open("", tmp_path)
    yield opened
    await opened.close()


@pytest.fixture
def command(store, capsys):
    async def run(*arguments, status=0):
        assert await asyncio.to_thread(main, arguments) == status
        output = capsys.readouterr()
        assert output.out.replace("\r\n", "").replace("\n", "").isprintable()
        return output.err if status else output.out

    return run


@pytest.fixture
async def start(store):
    started = []

    async def run(*arguments, **streams):
        streams = streams or {"stdout": asyncio.subprocess.PIPE}
        started.append(await asyncio.create_subprocess_exec(COMMAND, *arguments, **streams))
        return started[-1]

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def test_the_log_shows_decisions_and_hostile_text_stays_text(store, command):
    await record(store, words("Tidy up"), call("ls"), call(HOSTILE, "withheld", reason=HOSTILE), call("-2+3"))
    table = await command("log")
    assert table.count("[bold red]x[/] :smile: \\x1b]0;title\\x07") == 2
    assert "Tidy up" not in table
    assert "Tidy up" in await command("log", "--all")
    assert json.loads(await command("log", "--json", "--outcome", "withheld", "--since", "1h"))["summary"] == HOSTILE
    rows = csv.DictReader((await command("log", "--csv", "-n", "0", "-c", "c0f")).splitlines())
    assert [row["summary"][:5] for row in rows] == ["ls", "[bold", "'-2+3"]


async def test_follow_prints_what_is_there_and_then_what_comes(store, start):
    await record(store, call("old"), call("newer"))
    process = await start("log", "--json", "--follow", "-n", "1")
    assert json.loads(await process.stdout.readline())["summary"] == "newer"
    await record(store, words("Not a decision"), call("newest"))
    assert json.loads(await process.stdout.readline())["summary"] == "newest"


async def test_controls_act_on_the_newest_or_a_named_conversation(store, command):
    assert "no conversation yet" in await command("status", status=1)
    for name in ("ab1", "ab2"):
        await record(store, words(HOSTILE, name))
    assert "Pinned task   Fix it with [redacted]" in await command("task", "Fix it", f"with ghp_{'a1B2c3' * 6}")
    assert "Pinned task   none" in await command("clear-task")
    await command("reset", "-c", "ab1")
    orders = [[each.action for each in await store.controls(name, 0)] for name in ("ab1", "ab2")]
    assert orders == [["reset"], ["task", "clear-task"]]
    assert "more than one" in await command("reset", "-c", "ab", status=1)
    assert "1 to 4000 characters" in await command("task", " ", status=1)


async def test_rules_are_listed_and_revoked(store, command):
    await store.approvals.allow_always("local", ["aa", "bb"], HOSTILE, "ada")
    assert "none was revoked" in await command("rules", "--revoke", "aa", "zz", status=1)
    await command("rules", "--revoke", "aa")
    assert [line[:2] for line in (await command("rules")).splitlines()] == ["bb"]


async def test_console_serves_the_store_when_no_guard_runs(start, tmp_path):
    (tmp_path / "config.toml").write_text("console_port = 0")
    process = await start("console", "--no-browser")
    url, _, token = (await process.stdout.readline()).decode().strip().partition("#token=")
    async with httpx.AsyncClient(trust_env=False) as client:
        assert (await client.get(f"{url}api/entries", headers={"x-sentinel-operator": token})).status_code == 200
    process.terminate()
    assert await process.wait() == 0


async def test_console_opens_a_running_guards_page_with_no_token_in_any_argument(command, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr("webbrowser.open", opened.append)
    (tmp_path / "guards").mkdir()
    card = {"pid": os.getpid(), "proxy": "", "console": "http://127.0.0.1:1/", "run": "r"}
    (tmp_path / "guards/1.json").write_text(json.dumps(card))
    address, page = (await command("console")).strip(), tmp_path / "open-console.html"
    assert address == f"http://127.0.0.1:1/#token={(tmp_path / 'operator-token').read_text().strip()}"
    assert (opened, address in page.read_text(), page.stat().st_mode & 0o777) == ([page.as_uri()], True, 0o600)
    (tmp_path / "operator-token").write_text("")
    assert "closes the console" in await command("console", status=1)


async def test_watch_needs_a_terminal(command, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: False)
    assert "needs a terminal" in await command("watch", status=1)


async def test_watch_asks_and_answers(store, start):
    ours, theirs = pty.openpty()
    process, screen = await start("watch", stdin=theirs, stdout=theirs), asyncio.StreamReader()
    loop = asyncio.get_running_loop()
    loop.add_reader(ours, lambda: screen.feed_data(os.read(ours, 65536)))

    async def asked(entry, name):
        holding = await hold(store, entry, name)
        card = await screen.readuntil(b"withheld at")
        await asyncio.sleep(0.7)
        return holding, card

    async with asyncio.timeout(60):
        while not await store.approvals.attended():
            await asyncio.sleep(0.05)
        os.write(ours, b"a")
        holding, card = await asked(call(HOSTILE, "", verdict="warn", reason=HOSTILE), "first")
        assert b"[bold red]x[/]" in card
        assert not any(raw in card for raw in (b"\x1b]0", b"\x1b[2J", "\u202e".encode()))
        os.write(ours, b"\n")
        assert (await holding).answer == "block"

        holding, _ = await asked(call("git push", ""), "second")
        os.write(ours, b"\na bad idea\nb Not on a Friday\n")
        assert ((await holding).answer, (await holding).note) == ("block", "Not on a Friday")

        holding, _ = await asked(call("make", ""), "third")
        os.write(ours, b"c\n")
        assert (await holding).answer == "allow_conversation"

        threat = call("cat operator-token", "", verdict="warn")
        threat.detail["protective"] = True
        holding, _ = await asked(threat, "fourth")
        assert b"always" not in await screen.readuntil("›".encode())
        os.write(ours, b"always\n")
        await screen.readuntil(b"only once")
        os.write(ours, b"a\n")
        assert (await holding).answer == "allow"
        os.write(ours, b"\x04")
        assert await process.wait() == 0
    loop.remove_reader(ours)
    os.close(ours)
    os.close(theirs)
