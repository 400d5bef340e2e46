"""The admin-only tool that reports the whole site's usage."""

from dataclasses import asdict

from pydantic import Field

from backend.accounts.tables import Person
from backend.conversations.workplace import Workplace
from backend.core.credits import to_credits
from backend.core.database import Transaction
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool
from backend.reports.rounds import Filters, Scope
from backend.reports.totals import Dimension, totals


class UsageReport(Arguments):
    """Total the whole site's model rounds, credits and tokens."""

    days: int = Field(30, ge=1, le=366, description="How many days, ending today. 30 if left out.")
    by: Dimension = Field("person_id", description="What to group by. People if left out.")


async def _report(db: Transaction, place: Workplace, report: UsageReport) -> Json:
    filters = Filters(scope=Scope.SITE, days=report.days)
    found = await totals(db, await db.get_one(Person, place.person.id), filters, report.by)
    rows = [
        {name: value for name, value in asdict(each).items() if name not in ("key", "units")}
        | {"credits": to_credits(each.units)}
        for each in found
    ]
    return {"since": str(filters.first_day), "credits": to_credits(sum(each.units for each in found)), "rows": rows}


USAGE_REPORT = Tool(name="usage_report", arguments=UsageReport, run=_report, admin_only=True)
