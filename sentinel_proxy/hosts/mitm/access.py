"""Who may use the proxy, and whose a flow is."""

import logging

from mitmproxy import connection, ctx, http
from mitmproxy.addons.proxyauth import parse_http_basic_auth
from mitmproxy.proxy import mode_specs

from sentinel_proxy.conversation import MARK
from sentinel_proxy.hosts.mitm.addresses import is_loopback

logger = logging.getLogger(__name__)

# Their clients are this machine's own programs, or hold a WireGuard key.
_VOUCHED_MODES = (mode_specs.LocalMode, mode_specs.WireGuardMode)


def client_of(flow: http.HTTPFlow) -> str:
    """The user who authenticated to the proxy, or `local` where no authentication is set."""
    credentials = flow.metadata.get("proxyauth")
    return str(credentials[0]) if credentials else "local"


class Access:
    """Refuses other machines unless clients must authenticate. It has to come before any addon that reads flows."""

    def client_connected(self, client: connection.Client) -> None:
        peer = client.peername[0]
        if is_loopback(peer) or ctx.options.proxyauth or isinstance(client.proxy_mode, _VOUCHED_MODES):
            return
        client.error = "Clients on other machines need proxy authentication."
        logger.warning("%s Refused %s: clients on other machines need the option proxyauth.", MARK, peer)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        # As a reverse proxy mitmproxy reads only Authorization, which most providers need for their own key.
        if not (flow.response and isinstance(flow.client_conn.proxy_mode, mode_specs.ReverseMode)):
            return
        validator = ctx.master.addons.get("proxyauth").validator
        try:
            _, user, password = parse_http_basic_auth(flow.request.headers.pop("proxy-authorization", ""))
        except ValueError:
            return
        if validator and validator(user, password):
            flow.metadata["proxyauth"] = (user, password)
            flow.response = None
