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
_SPENT_SINCE = Prepared(
    sa.select(
        *(sa.func.sum(_SPENDING.c.units).filter(_SPENDING.c.day >= sa.bindparam(start)) for start in ("week", "month"))
    )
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


def _since_week_and_month(db: Database, person_id: str, then: Callable[[int, int], T]) -> Question[T]:
    day = today()
    starts = {"week": day - timedelta(days=day.weekday()), "month": day.replace(day=1)}
    return db.question(
        _SPENT_SINCE,
        lambda rows: then(*(int(units or 0) for units in rows[0])),
        **starts,
        person=person_id,
        earlier=min(starts.values()),
    )


def spent_this_week_and_month(db: Database, person_id: str) -> Question[tuple[int, int]]:
    return _since_week_and_month(db, person_id, lambda week, month: (week, month))


def has_credits(db: Database, person: Person) -> Question[bool]:
    def is_within(week: int, month: int) -> bool:
        return person.unlimited_credits or (week < person.weekly_units and month < person.monthly_units)

    return _since_week_and_month(db, person.id, is_within)


def spent_in_conversation(db: Database, conversation_id: str) -> Question[int]:
    return db.question(_SPENT_IN, lambda rows: rows[0].units if rows else 0, id=conversation_id)
