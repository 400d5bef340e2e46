from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, Index, SQLModel, UniqueConstraint

from backend.core.columns import choice, creation_time, identifier, json_value, reference
from backend.llm.rounds import Thinking


class Mode(StrEnum):
    CHAT = "chat"
    TASK = "task"
    WORKFLOW = "workflow"  # a run by hand


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"


class MessageKind(StrEnum):
    TEXT = "text"
    GOAL_DONE = "goal_done"
    NEED_USER = "need_user"
    BLOCKED = "blocked"
    ANSWER = "answer"
    APPROVAL = "approval"
    PAUSED = "paused"
    ERROR = "error"


_KEY: Any = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _of_those_with(flag: str) -> Index:
    has = sa.text(f"{flag} IS NOT NULL")
    return Index(f"ix_conversation_{flag}", "person_id", "last_message_at", sqlite_where=has, postgresql_where=has)


class Conversation(SQLModel, table=True):
    __table_args__ = (
        Index(None, "person_id", "last_message_at"),
        Index(None, "person_id", "id"),
        *map(_of_those_with, ("asking", "unread_at", "pinned_at")),
    )

    id: str = identifier("cnv")
    person_id: str = reference("person")
    agent_id: str = reference("agent", on_delete="NO ACTION")
    mode: Mode = choice(Mode)
    title: str
    titled: bool = False  # False while the first message's beginning stands in
    model_id: str | None = reference("model", on_delete="SET NULL", default=None)
    thinking: Thinking = choice(Thinking, default=Thinking.FAST)
    message_count: int = 0
    last_message_at: datetime = creation_time()
    asking: MessageKind | None = choice(MessageKind, default=None)  # the kind of the message that waits for a reply
    unread_at: datetime | None = None  # of the AI's latest message, until the person has seen it
    pinned_at: datetime | None = None
    deleted: bool = False  # hidden at once, and purged when its last round has come back


_KEYED = sa.text("idempotency_key IS NOT NULL")


class Message(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("conversation_id", "number"),
        Index(None, "idempotency_key", sqlite_where=_KEYED, postgresql_where=_KEYED),
    )

    id: str = identifier("msg")
    conversation_id: str = reference("conversation")
    number: int = 0  # from 1, with no gaps
    at: datetime = creation_time()
    role: Role = choice(Role, default=Role.ASSISTANT)
    kind: MessageKind = choice(MessageKind)
    text: str
    model: str | None = None
    attachment_ids: list[str] = json_value(default_factory=list)
    card_id: str | None = None
    set_aside: bool = False  # a stop came before the agent had read it
    idempotency_key: str | None = None
    steps: list[dict[str, str]] | None = json_value(default=None)  # a chat reply's calls, as `ToolStep`s
    replaced: bool = Field(default=False, sa_column_kwargs={"server_default": sa.false()})  # by an edit or a new reply


class Wording(SQLModel, table=True):
    """The search terms of a message, or with the number 0, of a title."""

    __table_args__ = (Index(None, "conversation_id"),)

    key: int = Field(primary_key=True, sa_type=_KEY, sa_column_kwargs={"autoincrement": False})  # sorts by age
    conversation_id: str = reference("conversation")
    number: int
    terms: str


class Attachment(SQLModel, table=True):
    id: str = identifier("att")
    owner_id: str = reference("person")
    name: str
    size: int
    characters: int
    beginning: str
    pictures: list[str] | None = json_value(default=None)  # a label for each
    warning: str | None = None  # what of it cannot be read, in its owner's language


class AttachmentUse(SQLModel, table=True):
    conversation_id: str = reference("conversation", primary_key=True)
    attachment_id: str = reference("attachment", primary_key=True, index=True)


class Address(SQLModel, table=True):
    """A web address that a tool returned, or a host that the person allowed."""

    conversation_id: str = reference("conversation", primary_key=True)
    digest: str = Field(primary_key=True)
    given: bool = Field(primary_key=True)


class OutputKind(StrEnum):
    TEXT = "text"
    DOCUMENT = "document"
    TABLE = "table"
    RECORD = "record"
    WORKFLOW = "workflow"
    FILE = "file"


class Output(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("conversation_id", "item_id"),)

    id: str = identifier("out")
    conversation_id: str = reference("conversation")
    kind: OutputKind = choice(OutputKind)
    title: str
    item_id: str | None = None
    text: str | None = None


class CardStatus(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    STOPPED = "stopped"


_ALERTING = sa.text("alerts_person_id IS NOT NULL")


class Card(SQLModel, table=True):
    __table_args__ = (Index(None, "alerts_person_id", sqlite_where=_ALERTING, postgresql_where=_ALERTING),)

    id: str = identifier("crd")
    conversation_id: str = reference("conversation", index=True)
    work_id: str  # the subtask or chat turn that waits
    call_id: str
    tool: str
    arguments: dict[str, Any] = json_value()
    frozen: dict[str, Any] | None = json_value(default=None)  # what else it shows, such as an email's files
    status: CardStatus = choice(CardStatus, default=CardStatus.PENDING)
    note: str = ""  # given with a rejection
    results: list[dict[str, str]] | None = json_value(default=None)  # once approved, as `PartResult`s
    alerts_person_id: str | None = None  # its call went wrong, and this person has yet to write or dismiss it
    maybe_done: bool = False  # approved before a backup was made, so it may have run since
    # Reasons to think twice. The card can still be answered.
    goal_dropped: bool = False
    written_since: bool = False
    restored: bool = Field(
        default=False, sa_column_kwargs={"server_default": sa.false()}
    )  # it may have been answered since
    expires_at: datetime
