"""Adding and changing people."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from sqlalchemy import ScalarSelect
from sqlmodel import col, select

from backend.accounts.passwords import Password, hash_password
from backend.accounts.projects import is_member
from backend.accounts.sign_ins import end_sign_ins
from backend.accounts.tables import Membership, Person
from backend.core import events
from backend.core.credits import Credits, to_credits, to_units
from backend.core.database import Database, Transaction, embedded
from backend.core.errors import Conflict, Forbidden, NotFound
from backend.core.site import lock_site
from backend.core.strings import Name, Text, cleaned
from backend.core.texts import Language

Email = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, max_length=254, pattern=r"^[^@\s<>,;]+@[^@\s<>,;]+$"),
    cleaned,
]


class Rights(BaseModel):
    admin: bool | None = None
    weekly_credits: Credits | None = None
    monthly_credits: Credits | None = None
    unlimited_credits: bool | None = None


class Account(BaseModel):
    email: Email
    name: Name
    password: Password
    language: Language = Language.CHINESE


class NewPerson(Account, Rights):
    pass


class PersonChange(Rights):
    email: Email | None = None
    name: Name | None = None
    password: Password | None = None
    active: bool | None = None


class OwnChange(BaseModel):
    name: Name | None = None
    language: Language | None = None
    current_project_id: Text | None = None


@dataclass(frozen=True)
class PersonView:
    id: str
    email: str
    name: str
    admin: bool
    active: bool
    language: Language
    current_project_id: str | None
    weekly_credits: float
    monthly_credits: float
    unlimited_credits: bool


def view_person(person: Person) -> PersonView:
    return PersonView(
        **person.model_dump(exclude={"password_hash", "weekly_units", "monthly_units"}),
        weekly_credits=to_credits(person.weekly_units),
        monthly_credits=to_credits(person.monthly_units),
    )


def require_admin(person: Person) -> None:
    if not person.admin:
        raise Forbidden("admins_only")


async def lock_person(db: Transaction, person_id: str | ScalarSelect[str]) -> None:
    """Every change to a person's conversations takes this lock first. SQLite's one writer already holds it."""
    if not embedded():
        await db.exec(select(Person.id).where(Person.id == person_id).with_for_update(key_share=True))


async def access_person(db: Database, person_id: str) -> Person:
    if not (person := await db.get(Person, person_id)):
        raise NotFound
    return person


async def store_person(db: Transaction, fields: NewPerson) -> Person:
    """Add a person, in the starter project if there is one. Call it before the transaction's first statement."""
    person = Person(
        email=fields.email,
        name=fields.name,
        language=fields.language,
        password_hash=await hash_password(fields.password),
    )
    _set_rights(person, fields)
    site = await lock_site(db)
    await _require_free_email(db, person.email)
    db.add(person)
    if site.starter_project_id:
        person.current_project_id = site.starter_project_id
        db.add(Membership(person_id=person.id, project_id=site.starter_project_id))
    return person


async def add_person(db: Transaction, admin: Person, fields: NewPerson) -> Person:
    require_admin(admin)
    return await store_person(db, fields)


async def change_person(db: Transaction, admin: Person, person_id: str, change: PersonChange) -> Person:
    require_admin(admin)
    password_hash = change.password and await hash_password(change.password)
    await lock_site(db)
    person = await access_person(db, person_id)
    if change.email and change.email != person.email:
        await _require_free_email(db, change.email)
    person.sqlmodel_update(change.model_dump(include={"email", "name", "active"}, exclude_none=True))
    _set_rights(person, change)
    if not await has_admin(db):
        raise Conflict("last_admin")
    if password_hash:
        person.password_hash = password_hash
    if password_hash or not person.active:
        await end_sign_ins(db, person.id)
    db.after_commit(events.publish, events.AccountChanged(person.id))
    return person


async def change_own(db: Transaction, person: Person, change: OwnChange) -> Person:
    person = await access_person(db, person.id)
    person.sqlmodel_update(change.model_dump(include={"name", "language"}, exclude_none=True))
    if "current_project_id" in change.model_fields_set:
        if change.current_project_id and not await is_member(db, person.id, change.current_project_id):
            raise NotFound
        person.current_project_id = change.current_project_id or None
    db.after_commit(events.publish, events.AccountChanged(person.id))
    return person


async def has_admin(db: Database) -> bool:
    return (await db.exec(select(Person.id).where(col(Person.admin), col(Person.active)).limit(1))).first() is not None


async def _require_free_email(db: Database, email: str) -> None:
    if (await db.exec(select(Person.id).where(Person.email == email))).first():
        raise Conflict("email_taken")


def _set_rights(person: Person, rights: Rights) -> None:
    person.sqlmodel_update(rights.model_dump(include={"admin", "unlimited_credits"}, exclude_none=True))
    if rights.weekly_credits is not None:
        person.weekly_units = to_units(rights.weekly_credits)
    if rights.monthly_credits is not None:
        person.monthly_units = to_units(rights.monthly_credits)
