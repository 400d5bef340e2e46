from datetime import date, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from backend.core.credits import show_credits, to_units
from backend.credits import ledger
from backend.credits.ledger import Cost, Payer, charge, has_credits, spent_this_week_and_month
from backend.credits.tables import Purpose


@pytest.fixture
def spend(site):
    return lambda person, units: site.call(charge, Payer(person.id, "c", "", Purpose.TASK), Cost("m", "", units, 1, 1))


@pytest.mark.parametrize(
    ("day", "spent"), [(date(2021, 3, 31), (3, 3)), (date(2021, 4, 1), (7, 4)), (date(2021, 4, 5), (0, 4))]
)
def test_weeks_start_on_monday_and_months_on_the_first(site, me, spend, monkeypatch, day, spent):
    for when, units in [(date(2021, 2, 28), 8), (date(2021, 3, 29), 1), (date(2021, 3, 31), 2), (date(2021, 4, 1), 4)]:
        if when <= day:
            monkeypatch.setattr(ledger, "today", lambda when=when: when)
            spend(me, units)
    monkeypatch.setattr(ledger, "today", lambda: day)
    assert site.call(spent_this_week_and_month, me.id) == spent


def test_the_day_changes_in_the_sites_time_zone(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "clock", SimpleNamespace(now=lambda: datetime.fromisoformat("2021-04-04T16:00Z")))
        assert ledger.today() == date(2021, 4, 5)


@pytest.mark.parametrize(
    ("rights", "left"),
    [
        ({"weekly_credits": 0.8}, False),
        ({"monthly_credits": 0.8}, False),
        ({"weekly_credits": 0.800000001}, True),
        ({"weekly_credits": 0, "unlimited_credits": True}, True),
    ],
)
def test_credits_are_used_up_exactly_at_either_allowance(site, team, spend, rights, left):
    person = team.person(**rights)
    for credits in ("0.1", "0.7"):
        spend(person, to_units(Decimal(credits)))
    assert site.call(has_credits, person) is left


@pytest.mark.parametrize(("credits", "shown"), [("50", "50"), ("1.505", "1.51"), ("0.10", "0.1"), ("0.001", "0")])
def test_credits_show_two_decimals_at_most(credits, shown):
    assert show_credits(to_units(Decimal(credits))) == shown
