from datetime import datetime

from sqlmodel import Field, SQLModel

from backend.core.columns import creation_time, identifier, reference


class Schedule(SQLModel, table=True):
    """Its next firing is a timer. It changes only under its person's lock."""

    id: str = identifier("sch")
    person_id: str = reference("person", index=True)
    agent_id: str = reference("agent")
    text: str
    cron: str
    time_zone: str
    paused: bool = False
    failed: bool = False  # it paused itself
    resumed_after: int = 0  # failures up to this firing no longer count
    firings: int = 0


class Firing(SQLModel, table=True):
    """With neither a conversation nor a refusal, it was skipped."""

    schedule_id: str = reference("schedule", primary_key=True)
    number: int = Field(primary_key=True)
    at: datetime = creation_time()
    conversation_id: str | None = None
    refusal: str | None = None
