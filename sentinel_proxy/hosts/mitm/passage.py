"""One flow that may be model traffic, from its request to the end of its response."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace

from mitmproxy import http

from sentinel_proxy import wires
from sentinel_proxy.conversation import MARK
from sentinel_proxy.errors import LimitError, SentinelError, StoreError, UnreadableError, UnspokenError
from sentinel_proxy.guard import Caller, Exchange, Outcome
from sentinel_proxy.guard.denial import HEADER
from sentinel_proxy.guard.notices import without_code
from sentinel_proxy.hosts.mitm import signing
from sentinel_proxy.hosts.mitm.access import client_of
from sentinel_proxy.hosts.mitm.relay import Relay
from sentinel_proxy.hosts.mitm.service import Service
from sentinel_proxy.hosts.mitm.sockets import Admission, Socket
from sentinel_proxy.policy.ladder import Verdict

logger = logging.getLogger(__name__)

_UNSPOKEN_ADVICE = 'To let such requests pass unguarded, set unknown_formats = "pass" in config.toml'

_READABLE_ENCODINGS = {"gzip", "deflate", "br", "zstd", "identity"}
# A client retries a 5xx, which is right only where the cause may pass.
_STATUSES: dict[type[BaseException], int] = {UnspokenError: 400, UnreadableError: 400, LimitError: 413, StoreError: 503}


class Passage:
    """Reads the request, and opens the relay or socket that guards what comes back."""

    def __init__(self, flow: http.HTTPFlow, service: Service, saw_model: Callable[[str, int], None]) -> None:
        self.too_large = False
        """Set by the stream, which drops the rest of such a body."""
        self.shows = service.shows_flows
        self._flow, self._service, self._saw_model = flow, service, saw_model
        self._host, self._client = flow.request.host, client_of(flow)
        self._request: wires.Request | None = None
        self._exchange: Exchange | None = None
        self._retried = False

    @property
    def guards(self) -> bool:
        """A reply is expected, and must not pass unread."""
        return self._exchange is not None

    @property
    def streams(self) -> bool:
        """The client asked for a stream."""
        return self._request is not None and self._request.streams

    async def read(self) -> None:
        """Edit the flow's request, or answer it here. Never raises: a failure becomes the response."""
        try:
            await self._read()
        except Exception as error:
            self.refuse(error)

    def refuse(self, error: BaseException) -> None:
        """Answer with an error, and send nothing to the provider."""
        status = _STATUSES.get(type(error), 500)
        self._exchange = None
        self._answer(wires.error(self._flow.request.path, status, self.failed(error)))

    def relay(self, response: http.Response) -> Relay:
        """A relay for a successful response. Raises `WireError` if its encoding cannot be read."""
        if not (self._request and self._exchange):
            raise SentinelError("a reply came to a request that was not read")
        gate = self._request.gate(self._exchange.watcher())
        return Relay(gate, self._exchange, self, wires.decoder(response.headers.get("content-encoding", "")))

    def retry(self, response: http.Response) -> bool:
        """Change the request for one more try, if the provider refused it for a history that has moved."""
        request = self._flow.request
        if self._retried or not self._request or signing.is_signed(request):
            return False
        again = self._request.retry(response.status_code, response.get_content(strict=False) or b"", self._sent())
        if again is None:
            return False
        self._retried = True
        self._send(again[0])
        for name, value in again[1].items():
            request.headers[name] = ",".join((*request.headers.get_all(name), value))
        summary = "The history had changed, so the provider was asked to drop old thinking"
        self._service.note(summary, self._host, self._client)
        return True

    def socket(self) -> Socket:
        """The guard for this flow's WebSocket."""
        return Socket(self._admit, self._service.in_flight)

    def finish(self) -> None:
        """The response has ended, one way or another."""
        self._service.in_flight.discard(self)

    def ruled(self, exchange: Exchange, outcome: Outcome) -> None:
        """Show the verdicts in the terminal and on the flow."""
        for decision in outcome.decisions:
            if decision.withheld:
                logger.warning("%s", without_code(decision.notice))
        if self._service.metrics:
            self._service.metrics.ruled(outcome)
        if self.shows:
            self._show(exchange, outcome)

    def failed(self, error: BaseException) -> str:
        """Report a failure, and return the message for the agent."""
        if isinstance(error, UnspokenError) and not self._flow.websocket:
            error = UnspokenError(f"{error} {_UNSPOKEN_ADVICE}")
        message = self._service.failure(error, self._host, self._client)
        self._flow.marked, self._flow.comment = ":x:", message
        return message

    def passes_unspoken(self, error: UnspokenError) -> bool:
        """Whether the settings let this through. If so, it is said loudly."""
        if self._service.settings.unknown_formats != "pass":
            return False
        logger.warning("%s Not guarded: %s", MARK, error)
        self._service.note(f"Not guarded: {error}", self._host, self._client)
        return True

    async def _read(self) -> None:
        request = self._flow.request
        if self.too_large:
            raise LimitError(f"The request is larger than {wires.MAX_REQUEST_BYTES >> 20} MiB")
        try:
            encoding = request.headers.get("content-encoding", "")
            self._request = wires.read(request.method, request.path, request.raw_content or b"", encoding)
        except UnspokenError as error:
            if not self.passes_unspoken(error):
                raise
        if not self._request:
            return
        self._service.in_flight.add(self)
        signed = signing.is_signed(request)
        sign = await signing.signer(request, self._client) if signed else None
        body, answer = await self._examine(self._request, editable=bool(sign) or not signed)
        if answer:
            self._answer(answer)
        elif body is not None:
            self._send(body)
            if sign:
                sign(request)
        if not signed:
            _tidy(request.headers)

    async def _examine(self, request: wires.Request, editable: bool = True) -> tuple[bytes | None, wires.Answer | None]:
        """The edited body, if it has edits, and the proxy's own answer, if there is one."""
        started = time.perf_counter()
        flow, guard = self._flow, await self._service.guard()
        self._saw_model(self._host, flow.request.port)
        headers = {
            name.decode("latin-1").lower(): value.decode("latin-1") for name, value in flow.request.headers.fields
        }
        caller = Caller(self._client, headers, editable)
        self._exchange = None
        if not request.generates:
            edits = await guard.repeat_edits(request.conversation, caller)
            return request.patch(edits) if edits else None, None
        conversation = (
            replace(request.conversation, continues=request.fetches) if request.fetches else request.conversation
        )
        exchange = await guard.request(conversation, caller)
        flow.metadata["sentinel"] = {"conversation": exchange.state.conversation, "verdicts": []}
        if self._service.metrics:
            self._service.metrics.read(request.wire, exchange.flagged, time.perf_counter() - started)
        if self.shows:
            flow.marked, flow.comment = (":warning:", "Flagged an output") if exchange.flagged else (":shield:", "")
        if exchange.answer:
            return None, request.answer(exchange.answer, exchange.answer_id)
        self._exchange = exchange
        return request.patch(exchange.edits) if exchange.edits and not request.fetches else None, None

    async def _admit(self, frame: bytes) -> Admission:
        try:
            request = wires.read_frame(self._flow.request.path, frame)
            if request is None:
                return Admission(frame)
            body, answer = await self._examine(request)
            if answer or not self._exchange:
                # The provider has missed this frame. On a new socket the client sends its whole history again.
                return Admission(answer=tuple(answer.chunks if answer else ()), hang_up=True)
            relay = Relay(request.gate(self._exchange.watcher()), self._exchange, self, wires.decoder(""))
            return Admission(body or frame, relay)
        except Exception as error:
            return Admission(answer=(wires.error_frame(self.failed(error)),))

    def _show(self, exchange: Exchange, outcome: Outcome) -> None:
        flow = self._flow
        verdicts = [
            {"id": d.call.id, "name": d.call.name, "verdict": d.verdict.value, "withheld": d.withheld}
            | {"reason": d.assessment.reason}
            for d in outcome.decisions
        ]
        flow.metadata["sentinel"] = {"conversation": exchange.state.conversation, "verdicts": verdicts}
        said = [f"{d.outcome.capitalize()}: {d.call.name}" for d in outcome.decisions]
        reasons = [d.assessment.reason for d in outcome.decisions if d.verdict is not Verdict.RUN]
        flow.comment = "; ".join(filter(None, (flow.comment, *said, *reasons))) or "No calls"
        if any(d.withheld for d in outcome.decisions):
            flow.marked = ":no_entry:"

    def _sent(self) -> bytes:
        return self._flow.request.get_content(strict=False) or b""

    def _send(self, body: bytes) -> None:
        request = self._flow.request
        request.headers.pop("content-encoding", None)
        request.content = body

    def _answer(self, answer: wires.Answer) -> None:
        headers = {"content-type": answer.content_type}
        self._flow.response = http.Response.make(answer.status, b"".join(answer.chunks), headers)


def _tidy(headers: http.Headers) -> None:
    """Keep the proxy's own header from the provider, and ask for no encoding that the proxy cannot read."""
    headers.pop(HEADER, None)
    offered = [each.strip() for each in headers.get("accept-encoding", "identity").split(",")]
    readable = [each for each in offered if each.partition(";")[0].lower() in _READABLE_ENCODINGS]
    if readable != offered:
        headers["accept-encoding"] = ", ".join(readable) or "identity"
