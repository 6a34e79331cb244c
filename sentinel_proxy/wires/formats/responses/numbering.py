"""Which item an event belongs to.

OpenAI gives every event an `output_index` and an item id. Copilot changes the id from event to event, some gateways
leave the index out, and some give a message and the calls after it the same one.
"""

from sentinel_proxy.conversation import Json
from sentinel_proxy.wires.documents import string


class Numbering:
    """Gives each item of one stream an index of its own, which is the provider's wherever that is possible."""

    def __init__(self) -> None:
        self._by_id: dict[tuple[int | None, str], int] = {}
        self._latest: dict[int | None, int] = {}
        self._items: dict[int, Json] = {}

    def index(self, event: Json, given: int | None, unused: int, used: set[int]) -> int:
        """The index of an event's item. `given` is the event's own `output_index`."""
        item = event.get("item")
        name = string(item.get("id") or item.get("call_id") if item else event.get("item_id"))
        index = self._by_id.get((given, name)) if name else None
        if index is None and given is not None:
            index = self._latest.get(given, unused if given in used else given)
        elif index is None:
            index = unused if item else max(unused - 1, 0)
        if item:
            if _differ(self._items.setdefault(index, item), item):
                index = unused
                self._items[index] = item
            if name:
                self._by_id[given, name] = self._by_id[None, name] = index
        if item or given not in self._latest:
            self._latest[given] = index
        return index


def _differ(first: Json, second: Json) -> bool:
    """They are two items, and not two copies of one."""
    ids = first.get("call_id"), second.get("call_id")
    return ids[0] != ids[1] if all(ids) else any(ids) and first.get("type") != second.get("type")
