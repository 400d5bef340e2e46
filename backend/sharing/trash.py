"""The trash. Only an item's owner puts it there or takes it out, and its child pages go with it."""

from datetime import datetime

from sqlalchemy import exists
from sqlalchemy.orm import aliased
from sqlmodel import col, select, update

from backend.accounts.tables import Person
from backend.core import clock
from backend.core.database import Database, Transaction
from backend.core.errors import Forbidden, NotFound
from backend.sharing.access import NOT_TRASHED, access_item, find_item
from backend.sharing.tables import Item, ItemKind

_parent = aliased(Item)
_PARENT_TRASHED = exists().where(col(_parent.id) == Item.parent_id, col(_parent.trashed_at).is_not(None))


async def trash_item(db: Transaction, person: Person, item_id: str, kind: ItemKind | None = None) -> None:
    item = await access_item(db, person, item_id, kind=kind)
    if item.owner_id != person.id:
        raise Forbidden("owners_only")
    await _set_trashed(db, item, clock.now())


async def restore_item(db: Transaction, person: Person, item_id: str) -> None:
    if not (item := await find_item(db, item_id, col(Item.owner_id) == person.id, ~_PARENT_TRASHED)):
        raise NotFound
    await _set_trashed(db, item, None)


async def trashed_items(db: Database, person: Person) -> list[Item]:
    query = select(Item).where(Item.owner_id == person.id, ~NOT_TRASHED, ~_PARENT_TRASHED)
    return list(await db.exec(query.order_by(col(Item.trashed_at).desc())))


async def _set_trashed(db: Transaction, item: Item, at: datetime | None) -> None:
    """A page below it that went to the trash by itself stays as it is."""
    await db.get(Item, item.root_id, with_for_update=True)  # against a page being added below it meanwhile
    branch = select(Item.id).where(Item.id == item.id).cte(recursive=True, nesting=True)
    alike = col(Item.trashed_at).is_not_distinct_from(item.trashed_at)
    branch = branch.union_all(select(Item.id).where(Item.parent_id == branch.c.id, alike))
    await db.exec(update(Item).where(col(Item.id).in_(select(branch.c.id))).values(trashed_at=at))
