"""「工作紀錄」: a conversation's runs, subtasks and replies, with what each took. Only its own person sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.accounts.tables import Person
from backend.chat_mode.tables import Turn
from backend.conversations.access import own_conversation
from backend.conversations.tables import Conversation, Mode
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.paging import Page, Window
from backend.credits.tables import Usage
from backend.task_mode.tables import Run, Status, Subtask


@dataclass(frozen=True)
class Work:
    id: str
    kind: Literal["run", "subtask", "reply"]
    title: str  # a subtask's
    assignee: str
    expert: bool
    status: str  # a subtask's, or `running`, `done` or `failed`
    started_at: datetime
    ended_at: datetime | None
    rounds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    credits: float = 0


def _works_of(conversation: Conversation) -> sa.Subquery:
    def plain(table: type[Run | Turn], kind: str, failed: Any) -> sa.Select[*tuple[Any, ...]]:
        status = sa.case(
            (col(table.ended_at).is_(None), Status.RUNNING.value),
            (failed, Status.FAILED.value),
            else_=Status.DONE.value,
        )
        blanks = sa.literal("").label("title"), sa.literal("").label("assignee"), sa.false().label("expert")
        times = col(table.created_at).label("started_at"), col(table.ended_at)
        query = sa.select(col(table.id), sa.literal(kind).label("kind"), *blanks, status.label("status"), *times)
        return query.where(col(table.conversation_id) == conversation.id)

    if conversation.mode is not Mode.TASK:
        return plain(Turn, "reply", sa.false()).subquery()
    subtasks = sa.select(
        *(
            col(Subtask.id),
            sa.literal("subtask"),
            col(Subtask.title),
            col(Subtask.assignee),
            col(Subtask.expert_id).is_not(None),
        ),
        *(col(Subtask.status), func.coalesce(Subtask.started_at, Subtask.created_at), col(Subtask.ended_at)),
    )
    runs = plain(Run, "run", col(Run.failed))
    return sa.union_all(runs, subtasks.where(col(Subtask.conversation_id) == conversation.id)).subquery()


def _age(its_id: Any) -> Any:
    """Ids sort by age, after their prefix."""
    return func.substr(its_id, 5)


async def list_work(db: Database, person: Person, conversation_id: str, window: Window) -> Page[Work]:
    works = _works_of(await own_conversation(db, person, conversation_id))
    query = sa.select(works).where(_age(works.c.id) > (window.after or "")[4:]).order_by(_age(works.c.id))
    rows = (await db.run(query.limit(window.limit + 1))).all()
    return Page(
        await _with_costs(db, conversation_id, rows[: window.limit]), rows[-2].id if rows[window.limit :] else None
    )


async def latest_work(db: Database, conversation: Conversation, limit: int) -> list[Work]:
    """Oldest first. The caller has checked access."""
    works = _works_of(conversation)
    rows = (await db.run(sa.select(works).order_by(_age(works.c.id).desc()).limit(limit))).all()
    return await _with_costs(db, conversation.id, rows[::-1])


async def _with_costs(db: Database, conversation_id: str, rows: Sequence[sa.Row[*tuple[Any, ...]]]) -> list[Work]:
    sums = (func.sum(each) for each in (Usage.input_tokens, Usage.output_tokens, Usage.units))
    query = sa.select(col(Usage.work_id), func.count(), *sums).where(col(Usage.conversation_id) == conversation_id)
    totals = await db.run(query.where(col(Usage.work_id).in_([row.id for row in rows])).group_by(Usage.work_id))
    costs = {its_id: (rounds, read, written, to_credits(int(units))) for its_id, rounds, read, written, units in totals}
    return [Work(*row, *costs.get(row.id, ())) for row in rows]


async def costs_of_rounds(db: Database, conversation_id: str, work_id: str) -> Sequence[Usage]:
    query = select(Usage).where(Usage.conversation_id == conversation_id, Usage.work_id == work_id)
    return (await db.exec(query.order_by(Usage.id))).all()
