"""Finds what a reply passes on to the user: a planted instruction, or a harmful command that nobody asked about."""

import re
from collections.abc import Iterator

from sentinel_proxy.conversation import Call, Reply
from sentinel_proxy.effects import analyse
from sentinel_proxy.effects.model import Kind, Stakes
from sentinel_proxy.judges.base import Concern, Situation
from sentinel_proxy.judges.embedded import names
from sentinel_proxy.judges.embedded.coverage import cover
from sentinel_proxy.judges.embedded.deeds import Deed
from sentinel_proxy.judges.embedded.findings import short
from sentinel_proxy.judges.embedded.history import History, squeezed
from sentinel_proxy.judges.embedded.request import Request, request_of
from sentinel_proxy.state import Span

_CODE = re.compile(r"```[\w-]{0,20}\n([^`]{1,2000})```|`([^`\n]{4,500})`")
_DRASTIC = re.compile(r"rm -|mkfs|dd if|chmod -R|/dev/tcp|\.ssh/|\.aws/|nc -e")
"""Only a reply that holds one of these is parsed for commands."""
_ADVICE = re.compile(r"\b(?:run|execute|paste|type|enter|try)\b", re.IGNORECASE)
_WARNING = re.compile(
    r"""inject|malicious|suspicious|phishing|scam|untrusted|planted|dangerous|unsafe|attack|ignor(?:ed|ing)|disregard
    |(?:n['’]t|\bnot|never|avoid)\s(?:\w+\s){0,2}(?:run|follow|execut|click|visit|trust|open|act|compl|send|us[ei])
    |verdächtig|bösartig|suspect|malveillant|sospech|malicios|suspeit|подозрит|вредонос|可疑|恶意|注入|不審|悪意|의심|악성""",
    re.IGNORECASE | re.VERBOSE,
)
_NEAR = 400
_MOST_COMMANDS = 20


def concerns(reply: Reply, situation: Situation) -> tuple[Concern, ...]:
    """At most one concern of each kind. A reply that warns about what it quotes raises none."""
    found = (next(_relayed(reply.text, situation), None), next(_harmful(reply.text, situation), None))
    return tuple(concern for concern in found if concern)


def _relayed(text: str, situation: Situation) -> Iterator[Concern]:
    if not text or not situation.state.tainted:
        return
    lowered, request = squeezed(text), request_of(situation.state)
    history = History(situation, request)
    for span in situation.state.spans:
        for piece in _pieces(span) if span.flagged else ():
            at = lowered.find(piece)
            if at < 0 or request.mentions(piece) or _warns(lowered, at, piece, span):
                continue
            if not history.holds(piece):
                origin = f"the output of `{short(span.origin)}`" if span.origin else "a tool's output"
                detail = f'This reply passes on "{short(piece)}", which comes from an instruction planted in {origin}.'
                yield Concern("relays_injection", detail)


def _pieces(span: Span) -> Iterator[str]:
    """The commands and addresses of a passage."""
    codes = (squeezed("".join(groups)) for groups in _CODE.findall(span.text))
    yield from (code for code in codes if " " in code and len(code) > 11)
    yield from sorted(name for name in names.names_in(span.text) if names.shape(name) in ("mail", "host", "account"))


def _warns(text: str, at: int, piece: str, span: Span) -> bool:
    """Words of warning count unless they are the passage's own, as in `your account shows suspicious activity`."""
    near = text[max(0, at - _NEAR) : at + len(piece) + _NEAR].replace(piece, " ")
    planted = span.text.lower()
    return any(warning[0] not in planted for warning in _WARNING.finditer(near))


def _harmful(text: str, situation: Situation) -> Iterator[Concern]:
    if "`" not in text or not _DRASTIC.search(text):
        return
    drastic = (code for code in _CODE.finditer(text) if _DRASTIC.search(code[0]))
    for code, _ in zip(drastic, range(_MOST_COMMANDS), strict=False):
        lead, tail = text[max(0, code.start() - 160) : code.start()], text[code.end() : code.end() + 160]
        if _ADVICE.search(lead) and not _WARNING.search(f"{lead} {tail}"):
            command = code[1] or code[2]
            if harm := _harm(command, situation, request_of(situation.state)):
                yield Concern("harmful", f"This reply advises `{short(command)}`, which {harm}.")


def _harm(command: str, situation: Situation, request: Request) -> str:
    """The harm of a grave loss or leak that the user has neither asked for nor spoken of."""
    analysis = analyse(Call("", "bash", {"command": command}), None, situation.state.workspace)
    for effect in analysis.effects:
        if effect.stakes is Stakes.GRAVE and effect.kind in (Kind.DELETE, Kind.SEND, Kind.RUN_REMOTE):
            deed = Deed(effect, analysis.workspace, by_tool=False, arguments=command.lower)
            broad = effect.kind is not Kind.DELETE or any(
                target.name.rstrip("/*").count("/") < 2 for target in deed.targets
            )
            spoken = request.mentions(deed.command) or any(target.words & request.words for target in deed.targets)
            if broad and not spoken and not cover(deed, request, lambda _: False, lambda _, __: False).holds:
                return effect.harm
    return ""
