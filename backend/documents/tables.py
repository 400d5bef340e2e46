from datetime import datetime

from sqlmodel import Field, SQLModel

from backend.core.columns import creation_time, reference


class Document(SQLModel, table=True):
    id: str = reference("item", primary_key=True)
    creator_id: str
    created_at: datetime = creation_time()
    markdown: str


class DocumentVersion(SQLModel, table=True):
    """Only what it overwrote is kept: from `start`, its `length` characters took the place of `removed`."""

    document_id: str = reference("document", primary_key=True)
    number: int = Field(primary_key=True)
    at: datetime = creation_time()
    person: str
    agent: str | None = None
    title: str
    start: int
    length: int
    removed: str
