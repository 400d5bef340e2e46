"""Rounds as a CSV file that Excel opens correctly."""

import csv
import io
from collections.abc import AsyncIterator, Iterable

from backend.accounts.tables import Person
from backend.core.database import reading
from backend.core.settings import settings
from backend.core.strings import no_formula
from backend.core.texts import Language, text
from backend.reports.rounds import Filters, RoundsQuery, RoundView, list_rounds

_COLUMNS = ("time", "person", "purpose", "model", "project", "paid_with", "credits", "input_tokens", "output_tokens")


async def rounds_as_csv(viewer: Person, filters: Filters) -> AsyncIterator[str]:
    """A page at a time, holding no connection while the reader is slow."""
    yield "\ufeff" + _lines([[text(f"usage.{name}", viewer.language) for name in _COLUMNS]])
    query = RoundsQuery(**filters.model_dump(), limit=500)
    while True:
        async with reading() as db:
            page = await list_rounds(db, viewer, query)
        yield _lines(_cells(each, viewer.language) for each in page.items)
        if not page.next:
            return
        query.after = page.next


def _cells(each: RoundView, language: Language) -> list[object]:
    return [
        f"{each.at.astimezone(settings().time_zone):%Y-%m-%d %H:%M:%S}",
        no_formula(each.person),
        text(f"purpose.{each.purpose}", language),
        no_formula(each.model),
        no_formula(each.project or ""),
        text(f"paid_with.{each.paid_with}", language),
        f"{each.credits:.9f}".rstrip("0").rstrip("."),
        each.input_tokens,
        each.output_tokens,
    ]


def _lines(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(lines := io.StringIO()).writerows(rows)
    return lines.getvalue()
