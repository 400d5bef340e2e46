"""Everything on the 「AI 用量」 page."""

from dataclasses import dataclass, field
from datetime import timedelta

from backend.accounts.tables import Person
from backend.core.credits import show_credits
from backend.core.database import Database
from backend.credits.ledger import spent_this_week_and_month, today
from backend.reports.rounds import Filters, RoundView, Scope, latest_rounds
from backend.reports.totals import Dimension, Total, totals

SHOWN_ROUNDS = 30


@dataclass(frozen=True)
class Day:
    label: str
    credits: str
    rounds: int
    share: float  # of the highest day, from 0 to 1


@dataclass(frozen=True)
class Allowance:
    period: str
    spent: str
    limit: str
    share: float


@dataclass(frozen=True)
class Choice:
    value: str
    label: str


@dataclass(frozen=True)
class UsageOverview:
    credits: str = "0"
    rounds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    measure: str = "credits"  # what the chart shows: `rounds` where nothing was paid with credits
    days: list[Day] = field(default_factory=list[Day])
    latest: list[RoundView] = field(default_factory=list[RoundView])
    allowances: list[Allowance] = field(default_factory=list[Allowance])
    choices: dict[str, list[Choice]] = field(default_factory=dict[str, list[Choice]])  # for the filters


async def read_usage(db: Database, viewer: Person, filters: Filters) -> UsageOverview:
    daily = await totals(db, viewer, filters, "day")
    units, rounds = sum(day.units for day in daily), sum(day.rounds for day in daily)
    unfiltered = Filters(scope=filters.scope, days=filters.days)
    dimensions: tuple[Dimension, ...] = ("model", "project_id", "person_id")
    return UsageOverview(
        show_credits(units),
        rounds,
        sum(day.input_tokens for day in daily),
        sum(day.output_tokens for day in daily),
        "credits" if units else "rounds",
        _chart(daily, filters.days or 1, by_credits=units > 0),
        await latest_rounds(db, viewer, filters, min(rounds, SHOWN_ROUNDS)),
        await _allowances(db, viewer) if filters.scope is Scope.MINE and not viewer.unlimited_credits else [],
        {
            by: [Choice(each.key, each.name) for each in await totals(db, viewer, unfiltered, by) if each.key]
            for by in dimensions
        },
    )


def _chart(daily: list[Total], days: int, *, by_credits: bool) -> list[Day]:
    heights = {total.key: total.units if by_credits else total.rounds for total in daily}
    known, highest, chart = {total.key: total for total in daily}, max(heights.values(), default=1), []
    for day in (today() - timedelta(days=back) for back in reversed(range(days))):
        total = known.get(str(day), Total("", "", 0, 0, 0, 0))
        chart.append(
            Day(f"{day.month}/{day.day}", show_credits(total.units), total.rounds, heights.get(str(day), 0) / highest)
        )
    return chart


async def _allowances(db: Database, person: Person) -> list[Allowance]:
    spending = zip(
        ("week", "month"),
        await spent_this_week_and_month(db, person.id),
        (person.weekly_units, person.monthly_units),
        strict=True,
    )
    return [
        Allowance(period, show_credits(spent), show_credits(limit), min(spent / limit, 1) if limit else 1)
        for period, spent, limit in spending
    ]
