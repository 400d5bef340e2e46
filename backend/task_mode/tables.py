from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import Field, Index, SQLModel

from backend.core.columns import choice, creation_time, identifier, json_value, reference
from backend.core.ids import new_id
from backend.llm.rounds import Thinking


class Pause(StrEnum):
    ACCESS = "access"
    CREDITS = "credits"
    CAP = "cap"
    UNATTENDED = "unattended"


class Closing(StrEnum):
    """How the last run left the person."""

    WROTE = "wrote"
    SILENT = "silent"
    IGNORED = "ignored"  # it read a new message, and neither wrote nor changed anything


class Task(SQLModel, table=True):
    """Where a task conversation's scheduling stands. It changes only under its person's lock."""

    __table_args__ = (Index(None, "person_id", "settled"),)

    id: str = reference("conversation", primary_key=True)
    person_id: str
    run_id: str | None = None  # the run in progress
    due_at: datetime | None = None  # when the next run may start
    first_unread: int | None = None  # a message's number
    news: bool = False  # a subtask's end or a card's answer is unread
    attended: bool = False  # the person has written or answered since the last run started
    unattended_runs: int = 0
    reread_until: int = 0  # messages up to this one were read by a run that failed or was braked
    paused: Pause | None = choice(Pause, default=None)
    may_resume: bool = False  # a message has come since the pause
    closing: Closing | None = choice(Closing, default=None)
    # Worked out at the end of every event, so that lists and the limit need read only this row.
    working: bool = False  # holds one of the person's places
    waiting_since: datetime | None = None  # for a place
    unfinished_subtasks: int = 0
    open_cards: int = 0
    settled: bool = Field(default=False, sa_column_kwargs={"server_default": sa.false()})  # nothing pending or stalled
    look_at: datetime | None = None  # its timer


class Run(SQLModel, table=True):
    id: str = identifier("run")
    conversation_id: str = reference("conversation", index=True)
    created_at: datetime = creation_time()
    ended_at: datetime | None = None
    first_unread: int | None = None
    last_read: int = 0
    stopped: bool = False
    model_id: str | None = None  # set when a worker opens it
    thinking: Thinking = choice(Thinking, default=Thinking.FAST)
    failed: bool = Field(default=False, sa_column_kwargs={"server_default": sa.false()})
    cuts: int | None = None  # how often its briefing was shortened, because the model refused it


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    AWAITING_APPROVAL = "awaiting_approval"
    DONE = "done"
    FAILED = "failed"


_UNFINISHED = sa.text("ended_at IS NULL")


class Subtask(SQLModel, table=True):
    __table_args__ = (
        Index("ix_subtask_unfinished", "conversation_id", sqlite_where=_UNFINISHED, postgresql_where=_UNFINISHED),
    )

    id: str = identifier("sub")
    conversation_id: str = reference("conversation", index=True)
    run_id: str
    title: str
    goal_key: str | None = None
    assignee: str  # the name when it was delegated
    expert_id: str | None = None
    status: Status = choice(Status, default=Status.QUEUED)
    held: bool = True  # until the rest of its round's calls have run
    stopped: bool = False
    begun: bool = False  # a worker has taken it up since it was delegated, answered or braked
    model_id: str | None = None  # set when a worker first opens it
    thinking: Thinking = choice(Thinking, default=Thinking.FAST)
    card_id: str | None = None  # its latest
    card_expires_at: datetime | None = None
    answered_at: datetime | None = None
    earlier_rounds: int = 0
    created_at: datetime = creation_time()
    started_at: datetime | None = None
    ended_at: datetime | None = None
    read_by: str | None = None  # the run that was first shown its end
    inputs: list[str] = json_value(default_factory=list)
    instructions: str
    summary: str | None = None


class GoalStatus(StrEnum):
    ACTIVE = "active"
    DONE = "done"
    DROPPED = "dropped"


class Goal(SQLModel, table=True):
    conversation_id: str = reference("conversation", primary_key=True)
    key: str = Field(primary_key=True)
    id: str = Field(default_factory=lambda: new_id("gol"))  # gives the order
    title: str
    status: GoalStatus = choice(GoalStatus, default=GoalStatus.ACTIVE)


class BackgroundKind(StrEnum):
    PREFERENCE = "preference"
    DECISION = "decision"
    CONSTRAINT = "constraint"
    FACT = "fact"


class Background(SQLModel, table=True):
    conversation_id: str = reference("conversation", primary_key=True)
    key: str = Field(primary_key=True)
    id: str = Field(default_factory=lambda: new_id("bkg"))  # gives the order
    kind: BackgroundKind = choice(BackgroundKind)
    text: str
