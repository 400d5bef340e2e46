"""The bell: what others have shared with a person or handed over to them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select, update

from backend.accounts.tables import Membership, Person
from backend.core import clock, events
from backend.core.database import Database, Transaction, upsert
from backend.sharing.access import NOT_TRASHED, open_to_person
from backend.sharing.tables import BellReason, Item, ItemKind, Share

SHOWN = 30


@dataclass(frozen=True)
class ShareView:
    item_id: str
    kind: ItemKind
    name: str
    reason: BellReason
    sharer: str
    at: datetime
    seen: bool
    to_accept: bool


async def ring(db: Transaction, sharer: Person, item: Item, grantees: Collection[str]) -> None:
    def ids(kind: str) -> list[str]:
        return [each.removeprefix(kind) for each in grantees if each.startswith(kind)]

    members = await db.exec(select(Membership.person_id).where(col(Membership.project_id).in_(ids("project:"))))
    for person_id in sorted({*ids("user:"), *members} - {sharer.id, item.owner_id}):
        await add_entry(db, person_id, item.id, BellReason.SHARED, sharer.name)


async def add_entry(db: Transaction, person_id: str, item_id: str, reason: BellReason, sharer: str = "") -> None:
    fresh = {"reason": reason, "sharer": sharer, "at": clock.now(), "seen": False}
    row = upsert(Share).values(person_id=person_id, item_id=item_id, **fresh)
    await db.run(row.on_conflict_do_update(index_elements=["person_id", "item_id"], set_=fresh))
    db.after_commit(events.publish, events.AccountChanged(person_id))


async def shared_with(db: Database, person: Person) -> list[ShareView]:
    """Newest first, and only what the person can still open."""
    query = select(Share, Item).join(Item).where(Share.person_id == person.id, NOT_TRASHED, open_to_person(person.id))
    rows = await db.exec(query.order_by(col(Share.at).desc()).limit(SHOWN))
    return [
        ShareView(
            item.id,
            item.kind,
            item.name,
            share.reason,
            share.sharer,
            share.at,
            share.seen,
            item.inherited and item.owner_id == person.id,
        )
        for share, item in rows
    ]


async def mark_seen(db: Transaction, person: Person) -> None:
    await db.exec(update(Share).where(col(Share.person_id) == person.id, ~col(Share.seen)).values(seen=True))
    db.after_commit(events.publish, events.AccountChanged(person.id))
