"""Runs the agent so that the terminal, the signals and the exit status are its own."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT)

_OTHER_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_PR_SET_PDEATHSIG = 1
_PR_SET_DUMPABLE = 4
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: 0


def keep_memory_private() -> None:
    """On Linux, close this process's memory and environment to other processes of the same user."""
    _prctl(_PR_SET_DUMPABLE, ctypes.c_ulong(0))


def start(argv: Sequence[str], environment: Mapping[str, str], ignoring: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    """Start a program with our terminal and open files. On Linux it gets a hang-up if this process is killed."""

    def prepare() -> None:
        _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGHUP))
        for number in ignoring:
            signal.signal(number, signal.SIG_IGN)

    # With no terminal to share, a group of its own keeps a signal to our group from reaching it twice.
    group = None if _has_terminal() else 0
    return subprocess.Popen(argv, env=environment, close_fds=False, process_group=group, preexec_fn=prepare)


def failed_to_start(program: str, error: OSError) -> int:
    """Say why a program did not start, and return the status that a shell gives for it."""
    print(f"sentinel-proxy: cannot run {program}: {error.strerror}", file=sys.stderr)
    return 127 if isinstance(error, FileNotFoundError) else 126


@contextmanager
def forwarding(send: Callable[[int], None]) -> Iterator[None]:
    """Pass on the signals that this process gets, except those that the keyboard has sent the agent as well."""

    def forward(number: int, _: object) -> None:
        if number not in KEYBOARD_SIGNALS or not _has_keyboard():
            with suppress(ProcessLookupError):
                send(number)

    # An ignored signal, as under nohup, stays ignored.
    numbers = [number for number in (*KEYBOARD_SIGNALS, *_OTHER_SIGNALS) if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, forward) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def attend(agent: subprocess.Popen[bytes], collect_orphans: bool = False) -> int:
    """Pass signals on to a program that `start` started until it ends, and return its status as a shell would."""
    with forwarding(lambda number: _deliver(agent.pid, number)):
        while agent.returncode is None:
            pid, status = os.waitpid(-1 if collect_orphans else agent.pid, os.WUNTRACED)
            if pid == agent.pid and not os.WIFSTOPPED(status):
                agent.returncode = os.waitstatus_to_exitcode(status)
            elif pid == agent.pid and _has_terminal():
                # An agent that reads Ctrl-Z as a key stops only itself, and the shell waits for the whole job.
                os.kill(0, signal.SIGTSTP)
    return shell_status(agent.returncode)


def shell_status(code: int) -> int:
    """An exit code, or 128 plus the number of the signal that ended the process."""
    return code if code >= 0 else 128 - code


def _deliver(pid: int, number: int) -> None:
    (os.killpg if os.getpgid(pid) == pid and not _has_terminal() else os.kill)(pid, number)


def _has_terminal() -> bool:
    return _foreground_group() is not None


def _has_keyboard() -> bool:
    return _foreground_group() == os.getpgrp()


def _foreground_group() -> int | None:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno())
    except OSError:
        return None
