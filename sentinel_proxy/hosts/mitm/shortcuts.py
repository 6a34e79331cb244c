"""Changes to mitmproxy's private code that alter only its speed. Together they pay for most of the judging."""

from types import SimpleNamespace
from typing import cast

from mitmproxy import hooks, http
from mitmproxy.addonmanager import AddonManager
from mitmproxy.proxy import events, layer
from mitmproxy.proxy.layers import http as layers

_read_body = layers.Http1Client.read_body
_trigger_event = AddonManager.trigger_event


def install() -> None:
    """Have mitmproxy take them."""
    setattr(layers.Http1Client, "read_body", _read_merged)  # noqa: B010
    setattr(AddonManager, "trigger_event", _trigger_listeners)  # noqa: B010
    # A type check that `python -O` also drops. Its exceptions tie each request's bytes into a cycle of garbage.
    setattr(http.MessageData, "__post_init__", lambda _: None)  # noqa: B010


async def _trigger_listeners(self: AddonManager, event: hooks.Hook) -> None:
    """Pass over the addons that have no such hook. A flow has eight events, and mitmproxy some forty addons."""
    chain = [addon for addon in self.chain if hasattr(addon, event.name) or getattr(addon, "addons", None)]
    await _trigger_event(cast("AddonManager", SimpleNamespace(chain=chain, invoke_addon=self.invoke_addon)), event)


def _read_merged(self: layers.Http1Client, event: events.Event) -> layer.CommandGenerator[None]:
    """Hand on all chunks of one read as one. mitmproxy's cost is per chunk, and a model sends one per token."""
    pieces: list[bytes] = []
    stream_id = self.stream_id or 0
    for command in _read_body(self, event):
        if isinstance(command, layers.ReceiveHttp) and isinstance(command.event, layers.ResponseData):
            pieces.append(command.event.data)
            continue
        if pieces:
            yield layers.ReceiveHttp(layers.ResponseData(stream_id, b"".join(pieces)))
            pieces = []
        yield command
    if pieces:
        yield layers.ReceiveHttp(layers.ResponseData(stream_id, b"".join(pieces)))
