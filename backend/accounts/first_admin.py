"""The one-time link that makes the first super admin."""

import hmac

from sqlmodel import col, func, select

from backend.accounts.people import Account, NewPerson, store_person
from backend.accounts.tables import Person
from backend.core.database import Transaction
from backend.core.errors import Conflict, Forbidden
from backend.core.secrets import derive


def setup_token() -> str:
    """The same in every process and after a restart. It is worth nothing once the site has a super admin."""
    return derive("first admin").hex()[:32]


def is_setup_token(token: str) -> bool:
    return hmac.compare_digest(token.encode(), setup_token().encode())


async def make_first_admin(db: Transaction, token: str, account: Account) -> Person:
    if not is_setup_token(token):
        raise Forbidden("link_invalid")
    person = await store_person(db, NewPerson(**account.model_dump(), admin=True))
    if (await db.exec(select(func.count()).where(col(Person.admin)))).one() > 1:
        raise Conflict("already_set_up")
    return person
