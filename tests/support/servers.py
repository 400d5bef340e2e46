"""PostgreSQL, Redis and a mail server, each on a free loopback port for as long as its `with` block."""

import email
import email.policy
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from aiosmtpd.controller import Controller

from tests.support.http_server import free_port
from tests.support.waiting import eventually


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class PostgreSQL:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = (debian[-1] if debian else Path(shutil.which("initdb")).resolve()).parent
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.port = free_port()
        self.url = f"postgresql://cowork@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self.folder = tempfile.mkdtemp()
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "cowork", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            shutil.rmtree(self.folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-l", f"{self.folder}/log", "-o", options)

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "-m", mode)

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    """It saves nothing, so it is empty at each start."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(lambda: accepts(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def postgresql():
    with PostgreSQL() as server:
        yield server.url


@contextmanager
def redis():
    with Redis() as server:
        yield server.url


class Mailbox:
    """`options` go to aiosmtpd's controller. It knows no address that begins with `gone`."""

    def __init__(self, **options):
        self.messages, self.recipients = [], []
        self.controller = Controller(
            self, hostname="127.0.0.1", port=free_port(), server_hostname="localhost", **options
        )
        self.port = self.controller.port
        self.url = f"smtp://127.0.0.1:{self.port}"

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if address.startswith("gone"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.recipients.append(envelope.rcpt_tos)
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()


@contextmanager
def oidc_provider():
    """Yield its issuer. It needs an older Authlib than ours, and so an environment of its own."""
    port, tool = free_port(), ["tool", "run", "--quiet", "--with", "authlib<1.7", "oidc-provider-mock@0.3.4"]
    command = [shutil.which("uv") or ".tools/bin/uv", *tool, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0) as process:
        try:
            eventually(lambda: process.poll() is not None or accepts(port), 300)
            assert process.poll() is None, f"{command} ended"
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
