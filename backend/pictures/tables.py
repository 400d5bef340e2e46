from sqlmodel import SQLModel

from backend.core.columns import reference


class Embedding(SQLModel, table=True):
    """A picture that somebody who could see it put into a page, whose readers may therefore see it."""

    file_id: str = reference("item", primary_key=True)
    document_id: str = reference("item", primary_key=True, index=True)
