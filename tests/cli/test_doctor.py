import socket
from pathlib import Path

import pytest

from sentinel_proxy.cli import doctor
from sentinel_proxy.hosts.mitm import addresses
from tests.support.launching import Machine


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("doctor")) as machine:
        machine.agent = machine.serve().agent
        yield machine


def faults(result):
    found = [line for line in result.stdout.splitlines() if line.startswith("FAULT")]
    assert result.returncode == bool(found), result.stderr
    return "\n".join(found)


def test_a_shell_with_the_printed_variables_is_sound(machine):
    result = machine.call("doctor", **machine.agent)
    assert not faults(result) and "answers with this CA" in result.stdout


def test_the_handshake_does_not_depend_on_timing(machine):
    proxy, ca = addresses.proxy_for(machine.agent, "https"), Path(machine.agent["NODE_EXTRA_CA_CERTS"]).read_bytes()
    assert all(doctor._handshake(proxy, ca).level == "ok" for _ in range(30))


def test_each_wrong_variable_is_named(machine):
    wrong = {"NODE_EXTRA_CA_CERTS": "/missing", "no_proxy": ".anthropic.com", "http_proxy": "", "HTTP_PROXY": ""}
    found = faults(machine.call("doctor", **machine.agent | wrong))
    assert "NODE_EXTRA_CA_CERTS" in found and "api.anthropic.com" in found and "HTTP_PROXY" in found
    assert "SSL_CERT_FILE" not in found


def test_a_shell_without_the_variables_is_told(machine):
    assert "HTTPS_PROXY does not name a running guard" in faults(machine.call("doctor"))


def test_another_ca_is_found_out(machine):
    assert "does not verify" in faults(machine.call("doctor", "--confdir", "other", **machine.agent))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.toml", "judge = 'oracle'", "settings"),
        ("config.toml", "judge = 'jev'", "TYPESAFE_API_KEY"),
        ("sentinel.db", "not a database, at some length" * 9, "store"),
    ],
)
def test_a_broken_installation_and_a_dead_port_are_named(tmp_path, file, content, cause):
    with Machine(tmp_path) as machine, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        (machine.home / file).write_text(content)
        found = faults(machine.call("doctor", HTTPS_PROXY=f"http://127.0.0.1:{unused.getsockname()[1]}"))
    assert cause in found and "nothing listens" in found
