"""People's own model keys. Nothing ever returns one."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from sqlmodel import col, select

from backend.accounts.audit import audit
from backend.accounts.tables import Person
from backend.core.database import Database, Transaction
from backend.core.errors import NotFound
from backend.core.paging import Page, Window, page_by_id
from backend.core.strings import Name
from backend.llm.models import ApiKey, seal_key
from backend.llm.tables import ModelKey

USABLE_KEYS = select(ModelKey).join(Person).where(ModelKey.sealed_key != "", col(Person.active))


class NewKey(BaseModel):
    name: Name
    provider: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[\w-]{1,40}$")]
    api_key: Annotated[ApiKey, StringConstraints(min_length=1)]


@dataclass(frozen=True)
class KeyView:
    id: str
    name: str
    provider: str


def view_key(key: ModelKey) -> KeyView:
    return KeyView(key.id, key.name, key.provider)


def add_key(db: Transaction, person: Person, fields: NewKey) -> ModelKey:
    sealed = seal_key(fields.api_key) or ""
    db.add(key := ModelKey(owner_id=person.id, name=fields.name, provider=fields.provider, sealed_key=sealed))
    audit(db, person, "key_added", key.name, key.provider)
    return key


async def access_key(db: Database, person: Person, key_id: str) -> ModelKey:
    key = await db.get(ModelKey, key_id)
    if not key or not key.sealed_key or key.owner_id != person.id:
        raise NotFound("key_not_found")
    return key


async def delete_key(db: Transaction, person: Person, key_id: str) -> None:
    """The secret goes. The row stays, so that its owner still sees what it paid for."""
    key = await access_key(db, person, key_id)
    key.sealed_key = ""
    audit(db, person, "key_removed", key.name, key.provider)


async def list_keys(db: Database, person: Person, window: Window) -> Page[KeyView]:
    query = select(ModelKey).where(ModelKey.owner_id == person.id, ModelKey.sealed_key != "")
    return (await page_by_id(db, query, ModelKey.id, window)).map(view_key)
