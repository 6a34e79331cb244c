import base64
import ssl

import httpx
import pytest

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts.mitm.addresses import Proxy, is_exempt, proxy_for
from tests.support.launching import Machine, ask, client, corporate_proxy

LOGIN = "Basic " + base64.b64encode(b"ann:p@ss").decode()


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("upstream")) as machine:
        machine.corporate = machine.server(corporate_proxy, ca=None)
        url = f"http://ann:p%40ss@127.0.0.1:{machine.corporate.port}"
        machine.variables = {"HTTPS_PROXY": url, "http_proxy": url, "NO_PROXY": "localhost,.internal"}
        machine.agent = machine.run(**machine.variables).agent
        yield machine


def last_asked(machine):
    line, headers = machine.corporate.requests[-1]
    return line, headers["proxy-authorization"]


def test_model_traffic_is_guarded_on_its_way_through(machine):
    server = machine.server()
    with client(machine.agent) as http:
        assert "[sentinel]" in ask(http, f"https://api.example.test:{server.port}").text
    assert last_asked(machine) == (f"CONNECT api.example.test:{server.port} HTTP/1.1", LOGIN)
    assert "proxy-authorization" not in server.requests[0][1]
    assert "p%40ss" not in str(machine.agent)


def test_no_proxy_passes_the_corporate_proxy_by_but_not_the_guard(machine):
    before = len(machine.corporate.requests)
    with client(machine.agent) as http:
        for server in (machine.server(), machine.server(ca=None)):
            assert "[sentinel]" in ask(http, server.url).text
    assert len(machine.corporate.requests) == before


def test_plain_requests_on_one_connection_each_take_their_own_route(machine):
    local = machine.server(ca=None)
    with client(machine.agent) as http:
        for _ in range(7):
            assert http.get("http://www.example.test/a?b").text == "from the corporate proxy"
            assert last_asked(machine) == ("GET http://www.example.test/a?b HTTP/1.1", LOGIN)
            assert http.get(f"{local.url}/c").text == "hello"
    assert {(line, headers["proxy-authorization"]) for line, headers in local.requests} == {("GET /c HTTP/1.1", None)}


def test_mutual_tls_is_tunnelled_through_it(machine):
    server = machine.server(ca="private", clients=ssl.CERT_REQUIRED)
    with client(machine.agent, machine.folder / "private.pem", machine.private.issue_cert("a.example.test")) as http:
        assert http.get(f"https://vault.example.test:{server.port}").text == "hello"


def test_a_reverse_proxy_goes_through_it(machine):
    server = machine.server()
    guard = machine.serve("--reverse", f"https://api.example.test:{server.port}", **machine.variables)
    with httpx.Client(trust_env=False, timeout=30) as http:
        for _ in range(2):
            assert "[sentinel]" in ask(http, guard.advice.split()[-1]).text
    assert last_asked(machine) == (f"CONNECT api.example.test:{server.port} HTTP/1.1", LOGIN)


@pytest.mark.parametrize(
    ("no_proxy", "host", "exempt"),
    [
        ("*", "a.test", True),
        ("corp.test", "git.CORP.test.", True),
        ("corp.test", "notcorp.test", False),
        ("x.test, *.corp.test", "git.corp.test", True),
        ("corp.test:443", "corp.test", True),
        ("corp.test:8443", "corp.test", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("::1", "::1", True),
        ("[::1]:443", "::1", True),
        (", .", "a.test", False),
    ],
)
def test_no_proxy_is_read_as_curl_and_go_read_it(no_proxy, host, exempt):
    assert is_exempt(no_proxy, host, 443) is exempt


def test_a_proxy_needs_no_scheme_and_a_bad_one_is_refused_without_its_password():
    assert proxy_for({"ALL_PROXY": "gate.test:3128"}, "https") == Proxy("http", "gate.test", 3128)
    for value in ("socks5://ann:secret@gate.test", "http://ann:secret@gate.test:port"):
        with pytest.raises(SettingsError, match="HTTPS_PROXY") as error:
            proxy_for({"https_proxy": value}, "https")
        assert "secret" not in str(error.value)
