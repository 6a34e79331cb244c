"""mitmproxy's certificate authority. Reading its public half needs no import of mitmproxy."""

import fcntl
import os
import re
from pathlib import Path

from sentinel_proxy.errors import SettingsError

DEFAULT_CONFDIR = "~/.mitmproxy"
KEY_FILE = "mitmproxy-ca.pem"

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")


def certificates(file: Path) -> list[bytes]:
    """The certificates in a PEM file, and nothing else that it holds."""
    return [block.replace(b"\r", b"") + b"\n" for block in _CERTIFICATE.findall(file.read_bytes())]


def certificate(confdir: Path) -> bytes:
    """The CA's public certificate. The CA is made if `confdir` has none."""
    try:
        confdir.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(confdir, os.O_RDONLY)
        try:
            # Two guards that start together must not each make their own.
            fcntl.flock(folder, fcntl.LOCK_EX)
            if not (confdir / KEY_FILE).exists():
                _create(confdir)
            found = certificates(confdir / KEY_FILE)
        finally:
            os.close(folder)
    except OSError as error:
        raise SettingsError(f"confdir: cannot use {error.filename or confdir}: {error.strerror}") from error
    if not found:
        raise SettingsError(f"{confdir / KEY_FILE} holds no certificate. Delete it, and a new CA is made.")
    return b"".join(found)


def _create(confdir: Path) -> None:
    from mitmproxy import certs, options

    certs.CertStore.create_store(confdir, options.CONF_BASENAME, options.KEY_SIZE)
