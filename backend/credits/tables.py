from datetime import date, datetime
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
    work_id: str | None = None  # its run, subtask or turn
    project_id: str  # empty: a private agent's
    purpose: Purpose = choice(Purpose)
    model: str
    key_id: str  # empty: paid with credits
    units: int = big_integer()
    input_tokens: int
    output_tokens: int


class DailyUsage(SQLModel, table=True):
    """The rounds of one day in the site's time zone, added up. Allowances and charts read only these."""

    person_id: str = Field(primary_key=True)
    day: date = Field(primary_key=True, index=True)
    project_id: str = Field(primary_key=True)
    purpose: Purpose = choice(Purpose, primary_key=True)
    model: str = Field(primary_key=True)
    key_id: str = Field(primary_key=True)
    rounds: int
    units: int = big_integer()
    input_tokens: int = big_integer()
    output_tokens: int = big_integer()


class ConversationSpending(SQLModel, table=True):
    conversation_id: str = Field(primary_key=True)
    units: int = big_integer()


class ServiceKind(StrEnum):
    SEARCH = "search"
    RESEARCH = "research"


class ApiUsage(SQLModel, table=True):
    """One search or research query. It counts towards its person's allowance, and not towards a task's cap."""

    __table_args__ = (Index(None, "person_id", "day"),)

    id: str = identifier("qry")
    at: datetime = creation_time()
    day: date
    person_id: str
    conversation_id: str
    kind: ServiceKind = choice(ServiceKind)
    provider: str
    units: int = big_integer()
