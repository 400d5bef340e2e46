"""A page's versions: who changed what, and the page as it was."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import bindparam, exists
from sqlalchemy.orm import aliased, defer
from sqlmodel import col, func, select

from backend.core.database import Database, Transaction
from backend.core.errors import NotFound
from backend.core.prepared import Prepared
from backend.documents.tables import Document, DocumentVersion
from backend.sharing.history import VersionView, longest
from backend.sharing.tables import Author, Item

_NEWEST_FIRST = select(DocumentVersion).order_by(col(DocumentVersion.number).desc())
_LIGHT = defer(DocumentVersion.removed)  # pyright: ignore[reportArgumentType]


@dataclass(frozen=True)
class PastPage:
    title: str
    markdown: str
    before: str  # the version before it


def add_version(db: Transaction, item: Item, number: int, author: Author, old: str, new: str) -> None:
    shortest = min(len(old), len(new))
    start = longest(shortest, lambda length: old[:length] == new[:length])
    end = longest(shortest - start, lambda length: old[len(old) - length :] == new[len(new) - length :])
    splice = {"start": start, "length": len(new) - start - end, "removed": old[start : len(old) - end]}
    db.add(DocumentVersion(document_id=item.id, number=number, title=item.name, **vars(author), **splice))


async def latest_version(db: Database, document_id: str) -> DocumentVersion:
    query = _NEWEST_FIRST.options(_LIGHT).where(DocumentVersion.document_id == document_id)
    return (await db.exec(query.limit(1))).one()


_OF_THE_PAGE = col(DocumentVersion.document_id) == bindparam("id")
_LATEST = select(func.max(DocumentVersion.number)).where(_OF_THE_PAGE).correlate(None).scalar_subquery()
WITH_VERSION = (
    select(Document.markdown, DocumentVersion.title, DocumentVersion.number)
    .add_columns(exists().where(col(aliased(Item).parent_id) == Document.id).label("has_children"))
    .join(DocumentVersion)
    .where(_OF_THE_PAGE, col(DocumentVersion.number) == _LATEST)
)
_WITH_VERSION = Prepared(WITH_VERSION)


class Latest(NamedTuple):
    markdown: str
    title: str
    number: int
    has_children: bool


async def with_version(db: Database, document_id: str) -> Latest:
    """The text and its version in one statement, so that they agree."""
    return Latest(*(await db.ask(_WITH_VERSION, id=document_id))[0])


async def list_versions(db: Database, document_id: str, limit: int) -> list[VersionView]:
    rows = await db.exec(_NEWEST_FIRST.options(_LIGHT).where(DocumentVersion.document_id == document_id).limit(limit))
    return [VersionView(each.number, each.at, each.person, each.agent, each.title) for each in rows]


async def read_version(db: Database, document_id: str, number: int) -> PastPage:
    latest = await with_version(db, document_id)
    if not 1 <= number <= latest.number:
        raise NotFound
    columns = DocumentVersion.title, DocumentVersion.start, DocumentVersion.length, DocumentVersion.removed
    since = select(*columns).where(
        DocumentVersion.document_id == document_id, col(DocumentVersion.number).between(number, latest.number)
    )
    page = PastPage("", "", latest.markdown)
    for title, start, length, removed in await db.exec(since.order_by(col(DocumentVersion.number).desc())):
        page = PastPage(title, page.before, page.before[:start] + removed + page.before[start + length :])
    return page
