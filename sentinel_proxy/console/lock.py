"""The operator token. Its file is read at each use, so replacing or deleting it locks out open pages at once."""

import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from sentinel_proxy.errors import SettingsError

HEADER = "x-sentinel-operator"

_PREFIX = "sntl_op_"
"""By this the scrubber knows the token wherever it turns up."""


class Lock:
    """Closed while the token's file is missing, empty or unreadable."""

    def __init__(self, home: Path) -> None:
        self.file = home / "operator-token"

    def fit(self) -> None:
        """Make a token, for this user's eyes only, unless there is a file for one."""
        if self.file.exists():
            return
        try:
            with tempfile.NamedTemporaryFile("w", dir=self.file.parent) as draft, suppress(FileExistsError):
                print(_PREFIX + secrets.token_hex(24), file=draft, flush=True)
                # Of two guards that start together the first wins, and neither sees a half-written file.
                os.link(draft.name, self.file)
        except OSError as error:
            raise SettingsError(f"cannot write {self.file}: {error.strerror}") from error

    def token(self) -> str:
        """The token, or nothing while the lock is closed."""
        try:
            return self.file.read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeDecodeError):
            return ""

    def opens(self, offered: str) -> bool:
        """Whether this is the token, compared in constant time."""
        token = self.token()
        return bool(token) and hmac.compare_digest(offered.encode(), token.encode())
