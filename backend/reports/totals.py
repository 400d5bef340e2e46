"""Rounds added up. These read the daily rows, so they take as long with any number of rounds."""

from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa
from sqlmodel import col, select

from backend.accounts.tables import Person, Project
from backend.core.columns import table_of
from backend.core.database import Database
from backend.credits.tables import DailyUsage
from backend.reports.rounds import Filters, conditions

Dimension = Literal["day", "purpose", "model", "project_id", "person_id"]


@dataclass(frozen=True)
class Total:
    key: str
    name: str
    rounds: int
    units: int
    input_tokens: int
    output_tokens: int


async def totals(db: Database, viewer: Person, filters: Filters, by: Dimension) -> list[Total]:
    day = table_of(DailyUsage).c
    sums = [sa.func.sum(each) for each in day["rounds", "units", "input_tokens", "output_tokens"]]
    query = (
        sa.select(day[by], *sums).where(*conditions(viewer, filters, DailyUsage)).group_by(day[by]).order_by(day[by])
    )
    rows, names = (await db.run(query)).all(), {}
    if table := {"person_id": Person, "project_id": Project}.get(by):
        names = dict(
            (await db.exec(select(table.id, table.name).where(col(table.id).in_([row[0] for row in rows])))).all()
        )
    return [Total(str(key), names.get(key, str(key)), *map(int, figures)) for key, *figures in rows]
