"""Charging rounds, and reading what has been spent."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache

import sqlalchemy as sa
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.core import clock
from backend.core.columns import table_of
from backend.core.database import Database, Transaction, embedded, upsert
from backend.core.ids import new_id
from backend.core.settings import settings
from backend.credits.tables import Counter, Purpose, Usage

EVER = "ever"
_RECORD = sa.insert(table_of(Usage))


@dataclass(frozen=True)
class Payer:
    """In whose name, and for what, a round is recorded."""

    person_id: str
    conversation_id: str
    project_id: str | None
    purpose: Purpose


@dataclass(frozen=True)
class Cost:
    model: str
    key_id: str | None
    units: int
    input_tokens: int
    output_tokens: int


async def charge(db: Transaction, payer: Payer, cost: Cost) -> None:
    now = clock.now()
    await db.run(_RECORD, {"id": new_id("use"), "at": now, **vars(payer), **vars(cost)})
    if cost.units:
        counters = [*((payer.person_id, period) for period in _periods(now)), (payer.conversation_id, EVER)]
        rows = [{"owner_id": owner, "period": period, "units": cost.units} for owner, period in counters]
        await db.run(_raise_counters(embedded()), rows)


@cache
def _raise_counters(_embedded: bool) -> sa.Executable:
    statement = upsert(Counter)
    total = table_of(Counter).c.units + statement.excluded.units
    return statement.on_conflict_do_update(index_elements=["owner_id", "period"], set_={"units": total})


def _periods(now: datetime) -> tuple[str, str]:
    """The week, which starts on Monday, and the month, in the site's time zone."""
    local = now.astimezone(settings().time_zone)
    return f"{local:%G-W%V}", f"{local:%Y-%m}"


async def spent_this_week_and_month(db: Database, person_id: str) -> tuple[int, int]:
    week, month = _periods(clock.now())
    query = select(Counter.period, Counter.units).where(
        Counter.owner_id == person_id, col(Counter.period).in_([week, month])
    )
    spent = dict((await db.exec(query)).all())
    return spent.get(week, 0), spent.get(month, 0)


async def has_credits(db: Database, person: Person) -> bool:
    if person.unlimited_credits:
        return True
    week, month = await spent_this_week_and_month(db, person.id)
    return week < person.weekly_units and month < person.monthly_units


async def spent_in_conversation(db: Database, conversation_id: str) -> int:
    query = select(Counter.units).where(Counter.owner_id == conversation_id, Counter.period == EVER)
    return (await db.exec(query)).first() or 0
