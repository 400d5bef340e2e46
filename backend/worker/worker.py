"""A Celery worker in a thread. Each of its pool threads hands one job to the process's event loop and waits."""

import asyncio
import contextvars
import logging
import random
import threading
import time
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from typing import Any, ClassVar

from celery.worker import WorkController

from backend.core import clock, jobs, logs
from backend.core.background import cancel, running
from backend.core.broker import celery, task_name
from backend.core.database import Transaction, has_been_reachable_for, transaction
from backend.core.ids import new_id
from backend.core.outages import ConnectionLost, Outage
from backend.core.settings import settings
from backend.worker.handlers import HANDLERS, OPENERS
from backend.worker.timekeeper import Timekeeper

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 2000
TAKEN_AT_ONCE = 1500  # of its own process's jobs. Further ones go to whichever worker is free
OUTAGE_PAUSE_SECONDS = 0.5
BACK_OFF_DOUBLINGS = 9  # to about 4 minutes
DOUBT_SECONDS = 3600


class Worker:
    current: ClassVar["Worker | None"] = None

    def __init__(self) -> None:
        self.id = new_id("wrk")
        self.loop = asyncio.get_running_loop()
        self.at_work: set[asyncio.Task[Any]] = set()
        self.alive_until, self.beating = clock.now(), asyncio.Lock()
        # A claim whose commit seemed to fail may still land after it was given back, so that is done again for a while.
        self.in_doubt: dict[str, float] = {}

    async def beat(self) -> None:
        alive_until = clock.after(settings().lease_seconds)
        async with transaction(urgent=True) as db:
            await jobs.beat(db, self.id, settings().lease_seconds)
        self.alive_until = alive_until

    async def _release_in_doubt(self) -> None:
        self.in_doubt = {token: until for token, until in self.in_doubt.items() if until > time.monotonic()}
        if self.in_doubt:
            async with transaction() as db:
                await jobs.release(db, self.id, list(self.in_doubt))

    async def keep_releasing(self) -> None:
        while True:
            await asyncio.sleep(settings().lease_seconds / 4)
            try:
                await self._release_in_doubt()
            except Outage as outage:
                log.warning("Doubtful claims were not released: %s", outage.refusal.key)
            except Exception:
                log.exception("Doubtful claims were not released")

    async def _be_alive(self) -> None:
        """What a worker claims after its lease has run out is free at once, and each new claim counts a death."""
        async with self.beating:
            while self.alive_until <= clock.now():
                await self.beat()

    async def keep_beating(self) -> None:
        while True:
            await asyncio.sleep(settings().lease_seconds / 4)
            try:
                async with self.beating:  # of two at once, the older could be stored last
                    await self.beat()
            except Outage as outage:
                log.warning("The lease was not renewed: %s", outage.refusal.key)
            except Exception:
                log.exception("The lease was not renewed")

    def has_room(self) -> bool:
        return len(self.at_work) < TAKEN_AT_ONCE and self.alive_until > clock.now()

    async def begin(self, db: Transaction, lease: jobs.Lease) -> None:
        """A fault in the opening is left for the job to meet again, so that it does not undo what made the job."""
        rest = None
        if opener := OPENERS.get(lease.kind):
            try:
                rest = await opener(db, lease)
            except Exception as error:
                if not db.can_go_on_after(error):
                    raise
                log.warning("A job was not opened at once", exc_info=True)
        db.after_commit(lambda: self._spawn(self.do(lease.kind, lease.subject_id, lease, rest)))

    def give_back(self, lease: jobs.Lease) -> None:
        self.in_doubt[lease.token] = time.monotonic() + DOUBT_SECONDS
        self._spawn(self._give_back(lease, died=False))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        if Worker.current is self:
            self._keep(self.loop.create_task(work, context=contextvars.Context()))
        else:  # its jobs are free once it has retired
            work.close()

    def _keep(self, task: asyncio.Task[Any]) -> None:
        if task not in self.at_work:
            self.at_work.add(task)
            task.add_done_callback(self.at_work.discard)

    async def do(
        self, kind: jobs.JobKind, subject_id: str, lease: jobs.Lease | None = None, rest: jobs.Rest | None = None
    ) -> None:
        if Worker.current is not self or not (task := asyncio.current_task()):
            return
        self._keep(task)
        began = time.monotonic()
        logs.about(job=kind, subject_id=subject_id)
        try:
            if not lease:
                await self._be_alive()
                async with transaction() as db:
                    if claimed := await jobs.claim(db, kind, subject_id, self.id, new_id("t")):
                        db.if_in_doubt.append(partial(self.give_back, claimed))
                lease = claimed
            if lease:
                await (rest() if rest else HANDLERS[kind](lease))
                log.info("Job done", extra={"seconds": round(time.monotonic() - began, 3), "deaths": lease.deaths})
        except jobs.LeaseLost:
            log.info("Job taken over or set again")
        except Outage as outage:
            log.warning("Job interrupted: %s", outage.refusal.key)
            await self._give_back(lease, died=await _is_own_fault(outage, began))
        except Exception:
            log.exception("Job failed")
            await self._give_back(lease, died=True)

    async def _give_back(self, lease: jobs.Lease | None, *, died: bool) -> None:
        """This must succeed, since nobody takes over the job of a worker that is alive."""
        while lease:
            with suppress(Exception):
                async with transaction() as db:
                    await jobs.postpone(db, lease, _back_off(lease), died=died)
                return
            await asyncio.sleep(OUTAGE_PAUSE_SECONDS)


async def _is_own_fault(outage: Outage, began: float) -> bool:
    """Whether a job lost its connection while the database stayed up, as one does that idles in a transaction."""
    if not isinstance(outage, ConnectionLost):
        return False
    await asyncio.sleep(OUTAGE_PAUSE_SECONDS)  # a server that is shutting down ends its connections one by one
    return await has_been_reachable_for(time.monotonic() - began)


def _back_off(lease: jobs.Lease) -> float:
    """With jitter, so that a job which was interrupted beside a faulty one does not meet it again each time."""
    return 2 ** min(lease.deaths, BACK_OFF_DOUBLINGS) * random.uniform(0.25, 0.75)  # noqa: S311


def _register(kind: jobs.JobKind) -> None:
    def hand_over(subject_id: str) -> None:
        if worker := Worker.current:
            with suppress(CancelledError):
                asyncio.run_coroutine_threadsafe(worker.do(kind, subject_id), worker.loop).result()

    celery().task(name=task_name(kind), shared=False, lazy=False)(hand_over)


@asynccontextmanager
async def working() -> AsyncIterator[None]:
    """Do jobs for as long as the block lasts. Leaving it gives them back at once, with rounds in flight unfinished."""
    worker = Worker.current = Worker()
    await worker.beat()
    _start_celery()
    try:
        jobs.taker = worker
        async with running(worker.keep_beating(), worker.keep_releasing(), Timekeeper().run()):
            yield
    finally:
        Worker.current = jobs.taker = None
        await cancel(list(worker.at_work))
        with suppress(Outage):  # then they are taken over when the lease runs out
            async with transaction() as db:
                await jobs.retire(db, worker.id)


@cache
def _start_celery() -> None:
    """Its thread lasts as long as the process. A nudge that it takes while no worker is at work is sent again."""
    for kind in HANDLERS:
        _register(kind)
    controller = WorkController(
        app=celery(),
        pool_cls="threads",
        concurrency=JOBS_AT_ONCE,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    threading.Thread(target=controller.start, name="celery", daemon=True).start()
