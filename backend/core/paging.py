"""Lists come a page at a time, by a key that only grows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlmodel.sql.expression import Select, SelectOfScalar

from backend.core.database import Database
from backend.core.strings import Text

T = TypeVar("T")
U = TypeVar("U")


class Window(BaseModel):
    limit: int = Field(default=100, ge=1, le=500)
    after: Text | None = None


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    next: str | None

    def map(self, view: Callable[[T], U]) -> "Page[U]":
        return Page([view(item) for item in self.items], self.next)


async def page_by_id(db: Database, query: SelectOfScalar[T], key: Any, window: Window) -> Page[T]:
    """`key` is the id column of the query's one entity."""
    if window.after:
        query = query.where(key > window.after)
    rows = await first_rows(db, query.order_by(key), window.limit)
    return Page(rows.items, getattr(rows.items[-1], key.key) if rows.more else None)


@dataclass(frozen=True)
class Rows(Generic[T]):
    items: Sequence[T]
    more: bool


async def first_rows(db: Database, query: SelectOfScalar[T] | Select[Any], limit: int) -> Rows[T]:
    rows: Sequence[Any] = (await db.exec(query.limit(limit + 1))).all()
    return Rows(rows[:limit], len(rows) > limit)
