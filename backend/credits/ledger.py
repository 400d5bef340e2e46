"""Charging rounds, and reading what has been spent."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.core import clock
from backend.core.columns import table_of
from backend.core.database import Database, Question, Transaction, upsert
from backend.core.ids import new_id
from backend.core.prepared import Prepared
from backend.core.rows import shape_of
from backend.core.settings import settings
from backend.credits.brake import PastAllowance, is_past_margin
from backend.credits.tables import ApiUsage, ConversationSpending, DailyUsage, Purpose, ServiceKind, Usage

T = TypeVar("T")

_SPENT_IN = Prepared(
    select(ConversationSpending.units).where(ConversationSpending.conversation_id == sa.bindparam("id"))
)
_SPENDING = sa.union_all(
    *(
        sa.select(col(each.day), col(each.units)).where(
            col(each.person_id) == sa.bindparam("person"), col(each.day) >= sa.bindparam("earlier")
        )
        for each in (DailyUsage, ApiUsage)
    )
).subquery()
_SPENT_SINCE = sa.select(
    *(
        sa.func.sum(_SPENDING.c.units).filter(_SPENDING.c.day >= sa.bindparam(start)).label(start)
        for start in ("week", "month")
    )
).subquery()
_ALLOWANCE = Prepared(
    sa.select(*_SPENT_SINCE.c, col(Person.weekly_units), col(Person.monthly_units), col(Person.unlimited_credits))
    .join_from(Person, _SPENT_SINCE, sa.true())
    .where(col(Person.id) == sa.bindparam("person"))
)


@dataclass(frozen=True)
class Payer:
    """In whose name, and for what, a round is recorded."""

    person_id: str
    conversation_id: str
    project_id: str
    purpose: Purpose
    work_id: str | None = None


@dataclass(frozen=True)
class Cost:
    model: str
    key_id: str
    units: int
    input_tokens: int
    output_tokens: int


def today() -> date:
    return clock.now().astimezone(settings().time_zone).date()


async def charge(db: Transaction, payer: Payer, cost: Cost) -> None:
    values = vars(payer) | vars(cost)
    db.write(shape_of(Usage).insert, its_id := new_id("use"), id=its_id, at=clock.now(), **values)
    db.write(_add_to("day"), None, day=today(), rounds=1, **values)
    if cost.units and payer.purpose is not Purpose.WORKFLOW:  # those are its owner's, and outside a task's cap
        db.write(_add_to("conversation"), None, **values)


def charge_query(
    db: Transaction, person_id: str, conversation_id: str, kind: ServiceKind, provider: str, units: int
) -> None:
    whose: dict[str, Any] = {"person_id": person_id, "conversation_id": conversation_id}
    db.add(ApiUsage(**whose, day=today(), kind=kind, provider=provider, units=units))


@cache
def _add_to(total: Literal["day", "conversation"]) -> Prepared:
    counter = DailyUsage if total == "day" else ConversationSpending
    table, statement = table_of(counter), upsert(counter)
    totals = {each.name: each + statement.excluded[each.name] for each in table.c if not each.primary_key}
    return Prepared(
        statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=totals), table.c.keys()
    )


def _read_allowance(db: Database, person_id: str, then: Callable[[int, int, Any], T]) -> Question[T]:
    """`then` is given the units spent this week and this month, and the row with the person's current limits."""
    day = today()
    starts = {"week": day - timedelta(days=day.weekday()), "month": day.replace(day=1)}
    return db.question(
        _ALLOWANCE,
        lambda rows: then(int(rows[0].week or 0), int(rows[0].month or 0), rows[0]),
        **starts,
        person=person_id,
        earlier=min(starts.values()),
    )


def spent_this_week_and_month(db: Database, person_id: str) -> Question[tuple[int, int]]:
    return _read_allowance(db, person_id, lambda week, month, _limits: (week, month))


def has_credits(db: Database, person: Person) -> Question[bool]:
    def is_within(week: int, month: int, limits: Any) -> bool:
        return limits.unlimited_credits or (week < limits.weekly_units and month < limits.monthly_units)

    return _read_allowance(db, person.id, is_within)


async def brake_at_allowance(db: Database, person_id: str) -> None:
    def is_past(week: int, month: int, limits: Any) -> bool:
        past = is_past_margin(week, limits.weekly_units) or is_past_margin(month, limits.monthly_units)
        return past and not limits.unlimited_credits

    if await _read_allowance(db, person_id, is_past):
        raise PastAllowance


def spent_in_conversation(db: Database, conversation_id: str) -> Question[int]:
    return db.question(_SPENT_IN, lambda rows: rows[0].units if rows else 0, id=conversation_id)
