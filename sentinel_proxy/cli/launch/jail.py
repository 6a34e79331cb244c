"""`run --jail`: a bubblewrap sandbox whose only way out is the proxy.

The agent gets its own network, processes and devices. It may write to the project, the home folder and the temporary
folders. The guard's files are hidden or read-only, and so is every socket through which it could ask another program
to act for it.
"""

import errno
import json
import os
import platform
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import sentinel_proxy
from sentinel_proxy.cli.launch import foreground, relay
from sentinel_proxy.errors import SentinelError

_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--as-pid-1")
_BASE = ("--ro-bind", "/", "/")
_PRIVATE = ("--proc", "/proc", "--dev", "/dev")
_WAY_OUT = "/dev/sentinel-proxy"
# machine: (its number in seccomp's data, the number of ioctl)
_MACHINES = {"x86_64": (0xC000003E, 16), "aarch64": (0xC00000B7, 29)}
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C


class Jail:
    """Raises SentinelError where no such sandbox can be had. There is no weaker one to fall back on."""

    def __init__(self, hidden: Sequence[Path]) -> None:
        if sys.platform != "linux" or platform.machine() not in _MACHINES:
            raise SentinelError(f"--jail needs Linux on {' or '.join(_MACHINES)}")
        if not (program := shutil.which("bwrap")):
            raise SentinelError("--jail needs bubblewrap: install the package of that name")
        trial = [program, *_ISOLATION, *_BASE, *_PRIVATE, sys.executable, "--version"]
        if (result := subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True)).returncode:
            raise SentinelError(f"--jail: bubblewrap cannot make a sandbox here: {result.stderr.strip()}")
        for folder in hidden:
            if Path.cwd().is_relative_to(folder):
                raise SentinelError(f"--jail: the project lies in {folder}, which the jail hides")
        self._program = program
        self._hidden = hidden

    def run(self, argv: Sequence[str], environment: Mapping[str, str], port: int, scratch: Path) -> int:
        """Run the agent to its end, with the proxy on the same `port` as outside. `scratch` is shown read-only."""
        mounts = list(self._mounts(scratch))
        way_out = socket.create_server(str(scratch / "proxy"), family=socket.AF_UNIX)
        report, reporting = os.pipe()
        with way_out, tempfile.TemporaryFile(buffering=0) as rules, os.fdopen(report) as reported:
            rules.write(_no_typing())
            rules.seek(0)
            for descriptor in (rules.fileno(), reporting):
                os.set_inheritable(descriptor, True)
            command = [self._program, *_ISOLATION, *mounts, "--bind", str(scratch / "proxy"), _WAY_OUT]
            command += ["--chdir", str(Path.cwd()), "--seccomp", str(rules.fileno()), "--info-fd", str(reporting), "--"]
            command += [sys.executable, "-P", "-m", f"{__package__}.warden", _WAY_OUT, str(port), *argv]
            # Ctrl-C is for the agent. It would end bubblewrap, and the jail with it.
            jail = foreground.start(command, environment, ignoring=foreground.KEYBOARD_SIGNALS)
            os.close(reporting)
            relay.serve(way_out, lambda _: socket.create_connection(("127.0.0.1", port)))
            warden = json.loads(reported.read() or "{}").get("child-pid", jail.pid)
            with foreground.forwarding(lambda number: os.kill(warden, number)):
                return foreground.shell_status(jail.wait())

    def _mounts(self, scratch: Path) -> Iterator[str]:
        writable = _existing(Path.home(), Path.cwd(), Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"))
        code = (Path(sentinel_proxy.__file__).parent, Path(sys.prefix), Path(sys.base_prefix))
        fixed = _existing(*code, scratch, Path("/run/current-system"))
        hidden = _existing(*self._hidden, Path("/run"))
        # A mount point cannot be renamed. Without these, moving a parent aside would free the guard's paths.
        pinned = [parent for path in (*fixed, *hidden) for parent in path.parents if _within(parent, writable)]
        plan = {path: "--bind" for path in pinned if not _within(path, (*fixed, *hidden))}
        plan |= dict.fromkeys(writable, "--bind") | dict.fromkeys(fixed, "--ro-bind") | dict.fromkeys(hidden, "--tmpfs")
        yield from _BASE
        for path, kind in sorted(plan.items()):
            yield from (kind, str(path)) if kind == "--tmpfs" else (kind, str(path), str(path))
        for path in _listening_sockets():
            if not _within(path, (*hidden, Path("/dev"))):
                yield from ("--ro-bind", os.devnull, str(path))
        yield from _PRIVATE


def _existing(*folders: Path) -> list[Path]:
    return [folder.resolve() for folder in folders if folder.is_dir()]


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _listening_sockets() -> set[Path]:
    """Sockets in the file system, such as Docker's and tmux's. A network namespace does not cut them off."""
    found = set()
    for row in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines():
        if (path := Path(row.split(maxsplit=7)[-1])).is_absolute():
            with suppress(OSError):
                if path.is_socket():
                    found.add(path.resolve())
    return found


def _no_typing() -> bytes:
    """A seccomp filter that refuses to push keystrokes into the terminal, which the user's shell would run later."""
    machine, ioctl = _MACHINES[platform.machine()]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    # (operation, steps to skip if true, steps to skip if false, operand)
    program = (
        (load, 0, 0, 4),
        (if_equal, 0, 7, machine),
        (load, 0, 0, 0),
        (if_at_least, 5, 0, 0x40000000),  # x32 numbers its calls from here
        (if_equal, 0, 3, ioctl),
        (load, 0, 0, 24),
        (if_equal, 2, 0, _TIOCSTI),
        (if_equal, 1, 0, _TIOCLINUX),
        (answer, 0, 0, 0x7FFF0000),  # allow
        (answer, 0, 0, 0x00050000 | errno.EPERM),
    )
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
