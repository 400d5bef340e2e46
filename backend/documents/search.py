"""Finding pages. Words are looked for as they are written, so a Chinese word of any length is found."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.core.connections import embedded
from backend.core.database import Database, scanning
from backend.core.strings import one_line
from backend.core.terms import contains
from backend.documents.tables import Document
from backend.sharing.access import NOT_TRASHED, Condition
from backend.sharing.tables import Item, ItemKind

MAX_WORDS = 8
LEAD = 30
EXTRACT = 140


@dataclass(frozen=True)
class Listed:
    id: str
    title: str
    extract: str = ""
    depth: int = 0


async def search_documents(reachable: Condition, words: str, limit: int) -> list[Listed]:
    """Those with every word: first those that have the first word in their title, and then the newest."""
    if not (wanted := words.split()[:MAX_WORDS]):
        return []
    every = (contains(Item.name, word) | contains(Document.markdown, word) for word in wanted)
    found = select(Item.id, Item.name).join(Document).where(reachable, *every)
    found = found.order_by(contains(Item.name, wanted[0]).desc(), col(Item.id).desc()).limit(limit)
    place = (func.instr if embedded() else func.strpos)(func.lower(Document.markdown), func.lower(wanted[0]))
    extract = func.substr(Document.markdown, (func.max if embedded() else func.greatest)(place - LEAD, 1), EXTRACT)
    async with scanning() as db:
        titles = dict((await db.exec(found)).all())
        extracts = dict((await db.exec(select(Document.id, extract).where(col(Document.id).in_(titles)))).all())
    return [Listed(its_id, title, one_line(extracts[its_id], EXTRACT)) for its_id, title in titles.items()]


async def pages_under(db: Database, reachable: Condition, parent_id: str | None, limit: int) -> list[Listed]:
    """Top pages come newest first, and child pages oldest first."""
    query = select(Item.id, Item.name).where(Item.kind == ItemKind.DOCUMENT, Item.parent_id == parent_id, reachable)
    return [
        Listed(*row) for row in await db.exec(query.order_by(Item.id if parent_id else sa.desc(Item.id)).limit(limit))
    ]


async def with_branches(db: Database, pages: list[Listed], root_ids: list[str], limit: int) -> list[Listed]:
    """Each page followed by those below it, which whoever may open it may open too. `root_ids` are their top pages."""
    query = select(Item.parent_id, Item.id, Item.name).where(col(Item.root_id).in_(root_ids), NOT_TRASHED)
    children: dict[str | None, list[tuple[str, str]]] = {}
    for parent_id, its_id, name in await db.exec(query.order_by(Item.id).limit(limit)):
        children.setdefault(parent_id, []).append((its_id, name))

    def branch(page: Listed) -> list[Listed]:
        below = (Listed(*child, depth=page.depth + 1) for child in children.get(page.id, []))
        return [page, *(each for child in below for each in branch(child))]

    return [each for page in pages for each in branch(page)]
