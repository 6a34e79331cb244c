"""The roots that the guard and the agent trust, and the variables through which each runtime finds them."""

import hashlib
import os
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import certifi
import platformdirs

from sentinel_proxy.errors import SettingsError
from sentinel_proxy.hosts.mitm.authority import certificates

# Each replaces its runtime's roots, so each gets the whole bundle.
BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
    "CODEX_CA_CERTIFICATE",
    "DENO_CERT",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "HTTPLIB2_CA_CERTS",
    "NIX_SSL_CERT_FILE",
)
# Node and Bun add this one to their own roots.
NODE_VARIABLE = "NODE_EXTRA_CA_CERTS"

_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


@dataclass(frozen=True, slots=True)
class Exported:
    """The public files of one CA."""

    certificate: Path
    bundle: Path

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """What makes each runtime trust the CA, and still trust all that it did in `environment`."""
        # Node parses the file at every start, so it gets the short one where that loses nothing.
        for_node = self.bundle if environment.get(NODE_VARIABLE) else self.certificate
        return {NODE_VARIABLE: str(for_node)} | dict.fromkeys(BUNDLE_VARIABLES, str(self.bundle))


def public_folder(ca: bytes) -> Path:
    """Where a CA's public files go unless the user names a place."""
    return platformdirs.user_cache_path("sentinel-proxy") / f"ca-{_digest(ca)}"


def export(ca: bytes, folder: Path, environment: Mapping[str, str]) -> Exported:
    """Write the CA's certificate, and a bundle of it with every root that is trusted in `environment`."""
    exported = Exported(folder / "sentinel-ca.pem", folder / "sentinel-bundle.pem")
    _write(exported.certificate, ca)
    _write(exported.bundle, ca + _roots(ca, environment))
    return exported


def upstream_roots(home: Path, ca: bytes, environment: Mapping[str, str]) -> Path:
    """A file of the roots that servers are verified against. It lies where the agent may not write."""
    roots = _roots(ca, environment)
    file = home / "roots" / f"{_digest(roots)}.pem"
    _write(file, roots)
    return file


def _roots(ca: bytes, environment: Mapping[str, str]) -> bytes:
    found: list[bytes] = []
    for file in dict.fromkeys(_root_files(environment)):
        # A variable that names a missing file gave its runtime no roots either.
        with suppress(OSError):
            found += certificates(file)
    return b"".join(root for root in dict.fromkeys(found) if root not in ca)


def _root_files(environment: Mapping[str, str]) -> Iterator[Path]:
    named = (environment.get(name) for name in (NODE_VARIABLE, *BUNDLE_VARIABLES))
    system = (ssl.get_default_verify_paths().openssl_cafile, *_SYSTEM_BUNDLES, certifi.where())
    yield from map(Path, filter(None, (*named, *system)))
    for folder in filter(None, environment.get("SSL_CERT_DIR", "").split(os.pathsep)):
        yield from sorted(Path(folder).glob("*.[0-9]"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _write(file: Path, content: bytes) -> None:
    """Replace a file in one step, since running programs may be reading it."""
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(file)
    except OSError as error:
        raise SettingsError(f"cannot write {file}: {error.strerror}") from error
