"""The folder that holds the settings, the store and the operator token."""

import os
from pathlib import Path

import platformdirs

from sentinel_proxy.errors import SettingsError


def home() -> Path:
    """`SENTINEL_HOME`, created if need be and closed to other users."""
    folder = Path(os.environ.get("SENTINEL_HOME") or platformdirs.user_data_dir("sentinel-proxy"))
    try:
        folder = folder.expanduser()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise SettingsError(f"SENTINEL_HOME: cannot use {folder}: {error.strerror}") from error
    except RuntimeError as error:
        raise SettingsError(f"SENTINEL_HOME: cannot use {folder}: {error}") from error
    return folder.resolve()
