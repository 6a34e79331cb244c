"""Real PostgreSQL and HAProxy, in temporary folders on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.provider import free_port


def program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is missing; `make test-team` installs it"
    return found


class Postgres:
    """PostgreSQL refuses to run as root, so root runs it as `nobody`."""

    def __init__(self):
        self._folder, self._port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=sentinel", "--encoding=UTF8", "--no-sync")
        self._databases = 0

    def new_database(self):
        self._databases += 1
        name = f"store{self._databases}"
        subprocess.run(
            [program("createdb"), "-h", "127.0.0.1", "-p", str(self._port), "-U", "sentinel", name], check=True
        )
        return f"postgresql://sentinel@127.0.0.1:{self._port}/{name}"

    def start(self):
        options = f"-p {self._port} -k '' -c listen_addresses=127.0.0.1 -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)
        return self

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, name, *arguments):
        command = [program(name), "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def haproxy(folder, nodes):
    """A round-robin TCP balancer over (proxy port, health port) pairs. Yields its port."""
    port = free_port()
    lines = ["defaults", "mode tcp", "timeout connect 2s", "timeout client 5m", "timeout server 5m"]
    lines += ["option redispatch 1", "listen sentinel", f"bind 127.0.0.1:{port}", "balance roundrobin"]
    lines += ["option httpchk GET /healthz"]
    lines += [f"server n{proxy} 127.0.0.1:{proxy} check port {health} inter 200ms" for proxy, health in nodes]
    (folder / "haproxy.cfg").write_text("\n".join(lines) + "\n")
    process = subprocess.Popen([program("haproxy"), "-db", "-q", "-f", folder / "haproxy.cfg"])
    try:
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield port
    finally:
        process.kill()
        process.wait()
