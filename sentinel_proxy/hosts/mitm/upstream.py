"""Sends the guard's own connections through the proxy that its environment names, except where `NO_PROXY` says."""

import os

from mitmproxy import ctx, exceptions, http
from mitmproxy.addonmanager import Loader
from mitmproxy.net.http import url
from mitmproxy.net.server_spec import ServerSpec

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts.mitm.addresses import DEFAULT_PORTS, Proxy, is_exempt, is_loopback, proxy_for, variable
from sentinel_proxy.hosts.mitm.layers import route


class Upstream:
    """Inert without the option `sentinel_upstream`. The proxy's password stays out of the options, which are shown."""

    def __init__(self) -> None:
        self._proxies: dict[str, Proxy] = {}
        self._no_proxy = ""

    def load(self, loader: Loader) -> None:
        loader.add_option(
            "sentinel_upstream", bool, False, "Connect through HTTPS_PROXY and HTTP_PROXY, except to NO_PROXY."
        )

    def configure(self, updated: set[str]) -> None:
        if "sentinel_upstream" not in updated:
            return
        environment = os.environ if ctx.options.sentinel_upstream else {}
        try:
            self._proxies = {scheme: proxy for scheme in DEFAULT_PORTS if (proxy := proxy_for(environment, scheme))}
        except SettingsError as error:
            raise exceptions.OptionsError(str(error)) from None
        self._no_proxy = variable(environment, "no_proxy")

    def http_connect(self, flow: http.HTTPFlow) -> None:
        if self._proxies and not flow.response:
            # Node tunnels plain HTTP too.
            route(flow, _via(self._choose("http" if flow.request.port == 80 else "https", flow.request)))

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if not self._proxies or flow.response:
            return
        request = flow.request
        proxy = self._choose(request.scheme, request)
        if route(flow, _via(proxy)):
            if proxy and request.scheme == "http":
                request.authority = url.hostport(request.scheme, request.host, request.port)
                _authenticate(request, proxy)
            else:
                request.authority = ""

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        for proxy in self._proxies.values():
            if (proxy.host, proxy.port) == flow.server_conn.address:
                _authenticate(flow.request, proxy)

    def _choose(self, scheme: str, request: http.Request) -> Proxy | None:
        proxy = self._proxies.get(scheme)
        if proxy is None or is_exempt(self._no_proxy, request.host, request.port):
            return None
        # A proxy on another machine would reach its own loopback, not ours.
        return None if is_loopback(request.host) and not is_loopback(proxy.host) else proxy


def _via(proxy: Proxy | None) -> ServerSpec | None:
    return (proxy.scheme, (proxy.host, proxy.port)) if proxy else None


def _authenticate(request: http.Request, proxy: Proxy) -> None:
    if proxy.authorization:
        request.headers["Proxy-Authorization"] = proxy.authorization
