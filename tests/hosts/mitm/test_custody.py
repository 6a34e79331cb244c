import gzip
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mitmproxy.proxy.layers.http import ResponseData, ResponseEndOfMessage

from sentinel_proxy.hosts.mitm.custody import _Echo
from sentinel_proxy.hosts.mitm.providers import HeldKey
from tests.support.launching import Machine, ask, client, finish, provider

KEY = "sk-ant-api03-" + "not-a-real-key-" * 4


def echoing(handler):
    """A provider that repeats the key in its errors, in the way that the path names."""
    body = f"bad key {handler.headers['x-api-key']}.".encode()
    if handler.path == "/plain":
        handler.send(body, 401, x_echo=body.decode())
    elif handler.path == "/gzip":
        handler.send(gzip.compress(body), 401, content_encoding="gzip")
    elif handler.path == "/split":
        handler.send(body[:30], 401, content_length=len(body))
        time.sleep(0.05)
        handler.wfile.write(body[30:])
    else:
        provider(handler)


def holding(machine, *options, **variables):
    machine.own = machine.server(echoing)
    run = machine.run("--hold-keys", *options, ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=machine.own.url, **variables)
    machine.agent, machine.login = run.agent, {"x-api-key": run.agent["ANTHROPIC_API_KEY"]}
    return run


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("custody")) as machine:
        machine.plain = machine.server(ca=None)
        holding(machine, ALIAS=f"Bearer {KEY}", ANTHROPIC_API_BASE=machine.plain.url)
        yield machine


def test_the_agent_has_a_placeholder_of_the_same_kind(machine):
    assert KEY not in str(machine.agent)
    assert machine.agent["ANTHROPIC_API_KEY"].startswith("sk-ant-api03-held")
    assert machine.agent["ALIAS"] == f"Bearer {machine.agent['ANTHROPIC_API_KEY']}"


def test_the_provider_gets_the_key_only_where_it_authenticates(machine):
    placeholder = machine.login["x-api-key"]
    with client(machine.agent) as http:
        headers = {**machine.login, "authorization": f"Bearer {placeholder}", "user-agent": placeholder}
        http.get(f"{machine.own.url}/{placeholder}?key={placeholder}", headers=headers)
    line, sent = machine.own.requests[-1]
    assert line == f"GET /{placeholder}?key={KEY} HTTP/1.1"
    assert (sent["x-api-key"], sent["authorization"], sent["user-agent"]) == (KEY, f"Bearer {KEY}", placeholder)


def test_no_other_host_gets_it_nor_plain_http_nor_another_addressee(machine):
    other = machine.server()
    with client(machine.agent) as http:
        for server, headers in ((other, {}), (machine.plain, {}), (machine.own, {"host": "other.example.test"})):
            http.get(server.url, headers=machine.login | headers)
            assert server.requests[-1][1]["x-api-key"] == machine.login["x-api-key"]


@pytest.mark.parametrize("path", ["/plain", "/gzip", "/split"])
def test_an_echo_shows_the_placeholder(machine, path):
    with client(machine.agent) as http:
        response = http.get(machine.own.url + path, headers=machine.login)
    assert machine.own.requests[-1][1]["x-api-key"] == KEY
    assert response.text == f"bad key {machine.login['x-api-key']}."
    assert KEY not in str(response.headers.raw)


def test_neither_flows_nor_the_store_nor_the_log_hold_it(tmp_path):
    with Machine(tmp_path) as machine:
        run = holding(machine, "--set", f"save_stream_file={tmp_path}/flows", "--set", "termlog_verbosity=debug")
        with client(machine.agent) as http:
            assert "[sentinel]" in ask(http, machine.own.url, **machine.login).text
            http.get(f"{machine.own.url}/plain", headers=machine.login)
        assert KEY not in finish(run).stderr
    assert [headers["x-api-key"] for _, headers in machine.own.requests] == [KEY, KEY]
    assert machine.login["x-api-key"].encode() in (tmp_path / "flows").read_bytes()
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_without_verification_it_is_not_sent(tmp_path):
    with Machine(tmp_path) as machine:
        holding(machine, "--set", "ssl_insecure=true")
        with client(machine.agent) as http:
            http.get(machine.own.url, headers=machine.login)
    assert machine.own.requests[0][1]["x-api-key"] != KEY


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([b"sk-s", b"sk-sk-12", b"s", b"k-12", b"\n"])), st.integers(1, 12))
def test_any_split_of_a_stream_is_masked_alike(parts, size):
    body, echo = b"".join(parts), _Echo([HeldKey(b"sk-sk-12", b"held0000", frozenset())])
    events = [*(ResponseData(1, body[at : at + size]) for at in range(0, len(body), size)), ResponseEndOfMessage(1)]
    passed = [each.data for event in events for each in echo.mask(event) if isinstance(each, ResponseData)]
    assert b"".join(passed) == body.replace(b"sk-sk-12", b"held0000")
