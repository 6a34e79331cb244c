"""Fixtures for tests that go through a real proxy."""

import shutil
from contextlib import ExitStack

import pytest
import trustme
from mitmproxy.certs import CertStore

from tests.support.provider import Provider
from tests.support.proxy import Proxy
from tests.support.servers import Postgres


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def provider_ca(authority, tmp_path_factory):
    """The file of the CA that signs the provider's certificate."""
    file = tmp_path_factory.mktemp("provider") / "ca.pem"
    authority.cert_pem.write_to_path(str(file))
    return file


@pytest.fixture
async def provider(authority):
    async with Provider(authority) as started:
        yield started


@pytest.fixture(scope="session")
def new_proxy(provider_ca, tmp_path_factory):
    """Makes a `Proxy` that is not started yet. They all share one CA."""
    confdir = tmp_path_factory.mktemp("ca")
    CertStore.from_store(confdir, "mitmproxy", 2048)

    def make(config="", **options):
        made = Proxy(tmp_path_factory.mktemp("proxy"), provider_ca, config, **options)
        shutil.copytree(confdir, made.confdir)
        return made

    return make


@pytest.fixture(scope="session")
def proxy(new_proxy):
    """One proxy with default settings, for tests that leave it as they found it."""
    with new_proxy() as started:
        yield started


@pytest.fixture
def start_proxy(new_proxy):
    """Starts a proxy of the test's own: `start_proxy(config, options=..., env=...)`."""
    with ExitStack() as stack:
        yield lambda config="", **options: stack.enter_context(new_proxy(config, **options))


@pytest.fixture
async def http(proxy):
    """An httpx client that goes through the shared proxy."""
    async with proxy.client() as client:
        yield client


@pytest.fixture(scope="session")
def postgres():
    """For tests marked `team`."""
    with Postgres() as server:
        yield server
