"""A firing starts its conversation and sets the next timer in one transaction, so it happens once."""

from datetime import UTC

from sqlmodel import col, delete, select

from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.conversations.tables import Conversation, Mode
from backend.core import clock, jobs
from backend.core.database import Transaction, transaction
from backend.core.errors import Conflict, Refusal
from backend.core.strings import one_line
from backend.core.texts import text
from backend.modes import actions
from backend.push.outbox import push_to
from backend.schedules.history import Outcome, latest_firings
from backend.schedules.tables import Firing, Schedule
from backend.schedules.times import upcoming

FAILURES = 3
KEPT_SKIPS = 3
WATCH_SECONDS = 60
_FRUITLESS = (Outcome.FAILED, Outcome.WAITING)  # unanswered questions must not pile up either


async def set_timer(db: Transaction, schedule: Schedule) -> None:
    """Counted from now, so after any downtime one firing catches up."""
    if schedule.paused:
        await jobs.cancel(db, jobs.JobKind.FIRE, schedule.id)
    else:
        [due_at] = upcoming(schedule.cron, schedule.time_zone, 1)
        await jobs.schedule(db, jobs.JobKind.FIRE, schedule.id, due_at.astimezone(UTC))


async def is_unfinished(db: Transaction, schedule: Schedule) -> bool:
    return any(each.outcome is Outcome.RUNNING for each in await latest_firings(db, schedule.id, 1, skipped=False))


async def start_task(db: Transaction, person: Person, schedule: Schedule) -> str:
    """A refusal comes before any write."""
    if not person.active:
        raise Conflict("schedule_person_inactive")
    earlier = select(Conversation.id).join(Firing, col(Firing.conversation_id) == Conversation.id)
    earlier = earlier.where(Firing.schedule_id == schedule.id, ~col(Conversation.deleted))
    previous = (await db.exec(earlier.order_by(col(Firing.number).desc()).limit(1))).first()
    new = actions.NewConversation(agent_id=schedule.agent_id, mode=Mode.TASK, text=schedule.text, continues=previous)
    conversation_id = await actions.start_conversation(db, person, new)
    await actions.start_now(db, person, conversation_id)
    _record(db, schedule, conversation_id=conversation_id)
    await jobs.schedule(db, jobs.JobKind.WATCH_FIRING, schedule.id, clock.after(WATCH_SECONDS))
    return conversation_id


def _record(
    db: Transaction, schedule: Schedule, conversation_id: str | None = None, refusal: str | None = None
) -> None:
    schedule.firings += 1
    db.add(Firing(schedule_id=schedule.id, number=schedule.firings, conversation_id=conversation_id, refusal=refusal))


async def _take(db: Transaction, lease: jobs.Lease) -> Schedule | None:
    if schedule := await db.get(Schedule, lease.subject_id):
        await lock_person(db, schedule.person_id)
    await jobs.finish(db, lease)
    return await db.get(Schedule, lease.subject_id, populate_existing=True)


async def fire(lease: jobs.Lease) -> None:
    async with transaction() as db:
        if schedule := await _take(db, lease):
            await _fire(db, await db.get_one(Person, schedule.person_id), schedule, exhausted=lease.exhausted)
            await set_timer(db, schedule)


async def watch(lease: jobs.Lease) -> None:
    """Until the latest firing's task has ended, so that a third failure does not wait for the next firing."""
    async with transaction() as db:
        if not (schedule := await _take(db, lease)) or schedule.paused or lease.exhausted:
            return  # the next firing makes the same check
        if await is_unfinished(db, schedule):
            await jobs.schedule(db, lease.kind, schedule.id, clock.after(WATCH_SECONDS))
        elif await _pause_if_failing(db, await db.get_one(Person, schedule.person_id), schedule):
            await set_timer(db, schedule)


async def _fire(db: Transaction, person: Person, schedule: Schedule, *, exhausted: bool) -> None:
    if await is_unfinished(db, schedule):
        if (await latest_firings(db, schedule.id, 1))[0].outcome is not Outcome.SKIPPED:
            await _tell(db, person, schedule, "schedules.skipped")
        _record(db, schedule)
        skipped = col(Firing.conversation_id).is_(None), col(Firing.refusal).is_(None)
        old = col(Firing.schedule_id) == schedule.id, col(Firing.number) <= schedule.firings - KEPT_SKIPS
        await db.exec(delete(Firing).where(*old, *skipped))
    elif not await _pause_if_failing(db, person, schedule):
        try:
            if exhausted:
                raise Conflict("died")
            await start_task(db, person, schedule)
        except Refusal as refusal:
            _record(db, schedule, refusal=(cause := refusal.message(person.language)))
            if not await _pause_if_failing(db, person, schedule):
                await _tell(db, person, schedule, "schedules.not_started", cause=cause)


async def _pause_if_failing(db: Transaction, person: Person, schedule: Schedule) -> bool:
    latest = await latest_firings(db, schedule.id, FAILURES, skipped=False)
    if sum(each.outcome in _FRUITLESS and each.number > schedule.resumed_after for each in latest) == FAILURES:
        schedule.paused = schedule.failed = True
        await _tell(db, person, schedule, "schedules.paused_itself", count=FAILURES)
    return schedule.paused


async def _tell(db: Transaction, person: Person, schedule: Schedule, key: str, **values: object) -> None:
    await push_to(db, person.id, text(key, person.language, request=one_line(schedule.text, 40), **values))
