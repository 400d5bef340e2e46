"""Making and reading pages."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction
from backend.core.errors import NotFound
from backend.core.strings import Text, Title, cleaned
from backend.documents.tables import Document
from backend.sharing.access import access_item, add_item, find_item, open_to_person
from backend.sharing.tables import Item, ItemKind, Level

Markdown = Annotated[str, StringConstraints(max_length=2_000_000), cleaned]


class NewDocument(BaseModel):
    title: Title
    markdown: Markdown
    parent_id: Text | None = None
    project_id: Text | None = None


@dataclass(frozen=True)
class DocumentView:
    id: str
    title: str
    markdown: str
    owner_id: str
    parent_id: str | None
    project_id: str | None


async def create_document(db: Transaction, person: Person, fields: NewDocument) -> DocumentView:
    parent = (
        await access_item(db, person, fields.parent_id, Level.EDIT, ItemKind.DOCUMENT) if fields.parent_id else None
    )
    return await view_document(db, await add_document(db, person, fields, parent))


async def add_document(db: Transaction, person: Person, fields: NewDocument, parent: Item | None) -> Item:
    """A child page is its parent's owner's, and is open to whoever its parent is."""
    item = await add_item(db, ItemKind.DOCUMENT, fields.title, person.id, None if parent else fields.project_id)
    if parent:
        item.sqlmodel_update(parent.model_dump(exclude={"id", "name"}))
    db.add(Document(id=item.id, parent_id=parent and parent.id, creator_id=person.id, markdown=fields.markdown))
    return item


async def read_document(db: Database, person: Person, document_id: str) -> DocumentView:
    item = await find_item(db, document_id, open_to_person(person.id))
    if not item or item.kind is not ItemKind.DOCUMENT:
        raise NotFound("item_closed")
    if item.trashed_at:
        raise NotFound("item_trashed")
    return await view_document(db, item)


async def view_document(db: Database, item: Item) -> DocumentView:
    document = await db.get_one(Document, item.id)
    return DocumentView(item.id, item.name, document.markdown, item.owner_id, document.parent_id, item.project_id)
