"""The guard as a process beside the agent, which lives exactly as long as `run`.

It has no terminal, so Ctrl-C does not reach it. One socket joins the two: the order goes down it, keys included, the
port comes back, and when it closes for any reason the guard stops.
"""

import gc
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from sentinel_proxy.cli.launch.foreground import keep_memory_private
from sentinel_proxy.errors import SentinelError
from sentinel_proxy.hosts.mitm.providers import HeldKey

LOG_FILE = "proxy.log"

_LARGEST_LOG = 1 << 20
_SECONDS_TO_STOP = 10


class Sidecar:
    """Starts loading at once, and listens when it is told how."""

    def __init__(self, home: Path, environment: Mapping[str, str]) -> None:
        self.stopped_early = False
        """Whether the guard had ended before it was told to. Known once the block is left."""
        self._log = home / LOG_FILE
        if self._log.exists() and self._log.stat().st_size > _LARGEST_LOG:
            self._log.replace(self._log.with_suffix(".old"))
        self._line, far_end = socket.socketpair()
        with far_end, self._log.open("ab") as log:
            self._log_start = log.tell()
            # -P keeps the project's folder, which the agent can write to, off the module path.
            command = [sys.executable, "-P", "-u", "-m", __name__]
            self._process = subprocess.Popen(
                command, env=environment, stdin=far_end.fileno(), stdout=log, stderr=log, start_new_session=True
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stopped_early = self._process.poll() is not None
        self._line.close()
        try:
            self.stopped_early |= self._process.wait(_SECONDS_TO_STOP) < 0
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def listen(self, options: Sequence[str], keys: Sequence[HeldKey]) -> int:
        """Start the guard with these mitmproxy options, and return its port once it is ready."""
        with suppress(OSError), self._line.makefile("rb") as answers:
            self._line.sendall(pickle.dumps((options, keys)))
            if port := answers.readline():
                return int(port)
        self._process.wait()
        with self._log.open("rb") as log:
            log.seek(self._log_start)
            raise SentinelError(f"the guard did not start: {log.read().decode(errors='replace').strip()}")


def _main() -> None:
    keep_memory_private()
    # Loading makes next to no garbage. The master turns collection on again.
    gc.disable()
    from sentinel_proxy.hosts.mitm import master

    line = socket.socket(fileno=sys.stdin.fileno())

    def ready(guard: master.Listening) -> None:
        def stop_with_run() -> None:
            with suppress(OSError):
                line.sendall(b"%d\n" % guard.port)
                line.recv(1)
            guard.stop()

        threading.Thread(target=stop_with_run, daemon=True).start()

    try:
        options, keys = pickle.load(line.makefile("rb"))
    except EOFError:
        return
    try:
        master.serve(options, ready, keys=keys)
    except SentinelError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
