"""Whether a run may go on: it is asked before each step, and around each round of a model step."""

import time
from collections.abc import Sequence

import sqlalchemy as sa
from sqlmodel import col

from backend.accounts.tables import Person
from backend.core import jobs
from backend.core.database import Database, Transaction, reading
from backend.core.errors import Conflict
from backend.sharing.access import NOT_TRASHED, Condition
from backend.sharing.tables import Item
from backend.workflows.tables import WorkflowRun

RECENT_SECONDS = 0.1

Requirement = tuple[Condition, str]  # with the key of the refusal for when it does not hold


class Halted(Exception):
    """The run was stopped, may not go on, or its time is over."""


def item_is(item_id: str, *conditions: Condition) -> Condition:
    return sa.exists().where(col(Item.id) == item_id, NOT_TRASHED, *conditions)


def _is_active(person_id: str) -> Condition:
    return sa.exists().where(col(Person.id) == person_id, col(Person.active))


def requirements_of(run: WorkflowRun, owner_id: str, caller_has_access: Condition) -> list[Requirement]:
    unfinished = sa.exists().where(col(WorkflowRun.id) == run.id, col(WorkflowRun.ended_at).is_(None))
    return [
        (unfinished, "workflow_stopped"),
        (item_is(run.workflow_id, col(Item.owner_id) == owner_id) & _is_active(owner_id), "workflow_gone"),
        (
            item_is(run.workflow_id, ~col(Item.inherited) | (col(Item.owner_id) == run.person_id)),
            "workflow_not_accepted",
        ),
        (caller_has_access & _is_active(run.person_id), "workflow_access_ended"),
    ]


class Guard:
    """A run's `requirements` include those of the runs that called it. Once one has failed, `refusal` stays."""

    def __init__(self, requirements: Sequence[Requirement], lease: jobs.Lease, deadline: float) -> None:
        self.requirements, self.lease, self.deadline = requirements, lease, deadline
        self.refusal: Conflict | None = None
        self._first_unmet = sa.select(sa.case(*((~condition, key) for condition, key in requirements)))
        self._checked_at = -RECENT_SECONDS

    async def refresh(self, db: Database) -> None:
        if not self.refusal and (key := (await db.run(self._first_unmet)).scalar_one()):
            self.refusal = Conflict(key)

    async def refuses(self, db: Database) -> bool:
        await self.refresh(db)
        return bool(self.refusal)

    async def require(self, db: Database) -> None:
        """Raise `Halted` unless the run may go on, and its job has not been stopped. A transaction holds the job."""
        await self.refresh(db)
        stopped = jobs.fence(db, self.lease) if isinstance(db, Transaction) else jobs.is_stopped(db, self.lease)
        if await stopped or self.refusal or time.monotonic() >= self.deadline:
            raise Halted
        self._checked_at = time.monotonic()

    async def require_unless_recent(self) -> None:
        """For before work that has no effect, but may be slow."""
        if self.refusal or time.monotonic() - self._checked_at > RECENT_SECONDS:
            async with reading() as db:
                await self.require(db)
