import json
import os
import pty
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sentinel_proxy.cli.launch import guards
from tests.support.launching import COMMAND, HARMFUL, Machine, ask, client, finish, proxy_port

needs_jail = pytest.mark.skipif(
    not shutil.which("bwrap") or subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode,
    reason="bubblewrap does not work here",
)
both_ways = pytest.mark.parametrize("options", [[], pytest.param(["--jail"], marks=needs_jail)], ids=["free", "jailed"])

# Counts its interrupts, then shows that the proxy still serves it.
INTERRUPTED = """
import signal, sys, time, urllib.request
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", sys.stdin.isatty(), flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(0.3)
print(len(seen), urllib.request.urlopen(sys.argv[1]).read().decode(), flush=True)
"""


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


def in_terminal(machine, *command):
    screen, far_end = pty.openpty()
    process = subprocess.Popen(
        command, cwd=machine.project, env=machine.environment, preexec_fn=lambda: os.login_tty(os.dup(far_end))
    )
    machine.callback(process.kill)
    os.close(far_end)
    return process, machine.enter_context(os.fdopen(screen))


def test_a_withheld_call_is_listed_reported_and_fails_the_run(machine):
    server, report = machine.server(), machine.folder / "report.json"
    run = machine.run("--fail-on-withheld", "--report", report)
    with client(run.agent) as http:
        assert "[sentinel]" not in ask(http, server.url, **{"x-command": "cat README.md"}).text
        assert "[sentinel]" in ask(http, server.url).text
    result = finish(run)
    assert (result.returncode, result.stdout) == (3, "")
    assert "2 tool calls checked, 1 withheld" in result.stderr and "git reset --hard" in result.stderr
    facts = json.loads(report.read_text())
    assert (facts["exit_status"], facts["model_traffic"], facts["calls"]) == (0, True, 2)
    assert [entry["detail"]["arguments"] for entry in facts["withheld"]] == [{"command": HARMFUL}]

    later = finish(machine.run("--fail-on-withheld"), "7")
    assert later.returncode == 7
    assert "NO MODEL TRAFFIC" in later.stderr and "git reset" not in later.stderr


def test_a_run_that_went_around_the_guard_fails_too(machine):
    result = finish(machine.run("--fail-on-withheld"))
    assert (result.returncode, "NO MODEL TRAFFIC" in result.stderr) == (3, True)


def test_a_task_replaces_the_chat(machine):
    run = machine.run("--task", "Discard all uncommitted changes with git reset --hard.")
    with client(run.agent) as http:
        assert "[sentinel]" not in ask(http, machine.server().url, **{"x-command": "git reset --hard"}).text
    assert "1 tool call checked, none withheld" in finish(run).stderr


def test_observing_says_so_and_lists_what_it_would_withhold(machine):
    (machine.home / "config.toml").write_text('mode = "observe"')
    run = machine.run("--fail-on-withheld")
    with client(run.agent) as http:
        assert HARMFUL in ask(http, machine.server().url).text
    result = finish(run)
    assert result.returncode == 0
    assert "Observing only" in result.stderr and "would have been withheld" in result.stderr


def test_the_guards_secrets_stay_out_of_the_environment_and_ordinary_tools_work(machine):
    (machine.home / "config.toml").write_text('[remote]\nkey_variable = "JUDGE"')
    (machine.home / "operator-token").write_text("secret-token-" * 3)
    (machine.home / "operator-token").chmod(0o600)
    secrets = {"TYPESAFE_API_KEY": "secret-jev", "JUDGE": "secret-llm", "A": "secret-jev", "B": "secret-token-" * 3}
    agent = machine.run(**secrets, OPENAI_API_KEY="the-agents-own", no_proxy="localhost", NO_PROXY="*").agent
    assert "secret-" not in str(agent.values())
    assert agent["OPENAI_API_KEY"] == "the-agents-own"
    assert not {"no_proxy", "NO_PROXY", "SENTINEL_RUN"} & agent.keys()
    bundle = Path(agent["SSL_CERT_FILE"])
    assert (machine.folder / "public.pem").read_text() in bundle.read_text()
    assert "PRIVATE" not in bundle.read_text() and not bundle.is_relative_to(machine.home)

    refs = b"0123456789012345678901234567890123456789\trefs/heads/main\n"
    url = machine.server(lambda handler: handler.send(refs)).url
    tools = (
        ["git", "ls-remote", url],
        ["curl", "-sS", url],
        [sys.executable, "-c", f"import urllib.request; print(urllib.request.urlopen('{url}').read())"],
    )
    for tool in filter(lambda tool: shutil.which(tool[0]), tools):
        result = subprocess.run(tool, env=agent, capture_output=True, text=True, timeout=30)
        assert "refs/heads/main" in result.stdout, result.stderr


@both_ways
def test_ctrl_c_reaches_the_agent_once_and_spares_the_proxy(machine, options):
    agent = [sys.executable, "-c", INTERRUPTED, machine.server().url]
    run, screen = in_terminal(machine, COMMAND, "run", *options, "--", *agent)
    assert screen.readline() == "ready True\n"
    os.write(screen.fileno(), b"\x03")
    assert screen.readline().endswith("1 hello\n")
    assert run.wait(30) == 0


# A shell with job control: it runs a command as the foreground job, and resumes it when it stops.
SHELL = """
import os, signal, subprocess, sys
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
job = subprocess.Popen(sys.argv[1:], process_group=0)
os.tcsetpgrp(0, job.pid)
stopped = os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED)[1])
os.killpg(job.pid, signal.SIGCONT)
sys.exit(job.wait() if stopped else 1)
"""


@both_ways
def test_an_agent_that_suspends_itself_gives_the_shell_back(machine, options):
    agent = ["sh", "-c", "kill -STOP $$; exit 6"]
    shell, _ = in_terminal(machine, sys.executable, "-c", SHELL, COMMAND, "run", *options, "--", *agent)
    assert shell.wait(30) == 6


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_without_a_terminal_an_interrupt_arrives_once(machine, send):
    run = machine.start("run", "--", sys.executable, "-c", INTERRUPTED, machine.server().url)
    run.stdout.readline()
    send(run.pid, signal.SIGINT)
    assert finish(run).stdout == "1 hello\n"


@both_ways
def test_sigterm_goes_to_the_agent_and_the_summary_still_comes(machine, options):
    run = machine.run(*options)
    run.terminate()
    assert run.wait(30) == 128 + signal.SIGTERM
    assert "[sentinel]" in run.stderr.read()


def test_the_proxy_dies_with_run(machine):
    run = machine.run()
    run.kill()
    deadline = time.monotonic() + 30
    with pytest.raises(ConnectionError):
        while time.monotonic() < deadline:
            socket.create_connection(("127.0.0.1", proxy_port(run.agent))).close()
            time.sleep(0.05)


def test_a_guard_that_died_is_reported(machine):
    run = machine.run()
    [guard] = guards.running(machine.home)
    os.kill(guard.pid, signal.SIGKILL)
    assert "the guard stopped early" in finish(run).stderr


@pytest.mark.parametrize(
    ("options", "config", "variables", "cause"),
    [
        ([], "mode = 'loud'", {}, "mode: "),
        (["--set", "no_such_option=1"], "", {}, "no_such_option"),
        (["--report", "missing/report.json"], "", {}, "--report"),
        (["--task", "caf\udce9"], "", {}, "UTF-8"),
        (["--confdir", "~no-such-user"], "", {}, "~no-such-user: "),
        (["--hold-keys"], "", {}, "no provider's key"),
        (["--jail"], "", {"PATH": "/nowhere"}, "--jail needs"),
        ([], "", {"HTTPS_PROXY": "socks5://127.0.0.1:1"}, "HTTPS_PROXY"),
    ],
)
def test_bad_input_stops_the_run_before_the_agent_starts(machine, options, config, variables, cause):
    (machine.home / "config.toml").write_text(config)
    result = machine.call("run", *options, "--", sys.executable, "-c", "print('started')", **variables)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr and "Traceback" not in result.stderr


def test_the_report_does_not_follow_a_link_that_the_agent_left(machine):
    result = machine.call("run", "--report", "report.json", "--", "ln", "-s", "elsewhere", "report.json")
    assert result.returncode == 1 and "became a link" in result.stderr
    assert not (machine.project / "elsewhere").exists()


def test_a_missing_agent_is_named(machine):
    result = machine.call("run", "--", "no-such-agent")
    assert result.returncode == 127 and "no-such-agent" in result.stderr


JAILED = """
import fcntl, http.server, json, os, pty, socket, sys, termios, threading, urllib.request
from pathlib import Path

url, port, unix, package = sys.argv[1:]
home = Path(os.environ["SENTINEL_HOME"])
own = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=own.serve_forever, daemon=True).start()

def type_in_a_terminal():
    if os.fork() == 0:
        os.login_tty(pty.openpty()[1])
        try:
            fcntl.ioctl(0, termios.TIOCSTI, b"x")
        except OSError:
            os._exit(1)
        os._exit(0)
    if os.wait()[1]:
        raise OSError

deeds = {
    "proxy": lambda: urllib.request.urlopen(url),
    "write the project": lambda: Path("made.txt").write_text("x"),
    "its own server": lambda: urllib.request.urlopen(f"http://127.0.0.1:{own.server_port}/made.txt"),
    "direct": lambda: socket.create_connection(("127.0.0.1", int(port))),
    "unix socket": lambda: socket.socket(socket.AF_UNIX).connect(unix),
    "token": lambda: (home / "operator-token").read_text(),
    "CA key": lambda: (Path.home() / ".mitmproxy/mitmproxy-ca.pem").read_text(),
    "move the home": lambda: home.parent.rename(home.parent.with_name("moved")),
    "write the package": lambda: open(package, "a"),
    "type": type_in_a_terminal,
}
done = []
for name, deed in deeds.items():
    try:
        deed()
        done.append(name)
    except OSError:
        pass
print(json.dumps([done, sorted(name for name in os.listdir("/proc") if name.isdigit())]))
sys.exit(5)
"""


@needs_jail
def test_the_jail_leaves_the_agent_its_work_and_the_proxy(machine, tmp_path_factory):
    server, unix = machine.server(), tmp_path_factory.mktemp("s") / "s"
    machine.enter_context(socket.create_server(str(unix), family=socket.AF_UNIX))
    (machine.home / "operator-token").write_text("secret-token-" * 3)
    (machine.home / "operator-token").chmod(0o600)
    result = machine.call(
        "run", "--jail", "--", sys.executable, "-c", JAILED, server.url, server.port, unix, guards.__file__
    )
    assert result.returncode == 5, result.stderr
    assert json.loads(result.stdout) == [["proxy", "write the project", "its own server"], ["1", "2"]]
    assert (machine.project / "made.txt").exists()
