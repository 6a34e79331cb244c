"""The arguments that the ways in share, and mitmproxy's options from them."""

import argparse
import os
from pathlib import Path

from sentinel_proxy.cli.given import folder
from sentinel_proxy.cli.launch import trust
from sentinel_proxy.hosts.mitm.authority import DEFAULT_CONFDIR


def add_confdir(parser: argparse.ArgumentParser) -> None:
    """Add `--confdir`."""
    parser.add_argument(
        "--confdir", default=DEFAULT_CONFDIR, metavar="FOLDER", help="where the CA is kept (default: %(default)s)"
    )
    parser.set_defaults(set=[])


def add_mitmproxy(parser: argparse.ArgumentParser) -> None:
    """Add `--confdir` and `--set`."""
    add_confdir(parser)
    parser.add_argument("--set", action="append", default=[], metavar="OPTION=VALUE", help="set a mitmproxy option")


def given(args: argparse.Namespace, name: str) -> str | None:
    """The last value that `--set` gave an option."""
    values = [value for option, _, value in (setting.partition("=") for setting in args.set) if option == name]
    return str(values[-1]) if values else None


def confdir(args: argparse.Namespace) -> Path:
    """The CA's folder."""
    return folder(given(args, "confdir") or args.confdir)


def for_mitmproxy(args: argparse.Namespace, home: Path, ca: bytes, **defaults: object) -> list[str]:
    """mitmproxy's options as `name=value`: a command's defaults, and over them what `--set` says."""
    defaults |= {
        "termlog_verbosity": "warn",
        "sentinel_upstream": "true",
        "ssl_verify_upstream_trusted_ca": trust.upstream_roots(home, ca, os.environ),
    }
    kept = [f"{name}={value}" for name, value in defaults.items() if given(args, name) is None]
    others = [setting for setting in args.set if not setting.startswith("confdir=")]
    return [f"confdir={confdir(args)}", *kept, *others]
