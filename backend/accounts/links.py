"""One-time links, which a super admin copies and hands on: an invitation, or a way to set a new password."""

import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import col, delete, select

from backend.accounts.audit import audit
from backend.accounts.passwords import hash_password
from backend.accounts.people import (
    ACTIVE_ADMINS,
    Account,
    NewPerson,
    access_person,
    person_with_email,
    set_password,
    store_person,
)
from backend.accounts.rights import require_admin
from backend.accounts.tables import Link, Person
from backend.core import clock, jobs
from backend.core.database import Database, Transaction
from backend.core.errors import Forbidden
from backend.core.secrets import derive

INVITATION_LIFE = timedelta(days=7)
RESET_LIFE = timedelta(hours=24)
RESET_MAIL_GAP = timedelta(minutes=5)


@dataclass(frozen=True)
class Invitation:
    id: str
    note: str
    path: str  # empty for another admin's, who could otherwise keep a copy after losing their rights
    expires_at: datetime


def path_of(link: Link) -> str:
    """The token is worked out from the id and the site's key, so it can be copied again without being stored."""
    return f"/{'reset' if link.person_id else 'join'}?token={_token(link.id)}"


def _token(link_id: str) -> str:
    return f"{link_id}.{derive(f'link {link_id}').hex()[:32]}"


def invite(db: Transaction, admin: Person, note: str) -> Link:
    require_admin(admin)
    audit(db, admin, "invited", note)
    db.add(link := Link(maker_id=admin.id, note=note, expires_at=clock.now() + INVITATION_LIFE))
    return link


async def open_invitations(db: Database, admin: Person) -> list[Invitation]:
    require_admin(admin)
    links = await db.exec(
        select(Link).where(col(Link.person_id).is_(None), Link.expires_at > clock.now()).order_by(Link.id)
    )
    return [
        Invitation(link.id, link.note, path_of(link) if link.maker_id == admin.id else "", link.expires_at)
        for link in links
    ]


async def withdraw(db: Transaction, admin: Person, link_id: str) -> None:
    require_admin(admin)
    for note in (await db.run(delete(Link).where(col(Link.id) == link_id).returning(col(Link.note)))).scalars():
        audit(db, admin, "invitation_withdrawn", note)


async def join(db: Transaction, token: str, account: Account) -> Person:
    link_id = _signed_id(token)
    person = await store_person(db, NewPerson(**account.model_dump()))
    person.email_vouched = False
    audit(db, person, "joined", person.email)
    if await _use(db, link_id):
        raise Forbidden("link_invalid")
    return person


async def reset_link_for(db: Transaction, admin: Person, person_id: str) -> Link:
    require_admin(admin)
    audit(db, admin, "reset_link_made", (person := await access_person(db, person_id)).email)
    return add_reset_link(db, person, admin.id)


def add_reset_link(db: Transaction, person: Person, maker_id: str | None = None) -> Link:
    db.add(link := Link(person_id=person.id, maker_id=maker_id, expires_at=clock.now() + RESET_LIFE))
    return link


async def ask_for_reset(db: Transaction, email: str) -> None:
    """Mails a link later, if there is such a person. The asker is not told whether there is."""
    if (person := await person_with_email(db, email)) and person.active:
        fresh = select(Link.id).where(
            Link.person_id == person.id, Link.expires_at > clock.now() + RESET_LIFE - RESET_MAIL_GAP
        )
        if not (await db.exec(fresh)).first():
            await jobs.schedule(db, jobs.JobKind.RESET_MAIL, add_reset_link(db, person).id)


async def reset_password(db: Transaction, token: str, password: str) -> Person:
    link_id = _signed_id(token)
    password_hash = await hash_password(password)
    person = await db.get(Person, person_id) if (person_id := await _use(db, link_id)) else None
    if not person or not person.active:
        raise Forbidden("link_invalid")
    await set_password(db, person, password_hash)
    return person


def _signed_id(token: str) -> str:
    link_id = token.partition(".")[0]
    if not hmac.compare_digest(token.encode(), _token(link_id).encode()):
        raise Forbidden("link_invalid")
    return link_id


async def _use(db: Transaction, link_id: str) -> str | None:
    """Spend a link, and return the person whose password it resets."""
    # An admin's links are deleted with their rights, but they may have been making one at that moment.
    trusted = col(Link.maker_id).is_(None) | col(Link.maker_id).in_(ACTIVE_ADMINS)
    valid = col(Link.id) == link_id, col(Link.expires_at) > clock.now(), trusted
    spent = delete(Link).where(*valid).returning(col(Link.person_id))
    if not (row := (await db.run(spent)).first()):
        raise Forbidden("link_invalid")
    return row[0]
