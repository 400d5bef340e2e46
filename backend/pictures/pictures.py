"""Who sees a picture. Each is an item, with a PNG file named by its id."""

import re

from sqlmodel import col, delete, select

from backend.accounts.tables import Person
from backend.core.database import Database, Transaction, upsert
from backend.core.errors import NotFound
from backend.core.files import file_path
from backend.formats.source import Source, file_name
from backend.pictures.tables import Embedding
from backend.sharing.access import NOT_TRASHED, Condition, find_item, open_to_person, visible_to
from backend.sharing.tables import Item, ItemKind

MAX_IN_A_PAGE = 200
ADDRESS = re.compile(r"/files/(fil_\w+)")


def _seen_by(person: Person) -> Condition:
    pages = select(Embedding.file_id).join(Item, col(Item.id) == Embedding.document_id).where(visible_to(person))
    in_a_page = col(Item.id).in_(pages.correlate(None))
    return (col(Item.kind) == ItemKind.FILE) & NOT_TRASHED & (open_to_person(person.id) | in_a_page)


def source_of(item: Item) -> Source:
    return Source(file_name(item.name, "png"), file_path(item.id))


async def open_picture(db: Database, person: Person, file_id: str) -> Source:
    if not (item := await find_item(db, file_id, _seen_by(person))):
        raise NotFound("item_closed")
    return source_of(item)


async def embed_pictures(db: Transaction, person: Person, document_id: str, markdown: str, before: str = "") -> None:
    """Open to a page's readers the pictures that this person can see and has put into it.

    One that the page's text named `before` is left as it is: an editor who cannot see it may have written its address.
    """
    already = set(ADDRESS.findall(before))
    if named := [each for each in dict.fromkeys(ADDRESS.findall(markdown)) if each not in already][:MAX_IN_A_PAGE]:
        seen = await db.exec(select(Item.id).where(col(Item.id).in_(named), _seen_by(person)))
        if rows := [{"file_id": each, "document_id": document_id} for each in seen]:
            await db.run(upsert(Embedding).on_conflict_do_nothing(), rows)


async def pictures_in(db: Database, document_id: str) -> list[str]:
    query = select(Item.id).join(Embedding, col(Embedding.file_id) == Item.id)
    return list(await db.exec(query.where(Embedding.document_id == document_id, NOT_TRASHED)))


async def drop_removed_pictures(db: Transaction, document_id: str, markdown: str) -> None:
    """Close to a page's readers the pictures that its new text, `markdown`, no longer shows.

    An old version does not open them again: only somebody who can see a picture can put it back.
    """
    embedded = await db.exec(select(Embedding.file_id).where(Embedding.document_id == document_id))
    if removed := set(embedded) - set(ADDRESS.findall(markdown)):
        await db.run(delete(Embedding).filter_by(document_id=document_id).where(col(Embedding.file_id).in_(removed)))
