"""The browsers that a person wants to be told in."""

from typing import Annotated

from pydantic import BaseModel, StringConstraints
from sqlmodel import col, delete, select

from backend.accounts.people import lock_person
from backend.accounts.sign_ins import sign_in_id
from backend.accounts.tables import Person
from backend.core.database import Transaction, upsert
from backend.core.errors import BadInput
from backend.core.guarded_http import check_address
from backend.core.ids import new_id
from backend.core.strings import cleaned
from backend.push.sealing import encrypt
from backend.push.tables import PushSubscription

MAX_SUBSCRIPTIONS = 20

Endpoint = Annotated[str, StringConstraints(max_length=2000), cleaned]
Base64 = Annotated[str, StringConstraints(max_length=200, pattern=r"^[A-Za-z0-9_=+/-]+$")]


class BrowserKeys(BaseModel):
    p256dh: Base64
    auth: Base64


class NewSubscription(BaseModel):
    endpoint: Endpoint
    keys: BrowserKeys


async def subscribe(db: Transaction, person: Person, token: str, fields: NewSubscription) -> str:
    """The same endpoint again replaces it. Past the limit, the oldest goes."""
    check_address(fields.endpoint)
    try:
        encrypt(fields.keys.p256dh, fields.keys.auth, b"-")
    except Exception:  # pywebpush raises several kinds
        raise BadInput("push_keys_invalid") from None
    await lock_person(db, person.id)
    same = col(PushSubscription.endpoint) == fields.endpoint
    await db.exec(delete(PushSubscription).where(same, col(PushSubscription.person_id) != person.id))  # and its outbox
    values = {"person_id": person.id, "sign_in_id": await sign_in_id(db, token), **fields.keys.model_dump()}
    row = upsert(PushSubscription).values(id=new_id("psb"), endpoint=fields.endpoint, **values)
    stored = await db.run(
        row.on_conflict_do_update(index_elements=["endpoint"], set_=values).returning(col(PushSubscription.id))
    )
    subscription_id = stored.scalar_one()
    newest = (
        select(PushSubscription.id)
        .where(PushSubscription.person_id == person.id)
        .order_by(col(PushSubscription.id).desc())
    )
    await db.exec(delete(PushSubscription).where(col(PushSubscription.id).in_(newest.offset(MAX_SUBSCRIPTIONS))))
    return subscription_id


async def unsubscribe(db: Transaction, person: Person, endpoint: str) -> None:
    mine = col(PushSubscription.person_id) == person.id
    await db.exec(delete(PushSubscription).where(mine, col(PushSubscription.endpoint) == endpoint))
