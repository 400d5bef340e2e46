"""The other person. They have a process and a model of their own, so that making the load does not slow their clock."""

import multiprocessing
import time
from contextlib import contextmanager

from benchmarks.figure import timed
from benchmarks.tables import TOTAL, orders
from tests.support.client import Person, Site, Team
from tests.support.files import delimited
from tests.support.model import ScriptedModel

READ = "a plain read"
CHAT = "a chat's first round"
QUERY = "a small query"
UPLOAD = "a small upload"
PAUSE_SECONDS = 0.02


def _requests(team):
    """Each makes one light request, and returns the seconds that it waited."""
    me, agent = team.me, team.agent()
    table = me.upload("/tables/import", delimited(orders(100)))["id"]
    team.admin.patch(f"/users/{me.id}", unlimited_credits=True)

    def chat():
        began = time.monotonic()
        team.conversation(agent=agent, mode="chat")
        (asked := team.model.take("chat")).say("Hello.")
        return asked.at - began

    return {
        READ: lambda: timed(lambda: me.get("/conversations", limit=10)),
        CHAT: chat,
        QUERY: lambda: timed(lambda: me.post(f"/tables/{table}/query", **TOTAL)),
        UPLOAD: lambda: timed(lambda: me.attach(b"A few words.")),
    }


def _serve(url, pipe):
    site = Site()
    site.url = url
    site.admin = Person(site, "admin@example.com")
    with ScriptedModel() as model:
        requests = _requests(Team(site, model))
        while names := pipe.recv():
            for name in names * 3:  # to warm up
                requests[name]()
            pipe.send("begun")
            waits = {name: [] for name in names}
            while not pipe.poll(PAUSE_SECONDS):
                for name in names:
                    waits[name].append(requests[name]())
            pipe.recv()
            pipe.send(waits)


class Bystander:
    def __init__(self, site):
        self._pipe, self._theirs = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("spawn").Process(target=_serve, args=(site.url, self._theirs))

    def __enter__(self):
        self._process.start()
        self._theirs.close()  # so that its death ends our wait
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join()

    @contextmanager
    def asking(self, *names):
        """Makes these requests in turn for as long as the block lasts. The dictionary then has their waits, by name."""
        self._pipe.send(names)
        self._pipe.recv()
        yield (waits := {})
        self._pipe.send("end")
        waits.update(self._pipe.recv())
