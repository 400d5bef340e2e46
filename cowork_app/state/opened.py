"""The item that a page's address names."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from backend.core.database import Database
from backend.core.errors import BadInput, Conflict, Refusal
from backend.sharing.access import may_edit
from backend.sharing.history import Restoring
from backend.sharing.tables import Item
from cowork_app.state.session import Target, asker


@dataclass(frozen=True)
class Opened:
    id: str = ""
    refusal: str = ""
    title: str = ""
    own: bool = False
    editable: bool = False


class RestoringItem(Target, Restoring):
    pass


async def opened_from(db: Database, item: Item) -> Opened:
    return Opened(item.id, "", item.name, item.owner_id == asker().id, await may_edit(db, asker(), item))


def refused(its_id: str, refusal: Refusal) -> Opened:
    return Opened(its_id, refusal.message(asker().language))


@asynccontextmanager
async def then_reload(
    state: Any, read: Callable[[Any], Awaitable[None]], refusals: tuple[type[Refusal], ...] = (Conflict, BadInput)
) -> AsyncIterator[None]:
    """Read the page's data again after a save, and after `refusals`, whose cause may be a colleague's change."""
    try:
        yield
    except refusals:
        await read(state)
        raise
    await read(state)
