from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Index, SQLModel

from backend.core.columns import choice, creation_time, identifier, reference
from backend.llm.rounds import Thinking

_OPEN = sa.text("ended_at IS NULL")


class Turn(SQLModel, table=True):
    """The agent's reply to the messages from `first_unread` to `last_read`. A conversation has one at a time."""

    __table_args__ = (
        Index(None, "conversation_id", "ended_at"),
        Index("ix_turn_open", "conversation_id", sqlite_where=_OPEN, postgresql_where=_OPEN),
    )

    id: str = identifier("trn")
    conversation_id: str = reference("conversation")
    created_at: datetime = creation_time()
    ended_at: datetime | None = None
    first_unread: int
    last_read: int
    model_id: str | None = None  # set when a worker opens it
    thinking: Thinking = choice(Thinking, default=Thinking.FAST)
    card_id: str | None = None  # its latest
    earlier_rounds: int = 0
    earlier_steps: int | None = None  # that a message before its last card shows
    room: int | None = None  # characters of history, once its model has refused more
