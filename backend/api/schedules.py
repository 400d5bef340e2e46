"""Scheduled tasks."""

from fastapi import APIRouter

from backend.api.dependencies import Caller, Reading, Writing
from backend.core.paging import Page
from backend.modes.status import ConversationView, read_status
from backend.schedules import schedules
from backend.schedules.schedules import NewSchedule, ScheduleChange, ScheduleView, Short
from backend.schedules.times import upcoming

router = APIRouter(tags=["schedules"])


@router.post("/schedules", status_code=201)
async def create_schedule(person: Caller, fields: NewSchedule, db: Writing) -> ScheduleView:
    return await schedules.view_schedule(db, await schedules.create_schedule(db, person, fields))


@router.get("/schedules")
async def list_schedules(person: Caller, db: Reading) -> Page[ScheduleView]:
    return Page(await schedules.list_schedules(db, person), None)


@router.patch("/schedules/{schedule_id}")
async def change_schedule(person: Caller, schedule_id: str, change: ScheduleChange, db: Writing) -> ScheduleView:
    return await schedules.view_schedule(db, await schedules.change_schedule(db, person, schedule_id, change))


@router.post("/schedules/{schedule_id}/run", status_code=201)
async def run_now(person: Caller, schedule_id: str, db: Writing) -> ConversationView:
    conversation_id = await schedules.run_now(db, person, schedule_id)
    return await read_status(db, person, conversation_id)


@router.delete("/schedules/{schedule_id}", status_code=204)
async def delete_schedule(person: Caller, schedule_id: str, db: Writing) -> None:
    await schedules.delete_schedule(db, person, schedule_id)


@router.get("/schedule-times")
async def preview_times(_person: Caller, cron: Short, time_zone: Short) -> list[str]:
    """When a rule would next fire."""
    return [each.isoformat() for each in upcoming(cron, time_zone)]
