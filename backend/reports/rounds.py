"""Which rounds a viewer may see, and listing them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field
from sqlmodel import col, select

from backend.accounts.rights import require_admin
from backend.accounts.tables import Person, Project
from backend.core.columns import table_of
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.paging import Page, Window
from backend.core.settings import settings
from backend.core.strings import Text
from backend.credits.ledger import today
from backend.credits.tables import DailyUsage, Purpose, Usage
from backend.llm.tables import ModelKey

_blank_is_none = BeforeValidator(lambda value: value or None)


class Scope(StrEnum):
    MINE = "mine"
    KEYS = "keys"  # paid with one of the viewer's keys, whoever asked
    SITE = "site"


class Filters(BaseModel):
    scope: Scope = Scope.MINE
    days: Annotated[Annotated[int, Field(ge=1, le=366)] | None, _blank_is_none] = None  # ending today
    purpose: Annotated[Purpose | None, _blank_is_none] = None
    paid_with: Annotated[Literal["credits", "key"] | None, _blank_is_none] = None
    model: Text | None = None
    project_id: Text | None = None
    person_id: Text | None = None

    @property
    def first_day(self) -> date | None:
        return today() - timedelta(days=self.days - 1) if self.days else None


class RoundsQuery(Filters, Window):
    conversation_id: Text | None = None


@dataclass(frozen=True)
class RoundView:
    id: str
    at: datetime
    person_id: str
    person: str
    conversation_id: str | None  # only for its own person, which a workflow's owner need not be
    purpose: Purpose
    model: str
    project_id: str | None
    project: str | None
    paid_with: Literal["credits", "key"]
    credits: float
    input_tokens: int
    output_tokens: int


def conditions(viewer: Person, filters: Filters, table: type[Usage | DailyUsage]) -> list[sa.ColumnElement[bool]]:
    row = table_of(table).c
    if filters.scope is Scope.SITE:
        require_admin(viewer)
    found = {
        Scope.MINE: [row.person_id == viewer.id],
        Scope.KEYS: [row.key_id.in_(select(ModelKey.id).where(ModelKey.owner_id == viewer.id))],
        Scope.SITE: [],
    }[filters.scope]
    found += [
        row[name] == value
        for name in ("purpose", "model", "project_id", "person_id")
        if (value := getattr(filters, name))
    ]
    if filters.paid_with:
        found.append(row.key_id == "" if filters.paid_with == "credits" else row.key_id != "")
    if first := filters.first_day:
        found.append(
            row.day >= first if table is DailyUsage else row.at >= datetime.combine(first, time(), settings().time_zone)
        )
    return found


def _rounds(viewer: Person, filters: Filters) -> sa.Select[*tuple[Any, ...]]:
    person = select(Person.name).where(Person.id == Usage.person_id).label("person")
    project = select(Project.name).where(Project.id == Usage.project_id).label("project")
    return sa.select(table_of(Usage), person, project).where(*conditions(viewer, filters, Usage))


async def list_rounds(db: Database, viewer: Person, query: RoundsQuery) -> Page[RoundView]:
    rounds = _rounds(viewer, query).where(col(Usage.id) > (query.after or ""))
    if query.conversation_id:
        rounds = rounds.where(col(Usage.conversation_id) == query.conversation_id)
    rows = (await db.run(rounds.order_by(Usage.id).limit(query.limit + 1))).all()
    return Page([_view(row, viewer) for row in rows[: query.limit]], rows[-2].id if len(rows) > query.limit else None)


async def latest_rounds(db: Database, viewer: Person, filters: Filters, limit: int) -> list[RoundView]:
    return [
        _view(row, viewer) for row in await db.run(_rounds(viewer, filters).order_by(col(Usage.id).desc()).limit(limit))
    ]


def _view(row: sa.Row[*tuple[Any, ...]], viewer: Person) -> RoundView:
    return RoundView(
        row.id,
        row.at,
        row.person_id,
        row.person,
        row.conversation_id if row.person_id == viewer.id and row.purpose is not Purpose.WORKFLOW else None,
        row.purpose,
        row.model,
        row.project_id or None,
        row.project,
        "key" if row.key_id else "credits",
        to_credits(row.units),
        row.input_tokens,
        row.output_tokens,
    )
