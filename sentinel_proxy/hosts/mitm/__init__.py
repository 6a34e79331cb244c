"""The guard inside mitmproxy. Nothing outside this package imports mitmproxy.

`addon` reads each request, `relay` and `sockets` carry its response past the guard, and `stream` ties those two
into mitmproxy's layers. `service` holds what lasts as long as the process.
"""


def addons(script: str = "") -> list[object]:
    """All addons, in the order that they must run in. `script` is the file that loads them, if there is one."""
    # The CLI reads this package's tables, and must not wait for mitmproxy and the judge to load.
    from sentinel_proxy import settings
    from sentinel_proxy.home import home
    from sentinel_proxy.hosts.mitm.access import Access
    from sentinel_proxy.hosts.mitm.addon import Sentinel
    from sentinel_proxy.hosts.mitm.custody import Custody
    from sentinel_proxy.hosts.mitm.service import Service
    from sentinel_proxy.hosts.mitm.stream import Waiter
    from sentinel_proxy.hosts.mitm.tunnel import Tunnel
    from sentinel_proxy.hosts.mitm.upstream import Upstream

    folder = home()
    service = Service(settings.load(folder), folder, script)
    tunnel = Tunnel(service.settings.model_hosts, service.note)
    return [Access(), Upstream(), Custody(), tunnel, Waiter(), Sentinel(service, tunnel.saw_model), service]
