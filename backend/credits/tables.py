from datetime import datetime
from enum import StrEnum

from sqlmodel import Field, Index, SQLModel

from backend.core.columns import big_integer, choice, creation_time, identifier


class Purpose(StrEnum):
    CHAT = "chat"
    TASK = "task"
    TITLE = "title"
    WORKFLOW = "workflow"


class Usage(SQLModel, table=True):
    """One round. It has no foreign keys, because it outlives its conversation, model and key."""

    __table_args__ = (Index(None, "person_id", "id"),)

    id: str = identifier("use")
    at: datetime = creation_time()
    person_id: str
    conversation_id: str = Field(index=True)
    project_id: str | None
    purpose: Purpose = choice(Purpose)
    model: str
    key_id: str | None  # None: paid with credits
    units: int = big_integer()
    input_tokens: int
    output_tokens: int


class Counter(SQLModel, table=True):
    """Credits spent by a person in a week or a month, or in a conversation ever."""

    owner_id: str = Field(primary_key=True)
    period: str = Field(primary_key=True)
    units: int = big_integer()
