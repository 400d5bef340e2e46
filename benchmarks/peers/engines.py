"""Each engine with servers of its own, so that all that it costs is counted, and nothing of another's."""

import asyncio
import itertools
import json
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import asyncpg
import httpx
import psutil

from backend.conversations.outputs import RECORD_OUTPUT
from backend.everyday.always import CURRENT_TIME, READ_MORE
from backend.task_mode.sidebar_tools import DELEGATE
from backend.toolbox.catalogue import TOOLBOX
from benchmarks.figure import cpu_of
from benchmarks.peers.work import INSTRUCTIONS, REQUEST, TOOLS, prose
from tests.support import servers
from tests.support.client import Team
from tests.support.http_server import free_port
from tests.support.served import Served
from tests.support.waiting import eventually

TASKS_A_PERSON = 5
_names = (f"job-{number}" for number in itertools.count())


def started(stack, module, *arguments):
    command = [sys.executable, "-m", f"benchmarks.peers.{module}", *map(str, arguments)]
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    return process


class Model:
    def __init__(self, stack):
        started(stack, "model", port := free_port())
        eventually(lambda: servers.accepts(port))
        self.api_base = f"http://127.0.0.1:{port}/v1"
        self.http = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=900))


class Engine:
    pages = ("page",)

    def __init__(self, model):
        self.model, self.pids, self.postgresql = model, [], None

    def with_postgresql(self, stack):
        self.postgresql = stack.enter_context(servers.PostgreSQL())
        self.pids.append(int(Path(self.postgresql.folder, "data/postmaster.pid").read_text().split()[0]))
        return self.postgresql.url

    def do(self, tasks, at_once=1, **settings):
        """Return the model's report on the last batch, with the gaps and rounds of all."""
        gaps, rounds = [], 0
        for _ in range(tasks // at_once):
            self.model.http.post("/begin", json={"tasks": at_once, "pages": self.pages, **settings})
            began = time.monotonic()
            self.start(list(itertools.islice(_names, at_once)))
            report = self.model.http.get("/report").json()
            self.finish()
            gaps, rounds = gaps + report["gaps"], rounds + report["rounds"]
        return report | {"gaps": gaps, "rounds": rounds, "seconds": report["last_answer"] - began}

    def finish(self):
        """Asking Cowork would cost CPU that no person causes. So every engine is left until it has gone quiet, which
        also lets each begin its next task equally cold."""
        used = None
        while used is None or cpu_of(self.process.pid) - used > 0.001:
            used = cpu_of(self.process.pid)
            time.sleep(0.03)

    def _processes(self):
        return [
            each for pid in self.pids for each in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True))
        ]

    def cpu(self):
        """Of every process, and of their children that have ended."""
        total = 0
        for process in self._processes():
            with suppress(psutil.Error, OSError):
                total += cpu_of(process.pid) + sum(process.cpu_times()[2:4])
        return total

    def memory(self):
        return psutil.Process(self.process.pid).memory_info().rss

    def stored_bytes(self):
        """Tables with their indexes, once dead rows are gone."""

        async def measure():
            connection = await asyncpg.connect(self.postgresql.url)
            await connection.execute("VACUUM FULL")
            size = await connection.fetchval("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables")
            await connection.close()
            return int(size)

        return asyncio.run(measure())


class Peer(Engine):
    def __init__(self, stack, model, name, module):
        super().__init__(model)
        subtask = [RECORD_OUTPUT, CURRENT_TIME, READ_MORE, *(TOOLBOX[each] for each in TOOLS)]
        tools = {"coordinator": [DELEGATE.definition], "subtask": [each.definition for each in subtask]}
        self.name, self.process = (
            name,
            started(stack, module, self.with_postgresql(stack), model.api_base, json.dumps(tools)),
        )
        self.pids.append(self.process.pid)
        assert self.process.stdout.readline() == "ready\n"

    def start(self, names):
        print(*names, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "done\n", f"{self.name} has failed"


class Cowork(Engine):
    """`cowork serve` through its API, with a quiet time of 0 in place of 「現在開始」."""

    def __init__(self, stack, model, folder, *, embedded=False, people=1, provider="openai", **options):
        super().__init__(model)
        self.name, settings = "Cowork, embedded" if embedded else "Cowork", {"task_quiet_seconds": 0}
        if not embedded:
            redis = stack.enter_context(servers.Redis())
            settings |= {"database_url": self.with_postgresql(stack), "redis_url": redis.url}
            self.pids.append(redis.process.pid)
        folder.mkdir()
        self.site = stack.enter_context(Served(folder, **settings, **options)).set_up()
        self.process, team = self.site.process, Team(self.site, model)
        self.pids.append(self.process.pid)
        if provider != "openai":
            team.default_model = team.add_model(litellm_model=f"{provider}/m")
        self.people = [team.me, *(team.person() for _ in range(people - 1))]
        self.agent = team.agent(instructions=INSTRUCTIONS, tools=TOOLS, task_credit_cap=10**6)
        team.me.share(self.agent, {f"user:{each.id}": "view" for each in self.people[1:]})
        for each in self.people:
            team.admin.patch(f"/users/{each.id}", weekly_credits=10**8, monthly_credits=10**8)
        self.pages = [team.me.post("/documents", title=f"Notes {n}", markdown=prose(n, 1000))["id"] for n in range(50)]
        for page in self.pages:
            team.me.share(page, {f"agent:{self.agent}": "view"})

    def start(self, names):
        def post(place):
            text = f"{names[place]}: {REQUEST}"
            return self.people[place // TASKS_A_PERSON].post(
                "/conversations", agent_id=self.agent, mode="task", text=text
            )

        with ThreadPoolExecutor(8) as threads:
            self.latest, *_ = threads.map(post, range(len(names)))

    def check(self):
        messages = self.people[0].all(f"/conversations/{self.latest['id']}/messages")
        assert [each["kind"] for each in messages] == ["text", "goal_done"], messages
        assert 'cowork_tasks{state="working"} 0.0' in self.site.metrics()
        assert '"level":"error"' not in self.site.log.read_text()

    def stored_bytes(self):
        if self.postgresql:
            return super().stored_bytes()
        with closing(sqlite3.connect(self.site.folder / "data/cowork.sqlite3")) as db:
            pages, free, size = (
                db.execute(f"PRAGMA {each}").fetchone()[0] for each in ("page_count", "freelist_count", "page_size")
            )
        return (pages - free) * size
