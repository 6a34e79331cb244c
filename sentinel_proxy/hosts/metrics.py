"""`/metrics` for Prometheus and `/healthz` for a balancer. Neither says anything about a conversation."""

from collections.abc import Awaitable, Callable

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.process_collector import ProcessCollector
from tornado import httpserver, web

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.guard import Outcome

type Health = Callable[[], Awaitable[str]]
"""Returns what is wrong, or nothing."""

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5, 30)


class Metrics:
    """One node's figures, served on an address of their own."""

    def __init__(self, address: str, health: Health, in_flight: Callable[[], int]) -> None:
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("sentinel_requests", "Model requests read.", ["wire"], registry=registry)
        self._flagged = Counter("sentinel_flagged_outputs", "Outputs found suspicious.", registry=registry)
        self._calls = Counter("sentinel_calls", "Calls judged.", ["verdict", "outcome"], registry=registry)
        self._failures = Counter("sentinel_failures", "Requests refused or cut.", ["cause"], registry=registry)
        self._reading = Histogram("sentinel_request_seconds", "Reading a request.", buckets=_BUCKETS, registry=registry)
        self._judging = Histogram("sentinel_verdict_seconds", "Judging a reply.", buckets=_BUCKETS, registry=registry)
        Gauge("sentinel_in_flight", "Model requests in progress.", registry=registry).set_function(in_flight)
        application = web.Application(
            [("/metrics", _Figures, {"registry": registry}), ("/healthz", _Check, {"health": health})],
            log_function=lambda _: None,
        )
        self._server = httpserver.HTTPServer(application)
        host, _, port = address.rpartition(":")
        try:
            self._server.listen(int(port), host.strip("[]"))
        except (OSError, OverflowError) as error:
            raise SettingsError(f"metrics_address: cannot listen on {address}: {error}") from error

    def read(self, wire: str, flagged: int, seconds: float) -> None:
        """Count a request."""
        self._requests.labels(wire).inc()
        self._flagged.inc(flagged)
        self._reading.observe(seconds)

    def ruled(self, outcome: Outcome) -> None:
        """Count a reply's calls."""
        for decision in outcome.decisions:
            self._calls.labels(decision.verdict.value, decision.outcome).inc()
        if outcome.decisions:
            self._judging.observe(outcome.decisions[0].ms / 1000)

    def failed(self, error: BaseException) -> None:
        """Count a failure."""
        self._failures.labels(type(error).__name__).inc()

    def close(self) -> None:
        """Stop listening."""
        self._server.stop()


class _Figures(web.RequestHandler):
    def initialize(self, registry: CollectorRegistry) -> None:
        self._registry = registry

    def get(self) -> None:
        self.set_header("content-type", CONTENT_TYPE_LATEST)
        self.write(generate_latest(self._registry))


class _Check(web.RequestHandler):
    def initialize(self, health: Health) -> None:
        self._health = health

    async def get(self) -> None:
        fault = await self._health()
        self.set_status(503 if fault else 200)
        self.set_header("content-type", "text/plain")
        self.write(f"{fault or 'ok'}\n")
