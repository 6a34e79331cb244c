"""Short looks at the two ends of a history, and at a turn's neighbours. None grows with the history's length."""

from collections.abc import Iterator

from sentinel_proxy.conversation import Conversation, Reply, Text

_REACH = 256
"""The most turns that one look covers."""


def text_at(conversation: Conversation, turn: int) -> str:
    """The block at `turn`. Empty if there is none, or if that turn is a reply or an output."""
    found = conversation.turns[turn] if 0 <= turn < len(conversation.turns) else None
    return found.text if isinstance(found, Text) else ""


def last_text(conversation: Conversation) -> str:
    """The last block in the user's role, if no reply follows it."""
    return next((text.text for text in closing(conversation) if text.role == "user"), "")


def system_prompt(conversation: Conversation) -> Iterator[str]:
    """The system blocks that the request starts with."""
    for index in range(min(len(conversation.turns), _REACH)):
        turn = conversation.turns[index]
        if not (isinstance(turn, Text) and turn.role == "system"):
            return
        yield turn.text


def opening(conversation: Conversation) -> Iterator[Text]:
    """The blocks before the first reply or output."""
    for index in range(min(len(conversation.turns), _REACH)):
        turn = conversation.turns[index]
        if not isinstance(turn, Text):
            return
        yield turn


def closing(conversation: Conversation) -> Iterator[Text]:
    """The blocks after the last reply, newest first."""
    return since_reply(conversation, len(conversation.turns))


def since_reply(conversation: Conversation, turn: int) -> Iterator[Text]:
    """The blocks between the reply before `turn` and `turn`, newest first."""
    for index in _back_from(turn):
        earlier = conversation.turns[index]
        if isinstance(earlier, Reply):
            return
        if isinstance(earlier, Text):
            yield earlier


def reply_before(conversation: Conversation, turn: int) -> Reply | None:
    """The nearest reply before `turn`."""
    for index in _back_from(turn):
        if isinstance(earlier := conversation.turns[index], Reply):
            return earlier
    return None


def _back_from(turn: int) -> range:
    return range(turn - 1, max(turn - 1 - _REACH, -1), -1)
