"""`sentinel-proxy certs`: the CA's public certificate, and a bundle of it with the system's roots."""

import argparse
import os
import shlex
from pathlib import Path

from sentinel_proxy.cli import given
from sentinel_proxy.cli.launch import options, trust
from sentinel_proxy.errors import SettingsError
from sentinel_proxy.home import home
from sentinel_proxy.hosts.mitm import authority


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help="where to (default: the cache folder)")
    options.add_confdir(parser)


def run(args: argparse.Namespace) -> int:
    """Write the two files, and print the variables that name them. Nothing is installed."""
    confdir = options.confdir(args)
    ca = authority.certificate(confdir)
    folder = given.folder(args.folder or trust.public_folder(ca))
    for private in (home(), confdir):
        if folder.is_relative_to(private):
            raise SettingsError(f"{folder} lies in {private}, which agents may not read. Name another folder.")
    exported = trust.export(ca, folder, os.environ)
    print(f"# The CA's certificate: {exported.certificate}")
    print(f"# The same with this system's roots: {exported.bundle}")
    for name, value in exported.variables(os.environ).items():
        print(f"export {name}={shlex.quote(value)}")
    return 0
