"""Removing an account. It is locked at once, and `erasure` then deletes or hands over what it owned."""

from dataclasses import dataclass, field

from pydantic import BaseModel, Field
from sqlmodel import col, delete, select, update

from backend.accounts.audit import audit
from backend.accounts.people import Email, access_person, end_lost_access, has_admin, lock_person
from backend.accounts.rights import require_admin
from backend.accounts.tables import Identity, Person, ProjectInvitation
from backend.core import jobs
from backend.core.database import scanning, transaction
from backend.core.errors import BadInput, Conflict
from backend.core.site import lock_site
from backend.core.strings import Text
from backend.core.texts import text
from backend.llm.tables import ModelKey
from backend.personal.heirs import plan_handover
from backend.sharing.tables import ItemKind

SHOWN = 200


class Confirmation(BaseModel):
    email: Email = Field(description="That of the account, since removing it cannot be undone.")
    heir_id: Text | None = Field(default=None, description="One of the `heirs` of `GET /users/{id}/handover`.")


@dataclass(frozen=True)
class Heir:
    id: str
    name: str
    email: str


@dataclass(frozen=True)
class ShownItem:
    id: str
    kind: ItemKind
    name: str
    heir_id: str
    heir: str  # their name


@dataclass(frozen=True)
class HandoverView:
    person_id: str = ""
    count: int = 0
    items: list[ShownItem] = field(default_factory=list[ShownItem])  # the first few
    heirs: list[Heir] = field(default_factory=list[Heir])  # who can be chosen: those who use any of the items


async def preview_handover(asker: Person, person_id: str, heir_id: str | None = None) -> HandoverView:
    """Tell what others use of an account's items, and who would get each if the account were removed now."""
    _require_self_or_admin(asker, person_id)
    async with scanning() as db:
        await access_person(db, person_id)
        plan = await plan_handover(db, person_id, heir_id)
        shown = sorted(plan.items, key=lambda each: (each.kind, each.id))[:SHOWN]
        offered = set(sorted(plan.possible_heirs)[:SHOWN])
        named = col(Person.id).in_(offered | {each.heir_id for each in shown})
        people = {each.id: each for each in await db.exec(select(Person).where(named).order_by(Person.name))}
    if heir_id and plan.items and heir_id not in plan.possible_heirs:
        raise BadInput("heir_uses_nothing")
    return HandoverView(
        person_id,
        len(plan.items),
        [ShownItem(each.id, each.kind, each.name, each.heir_id, people[each.heir_id].name) for each in shown],
        [Heir(each.id, each.name, each.email) for each in people.values() if each.id in offered],
    )


async def remove_account(asker: Person, person_id: str, confirmation: Confirmation) -> None:
    _require_self_or_admin(asker, person_id)
    if confirmation.heir_id:
        await preview_handover(asker, person_id, confirmation.heir_id)
    async with transaction() as db:
        await lock_site(db)
        await lock_person(db, person_id)
        person = await access_person(db, person_id)
        if confirmation.email != person.email:
            raise BadInput("not_its_email")
        audit(db, asker, "account_removed", person.email)
        person.email, person.name = f"{person.id}@removed.invalid", text("account.removed", person.language)
        person.password_hash, person.active, person.admin, person.current_project_id = "", False, False, None
        person.heir_id = confirmation.heir_id or None
        if not await has_admin(db):
            raise Conflict("last_admin")
        await end_lost_access(db, person)
        for table in (Identity, ProjectInvitation):
            await db.exec(delete(table).where(col(table.person_id) == person.id))
        await db.exec(update(ModelKey).where(col(ModelKey.owner_id) == person.id).values(sealed_key="", name="-"))
        await jobs.schedule(db, jobs.JobKind.ERASE_ACCOUNT, person.id)


def _require_self_or_admin(asker: Person, person_id: str) -> None:
    if asker.id != person_id:
        require_admin(asker)
