"""Where a conversation stands, read in one statement so that its parts agree."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlmodel import col

from backend.accounts.tables import Person
from backend.chat_mode.tables import Turn
from backend.conversations.access import may_read
from backend.conversations.tables import Card, CardStatus, Conversation, MessageKind, Mode
from backend.core.columns import table_of
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.errors import NotFound
from backend.core.paging import Page, Window
from backend.core.prepared import Prepared
from backend.credits.tables import ConversationSpending
from backend.llm.rounds import Thinking
from backend.llm.tables import Model
from backend.task_mode.tables import Closing, Goal, GoalStatus, Pause, Task


class Activity(StrEnum):
    IDLE = "idle"
    QUIET = "quiet"  # waiting for the quiet time to pass
    NO_PLACE = "no_place"  # the person's other conversations have all the places
    WORKING = "working"
    NEEDS_APPROVAL = "needs_approval"
    PAUSED = "paused"
    STALLED = "stalled"  # a goal is active, yet nothing is pending and nothing was said
    IGNORED = "ignored"  # the last message was read, and nothing came of it


@dataclass(frozen=True)
class ConversationView:
    id: str
    person_id: str
    agent_id: str
    title: str
    mode: Mode
    model: str | None  # None: the agent's default
    thinking: Thinking
    message_count: int
    last_message_at: datetime
    activity: Activity = Activity.IDLE
    due_at: datetime | None = None
    can_start_now: bool = False
    can_stop: bool = False
    credits_used: float = 0
    paused: Pause | None = None
    attention: str | None = None  # why it waits for the person: a message's kind, or `stalled`
    unread: bool = False
    pinned: bool = False


_conversation, _task = table_of(Conversation).c, table_of(Task).c
_open_turn = col(Turn.conversation_id) == _conversation.id, col(Turn.ended_at).is_(None)
_HAS_GOAL = sa.exists().where(col(Goal.conversation_id) == _conversation.id, col(Goal.status) == GoalStatus.ACTIVE)
_HAS_CARD = sa.exists().where(*_open_turn, col(Card.id) == Turn.card_id, col(Card.status) == CardStatus.PENDING)
_HAS_ALERT = sa.exists().where(
    col(Card.alerts_person_id) == _conversation.person_id, col(Card.conversation_id) == _conversation.id
)
_STATUS = (
    sa.select(
        *_conversation[
            "id",
            "person_id",
            "agent_id",
            "title",
            "mode",
            "thinking",
            "message_count",
            "last_message_at",
            "asking",
            "unread_at",
            "pinned_at",
        ],
        *_task["due_at", "working", "waiting_since", "unfinished_subtasks", "open_cards", "paused", "closing"],
        sa.select(col(Model.name)).where(col(Model.id) == _conversation.model_id).label("model"),
        sa.select(col(ConversationSpending.units))
        .where(col(ConversationSpending.conversation_id) == _conversation.id)
        .label("units"),
        _HAS_GOAL.label("has_goal"),
        sa.exists().where(*_open_turn).label("replying"),
        _HAS_CARD.label("has_card"),
        _HAS_ALERT.label("has_alert"),
    )
    .select_from(table_of(Conversation).outerjoin(table_of(Task)))
    .where(~_conversation.deleted)
)
_ONE = Prepared(_STATUS.where(_conversation.id == sa.bindparam("id")))
_OWN = _STATUS.where(_conversation.person_id == sa.bindparam("person")).order_by(_conversation.last_message_at.desc())
_LISTED = _conversation.mode != Mode.WORKFLOW
_LIMIT = sa.bindparam("limit", type_=sa.Integer)
_RECENT = Prepared(_OWN.where(_LISTED).limit(_LIMIT))


def _among(*sources: sa.Select[*tuple[Any, ...]]) -> Prepared:
    """Each source reads a small index, so that a person's settled conversations cost nothing."""
    ids = sa.union(*(each.correlate(None) for each in sources))
    return Prepared(
        _STATUS.where(_conversation.id.in_(ids)).order_by(_conversation.last_message_at.desc()).limit(_LIMIT)
    )


_TURNS_PERSON = sa.select(_conversation.person_id).where(_conversation.id == Turn.conversation_id).correlate(Turn)
_OPEN = _among(
    sa.select(_conversation.id).where(
        _conversation.person_id == sa.bindparam("person"), _conversation.asking.is_not(None)
    ),
    sa.select(col(Card.conversation_id)).where(col(Card.alerts_person_id) == sa.bindparam("person")),
    sa.select(_task.id).where(_task.person_id == sa.bindparam("person"), _task.settled == sa.false()),
    sa.select(col(Turn.conversation_id)).where(
        col(Turn.ended_at).is_(None), _TURNS_PERSON.scalar_subquery() == sa.bindparam("person")
    ),
)
_UNREAD, _PINNED = (
    Prepared(_OWN.where(flag.is_not(None)).limit(_LIMIT)) for flag in (_conversation.unread_at, _conversation.pinned_at)
)


async def read_status(db: Database, person: Person, conversation_id: str) -> ConversationView:
    row = next(iter(await db.ask(_ONE, id=conversation_id)), None)
    if not row or not may_read(person, row.person_id, row.mode):
        raise NotFound
    return _view(row, own=row.person_id == person.id)


async def status_of(db: Database, conversation_id: str) -> ConversationView | None:
    """As its own person sees it. The caller has checked access."""
    row = next(iter(await db.ask(_ONE, id=conversation_id)), None)
    return _view(row, own=True) if row else None


async def statuses_of(db: Database, conversation_ids: Collection[str]) -> dict[str, ConversationView]:
    """As their own people see them. The caller has checked access."""
    rows = await db.run(_STATUS.where(_conversation.id.in_(conversation_ids))) if conversation_ids else []
    return {row.id: _view(row, own=True) for row in rows}


async def list_conversations(db: Database, person: Person, window: Window) -> Page[ConversationView]:
    query = _STATUS.where(_conversation.person_id == person.id, _LISTED, _conversation.id > (window.after or ""))
    rows = (await db.run(query.order_by(_conversation.id).limit(window.limit + 1))).all()
    views = [_view(row, own=True) for row in rows[: window.limit]]
    return Page(views, views[-1].id if len(rows) > window.limit else None)


async def _listed(statement: Prepared, db: Database, person_id: str, limit: int) -> list[ConversationView]:
    """Newest first."""
    return [_view(row, own=True) for row in await db.ask(statement, person=person_id, limit=limit)]


recent_conversations = partial(_listed, _RECENT)
open_conversations = partial(_listed, _OPEN)  # those that wait for the person, or are at work
unread_conversations = partial(_listed, _UNREAD)
pinned_conversations = partial(_listed, _PINNED)


def _view(row: sa.Row[*tuple[Any, ...]], *, own: bool) -> ConversationView:
    """A super admin is told nothing of another's work."""
    public = (
        row.id,
        row.person_id,
        row.agent_id,
        row.title,
        row.mode,
        row.model,
        row.thinking,
        row.message_count,
        row.last_message_at,
    )
    if not own:
        return ConversationView(*public)
    activity = _activity(row)
    stalled = Activity.STALLED if activity is Activity.STALLED else None
    failed = MessageKind.ERROR if row.has_alert else None
    return ConversationView(
        *public,
        activity=activity,
        attention=MessageKind.APPROVAL if row.open_cards or row.has_card else row.asking or failed or stalled,
        due_at=row.due_at,
        can_start_now=row.due_at is not None,
        can_stop=bool(row.due_at or row.working or row.unfinished_subtasks or row.replying),
        credits_used=to_credits(row.units or 0),
        paused=row.paused,
        unread=row.unread_at is not None,
        pinned=row.pinned_at is not None,
    )


def _activity(row: sa.Row[*tuple[Any, ...]]) -> Activity:
    in_order = {
        Activity.NO_PLACE: row.waiting_since,
        Activity.NEEDS_APPROVAL: row.open_cards or row.has_card,
        Activity.WORKING: row.working or row.replying,
        Activity.QUIET: row.due_at,
        Activity.PAUSED: row.paused,
        Activity.STALLED: row.has_goal and row.closing is not Closing.WROTE,
        Activity.IGNORED: row.closing is Closing.IGNORED,
    }
    return next((activity for activity, holds in in_order.items() if holds), Activity.IDLE)
