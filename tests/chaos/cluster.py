"""Two web and two worker processes, on a PostgreSQL and a Redis of their own."""

import json
import os
import random
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil

from tests.support.client import PASSWORD, Person, Site
from tests.support.http_server import free_port
from tests.support.served import FIRST_START_SECONDS
from tests.support.servers import PostgreSQL, Redis
from tests.support.waiting import eventually

CHECKOUT = Path(__file__).resolve().parents[2]
COMMAND = [sys.executable, "-m", "tests.chaos.wrapper"]


def environment_with(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("COWORK_", "PYTEST_"))}
    own = {f"COWORK_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | own | {"PYTHONPATH": str(CHECKOUT)}


def errors_in(log):
    with log.open() as lines:
        return [json.loads(line) for line in lines if '"level":"error"' in line or '"level":"critical"' in line]


class Process:
    def __init__(self, cluster, name, *arguments):
        self.cluster, self.name, self.arguments = cluster, name, arguments
        self.log = cluster.folder / f"{name}.log"

    def start(self):
        with self.log.open("a") as log:
            self.log_start = log.tell()
            self.process = subprocess.Popen(
                [*COMMAND, *self.arguments],
                cwd=self.cluster.folder,
                env=self.cluster.environment,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self):
        def greeted():
            with self.log.open("rb") as log:
                log.seek(self.log_start)
                said = log.read()
            assert self.process.poll() is None, said.decode()
            return b" is running" in said

        eventually(greeted, FIRST_START_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20


class Cluster(Site):
    """All four processes start at once, on an empty database."""

    def __init__(self, folder, *, lease, unfenced=False, **settings):
        super().__init__()
        self.folder, self.lease, self.ports = Path(folder), lease, [free_port(), free_port()]
        self.postgresql, self.redis = PostgreSQL(), Redis()
        self.environment = environment_with(
            data_dir=self.folder / "data",
            database_url=self.postgresql.url,
            redis_url=self.redis.url,
            lease_seconds=lease,
            **settings,
        ) | {"CHAOS_UNFENCED": "1" if unfenced else ""}
        self.webs = [Process(self, f"web-{n}", "web", "--port", str(port)) for n, port in enumerate(self.ports, 1)]
        self.workers = [Process(self, f"worker-{n}", "worker") for n in (1, 2)]
        self.processes = self.webs + self.workers

    @property
    def url(self):
        """As a load balancer that knows nothing of the processes' health."""
        return f"http://127.0.0.1:{random.choice(self.ports)}"

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(self.postgresql)
            stack.enter_context(self.redis)
            for each in self.processes:
                each.start()
                stack.callback(each.kill)
            for each in self.processes:
                each.wait_until_ready()
            eventually(self.healthy)
            self._set_up()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def healthy(self):
        with suppress(httpx.TransportError):
            return all(self.http.get(f"http://127.0.0.1:{port}/healthz").is_success for port in self.ports)

    def _set_up(self):
        token = self.webs[0].log.read_text().partition("/setup?token=")[2].split()[0]
        account = {"email": "admin@example.com", "name": "管理員", "password": PASSWORD, "token": token}
        httpx.post(f"{self.url}/api/v1/setup", json=account, trust_env=False, timeout=30).raise_for_status()
        self.admin = Person(self, account["email"])
