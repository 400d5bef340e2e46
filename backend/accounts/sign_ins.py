"""Signing in and out. A browser's cookie and an API token are both rows that can be ended."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, StringConstraints
from sqlmodel import col, delete, func, select

from backend.accounts.audit import audit
from backend.accounts.passwords import matches
from backend.accounts.tables import Person, SignIn, SignInAttempt, SignInKind
from backend.core import clock, events
from backend.core.database import Database, Transaction, transaction
from backend.core.errors import NotFound, SignedOut, TooMany
from backend.core.rows import Rows
from backend.core.secrets import fingerprint, new_token
from backend.core.site import lock_site
from backend.core.strings import cleaned

COOKIE = "cowork_sign_in"
BROWSER_LIFE = timedelta(days=30)
MAX_ATTEMPTS = 10
ATTEMPT_MINUTES = 15

_SIGNED_IN = Rows(
    select(Person)
    .join(SignIn)
    .where(
        SignIn.fingerprint == sa.bindparam("fingerprint"),
        col(SignIn.expires_at).is_(None) | (col(SignIn.expires_at) > sa.bindparam("now")),
        col(Person.active),
    ),
    Person,
)


class Credentials(BaseModel):
    email: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=254), cleaned]
    password: Annotated[str, StringConstraints(max_length=1000)]


@dataclass(frozen=True)
class TokenView:
    id: str
    name: str  # a browser's, or a token's, which is empty for one from `POST /login`
    created_at: datetime
    kind: SignInKind
    current: bool


async def check_credentials(credentials: Credentials, address: str) -> Person:
    """The attempt is counted before it is checked, so that attempts made at once cannot pass the limit."""
    source = fingerprint(f"{credentials.email} {address}")
    async with transaction() as db:
        await lock_site(db)  # the source has no row of its own to lock
        await db.exec(delete(SignInAttempt).where(col(SignInAttempt.at) < clock.after(-60 * ATTEMPT_MINUTES)))
        if (await db.exec(select(func.count()).where(SignInAttempt.source == source))).one() >= MAX_ATTEMPTS:
            raise TooMany("too_many_sign_ins", attempts=MAX_ATTEMPTS, minutes=ATTEMPT_MINUTES)
        db.add(SignInAttempt(source=source))
        person = (await db.exec(select(Person).where(Person.email == credentials.email, col(Person.active)))).first()
    if not await matches(credentials.password, person.password_hash if person else None, address) or not person:
        raise SignedOut("wrong_password")
    async with transaction() as db:
        await db.exec(delete(SignInAttempt).where(col(SignInAttempt.source) == source))
    return person


async def hold_password(db: Transaction, person: Person) -> None:
    """Checking a password takes long enough for a reset to come in between, which the sign-in must not outlive."""
    current = select(Person.password_hash).where(Person.id == person.id).with_for_update(read=True)
    if (await db.exec(current)).one() != person.password_hash:
        raise SignedOut("wrong_password")


def sign_in(db: Transaction, person: Person, kind: SignInKind, name: str = "") -> str:
    """Return the token, which is not stored."""
    token = new_token()
    expires_at = clock.now() + BROWSER_LIFE if kind is SignInKind.BROWSER else None
    db.add(SignIn(fingerprint=fingerprint(token), person_id=person.id, kind=kind, name=name, expires_at=expires_at))
    if kind is SignInKind.API:
        audit(db, person, "token_made", name)
    return token


async def signed_in_person(db: Database, token: str | None) -> Person:
    if not token or not (found := await db.load(_SIGNED_IN, fingerprint=fingerprint(token), now=clock.now())):
        raise SignedOut("signed_out")
    return found[0]


async def end_sign_ins(db: Transaction, person_id: str, *which: sa.ColumnElement[bool]) -> None:
    await db.exec(delete(SignIn).where(col(SignIn.person_id) == person_id, *which))
    db.after_commit(events.publish, events.AccountChanged(person_id))


async def sign_in_id(db: Database, token: str) -> str:
    return (await db.exec(select(SignIn.id).where(SignIn.fingerprint == fingerprint(token)))).one()


async def list_sign_ins(db: Database, person: Person, token: str) -> list[TokenView]:
    """Browsers and API tokens. `token` is the one that is asking."""
    alive = col(SignIn.expires_at).is_(None) | (col(SignIn.expires_at) > clock.now())
    rows = await db.exec(select(SignIn).where(SignIn.person_id == person.id, alive).order_by(SignIn.id))
    return [
        TokenView(each.id, each.name, each.created_at, each.kind, each.fingerprint == fingerprint(token))
        for each in rows
    ]


async def revoke(db: Transaction, person: Person, sign_in_id: str) -> None:
    if not (ended := await db.get(SignIn, sign_in_id)) or ended.person_id != person.id:
        raise NotFound
    audit(db, person, "sign_in_ended", ended.name)
    await end_sign_ins(db, person.id, col(SignIn.id) == ended.id)


def browser_name(user_agent: str) -> str:
    """As “Safari · iPhone”. Each browser also names those after it in these lists."""
    browsers = {
        "Edg": "Edge",
        "Firefox": "Firefox",
        "FxiOS": "Firefox",
        "Chrome": "Chrome",
        "CriOS": "Chrome",
        "Safari": "Safari",
    }
    systems = {name: name for name in ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")}
    found = (next((name for mark, name in each.items() if mark in user_agent), "") for each in (browsers, systems))
    return " · ".join(filter(None, found))


async def sign_out(db: Transaction, person: Person, token: str) -> None:
    await end_sign_ins(db, person.id, col(SignIn.fingerprint) == fingerprint(token))
