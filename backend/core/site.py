"""The one row of values that belong to the whole site."""

from sqlmodel import Field, SQLModel

from backend.core.database import Database, Transaction
from backend.core.settings import settings


class Site(SQLModel, table=True):
    id: int = Field(default=1, primary_key=True)
    starter_project_id: str | None = None
    starter_agent_id: str | None = None
    public_url: str | None = None
    sealed_smtp_url: str | None = None
    mail_from: str | None = None


async def read_site(db: Database) -> Site:
    return await db.get_one(Site, 1)


async def lock_site(db: Transaction) -> Site:
    """For what must happen once on the whole site. It is locked before any person."""
    return await db.get_one(Site, 1, with_for_update=True, populate_existing=True)


async def public_url(db: Database) -> str | None:
    url = settings().public_url or (await read_site(db)).public_url
    return url and url.rstrip("/")
