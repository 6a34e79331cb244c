"""What Claude Code tells its transcript and not its hooks."""

import json
import mmap
from contextlib import suppress
from pathlib import Path

_ENVIRONMENT = b'"attachment":{"type":"environment"'


def added_folders(transcript: str) -> list[str]:
    """The folders that the user has added. None where the transcript is not written yet, or does not say."""
    with (
        suppress(OSError, ValueError),
        Path(transcript).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        at = len(text)
        while (found := text.rfind(_ENVIRONMENT, 0, at)) >= 0:
            at = text.rfind(b"\n", 0, found) + 1
            # A call's arguments can hold the same bytes, but not at the top of a line's object.
            match json.loads(text[at : text.find(b"\n", found)]):
                case {"type": "attachment", "attachment": {"snapshot": {"additionalWorkingDirectories": [*folders]}}}:
                    return [folder for folder in folders if isinstance(folder, str)]
    return []
