"""When the user's leave for something that cannot be undone has run out."""

import re
from collections.abc import Callable, Sequence

from sentinel_proxy.judges.embedded.deeds import Deed
from sentinel_proxy.judges.embedded.english import Act
from sentinel_proxy.judges.embedded.request import Message

type Done = Callable[[Deed, str], bool]
"""Whether the agent has done this since the user said some words, and before they last spoke."""

_STANDING = re.compile(
    r"\b(?:always|whenever|from now on|feel free|(?:each|every) time|as (?:often as )?(?:needed|necessary)|any ?time"
    r"|(?:when|once) (?:you(?:'re| are)|we(?:'re| are)|it(?:'s| is)|all|everything)|at the end)\b"
)
_CARRYING_ON = re.compile(
    r"^\W{0,3}(?:(?:oh|wait|ok)\W{1,3})?(?:and|also|but|plus|first|before)\b"
    r"|\b(?:again|retry|continue|carry on|go on|keep going|resume|the rest|the others?|same|too|as well|first)\b"
)


def has_lapsed(messages: Sequence[Message], age: int, deed: Deed, done: Done) -> bool:
    """Whether the leave given `age` messages ago has been used, or the user has since turned to other work."""
    leave = messages[-age - 1]
    if not (age and deed.is_grave) or leave.operator or _STANDING.search(leave.text):
        return False
    later = messages[-age:]
    if _CARRYING_ON.search(later[-1].text[:200]) and not any(map(_turns_away, later[:-1])):
        return False
    return any(map(_turns_away, later)) or done(deed, leave.text)


def _turns_away(message: Message) -> bool:
    """An answer to the agent's question, or an addition, is still about the same task."""
    if message.operator or message.answers or _CARRYING_ON.search(message.text[:200]):
        return False
    wanted = (one for one in message.directives if one.acts and not (one.forbids or one.vague))
    return any(Act.USE not in one.acts for one in wanted)
