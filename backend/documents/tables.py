from datetime import datetime

from sqlmodel import SQLModel

from backend.core.columns import creation_time, reference


class Document(SQLModel, table=True):
    id: str = reference("item", primary_key=True)
    parent_id: str | None = reference("document", default=None, index=True)
    creator_id: str
    created_at: datetime = creation_time()
    markdown: str
