"""Picks a few at a time of the jobs that fall due in bulk, such as everybody's schedules at nine o'clock.

The rest wait as rows. Sent at once, they would queue in the broker and for the database ahead of everyone's requests.
"""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.core.database import Database
from backend.core.jobs import BULK_KINDS, Job, JobKind, Worker
from backend.schedules.tables import Schedule

AT_ONCE = 3
CANDIDATES = 2000  # bounds the query's time, since SQLite runs it on the event loop

_NOW = sa.bindparam("now", type_=col(Job.due_at).type)  # pyright: ignore[reportAttributeAccessIssue]
_due = (
    select(Job)
    .where(col(Job.kind).in_(BULK_KINDS), col(Job.due_at) <= _NOW)
    .order_by(col(Job.due_at))
    .limit(CANDIDATES)
    .subquery()
)
_HELD = sa.exists().where(col(Worker.id) == _due.c.worker_id, col(Worker.alive_until) > _NOW)
_OLDEST_FIRST = _due.c.due_at, _due.c.subject_id
_TURN = func.row_number().over(partition_by=col(Schedule.person_id), order_by=_OLDEST_FIRST)
_NEXT = (
    sa.select(_due.c.kind, _due.c.subject_id, _due.c.due_at, _HELD)
    .outerjoin_from(_due, Schedule, col(Schedule.id) == _due.c.subject_id)
    .order_by(_HELD.desc(), _TURN, *_OLDEST_FIRST)
    .limit(AT_ONCE + 1)
)


async def next_in_bulk(db: Database, now: datetime) -> tuple[list[tuple[JobKind, str, datetime]], bool]:
    """Return the bulk jobs to start now, and whether more wait behind them.

    Jobs that a worker holds keep their places, so the backlog goes no faster than the workers do.
    """
    rows = (await db.run(_NEXT, {"now": now})).all()
    free = [(kind, subject_id, due_at) for kind, subject_id, due_at, held in rows[:AT_ONCE] if not held]
    return free, len(rows) > AT_ONCE
