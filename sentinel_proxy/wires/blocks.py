"""Replies made of numbered blocks, each of which opens, grows and closes: the shared half of four formats."""

from abc import abstractmethod
from bisect import bisect_left
from enum import Enum, auto
from typing import Any

from sentinel_proxy.conversation import Call, Json
from sentinel_proxy.errors import UnreadableError
from sentinel_proxy.wires.reader import END, FLOW, FOLLOW, HOLD, LINGER, Pace, Plan, Reader, text_parts


class Step(Enum):
    """What an event does."""

    OPEN = auto()
    GROW = auto()
    CLOSE = auto()
    BEGIN = auto()
    """Opens the reply. Like the next two, it may list whole blocks."""
    WIND_UP = auto()
    """Gives the stop reason, before the last event."""
    FINISH = auto()
    """Is the last event, or a response that is not streamed."""
    OTHER = auto()


OPEN, GROW, CLOSE, BEGIN, WIND_UP, FINISH, OTHER = Step
_PACES = {BEGIN: FLOW, WIND_UP: HOLD, FINISH: END, OTHER: FOLLOW}


class BlockReader(Reader):
    """Keeps track of blocks, places the notice and renumbers. A format says what its events and blocks look like."""

    index_key = "index"

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[int] = set()
        self.next_index = 0
        self.open_text: int | None = None
        """The last text block, for as long as the client has not seen it close."""
        self._text_closed = False
        self._added_at: int | None = None
        self._stripped: list[int] | None = None

    @abstractmethod
    def step(self, event: Json) -> tuple[Step, Json, Any]:
        """What the event does, the object that holds its index, and its block, delta or list of blocks."""

    def take_block(self, index: int, block: Json) -> None:
        """Take in a call or a provider's result, if the block is one. Text is taken in already."""

    def take_delta(self, index: int, delta: Json) -> None:
        """The same for a delta."""

    @abstractmethod
    def text_block(self, text: str) -> Json:
        """A whole block of text."""

    @abstractmethod
    def call_block(self, original: Json, call: Call) -> Json:
        """A whole block for a call, with the id and signature of the original."""

    @abstractmethod
    def block_events(self, index: int, block: Json) -> list[Json]:
        """The events that stream a block made by one of the two methods above."""

    @abstractmethod
    def text_delta(self, index: int, text: str) -> Json:
        """The event that adds text to an open block."""

    @abstractmethod
    def correct_stop(self, event: Json) -> None:
        """Make an event's stop reason say that the reply has no calls."""

    def parts(self, body: Json) -> list[Json]:
        """The objects of a block or a delta that hold the reply's text, under `text`."""
        return text_parts([body])

    def read(self, event: Json) -> Pace:
        step, holder, body = self.step(event)
        mentions = self.mentions
        if step in _PACES:
            self.place = self.read_blocks(body) if body else []
            return HOLD if step is not FINISH and self.mentions > mentions else _PACES[step]
        index = self.index_of(holder)
        self.place = index, index not in self.seen
        self.read_step(step, index, body)
        if index in self.drafts:
            self.mentions += 1
            return HOLD
        if step is CLOSE and index == self.open_text:
            self._text_closed = True
            return LINGER
        return FOLLOW if step is CLOSE else FLOW

    def index_of(self, holder: Json) -> int:
        """The number of an event's block."""
        index = holder.get(self.index_key, 0)
        if type(index) is not int or index < 0:
            raise UnreadableError("A block of the response has no usable index.")
        return index

    def read_blocks(self, blocks: list[Json]) -> list[int]:
        """Take in whole blocks, and return the index of each."""
        indexes = list(range(self.next_index, self.next_index + len(blocks)))
        for index, block in zip(indexes, blocks, strict=True):
            self.read_step(OPEN, index, block)
        self.open_text = None
        return indexes

    def read_step(self, step: Step, index: int, body: Json) -> None:
        """Take in one step of one block."""
        if step is not CLOSE:
            pieces = len(self.texts)
            self.say(self.parts(body))
            (self.take_block if step is OPEN else self.take_delta)(index, body)
            if len(self.texts) > pieces:
                self.spoke_in(index)
            # Some clients find a block by its index and some by its position.
            misplaced = step is OPEN and (index in self.seen or (index < self.next_index and len(self.drafts) > 1))
            if index in self.drafts and (misplaced or len(self.texts) > pieces):
                raise UnreadableError("A call in the response shares its index with another block.")
        self.note(index)

    def note(self, index: int) -> None:
        """A block with this index exists."""
        self.seen.add(index)
        self.next_index = max(self.next_index, index + 1)

    def spoke_in(self, index: int) -> None:
        """The newest text is in this block."""
        self.open_text, self._text_closed = index, False

    def take_arguments(self, index: int, piece: Any) -> None:
        """Add a delta to the arguments of the call at an index, whoever runs it."""
        draft = self.drafts.get(index) or self.hosted.get(index)
        if draft is None:
            raise UnreadableError("The response has arguments for a call that it never opened.")
        draft.pieces.append(piece or "")

    def caught_up(self) -> None:
        if self._text_closed:
            self.open_text = None

    def keep_alive(self, *, first: bool, text_held: bool) -> Json | None:
        # SDKs swallow pings, so an agent's watchdog may not see them. It does see an empty delta.
        return None if text_held or self.open_text is None else self.text_delta(self.open_text, "")

    def revise(self, event: Json, place: Any, plan: Plan) -> list[Json]:
        if self._stripped is None:
            self._stripped = sorted(key for key, draft in self.drafts.items() if plan.strips(draft))  # type: ignore[misc]
        step, holder, body = self.step(event)
        if step is OTHER:
            return [event]
        before = []
        if self.open_text is not None and (text := plan.addition()):
            before = self.append(text)
        if step in _PACES:
            if not body and step is not BEGIN and self.streamed(event) and (text := plan.addition()):
                before = self.append(text)
            if isinstance(body, list):
                self.revise_blocks(body, place, plan, adds=bool(body) or not self.streamed(event))
            if plan.strips_all:
                self.correct_stop(event)
            return [*before, event]
        index, opens = place
        if opens and (text := plan.addition()):
            before = self.insert_text(index, text)
        if (draft := self.drafts.get(index)) in plan.withheld:
            stand_in = plan.stand_in(draft)
            block = stand_in and self.call_block(draft.node, stand_in)
            return before + (self.block_events(self.renumbered(index), block) if block else [])
        self.reword(step, index, body, plan)
        if self.index_key in holder:
            holder[self.index_key] = self.renumbered(index)
        return [*before, event]

    @abstractmethod
    def streamed(self, event: Json) -> bool:
        """The event belongs to a stream, and is not a whole response."""

    def reword(self, step: Step, index: int, body: Json, plan: Plan) -> None:
        """Carry out the plan on the text of one step."""
        if step is not CLOSE:
            plan.reword(self.parts(body))

    def revise_blocks(self, blocks: list[Json], indexes: list[int], plan: Plan, *, adds: bool) -> None:
        """Carry out the plan on a list of whole blocks. `adds` says that the notice may go into it."""
        revised = []
        for index, block in zip(indexes, blocks, strict=True):
            if (draft := self.drafts.get(index)) and adds and (text := plan.addition()):
                self._added_at = index
                revised.append(self.text_block(text))
            if draft not in plan.withheld:
                self.reword(OPEN, index, block, plan)
                revised.append(block)
            elif stand_in := plan.withheld[draft]:
                revised.append(self.call_block(draft.node, stand_in))
        if adds and (text := plan.addition()):
            self._added_at = indexes[-1] + 1 if indexes else 0
            revised.append(self.text_block(text))
        blocks[:] = revised

    def append(self, text: str) -> list[Json]:
        if self.open_text is not None:
            return [self.text_delta(self.open_text, text)]
        return self.insert_text(self.next_index, text)

    def insert_text(self, index: int, text: str) -> list[Json]:
        """The events of a new text block, which takes the place of the one at an index."""
        events = self.block_events(self.renumbered(index), self.text_block(text))
        self._added_at = index
        return events

    def renumbered(self, index: int) -> int:
        """Where the client will find a block."""
        added = self._added_at is not None and index >= self._added_at
        return index + added - bisect_left(self._stripped or [], index)
