import pytest
from mitmproxy.addons.proxyauth import ProxyAuth
from mitmproxy.test import taddons, tflow

from sentinel_proxy.hosts.mitm.access import Access, client_of


@pytest.mark.parametrize(
    ("peer", "proxyauth", "refused"),
    [
        ("127.0.0.1", None, False),
        ("::1", None, False),
        ("::ffff:127.0.0.1", None, False),
        ("192.0.2.7", None, True),
        ("fe80::1%eth0", None, True),
        ("192.0.2.7", "ann:secret", False),
    ],
)
async def test_other_machines_need_authentication(peer, proxyauth, refused):
    client = tflow.tclient_conn()
    client.peername = (peer, 50000)
    with taddons.context(ProxyAuth()) as context:
        context.options.proxyauth = proxyauth
        Access().client_connected(client)
    assert bool(client.error) is refused


def test_without_authentication_a_header_names_nobody():
    flow = tflow.tflow()
    flow.request.headers["proxy-authorization"] = "Basic YW5uOng="
    assert client_of(flow) == "local"
