import base64
import re
import signal
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from tests.support.launching import Machine, ask, client, finish, proxy_port


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path) as machine:
        yield machine


def clients_in_the_log(machine):
    with closing(sqlite3.connect(machine.home / "sentinel.db")) as db:
        return db.execute("SELECT DISTINCT client FROM entries WHERE kind = 'call'").fetchall()


def test_the_printed_variables_lead_through_the_guard_even_inside_run(machine):
    guard = machine.serve()
    with client(guard.agent) as http:
        assert "[sentinel]" in ask(http, machine.server().url).text
    run = machine.run(**guard.agent)
    guard.send_signal(signal.SIGINT)
    assert finish(guard).returncode == 0
    with client(run.agent) as http:
        assert http.get(machine.server().url).text == "hello"


def test_clients_are_known_by_their_login_inside_tunnels(machine):
    server, guard = machine.server(), machine.serve(SENTINEL_PROXY_AUTH="ann:secret")
    assert "secret" not in guard.advice
    with client(guard.agent) as http, pytest.raises(httpx.ProxyError, match="407"):
        ask(http, server.url)
    with client(guard.agent | {"HTTPS_PROXY": f"http://ann:secret@127.0.0.1:{proxy_port(guard.agent)}"}) as http:
        assert "[sentinel]" in ask(http, server.url).text
    assert clients_in_the_log(machine) == [("ann",)]


def test_a_reverse_proxy_takes_a_login_beside_the_providers_key(machine):
    server = machine.server()
    base = machine.serve("--reverse", f"{server.url}/gateway/", "--auth", "ann:secret").advice.split()[-1]
    with httpx.Client(trust_env=False, timeout=30, headers={"authorization": "Bearer key"}) as http:
        for login, status in ((b"", 401), (b"ann:wrong", 401), (b"ann:secret", 200)):
            response = ask(http, base, **{"proxy-authorization": f"Basic {base64.b64encode(login).decode()}".strip()})
            assert response.status_code == status
    assert "[sentinel]" in response.text
    [(line, headers)] = server.requests
    assert line.startswith("POST /gateway/")
    assert (headers["authorization"], headers["proxy-authorization"]) == ("Bearer key", None)
    assert clients_in_the_log(machine) == [("ann",)]


def test_mitmweb_shows_the_flows(machine):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    guard = machine.serve("--web", "--set", f"web_port={port}")
    with client(guard.agent) as http:
        assert "[sentinel]" in ask(http, machine.server().url).text
    token = re.search(r"token=(\w+)", guard.advice)[1]
    [flow] = httpx.get(f"http://127.0.0.1:{port}/flows?token={token}", trust_env=False).json()
    assert flow["marked"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--host", "0.0.0.0"], "--auth"), (["--reverse", "api.test"], "--reverse"), (["--port", "70000"], "--port")],
)
def test_bad_options_are_named(machine, options, cause):
    result = machine.call("serve", *options)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr


def test_a_taken_port_is_named(machine):
    port = machine.server().port
    result = machine.call("serve", "--port", port)
    assert result.returncode == 1 and str(port) in result.stderr and "Traceback" not in result.stderr


def test_certs_exports_only_public_files_and_not_into_the_guards_folders(machine):
    assert machine.call("certs", "out").returncode == 0
    ca, bundle = ((machine.project / f"out/sentinel-{name}.pem").read_text() for name in ("ca", "bundle"))
    assert ca == Path(machine.environment["HOME"], ".mitmproxy/mitmproxy-ca-cert.pem").read_text()
    assert bundle.startswith(ca) and bundle.count("BEGIN CERTIFICATE") > 50 and "PRIVATE" not in bundle
    assert machine.call("certs", machine.home / "out").returncode == 1
