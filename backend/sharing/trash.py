"""The trash. Only an item's owner puts it there or takes it out, and its child pages go with it."""

from datetime import datetime

from sqlmodel import col, select, update

from backend.accounts.tables import Person
from backend.core import clock
from backend.core.database import Database, Transaction
from backend.core.errors import Conflict, Forbidden, NotFound
from backend.sharing.access import NOT_TRASHED, access_item, find_item
from backend.sharing.tables import Item, ItemKind


async def trash_item(db: Transaction, person: Person, item_id: str, kind: ItemKind | None = None) -> None:
    item = await access_item(db, person, item_id, kind=kind)
    if item.owner_id != person.id:
        raise Forbidden("owners_only")
    if item.root_id != item.id:
        raise Conflict("follows_parent")
    await _set_trashed(db, item, clock.now())


async def restore_item(db: Transaction, person: Person, item_id: str) -> None:
    if not (item := await find_item(db, item_id, col(Item.owner_id) == person.id)):
        raise NotFound
    await _set_trashed(db, item, None)


async def trashed_items(db: Database, person: Person) -> list[Item]:
    query = select(Item).where(Item.owner_id == person.id, Item.root_id == Item.id, ~NOT_TRASHED)
    return list(await db.exec(query.order_by(col(Item.trashed_at).desc())))


async def _set_trashed(db: Transaction, item: Item, at: datetime | None) -> None:
    await db.exec(update(Item).where(col(Item.root_id) == item.root_id).values(trashed_at=at))
