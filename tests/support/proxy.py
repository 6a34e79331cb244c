"""A real `mitmdump` with the addon, in a process of its own."""

import os
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path

import httpx
import orjson

from sentinel_proxy.store import Store
from tests.support.provider import free_port

ROOT = Path(__file__).parents[2]
ADDON = ROOT / "addons" / "sentinel.py"


class Proxy:
    """`folder` gets its home, its CA and its output. `trusts` is the file of the provider's CA."""

    def __init__(self, folder, trusts, config="", options=(), env=None, scripts=(ADDON,), program="mitmdump"):
        self.home, self.confdir, self._output = folder / "home", folder / "ca", folder / "output"
        self.home.mkdir(parents=True, exist_ok=True)
        (self.home / "config.toml").write_text(f"console_port = 0\n{config}")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ca_file = self.confdir / "mitmproxy-ca-cert.pem"
        self._command = [Path(sys.executable).with_name(program), "--listen-host", "127.0.0.1", "-p", str(self.port)]
        quiet = ["flow_detail=0"] if program == "mitmdump" else ["web_open_browser=false"]
        for option in (f"confdir={self.confdir}", f"ssl_verify_upstream_trusted_ca={trusts}", *quiet, *options):
            self._command += ["--set", option]
        for script in scripts:
            self._command += ["-s", script]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SENTINEL_", "TYPESAFE_", "AWS_"))}
        self._env = inherited | {"SENTINEL_HOME": str(self.home), "PYTHONUNBUFFERED": "1", **(env or {})}
        self.process = None

    def start(self):
        with self._output.open("ab") as output:
            self.process = subprocess.Popen(
                self._command, env=self._env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        deadline = time.monotonic() + 60
        while not self._ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"The proxy did not start:\n{self.output}")
            time.sleep(0.02)
        self.tls = ssl.create_default_context(cafile=self.ca_file)
        return self

    def _ready(self):
        if not self._card.exists() and any(str(part).endswith("sentinel.py") for part in self._command):
            return False
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    @property
    def _card(self):
        return self.home / "guards" / f"{self.process.pid}.json"

    @property
    def console(self):
        """The console's URL, without its token."""
        return orjson.loads(self._card.read_bytes())["console"]

    @property
    def output(self):
        return self._output.read_text(errors="replace")

    def client(self, **options):
        return httpx.AsyncClient(**{"proxy": self.url, "verify": self.tls, "timeout": 30, "trust_env": False} | options)

    async def store(self, url=""):
        """The proxy's store, opened from this process. Close it."""
        return await Store.open(url, self.home)
