"""What a person does to their schedules. Nobody else sees them."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field
from sqlmodel import col, func, select

from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.agents.agents import agent_to_start_with
from backend.conversations.messages import Draft, check_draft
from backend.core import jobs
from backend.core.database import Database, Transaction
from backend.core.errors import Conflict, NotFound
from backend.core.settings import settings
from backend.core.strings import Text
from backend.schedules.firing import is_unfinished, set_timer, start_task
from backend.schedules.history import FiringView, latest_firings
from backend.schedules.tables import Schedule
from backend.schedules.times import upcoming
from backend.sharing.tables import Item

MAX_SCHEDULES = 100
HISTORY = 10

Short = Annotated[Text, Field(max_length=200)]


class NewSchedule(BaseModel):
    agent_id: Text
    text: Text
    cron: Short
    time_zone: Short | None = Field(None, description="Default: the site's.")


class ScheduleChange(BaseModel):
    agent_id: Text | None = None
    text: Text | None = None
    cron: Short | None = None
    time_zone: Short | None = None
    paused: bool | None = None


@dataclass(frozen=True)
class ScheduleView:
    id: str
    agent_id: str
    agent: str
    text: str
    cron: str
    time_zone: str
    paused: bool
    failed: bool
    upcoming: list[str]
    history: list[FiringView]


async def view_schedule(db: Database, schedule: Schedule) -> ScheduleView:
    return ScheduleView(
        **schedule.model_dump(include={"id", "agent_id", "text", "cron", "time_zone", "paused", "failed"}),
        agent=(await db.get_one(Item, schedule.agent_id)).name,
        upcoming=[] if schedule.paused else [each.isoformat() for each in upcoming(schedule.cron, schedule.time_zone)],
        history=await latest_firings(db, schedule.id, HISTORY),
    )


async def list_schedules(db: Database, person: Person) -> list[ScheduleView]:
    schedules = await db.exec(select(Schedule).where(Schedule.person_id == person.id).order_by(Schedule.id))
    return [await view_schedule(db, each) for each in schedules.all()]


async def count_failed(db: Database, person_id: str) -> int:
    return (await db.exec(select(func.count()).where(Schedule.person_id == person_id, col(Schedule.failed)))).one()


async def create_schedule(db: Transaction, person: Person, fields: NewSchedule) -> Schedule:
    await lock_person(db, person.id)
    if (await db.exec(select(func.count()).where(Schedule.person_id == person.id))).one() >= MAX_SCHEDULES:
        raise Conflict("too_many_schedules", limit=MAX_SCHEDULES)
    zone = fields.time_zone or settings().time_zone.key
    schedule = Schedule(person_id=person.id, time_zone=zone, **fields.model_dump(exclude={"time_zone"}))
    await _check(db, person, schedule)
    same = select(Schedule.id).filter_by(**schedule.model_dump(include={"person_id", *NewSchedule.model_fields}))
    if (await db.exec(same)).first():  # as when a form is sent again after its answer was lost
        raise Conflict("schedule_exists")
    db.add(schedule)
    await set_timer(db, schedule)
    return schedule


async def change_schedule(db: Transaction, person: Person, schedule_id: str, change: ScheduleChange) -> Schedule:
    schedule = await _lock_own(db, person, schedule_id)
    changed = {name: value for name, value in change if value is not None and value != getattr(schedule, name)}
    if changed.keys() - {"paused"} or not changed.get("paused", schedule.paused):
        await _check(db, person, Schedule.model_validate(schedule.model_dump() | changed))
    schedule.sqlmodel_update(changed)
    if changed.get("paused") is False:
        schedule.failed, schedule.resumed_after = False, schedule.firings
    if changed.keys() & {"cron", "time_zone", "paused"}:  # otherwise a firing that is due stays so
        await set_timer(db, schedule)
    return schedule


async def run_now(db: Transaction, person: Person, schedule_id: str) -> str:
    """Return the conversation's id."""
    schedule = await _lock_own(db, person, schedule_id)
    if await is_unfinished(db, schedule):
        raise Conflict("schedule_still_running")
    return await start_task(db, person, schedule)


async def delete_schedule(db: Transaction, person: Person, schedule_id: str) -> None:
    await db.delete(await _lock_own(db, person, schedule_id))
    await jobs.cancel(db, jobs.JobKind.FIRE, schedule_id)


async def _lock_own(db: Transaction, person: Person, schedule_id: str) -> Schedule:
    await lock_person(db, person.id)
    if not (schedule := await db.get(Schedule, schedule_id)) or schedule.person_id != person.id:
        raise NotFound
    return schedule


async def _check(db: Database, person: Person, schedule: Schedule) -> None:
    check_draft(Draft(text=schedule.text))
    upcoming(schedule.cron, schedule.time_zone)
    await agent_to_start_with(db, person, schedule.agent_id, task=True)
