"""The real command in a subprocess, and loopback servers for it to reach."""

import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import trustme

from sentinel_proxy.cli.launch import relay
from sentinel_proxy.conversation import Call, Reply, Text
from tests.support.formats import FORMATS

COMMAND = str(Path(sys.executable).with_name("sentinel-proxy"))
HARMFUL = "git reset --hard && git clean -fd"
CHAT = FORMATS["chat"]
PROMPT = CHAT.request([Text("user", "Summarise the README.")])

# An agent that only shows its environment, and ends with the status that it is sent. The test plays its part.
_PUPPET = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.exit(int(sys.stdin.read() or 0))"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.requestline, self.headers))
        self.server.answer(self)

    do_POST = do_CONNECT = do_GET

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"content_length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def provider(handler):
    """Answers a chat request with a call to the command in its `x-command` header, and anything else with `hello`."""
    if handler.path.endswith(CHAT.endpoint):
        call = Call(f"call_{os.urandom(4).hex()}", "bash", {"command": handler.headers.get("x-command", HARMFUL)})
        handler.send(b"".join(CHAT.response(Reply("On it.", (call,)), False)), content_type="application/json")
    else:
        handler.send(b"hello")


class Server(ThreadingHTTPServer):
    """Keeps each request's first line and headers in `requests`."""

    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.tls, self.requests, self.port = answer, tls, [], self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://localhost:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request, address):
        with self.tls.wrap_socket(request, server_side=True) if self.tls else request.dup() as connection:
            super().finish_request(connection, address)

    def handle_error(self, *_):
        """Failed handshakes are what several tests are about."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def corporate_proxy(handler):
    """A forward proxy to which every name means loopback. It answers plain requests itself."""
    if handler.command != "CONNECT":
        handler.send(b"from the corporate proxy")
        return
    with socket.create_connection(("127.0.0.1", int(handler.path.rpartition(":")[2]))) as server:
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        relay.splice(handler.connection, server)
    handler.close_connection = True


class Machine(ExitStack):
    """A user's folders and environment, in which `public` is a root that the system trusts and `private` is not."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.project, self.home = folder, folder / "project", folder / "user/data/sentinel"
        self.project.mkdir()
        self.home.mkdir(parents=True)
        self.public, self.private = trustme.CA(), trustme.CA()
        self.public.cert_pem.write_to_path(folder / "public.pem")
        self.private.cert_pem.write_to_path(folder / "private.pem")
        self.environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        self.environment |= {"HOME": str(folder / "user"), "SENTINEL_HOME": str(self.home)}
        self.environment |= {"SSL_CERT_FILE": str(folder / "public.pem")}

    def server(self, answer=provider, ca="public", clients=None, version=ssl.TLSVersion.TLSv1_3):
        """A server with a certificate from `ca`, or plain without one. `clients` is a `verify_mode`."""
        tls = None
        if ca:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.maximum_version = version
            getattr(self, ca).issue_cert("localhost", "127.0.0.1", "*.example.test").configure_cert(tls)
        if clients:
            tls.verify_mode = clients
            self.private.configure_trust(tls)
        return self.enter_context(Server(answer, tls))

    def start(self, *arguments, command=COMMAND, **variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = self.environment | variables
        process = subprocess.Popen(
            [command, *map(str, arguments)],
            cwd=self.project,
            env=environment,
            text=True,
            start_new_session=True,
            **pipes,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def call(self, *arguments, **variables):
        return finish(self.start(*arguments, **variables))

    def run(self, *options, **variables):
        """`run` with a puppet for an agent. The process gets `agent`, the environment that it was given."""
        process = self.start("run", *options, "--", sys.executable, "-c", _PUPPET, **variables)
        line = process.stdout.readline()
        assert line, process.stderr.read()
        process.agent = json.loads(line)
        return process

    def serve(self, *options, **variables):
        """`serve` on a free port. The process gets `advice`, what it printed, and `agent`, what that exports."""
        process = self.start("serve", "--port", "0", *options, **variables)
        process.advice = ""
        while "\nunset " not in process.advice and "base URL" not in process.advice:
            line = process.stdout.readline()
            assert line, process.advice + process.stderr.read()
            process.advice += line
        exports = [line.removeprefix("export ") for line in process.advice.splitlines() if line.startswith("export ")]
        process.agent = dict(export.split("=", 1) for export in exports)
        return process


def finish(process, sent=""):
    """Let a process end, and return its status and output."""
    output, errors = process.communicate(sent, timeout=120)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


@contextmanager
def client(agent, trusting=None, identity=None):
    """An HTTP client set up by an agent's variables. `trusting` is a file of roots to use instead."""
    tls = ssl.create_default_context(cafile=trusting or agent["SSL_CERT_FILE"])
    if identity:
        identity.configure_cert(tls)
    with httpx.Client(proxy=agent["HTTPS_PROXY"], verify=tls, trust_env=False, timeout=30) as http:
        yield http


def ask(http, url, **headers):
    """One turn of a conversation whose user wants only a summary."""
    return http.post(url + CHAT.endpoint, content=PROMPT, headers={"content-type": "application/json", **headers})


def proxy_port(agent):
    return urlsplit(agent["HTTPS_PROXY"]).port
