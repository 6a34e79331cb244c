"""Checks on what a command is given, each with an error that names the cause."""

from pathlib import Path

from sentinel_proxy.errors import SentinelError


def folder(name: str | Path) -> Path:
    """The real path of a folder, which may start with `~`."""
    try:
        return Path(name).expanduser().resolve()
    except RuntimeError as error:
        raise SentinelError(f"{name}: {error}") from None
    except FileNotFoundError:
        raise SentinelError("the current folder no longer exists") from None


def require_utf8(*texts: str | None) -> None:
    """Refuse arguments that could be neither judged nor stored."""
    try:
        "".join(filter(None, texts)).encode()
    except UnicodeEncodeError:
        raise SentinelError("the command line, or the folder's name, is not UTF-8 text") from None
