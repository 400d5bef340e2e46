"""Making, reading and changing pages."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction, reading
from backend.core.errors import BadInput, Conflict, NotFound
from backend.core.files import file_path
from backend.core.strings import Text, Title, cleaned
from backend.documents.tables import Document
from backend.documents.versions import add_version, latest_version, read_version, with_version
from backend.formats.apart import apart
from backend.formats.content import read_prose, write_markdown, write_word
from backend.formats.source import Source, file_name
from backend.pictures.pictures import drop_removed_pictures, embed_pictures, pictures_in
from backend.sharing.access import access_item, add_item, open_item
from backend.sharing.history import VersionNumber
from backend.sharing.tables import Author, Item, ItemKind, Level

MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 20

Format = Literal["docx", "md"]
Markdown = Annotated[
    str, StringConstraints(max_length=MAX_CHARACTERS), cleaned, AfterValidator(lambda text: text.replace("\r\n", "\n"))
]


class NewDocument(BaseModel):
    title: Title
    markdown: Markdown = ""
    parent_id: Text | None = None
    project_id: Text | None = None


class DocumentChange(BaseModel):
    version: VersionNumber = Field(description="The one that the edit is based on.")
    title: Title | None = None
    markdown: Markdown | None = None


@dataclass(frozen=True)
class DocumentView:
    id: str
    title: str
    markdown: str
    owner_id: str
    parent_id: str | None
    project_id: str | None
    version: int


async def create_document(db: Transaction, person: Person, fields: NewDocument) -> DocumentView:
    parent = (
        await access_item(db, person, fields.parent_id, Level.EDIT, ItemKind.DOCUMENT) if fields.parent_id else None
    )
    return await view_document(db, await add_document(db, person, Author(person.name), fields, parent))


async def add_document(
    db: Transaction, person: Person, author: Author, fields: NewDocument, parent: Item | None
) -> Item:
    """A child page is its parent's owner's, and is open to whoever its parent is."""
    item = await add_item(db, ItemKind.DOCUMENT, fields.title, person.id, None if parent else fields.project_id)
    if parent:
        await db.get(Item, parent.root_id, with_for_update=True)
        await db.refresh(parent)  # it may have gone to the trash meanwhile
        if parent.trashed_at:
            raise NotFound("item_trashed")
        if len(await ancestors_of(db, parent)) + 1 >= MAX_DEPTH:
            raise BadInput("pages_too_deep", limit=MAX_DEPTH)
        item.sqlmodel_update(parent.model_dump(exclude={"id", "name"}) | {"parent_id": parent.id})
    db.add(Document(id=item.id, creator_id=person.id, markdown=fields.markdown))
    add_version(db, item, 1, author, "", fields.markdown)
    await embed_pictures(db, person, item.id, fields.markdown)
    return item


async def ancestors_of(db: Database, item: Item) -> list[Item]:
    """From the top page down."""
    parent = await db.get(Item, item.parent_id) if item.parent_id else None
    return [*await ancestors_of(db, parent), parent] if parent else []


async def read_document(db: Database, person: Person, document_id: str) -> DocumentView:
    return await view_document(db, await open_item(db, person, document_id, ItemKind.DOCUMENT))


async def view_document(db: Database, item: Item) -> DocumentView:
    markdown, title, number, _ = await with_version(db, item.id)
    return DocumentView(item.id, title, markdown, item.owner_id, item.parent_id, item.project_id, number)


async def lock_document(db: Transaction, item: Item, based_on: int | None) -> Document:
    document = await db.get_one(Document, item.id, with_for_update=True)
    await db.refresh(item)
    latest = await latest_version(db, item.id)
    if based_on not in (None, latest.number):
        raise Conflict("document_changed", author=latest.agent or latest.person, version=latest.number)
    return document


async def rewrite(db: Transaction, item: Item, document: Document, author: Author, title: str, markdown: str) -> int:
    """Return its version now. `document` is from `lock_document`."""
    if len(markdown) > MAX_CHARACTERS:
        raise BadInput("document_too_long", limit=MAX_CHARACTERS)
    number = (await latest_version(db, item.id)).number
    if (title, markdown) == (item.name, document.markdown):
        return number
    item.name = title
    add_version(db, item, number + 1, author, document.markdown, markdown)
    document.markdown = markdown
    await drop_removed_pictures(db, item.id, markdown)
    return number + 1


async def change_document(db: Transaction, person: Person, document_id: str, change: DocumentChange) -> DocumentView:
    item = await access_item(db, person, document_id, Level.EDIT, ItemKind.DOCUMENT)
    document = await lock_document(db, item, change.version)
    markdown = document.markdown if change.markdown is None else change.markdown
    await embed_pictures(db, person, item.id, markdown, document.markdown)
    await rewrite(db, item, document, Author(person.name), change.title or item.name, markdown)
    return await view_document(db, item)


async def restore_version(
    db: Transaction, person: Person, document_id: str, number: int, based_on: int
) -> DocumentView:
    """As a new version, so that this too can be undone."""
    await access_item(db, person, document_id, Level.EDIT, ItemKind.DOCUMENT)
    old = await read_version(db, document_id, number)
    change = DocumentChange(version=based_on, title=old.title, markdown=old.markdown)
    return await change_document(db, person, document_id, change)


async def page_from(source: Source, project_id: str | None) -> NewDocument:
    """Only a file whose words can all be read makes a page."""
    content = await apart(read_prose, source)
    if content.pictures or not content.text:
        raise BadInput("no_text_for_a_page", name=source.name)
    if len(content.text) > MAX_CHARACTERS:
        raise BadInput("document_too_long", limit=MAX_CHARACTERS)
    return NewDocument(title=source.stem.strip() or source.name, markdown=content.text, project_id=project_id)


async def export_document(page: DocumentView, wanted: Format, folder: Path) -> Source:
    async with reading() as db:
        pictures = {f"/files/{each}": file_path(each) for each in await pictures_in(db, page.id)}
    await apart(
        write_word if wanted == "docx" else write_markdown, page.title, page.markdown, pictures, folder / page.id
    )
    return Source(file_name(page.title, wanted), folder / page.id)
