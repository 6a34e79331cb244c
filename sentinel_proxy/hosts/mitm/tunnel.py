"""Lets the agent's tools reach hosts that cannot be intercepted, and keeps model hosts from going the same way.

| The obstacle | Found | Tunnelled |
|---|---|---|
| a private CA, an old protocol, a client certificate | in the handshake with the server | at once |
| a client that pins, or lacks our CA | when it breaks off our handshake | from its next attempt, for a while |

Each tunnel is noted. A model host is never tunnelled: its connection fails, and that is noted too.
"""

import fnmatch
import logging
import os
import re
from collections.abc import Callable, Hashable, Sequence
from weakref import WeakKeyDictionary

from cachetools import LRUCache, TTLCache
from mitmproxy import connection, tls
from mitmproxy.proxy import layer
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import ServerTLSLayer

from sentinel_proxy.conversation import MARK
from sentinel_proxy.hosts.mitm.addresses import authority, canonical
from sentinel_proxy.hosts.mitm.layers import Attempt, chosen_layer
from sentinel_proxy.hosts.mitm.providers import MODEL_HOSTS, PROVIDERS, gateways

logger = logging.getLogger(__name__)

_REMEMBERED = 4096
_REMEMBER_SECONDS = 600
_DISTRUST = "the client does not accept the proxy's certificate"
# A client that only hangs up may have been cancelled, so it takes this many in a row to count as distrust.
_HANG_UPS = 2
# words in mitmproxy's error: the obstacle
_SERVER_OBSTACLES = {
    "Certificate verify failed": "the proxy cannot verify its certificate",
    "cannot agree on a TLS version": "it speaks an older TLS than the proxy",
    "handshake failure": "it refuses the proxy's TLS handshake",
    "legacy renegotiation": "it speaks an older TLS than the proxy",
}


class Tunnel:
    """`model_hosts` are globs on `host` or `host:port`. `note(summary, host)` writes to the log."""

    def __init__(self, model_hosts: Sequence[str], note: Callable[[str, str], None]) -> None:
        globs = [fnmatch.translate(glob.lower()) for glob in (*MODEL_HOSTS, *model_hosts)]
        named = [re.escape(gateway) for provider in PROVIDERS for gateway in gateways(provider, os.environ)]
        self._configured = re.compile("|".join(globs + named))
        self._note = note
        self._seen: LRUCache[str, bool] = LRUCache(_REMEMBERED)
        self._obstacles: TTLCache[Hashable, str] = TTLCache(_REMEMBERED, _REMEMBER_SECONDS)
        self._hang_ups: TTLCache[Hashable, int] = TTLCache(_REMEMBERED, _REMEMBER_SECONDS)
        self._noted: TTLCache[str, bool] = TTLCache(_REMEMBERED, _REMEMBER_SECONDS)
        self._callers: WeakKeyDictionary[connection.Client, Hashable] = WeakKeyDictionary()

    def saw_model(self, host: str, port: int | None = None) -> None:
        """Never tunnel this host from now on: on this port, or without one on any."""
        self._seen[authority(canonical(host), port) if port else canonical(host)] = True

    def next_layer(self, choice: layer.NextLayer) -> None:
        context = choice.context
        if context.server.address and isinstance(chosen := chosen_layer(choice), ServerTLSLayer):
            reverse = context.client.proxy_mode.type_name == "reverse"
            if not reverse and context.client.transport_protocol == "tcp":
                choice.layer = Attempt(chosen, self._gives_way)

    def tls_clienthello(self, hello: tls.ClientHelloData) -> None:
        context = hello.context
        if not context.server.address or context.client.proxy_mode.type_name == "reverse":
            return
        # One tool that pins must not open a tunnel for the agent, so the kind of client is part of the key.
        ciphers = tuple(suite for suite in hello.client_hello.cipher_suites if not _is_grease(suite))
        program = (context.client.peername[0], ciphers, tuple(context.client.alpn_offers))
        caller = self._callers[context.client] = (_destination(context), program)
        if obstacle := self._obstacles.get(caller) or self._obstacles.get(_destination(context)):
            hello.ignore_connection |= self._tunnels(context, obstacle)

    def tls_established_client(self, handshake: tls.TlsData) -> None:
        self._hang_ups.pop(self._callers.pop(handshake.context.client, None), None)

    def tls_failed_client(self, handshake: tls.TlsData) -> None:
        caller, error = self._callers.pop(handshake.context.client, None), handshake.conn.error or ""
        if caller is None or error == "connection closed early":
            return
        self._hang_ups[caller] = self._hang_ups.get(caller, 0) + 1
        if self._serves_models(handshake.context):
            self._tunnels(handshake.context, _DISTRUST)
        elif "alert" in error or self._hang_ups[caller] >= _HANG_UPS:
            self._obstacles[caller] = _DISTRUST

    def _gives_way(self, handshake: tls.TlsData, asked_for_certificate: bool) -> bool:
        context, error = handshake.context, handshake.conn.error or ""
        obstacle = next((obstacle for words, obstacle in _SERVER_OBSTACLES.items() if words in error), "")
        if asked_for_certificate and handshake.ssl_conn and not handshake.ssl_conn.get_certificate():
            if not error and self._serves_models(context):
                return False  # It may only have offered to take one.
            obstacle = "it asks for a client certificate"
        if obstacle and context.client.tls_established and not self._serves_models(context):
            # With connection_strategy=lazy the client was answered first, and only its next attempt can be saved.
            self._obstacles[_destination(context)] = obstacle
            return False
        return bool(obstacle) and self._tunnels(context, obstacle)

    def _tunnels(self, context: Context, obstacle: str) -> bool:
        """Whether a connection with this obstacle is tunnelled. Either way the log says so."""
        host, port = _destination(context)
        tunnelled = not self._serves_models(context)
        if tunnelled:
            summary = f"Tunnelled {authority(host, port)} unread and unguarded: {obstacle}."
        else:
            summary = f"Could not guard the model host {authority(host, port)}, so it was not reached: {obstacle}."
        if summary not in self._noted:
            self._note(summary, host)
            self._noted[summary] = True
            logger.warning("%s %s", MARK, summary)
        return tunnelled

    def _serves_models(self, context: Context) -> bool:
        host, port = _destination(context)
        hosts = {host, canonical(context.client.sni or host)}
        names = [name for host in hosts for name in (host, authority(host, port))]
        return any(self._seen.get(name) or self._configured.fullmatch(name) for name in names)


def _destination(context: Context) -> tuple[str, int]:
    assert context.server.address
    return canonical(context.server.address[0]), context.server.address[1]


def _is_grease(suite: int) -> bool:
    """Whether a cipher suite is one of the made-up ones that some clients draw anew for each hello (RFC 8701)."""
    return suite & 0x0F0F == 0x0A0A
