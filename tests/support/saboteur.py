"""A mitmproxy script that makes one function of the guard raise, for as long as the header `x-fault` names it."""

import pkgutil
from unittest import mock

patches = []


def requestheaders(flow):
    while patches:
        patches.pop().stop()
    if name := flow.request.headers.get("x-fault"):
        owner, _, attribute = f"sentinel_proxy.{name}".rpartition(".")
        patches.append(mock.patch.object(pkgutil.resolve_name(owner), attribute, side_effect=ZeroDivisionError))
        patches[-1].start()
