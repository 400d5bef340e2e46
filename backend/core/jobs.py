"""Jobs and timers. A timer is a job whose time has not come; a finished job has no row."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache, partial
from typing import Protocol

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from backend.core import clock, events
from backend.core.broker import nudge
from backend.core.columns import choice, table_of
from backend.core.database import Database, Transaction, upsert
from backend.core.ids import new_id
from backend.core.prepared import Prepared

MAX_DEATHS = 3
TAKEN_IN_A_COMMIT = 30
MAX_BULK_AT_ONCE = 32


class JobKind(StrEnum):
    RUN = "run"
    SUBTASK = "subtask"
    LOOK = "look"
    REPLY = "reply"
    FIRE = "fire"
    WATCH_FIRING = "watch_firing"
    TITLE = "title"
    PUSH = "push"
    RESET_MAIL = "reset_mail"
    PURGE = "purge"
    DROP_ATTACHMENT = "drop_attachment"
    DROP_SHEET = "drop_sheet"
    ERASE_ACCOUNT = "erase_account"


# Thousands of these can fall due at one moment, and nobody is watching for any one of them.
BULK_KINDS = (JobKind.FIRE, JobKind.WATCH_FIRING, JobKind.PURGE, JobKind.DROP_ATTACHMENT, JobKind.DROP_SHEET)


class Job(SQLModel, table=True):
    subject_id: str = Field(primary_key=True)
    kind: JobKind = choice(JobKind, primary_key=True)
    due_at: datetime = Field(index=True)
    worker_id: str | None = None
    token: str | None = None
    stopped: bool = False
    deaths: int = 0  # since the job last stored a step


class Worker(SQLModel, table=True):
    """A process's heartbeat. It is the lease of every job that points to it."""

    id: str = Field(primary_key=True)
    alive_until: datetime


class LeaseLost(Exception):
    """The job was taken over, set again or cancelled. Its transaction must not commit."""


@dataclass(frozen=True)
class Lease:
    kind: JobKind
    subject_id: str
    token: str
    deaths: int

    @property
    def exhausted(self) -> bool:
        """The job keeps breaking off at one step. Its handler must end it without trying that step again."""
        return self.deaths >= MAX_DEATHS

    @property
    def parameters(self) -> dict[str, str]:
        return {"the_kind": self.kind, "the_subject": self.subject_id, "the_token": self.token}


_jobs, _workers = table_of(Job), table_of(Worker)
_job = _jobs.c
_THE_JOB = sa.and_(_job.subject_id == sa.bindparam("the_subject"), _job.kind == sa.bindparam("the_kind"))
HELD = sa.and_(_THE_JOB, _job.token == sa.bindparam("the_token"))
_CLAIMABLE = sa.and_(
    _job.due_at <= sa.bindparam("now"),
    ~sa.exists().where(_workers.c.id == _job.worker_id, _workers.c.alive_until > sa.bindparam("now")),
)
_CLAIM = Prepared(
    sa.update(_jobs)
    .where(_THE_JOB, _CLAIMABLE, _job.token.is_not_distinct_from(sa.bindparam("the_token")))
    .values(deaths=_job.deaths + sa.case((_job.worker_id.is_(None), 0), else_=1))
    .returning(_job.deaths),
    ["worker_id", "token"],
)
_TOKEN_IF_CLAIMABLE = Prepared(sa.select(_job.token).where(_THE_JOB, _CLAIMABLE))
_FENCE = Prepared(sa.update(_jobs).where(HELD).values(deaths=_job.deaths).returning(_job.stopped), [])
_FENCE_STEP = Prepared(sa.update(_jobs).where(HELD).values(deaths=0).returning(_job.stopped), [])
_STOPPED = Prepared(sa.select(_job.stopped).where(HELD))
_RELEASE = sa.update(_jobs).where(HELD)
_CANCEL = Prepared(sa.delete(_jobs).where(_THE_JOB))
_UNCLAIMED = Prepared(
    sa.select(_job.kind, _job.subject_id, _job.due_at)
    .where(_CLAIMABLE, *(_job.kind != kind for kind in BULK_KINDS))
    .order_by(_job.due_at)
    .limit(5000)
)
_NEXT_IN_BULK = (
    sa.select(_job.kind, _job.subject_id, _job.due_at, _CLAIMABLE)
    .where(_job.kind.in_(BULK_KINDS), _job.due_at <= sa.bindparam("now"))
    .order_by(_job.kind != JobKind.FIRE, _job.due_at, _job.subject_id)  # clearing up can wait
    .limit(MAX_BULK_AT_ONCE + 1)
)
_LIVING_WORKERS = sa.select(sa.func.count()).where(_workers.c.alive_until > sa.bindparam("now"))
_NEXT_DUE = Prepared(
    sa.select(
        *(
            sa.select(sa.func.min(moment)).where(moment > sa.bindparam("now")).scalar_subquery()
            for moment in (_job.due_at, _workers.c.alive_until)
        )
    )
)


Rest = Callable[[], Awaitable[None]]  # what is left of a job once it has been opened


class Taker(Protocol):
    """A worker in this process."""

    id: str

    def has_room(self) -> bool: ...
    async def begin(self, db: Transaction, lease: Lease) -> None: ...
    def give_back(self, lease: Lease) -> None: ...


taker: Taker | None = None


async def schedule(db: Transaction, kind: JobKind, subject_id: str, due_at: datetime | None = None) -> None:
    """Make a job ready, now or at `due_at`. A job that was already there starts afresh.

    One that is ready goes to this process's own worker if that has room, claimed in the same commit. Otherwise it goes
    through the broker. `BULK_KINDS` always wait for the timekeeper, which paces them.
    """
    fresh = {"due_at": due_at or clock.now(), "worker_id": None, "token": None, "stopped": False, "deaths": 0}
    if due_at or kind in BULK_KINDS:
        db.after_commit(events.publish, events.TimerSet(fresh["due_at"]))
    elif taker and taker.has_room() and len(db.if_in_doubt) < TAKEN_IN_A_COMMIT:
        lease = Lease(kind, subject_id, new_id("t"), 0)
        fresh |= {"worker_id": taker.id, "token": lease.token}
        db.last_steps.append(partial(taker.begin, db, lease))
        db.if_in_doubt.append(partial(taker.give_back, lease))
    else:
        db.after_commit(nudge, kind, subject_id)
    db.write(_replacing(), (kind, subject_id), subject_id=subject_id, kind=kind, **fresh)


@cache
def _replacing() -> Prepared:
    statement = upsert(Job)
    fresh = {each.name: statement.excluded[each.name] for each in _job if not each.primary_key}
    return Prepared(statement.on_conflict_do_update(index_elements=list(_jobs.primary_key), set_=fresh), _job.keys())


async def cancel(db: Transaction, kind: JobKind, subject_id: str) -> None:
    db.write(_CANCEL, (kind, subject_id), the_kind=kind, the_subject=subject_id)


async def flag_stopped(db: Transaction, subject_ids: list[str]) -> None:
    await db.run(sa.update(_jobs).where(_job.subject_id.in_(subject_ids)).values(stopped=True))


async def claim(db: Transaction, kind: JobKind, subject_id: str, worker_id: str, token: str) -> Lease | None:
    """Take a job that is due and that no living worker holds, under a token that nobody has used."""
    job = {"the_kind": kind, "the_subject": subject_id, "now": clock.now()}
    taking = job | {"worker_id": worker_id, "token": token}
    deaths = await db.ask_one(_CLAIM, **taking, the_token=None)
    # Naming the dead worker's token makes one of two workers that take over at once lose.
    if deaths is None and (stale := await db.ask_one(_TOKEN_IF_CLAIMABLE, **job)):
        deaths = await db.ask_one(_CLAIM, **taking, the_token=stale)
    return None if deaths is None else Lease(kind, subject_id, token, deaths)


async def fence(db: Transaction, lease: Lease, *, step: bool = False) -> bool:
    """Hold the job until the commit, and return whether it was stopped. `step`: this commit is progress."""
    if step or lease not in db.known:
        db.known[lease] = _while_held(await db.ask_one(_FENCE_STEP if step else _FENCE, **lease.parameters))
    return db.known[lease]


def fence_step(db: Transaction, lease: Lease, hear_stopped: Callable[[bool], None]) -> None:
    """The same, sent with the transaction's writes. For one that need not know beforehand."""
    db.guard(
        _FENCE_STEP,
        (lease.kind, lease.subject_id),
        lambda stopped: hear_stopped(_while_held(stopped)),
        **lease.parameters,
    )


async def is_stopped(db: Database, lease: Lease) -> bool:
    return _while_held(await db.ask_one(_STOPPED, **lease.parameters))


async def finish(db: Transaction, lease: Lease) -> bool:
    """End the job in the transaction that stores its outcome, and return whether it was stopped."""
    stopped = await fence(db, lease)
    await cancel(db, lease.kind, lease.subject_id)
    return stopped


def _while_held(stopped: bool | None) -> bool:
    if stopped is None:
        raise LeaseLost
    return stopped


async def postpone(db: Transaction, lease: Lease, seconds: float, *, died: bool = False) -> None:
    """Give a job back, to be tried again later. One that `died` after a stop comes back exhausted, only to be ended."""
    due_at, deaths = clock.after(seconds), _job.deaths
    if died:
        deaths = sa.case((_job.stopped & (deaths < MAX_DEATHS), MAX_DEATHS), else_=deaths + 1)
    statement = _RELEASE.values(worker_id=None, token=None, due_at=due_at, deaths=deaths)
    await db.run(statement, lease.parameters)
    db.after_commit(events.publish, events.TimerSet(due_at))


async def release(db: Transaction, worker_id: str, tokens: list[str]) -> None:
    held = _job.worker_id == worker_id, _job.token.in_(tokens)
    if (await db.run(sa.update(_jobs).where(*held).values(worker_id=None, token=None))).rowcount:
        db.after_commit(events.publish, events.TimerSet(clock.now()))


async def beat(db: Transaction, worker_id: str, lease_seconds: float) -> None:
    alive = {"alive_until": clock.after(lease_seconds)}
    await db.run(upsert(Worker).values(id=worker_id, **alive).on_conflict_do_update(index_elements=["id"], set_=alive))


async def retire(db: Transaction, worker_id: str) -> None:
    """Give back a worker's jobs, without counting a death, and forget it and the dead ones."""
    await db.run(sa.update(_jobs).where(_job.worker_id == worker_id).values(worker_id=None, token=None))
    await db.run(sa.delete(_workers).where((_workers.c.id == worker_id) | (_workers.c.alive_until < clock.now())))


async def unclaimed(db: Database, now: datetime) -> list[tuple[JobKind, str, datetime]]:
    """The due jobs that no living worker holds, apart from those of `BULK_KINDS`."""
    return await db.ask(_UNCLAIMED, now=now)


async def next_in_bulk(db: Database, now: datetime) -> tuple[list[tuple[JobKind, str, datetime]], bool]:
    """Return the jobs of `BULK_KINDS` to start now, one for each worker at most, and whether more wait behind them.

    Sent all at once, they would queue in the broker and for the database ahead of everyone's requests. Those that a
    worker holds count too, so a backlog goes no faster than the workers do.
    """
    rows = (await db.run(_NEXT_IN_BULK, {"now": now})).all()
    workers = (await db.run(_LIVING_WORKERS, {"now": now})).scalar_one() if rows[1:] else 1
    at_once = min(workers, MAX_BULK_AT_ONCE)
    free = [(kind, subject_id, due_at) for kind, subject_id, due_at, claimable in rows[:at_once] if claimable]
    return free, len(rows) > at_once


async def next_due(db: Database, now: datetime) -> datetime | None:
    """When a job may next become free: at a timer, or at the end of a lease."""
    return min(filter(None, (await db.ask(_NEXT_DUE, now=now))[0]), default=None)
