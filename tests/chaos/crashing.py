"""`python -m tests.chaos.crashing FD` serves the embedded backend on a socket, and dies at the commit it is told.

Each life is a fork of a process that has done the imports, so that a restart takes no seconds.
"""

import asyncio
import gc
import os
import socket
import sys
from collections import Counter

import sqlalchemy as sa
import uvicorn

from backend import lifetime
from backend.accounts.first_admin import setup_token
from backend.api.app import create_api
from backend.core import logs
from backend.core.database import Transaction
from backend.llm import library
from backend.worker.worker import working

CRASHED = 9


class Trap:
    """Counts the commits that change something, by the kind of job that makes them. Heartbeats are left out."""

    def __init__(self):
        self.place, self.commits, self.changes = None, Counter(), 0

    async def set(self, kind: str, number: int, moment: str):
        self.place, self.commits = (kind, number, moment), Counter()

    async def counted(self):
        return {"set": self.place is not None, "commits": self.commits}

    async def commit(self, db, commit):
        await db.flush()
        before, self.changes = self.changes, (await db.run(sa.select(sa.func.total_changes()))).scalar()
        if self.changes == before or _is_heartbeat():
            await commit(db)
            return
        kind = logs._context.get({}).get("job", "request")
        self.commits[kind] += 1
        here = kind, self.commits[kind]
        self._spring(*here, "before")
        await commit(db)
        self._spring(*here, "after")

    def _spring(self, *place):
        if place == self.place:
            os._exit(CRASHED)


def _is_heartbeat():
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "beat":
        frame = frame.f_back
    return frame is not None


async def live(config, listener):
    async with lifetime.database(), lifetime.services(), working():
        await uvicorn.Server(config).serve([listener])


def main():
    logs.configure()
    listener, api, trap, commit = socket.socket(fileno=int(sys.argv[1])), create_api(), Trap(), Transaction.commit
    Transaction.commit = lambda db: trap.commit(db, commit)
    api.post("/api/v1/trap")(trap.set)
    api.get("/api/v1/trap")(trap.counted)
    api.get("/setup-token")(lambda: setup_token())  # noqa: PLW0108
    config = uvicorn.Config(api, log_config=None, access_log=False)
    config.load()
    api.openapi()
    library.start_loading().result()
    import openai.resources  # noqa: F401, PLC0415 - the first round would

    gc.freeze()
    while child := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != CRASHED:
            return
    asyncio.run(live(config, listener))


if __name__ == "__main__":
    main()
