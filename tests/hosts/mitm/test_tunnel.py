import ssl

import httpx
import pytest

from tests.support.launching import HARMFUL, Machine, ask, client, finish


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("tunnel")) as machine:
        machine.configured = machine.server(ca="private")
        machine.gateway = machine.server()
        (machine.home / "config.toml").write_text(f'model_hosts = ["localhost:{machine.configured.port}"]')
        machine.agent = machine.run(OPENAI_BASE_URL=f"{machine.gateway.url}/v1").agent
        yield machine


def attempts(machine, server, trusting, times=3):
    """Whether each of several fresh connections came through."""
    results = []
    for _ in range(times):
        try:
            with client(machine.agent, machine.folder / trusting) as http:
                results.append(http.get(server.url).text == "hello")
        except httpx.TransportError:
            results.append(False)
    return results


def test_a_private_ca_is_tunnelled_at_the_first_attempt(machine):
    assert attempts(machine, machine.server(ca="private"), "private.pem") == [True] * 3


def test_a_tunnel_lends_no_trust_to_an_unknown_certificate(machine):
    with client(machine.agent) as http, pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        http.get(machine.server(ca="private").url)


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_mutual_tls_works_at_the_first_attempt_beside_a_local_model(machine, version):
    server = machine.server(clients=ssl.CERT_REQUIRED, version=version)
    with client(machine.agent, identity=machine.private.issue_cert("someone.example.test")) as http:
        assert ask(http, machine.server().url).is_success
        assert http.get(server.url).text == "hello"


def test_a_pinning_client_is_tunnelled_from_its_second_attempt_and_no_other_is(machine):
    server = machine.server()
    assert attempts(machine, server, "public.pem") == [False, True, True]
    tls = ssl.create_default_context(cafile=machine.agent["SSL_CERT_FILE"])
    tls.set_ciphers("ECDHE+AESGCM")
    with httpx.Client(proxy=machine.agent["HTTPS_PROXY"], verify=tls, trust_env=False) as other:
        assert "[sentinel]" in ask(other, server.url).text


def test_a_configured_model_host_is_never_tunnelled(machine):
    assert attempts(machine, machine.configured, "private.pem") == [False] * 3
    assert not machine.configured.requests


def test_the_host_of_a_base_url_is_never_tunnelled(machine):
    assert attempts(machine, machine.gateway, "public.pem") == [False] * 3


def test_a_host_that_served_a_model_is_never_tunnelled(machine):
    server = machine.server()
    with client(machine.agent) as http:
        assert HARMFUL not in str(ask(http, server.url).json()["choices"][0]["message"].get("tool_calls"))
    assert attempts(machine, server, "public.pem") == [False] * 3


def test_a_model_host_that_only_offers_to_take_a_client_certificate_is_guarded(tmp_path):
    with Machine(tmp_path) as machine:
        server, private = machine.server(clients=ssl.CERT_OPTIONAL), machine.server(ca="private")
        run = machine.run("--set", "connection_strategy=lazy", OPENAI_BASE_URL=server.url)
        machine.agent = run.agent
        with client(run.agent) as http:
            assert "[sentinel]" in ask(http, server.url).text
        assert attempts(machine, private, "private.pem") == [False, True, True]
        assert attempts(machine, server, "public.pem") == [False] * 3
        summary = finish(run).stderr
    assert summary.count(f"Tunnelled localhost:{private.port} unread") == 1
    assert summary.count(f"Could not guard the model host localhost:{server.port}") == 1
