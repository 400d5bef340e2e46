"""Storing the steps of one piece of work, and knowing whether it may go on."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from backend.accounts.people import lock_person
from backend.core import jobs
from backend.core.database import Transaction, reading, transaction
from backend.core.errors import Conflict
from backend.core.outages import Outage
from backend.core.settings import settings
from backend.credits.ledger import Cost, charge
from backend.llm.rounds import Json
from backend.loop.assignment import Assignment, Ending, Finished
from backend.loop.transcript import StepKind, Transcript

log = logging.getLogger(__name__)

DISK_PAUSE_SECONDS = 1


class Progress:
    def __init__(
        self, work: Assignment[Any], transcript: Transcript, stopped: bool, deadline: float | None = None
    ) -> None:
        self.work, self.transcript, self.stopped = work, transcript, stopped
        self.deadline = deadline or time.monotonic() + settings().task_time_limit_seconds

    def halt(self) -> Finished | None:
        if self.stopped:
            return Finished(Ending.STOPPED)
        return Finished(Ending.OUT_OF_TIME) if time.monotonic() >= self.deadline else None

    async def is_stopped(self) -> bool:
        async with reading() as db:
            self.stopped = await jobs.is_stopped(db, self.work.lease)
        return self.stopped

    async def store(self, kind: StepKind, body: Json, cost: Cost | None = None) -> None:
        """On a full disk it waits with the step in hand. Starting afresh would ask, and pay, the model each time."""
        while True:
            try:
                async with self.plain_step() as db:
                    await self.transcript.write(db, kind, body)
                    if cost:
                        await charge(db, self.work.payer, cost)
                return
            except Outage as outage:
                if not outage.is_disk_full:  # then the commit may have happened all the same
                    raise
                log.warning("A step waits for room on the disk")
                await asyncio.sleep(DISK_PAUSE_SECONDS)

    @asynccontextmanager
    async def step(self, *, lock: bool = False, progressed: bool = True) -> AsyncIterator[Transaction]:
        async with transaction() as db:
            if lock:
                await lock_person(db, self.work.payer.person_id)
            self.stopped = await jobs.fence(db, self.work.lease, step=progressed)
            yield db
        self.show()

    @asynccontextmanager
    async def plain_step(self) -> AsyncIterator[Transaction]:
        """For one that takes no lock, and goes the same way after a stop."""
        async with transaction() as db:
            jobs.fence_step(db, self.work.lease, partial(setattr, self, "stopped"))
            yield db
        self.show()

    def show(self) -> None:
        if self.work.audience:
            self.work.audience.hear_step(self.transcript)

    @asynccontextmanager
    async def within_grace(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.deadline + settings().task_grace_seconds - time.monotonic()):
                yield
        except TimeoutError:
            raise Conflict("abandoned", seconds=f"{settings().task_time_limit_seconds:g}") from None
