"""What came of a schedule's firings. It is read from their conversations, so a task that was mended is no failure."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlmodel import col, select

from backend.conversations.tables import MessageKind
from backend.core.database import Database
from backend.modes.status import Activity, ConversationView, statuses_of
from backend.schedules.tables import Firing

_AT_WORK = (Activity.WORKING, Activity.QUIET, Activity.NO_PLACE, Activity.NEEDS_APPROVAL)


class Outcome(StrEnum):
    RUNNING = "running"
    DONE = "done"
    WAITING = "waiting"  # its work has ended with a question, or has stalled
    FAILED = "failed"
    SKIPPED = "skipped"
    DELETED = "deleted"


@dataclass(frozen=True)
class FiringView:
    number: int
    at: datetime
    outcome: Outcome
    conversation_id: str | None
    refusal: str | None


async def latest_firings(db: Database, schedule_id: str, limit: int, *, skipped: bool = True) -> list[FiringView]:
    """Newest first."""
    query = select(Firing).where(Firing.schedule_id == schedule_id).order_by(col(Firing.number).desc()).limit(limit)
    if not skipped:
        query = query.where(col(Firing.conversation_id).is_not(None) | col(Firing.refusal).is_not(None))
    firings = (await db.exec(query)).all()
    statuses = await statuses_of(db, [each.conversation_id for each in firings if each.conversation_id])
    return [
        FiringView(each.number, each.at, _outcome(each, status), status and status.id, each.refusal)
        for each in firings
        for status in [statuses.get(each.conversation_id or "")]
    ]


def _outcome(firing: Firing, status: ConversationView | None) -> Outcome:
    if not status:
        return Outcome.FAILED if firing.refusal else Outcome.DELETED if firing.conversation_id else Outcome.SKIPPED
    if status.activity in _AT_WORK or (status.can_stop and not status.paused):
        return Outcome.RUNNING
    if status.paused or status.attention in (MessageKind.ERROR, MessageKind.BLOCKED):
        return Outcome.FAILED
    return Outcome.WAITING if status.attention else Outcome.DONE
