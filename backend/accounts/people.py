"""Adding and changing people."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints
from sqlalchemy import ColumnElement, bindparam
from sqlmodel import col, delete, select

from backend.accounts.audit import audit
from backend.accounts.passwords import Password, hash_password
from backend.accounts.projects import is_member
from backend.accounts.rights import require_admin
from backend.accounts.sign_ins import Credentials, check_credentials, end_sign_ins, sign_in_id
from backend.accounts.tables import NOT_REMOVED, Identity, Link, Membership, Person, SignIn
from backend.core import events
from backend.core.connections import embedded
from backend.core.credits import Credits, to_credits, to_units
from backend.core.database import Database, Transaction, transaction
from backend.core.errors import Conflict, Forbidden, NotFound, SignedOut
from backend.core.prepared import Prepared
from backend.core.rows import Rows
from backend.core.site import lock_site
from backend.core.strings import Name, Text, cleaned
from backend.core.terms import contains
from backend.core.texts import Language

Email = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, max_length=254, pattern=r"^[^@\s<>,;]+@[^@\s<>,;]+$"),
    cleaned,
]
ACTIVE_ADMINS = select(Person.id).where(col(Person.admin), col(Person.active))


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


class PasswordChange(BaseModel):
    current: Annotated[str, StringConstraints(max_length=1000)]
    password: Password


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
        **person.model_dump(exclude={"password_hash", "weekly_units", "monthly_units", "email_vouched", "heir_id"}),
        weekly_credits=to_credits(person.weekly_units),
        monthly_credits=to_credits(person.monthly_units),
    )


def locking(person_id: Any) -> Prepared:
    return Prepared(select(Person.id).where(Person.id == person_id).with_for_update(key_share=True))


_LOCK = Rows(locking(bindparam("id")).statement, Person)


async def lock_person(db: Transaction, person_id: str) -> None:
    """Every change to a person's conversations takes this lock first. SQLite's one writer already holds it."""
    if not embedded() and person_id not in db.known:
        db.known[person_id] = await db.load(_LOCK, id=person_id)


async def access_person(db: Database, person_id: str) -> Person:
    if not (person := await db.get(Person, person_id)) or person.removed:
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
    audit(db, admin, "person_added", fields.email, Rights(**fields.model_dump()).model_dump(exclude_none=True))
    return await store_person(db, fields)


async def change_person(db: Transaction, admin: Person, person_id: str, change: PersonChange) -> Person:
    require_admin(admin)
    password_hash = change.password and await hash_password(change.password)
    await lock_site(db)
    person = await access_person(db, person_id)
    if change.email and change.email != person.email:
        await _require_free_email(db, change.email)
        person.email_vouched = True
        await db.exec(delete(Link).where(col(Link.person_id) == person.id))  # one may have gone to the old address
    changed = change.model_dump(include=set(PersonChange.model_fields), exclude_none=True)
    audit(db, admin, "person_changed", person.email, changed | ({"password": "…"} if change.password else {}))
    person.sqlmodel_update(change.model_dump(include={"email", "name", "active"}, exclude_none=True))
    _set_rights(person, change)
    if not await has_admin(db):
        raise Conflict("last_admin")
    if password_hash:
        await set_password(db, person, password_hash)
    await end_lost_access(db, person)
    db.after_commit(events.publish, events.AccountChanged(person.id))
    return person


async def end_lost_access(db: Transaction, person: Person) -> None:
    """End the links and sign-ins that a person may no longer have. Giving their rights back revives none."""
    if not (person.admin and person.active):
        await db.exec(delete(Link).where(col(Link.maker_id) == person.id))
    if not person.active:
        await db.exec(delete(Link).where(col(Link.person_id) == person.id))
        await end_sign_ins(db, person.id)


async def change_own(db: Transaction, person: Person, change: OwnChange) -> Person:
    await lock_person(db, person.id)
    person = await access_person(db, person.id)
    person.sqlmodel_update(change.model_dump(include={"name", "language"}, exclude_none=True))
    if "current_project_id" in change.model_fields_set:
        if change.current_project_id and not await is_member(db, person.id, change.current_project_id):
            raise NotFound
        person.current_project_id = change.current_project_id or None
    db.after_commit(events.publish, events.AccountChanged(person.id))
    return person


async def change_password(person: Person, token: str, change: PasswordChange) -> None:
    """Every other sign-in ends. Wrong guesses count towards the limit on signing in."""
    try:
        await check_credentials(Credentials(email=person.email, password=change.current), "password change")
    except SignedOut:
        raise Forbidden("wrong_current_password") from None
    password_hash = await hash_password(change.password)
    async with transaction() as db:
        await set_password(db, await access_person(db, person.id), password_hash, keep=await sign_in_id(db, token))


async def set_password(db: Transaction, person: Person, password_hash: str, keep: str = "") -> None:
    """Whatever was got with the old password ends, apart from the sign-in `keep`."""
    person.password_hash = password_hash
    for table in (Link, Identity):
        await db.exec(delete(table).where(col(table.person_id) == person.id))
    await end_sign_ins(db, person.id, col(SignIn.id) != keep)


def known_by(words: str) -> ColumnElement[bool]:
    return contains(Person.name, words) | contains(Person.email, words)


async def find_people(db: Database, words: str, limit: int) -> list[Person]:
    return list(await db.exec(select(Person).where(known_by(words), NOT_REMOVED).order_by(Person.id).limit(limit)))


async def person_with_email(db: Database, email: str) -> Person | None:
    return (await db.exec(select(Person).where(Person.email == email))).first()


async def has_admin(db: Database) -> bool:
    return (await db.exec(ACTIVE_ADMINS.limit(1))).first() is not None


async def _require_free_email(db: Database, email: str) -> None:
    if await person_with_email(db, email):
        raise Conflict("email_taken")


def _set_rights(person: Person, rights: Rights) -> None:
    person.sqlmodel_update(rights.model_dump(include={"admin", "unlimited_credits"}, exclude_none=True))
    if rights.weekly_credits is not None:
        person.weekly_units = to_units(rights.weekly_credits)
    if rights.monthly_credits is not None:
        person.monthly_units = to_units(rights.monthly_credits)
