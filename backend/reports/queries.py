"""「API 用量」: searches and research queries."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.paging import Page, Window
from backend.credits.ledger import today
from backend.credits.tables import ApiUsage, ServiceKind


@dataclass(frozen=True)
class QueryView:
    id: str
    at: datetime
    person: str
    conversation_id: str | None  # only for its own person
    kind: ServiceKind
    provider: str
    credits: float


@dataclass(frozen=True)
class QueryTotal:
    kind: ServiceKind
    count: int
    credits: float


def _whose(viewer: Person, *, site: bool) -> sa.ColumnElement[bool]:
    if site:
        require_admin(viewer)
    return sa.true() if site else col(ApiUsage.person_id) == viewer.id


async def list_queries(
    db: Database, viewer: Person, window: Window, *, site: bool, newest: bool = False
) -> Page[QueryView]:
    query = select(ApiUsage, Person.name).where(Person.id == ApiUsage.person_id, _whose(viewer, site=site))
    query = query.where(col(ApiUsage.id) > (window.after or "")).order_by(
        sa.desc(ApiUsage.id) if newest else ApiUsage.id
    )
    views = [
        QueryView(
            each.id,
            each.at,
            name,
            each.conversation_id if each.person_id == viewer.id else None,
            each.kind,
            each.provider,
            to_credits(each.units),
        )
        for each, name in await db.exec(query.limit(window.limit + 1))
    ]
    return Page(views[: window.limit], views[-2].id if views[window.limit :] else None)


async def this_month(db: Database, viewer: Person, *, site: bool) -> list[QueryTotal]:
    query = sa.select(col(ApiUsage.kind), func.count(), func.sum(ApiUsage.units)).group_by(col(ApiUsage.kind))
    rows = await db.run(query.where(_whose(viewer, site=site), col(ApiUsage.day) >= today().replace(day=1)))
    found = {kind: QueryTotal(kind, count, to_credits(int(units))) for kind, count, units in rows}
    return [found.get(kind, QueryTotal(kind, 0, 0)) for kind in ServiceKind]
