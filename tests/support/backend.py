"""The backend, with its API and its Celery worker, in a thread of the test's own process."""

import asyncio
import inspect
import socket
import threading
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import uvicorn
from sqlmodel import func, select

from backend import lifetime
from backend.accounts.people import NewPerson, store_person
from backend.accounts.tables import Person as PersonRow
from backend.api.app import create_api
from backend.core import clock, events, jobs
from backend.core.database import reading, transaction
from backend.core.jobs import Job
from backend.llm import library
from backend.worker.worker import Worker, working
from tests.support.client import PASSWORD, Person, Site
from tests.support.waiting import eventually
from tests.support.watchdog import Watchdog


class Backend(Site):
    """The environment says which database and broker it uses."""

    def __enter__(self):
        self.loop, self.ahead = asyncio.new_event_loop(), timedelta()
        clock.now = lambda: datetime.now(UTC) + self.ahead
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self._services, self._worker = AsyncExitStack(), AsyncExitStack()
        self.run(self._start())
        self.start_worker()
        self.admin = Person(self, "admin@example.com")
        return self

    async def _start(self):
        await self._services.enter_async_context(lifetime.database())
        await self._services.enter_async_context(lifetime.services())
        async with transaction() as db:
            await store_person(db, NewPerson(email="admin@example.com", name="管理員", password=PASSWORD, admin=True))
        await library.loaded()
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio's own loop would wait 40 ms a request
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._server = uvicorn.Server(uvicorn.Config(create_api(), log_config=None, timeout_graceful_shutdown=1))
        self._serving = asyncio.create_task(self._server.serve([listener]))
        self._stalls = []
        self._watchdog = Watchdog(self._stalls.append)
        self._services.callback(self._watchdog.close)

    def __exit__(self, *_):
        self._server.should_exit = True
        eventually(self._serving.done)
        self.stop_worker()
        self.run(self._services.aclose())

    def take_stalls(self):
        """Describe, once, each time that the event loop has been blocked."""

        async def take():
            self._watchdog.check()
            stalls, self._stalls[:] = list(self._stalls), []
            return stalls

        return self.run(take())

    def start_worker(self):
        self.run(self._worker.enter_async_context(working()))

    def stop_worker(self):
        """As SIGTERM does."""
        self.run(self._worker.aclose())

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(60)

    def call(self, function, *arguments, **options):
        """Call a backend function in a transaction. A `Person` of the API is passed as that person's row."""

        async def in_transaction():
            async with reading() as db:
                given = [await db.get(PersonRow, each.id) if isinstance(each, Person) else each for each in arguments]
            async with transaction() as db:
                result = function(db, *given, **options)
                return await result if inspect.isawaitable(result) else result

        return self.run(in_transaction())

    def pass_time(self, seconds):
        """Move the clock of rows and timers, for good. Time limits and retries go by the real one."""

        async def move():
            self.ahead += timedelta(seconds=seconds)
            if Worker.current:
                await Worker.current.beat()
            events.publish(events.Missed())

        async def outlast_the_move(db):
            await jobs.beat(db, Worker.current.id, seconds + 10)

        if Worker.current:
            self.call(outlast_the_move)
        self.run(move())

    def settle(self, model):
        """Wait until all the work that is due is waiting for the test to answer a round. Nothing more happens then."""

        async def due_jobs():
            async with reading() as db:
                # One that is made while this is on its way is due a moment after `now`, and is claimed already.
                due = (Job.due_at <= clock.now()) | Job.worker_id.is_not(None)
                return (await db.exec(select(func.count()).where(due))).one()

        eventually(lambda: len(model.held) == self.run(due_jobs()) == len(model.held))
