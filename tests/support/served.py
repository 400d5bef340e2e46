"""`cowork serve`, as an operator runs it."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support import watchdog
from tests.support.client import PASSWORD, Person, Site
from tests.support.http_server import free_port
from tests.support.waiting import eventually

COWORK = str(Path(sys.executable).with_name("cowork"))
WATCHED_COWORK = (sys.executable, "-P", watchdog.__file__)  # a `command` that notes what blocks its event loop
METRICS_TOKEN = "for-prometheus"
FIRST_START_SECONDS = 600  # it builds the pages


class Served(Site):
    """`settings` are `COWORK_*` names without the prefix, in lower case."""

    def __init__(self, folder, command=(COWORK,), environment=None, role="serve", **settings):
        super().__init__()
        self.role, settings = role, {"metrics_token": METRICS_TOKEN, **settings}
        self.folder, self.command, self.port = Path(folder), command, free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder / "log"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("COWORK_", "PYTEST_"))}
        own = {
            f"COWORK_{name.upper()}": str(value)
            for name, value in {"data_dir": self.folder / "data", **settings}.items()
        }
        self.environment = inherited | own | (environment or {})

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self.log.open("a") as log:
            command = [*self.command, self.role, "--port", str(self.port)]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=log, stderr=log)
        eventually(self._ready, FIRST_START_SECONDS)

    def _ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get(f"{self.url}/healthz").is_success or self.role == "web"  # it may have no worker yet

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _command(self, arguments, given):
        command = [*self.command, *arguments]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            input=given,
            capture_output=True,
            text=True,
            check=False,
            timeout=FIRST_START_SECONDS,
        )

    def run(self, *arguments, given=""):
        """Run another of Cowork's commands with this site's settings, and return what it printed."""
        done = self._command(arguments, given)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def refusal(self, *arguments, given=""):
        done = self._command(arguments, given)
        assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stdout + done.stderr
        return done.stdout + done.stderr

    def take_stalls(self):
        """Describe, once, each time that the event loop has been blocked. Only `WATCHED_COWORK` notes any."""
        if not (reports := self.folder / watchdog.REPORTS).exists():
            return []
        return reports.replace(reports.with_suffix(".taken")).read_text().strip().split("\n\n")

    def metrics(self):
        return self.http.get(f"{self.url}/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}).text

    @property
    def setup_link(self):
        return re.findall(r"http\S+/setup\?token=\w+", self.log.read_text())[-1]

    def set_up(self):
        """Make the first super admin, by the printed link."""
        account = {"email": "admin@example.com", "name": "管理員", "password": PASSWORD}
        httpx.post(
            f"{self.url}/api/v1/setup", json=account | {"token": self.setup_link.partition("=")[2]}, trust_env=False
        ).raise_for_status()
        self.admin = Person(self, account["email"])
        return self
