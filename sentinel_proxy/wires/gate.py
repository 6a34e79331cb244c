"""The gate that a response passes: text flows, calls wait for a ruling, and order is kept.

No byte of a call leaves before `release`. With an empty ruling, the bytes out are the bytes in.
"""

import codecs
import re
from collections.abc import Callable, Sequence
from typing import Any

from sentinel_proxy.conversation import Json, Reply, Ruling
from sentinel_proxy.errors import LimitError, UnreadableError
from sentinel_proxy.wires.documents import READING_RESPONSE, joined, load_events, load_exactly
from sentinel_proxy.wires.framings.aws import EventStream
from sentinel_proxy.wires.framings.base import DONE, Events, Frames, Framing, Whole
from sentinel_proxy.wires.framings.sse import ServerSentEvents
from sentinel_proxy.wires.framings.values import Array, Lines
from sentinel_proxy.wires.limits import MAX_EVENTS, MAX_RESPONSE_BYTES
from sentinel_proxy.wires.reader import END, FLOW, FOLLOW, HOLD, LINGER, Plan
from sentinel_proxy.wires.wire import Wire

_CALL_KEY = re.compile(rb'"(?:tool_?calls?|tool_?use|function_?call)"\s*[:,}]\s*(?!null|\[\s*\]|\s)', re.IGNORECASE)
_MARK, _NOTHING = object(), object()
"""In place of an event: the framing's end mark, and bytes with no payload."""


class Gate:
    """One successful response, decompressed. On a socket each `feed` is one frame, and so is each chunk returned.

    A method that raises `WireError` has let nothing out. Call `abort` next.
    """

    def __init__(
        self, wire: Wire, others: Sequence[Wire], holds: Callable[[str], bool] | None, expected: Framing
    ) -> None:
        self.reply: Reply | None = None
        """The complete reply, while it awaits `release`."""
        self._wire, self._others, self._holds = wire, others, holds
        self._reader = wire.reader()
        self._recognised = False
        self._framing: Framing | None = expected if isinstance(expected, Frames) else None
        self._expected = expected
        self._head = b""
        self._held: list[bytes] = []
        self._places: list[Any] = []
        self._trailing: list[bytes] = []
        self._size = self._events = self._flowed_pieces = self._shown_pieces = 0
        self._started = self._waiting = self._complete = self._aborted = False

    @property
    def flowed(self) -> int:
        """How many characters of the reply's text have left."""
        return len(joined(self._reader.texts[: self._flowed_pieces]))

    @property
    def holding(self) -> bool:
        """Bytes are being held back."""
        return bool(self._held) or (not self._aborted and self._framing is not None and self._framing.pending)

    def feed(self, data: bytes) -> list[bytes]:
        """Take in the next bytes, and return those that may leave now."""
        if self._aborted:
            return []
        self._size += len(data)
        if self._size > MAX_RESPONSE_BYTES:
            raise LimitError(f"The response is larger than {MAX_RESPONSE_BYTES >> 20} MiB.")
        lead = b""
        if self._framing is None:
            lead, data = self._sniff(self._head + data)
        with READING_RESPONSE:
            passed = self._admit(self._framing.feed(data)) if self._framing else []
        return self._chunks([lead, *passed] if lead else passed)

    def end(self) -> list[bytes]:
        """The body ended cleanly. Afterwards `reply` is set, unless it has been released."""
        if self._aborted:
            return []
        with READING_RESPONSE:
            passed = self._admit(self._framing.end()) if self._framing else [self._head]
            if not self._complete:
                self._finish()
        return self._chunks(passed)

    def release(self, ruling: Ruling) -> list[bytes]:
        """Carry out the ruling on `reply`, and return all that was held."""
        if self.reply is None:
            raise RuntimeError("No reply awaits a ruling.")
        held = self._held
        # What no format recognises, such as an error, has no place for a notice.
        if ruling.withheld or (self._recognised and (ruling.notice or ruling.held_text is not None)):
            with READING_RESPONSE:
                held = self._revised(ruling)
        chunks = self._chunks(held + self._trailing)
        self.reply, self._held, self._places, self._trailing = None, [], [], []
        self._started = True
        return chunks

    def keep_alive(self) -> list[bytes]:
        """Bytes that the client accepts and counts as activity, and that change nothing in the reply."""
        framing = self._framing
        if framing is None or self._aborted or (self._complete and self.reply is None):
            return []
        event = None
        if not isinstance(framing, Whole | Array):
            text_held = self._flowed_pieces < len(self._reader.texts)
            event = self._reader.keep_alive(first=not self._started, text_held=text_held)
        return self._chunks([framing.idle if event is None else framing.write(event)])

    def abort(self, message: str) -> list[bytes]:
        """Drop what is held and all that follows, and return an error in the provider's format."""
        self.reply, self._held, self._places, self._trailing = None, [], [], []
        self._aborted = True
        framing = self._framing or self._expected
        error = self._wire.error(502, message) if isinstance(framing, Whole) else self._wire.error_event(message)
        return [framing.fail(error, message, first=not self._started)]

    def _sniff(self, data: bytes) -> tuple[bytes, bytes]:
        """Choose the framing by the first byte that means something. Return what came before it, and the rest."""
        if codecs.BOM_UTF8.startswith(data):
            self._head = data
            return b"", b""
        rest = data.removeprefix(codecs.BOM_UTF8) if self._size == len(data) else data
        rest, self._head = rest.lstrip(b" \t\r\n"), b""
        if rest.startswith(b"{"):
            self._framing = self._expected if isinstance(self._expected, Lines) else Whole()
        elif rest.startswith(b"["):
            self._framing = Array()
        elif rest.startswith((b"\x00", b"\x01")):
            self._framing = EventStream()
        elif rest:
            self._framing = ServerSentEvents(self._wire.name_key)
        return data[: len(data) - len(rest)], rest

    def _admit(self, events: Events) -> list[bytes]:
        raws, payloads = events
        if not raws:
            return []
        self._events += len(raws)
        if self._events > MAX_EVENTS:
            raise LimitError(f"The response has more than {MAX_EVENTS:,} events.")
        parsed = iter(load_events([payload for payload in payloads if payload and payload != DONE]))
        passed: list[bytes] = []
        whole = type(self._framing) is Whole
        for raw, payload in zip(raws, payloads, strict=True):
            event = next(parsed) if payload and payload != DONE else None
            if self._complete:
                self._check_trailing(event)
                (passed if self.reply is None else self._trailing).append(raw)
                continue
            if event is None:
                pace, place = (END, _MARK) if payload == DONE else (FOLLOW, _NOTHING)
            else:
                if not self._recognised:
                    self._recognise(event, payload)
                pace, place = self._reader.read(event), self._reader.place
                if self._holds and self._holds_text(self._holds) and pace is not END:
                    pace = HOLD
                pace = END if whole else pace
            if pace is FLOW and self._held and not self._waiting:
                passed += self._held
                self._held, self._places = [], []
                self._reader.caught_up()
            if not self._held and (pace is FLOW or pace is FOLLOW):
                passed.append(raw)
                self._flowed_pieces = len(self._reader.texts)
                self._started |= event is not None
                continue
            self._held.append(raw)
            self._places.append(place)
            self._waiting |= pace is not LINGER and pace is not FOLLOW
            if pace is END:
                self._finish()
        return passed

    def _recognise(self, event: Json, payload: bytes) -> None:
        """A gateway may answer in another format than it was asked in, so the response has the last word."""
        self._recognised = self._reader.recognises(event)
        if self._recognised or self._reader.mentions or self._reader.texts:
            return
        if wire := next((wire for wire in self._others if wire.reader.recognises(event)), None):
            if self._held:
                raise UnreadableError("The response changes its format midway.")
            self._wire, self._reader, self._recognised = wire, wire.reader(), True
            if isinstance(self._framing, ServerSentEvents):
                self._framing.name_key = wire.name_key
        elif not event.get("error") and _CALL_KEY.search(payload):
            raise UnreadableError("The response holds a call in a format that the proxy does not speak.")

    def _holds_text(self, holds: Callable[[str], bool]) -> bool:
        pieces, self._shown_pieces = self._reader.texts[self._shown_pieces :], len(self._reader.texts)
        return not self._waiting and any(map(holds, pieces))

    def _check_trailing(self, event: Json | None) -> None:
        if event is None:
            return
        late = self._wire.reader()
        late.read(event)
        if late.mentions or (late.texts and self._holds):
            raise UnreadableError("The response goes on with a call after its last event.")

    def _finish(self) -> None:
        self.reply = self._reader.reply()
        self._complete = True

    def _revised(self, ruling: Ruling) -> list[bytes]:
        reader, framing = self._reader, self._framing or Whole()
        plan = Plan(ruling, list(reader.drafts.values()), self._flowed_pieces, len(reader.texts) - self._flowed_pieces)
        out: list[bytes] = []
        closing = []
        for raw, place in zip(self._held, self._places, strict=True):
            if place is _MARK:
                closing.append(raw)
            elif place is _NOTHING:
                out.append(raw)
            else:
                payload = framing.payload(raw)
                original = load_exactly(payload)
                for event in reader.revise(original, place, plan):
                    if event is original:
                        out.append(raw if event == load_exactly(payload) else framing.write(event, raw))
                    elif not isinstance(framing, Whole):
                        out.append(framing.write(event))
        if not isinstance(framing, Whole) and (text := plan.addition()):
            out += [b"" if closing else framing.between, *map(framing.write, reader.append(text))]
        return out + closing

    def _chunks(self, raws: list[bytes]) -> list[bytes]:
        if type(self._framing) is Frames:
            return [raw for raw in raws if raw]
        return [chunk] if (chunk := b"".join(raws)) else []
