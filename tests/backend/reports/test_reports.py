import csv

import pytest

from backend.credits.ledger import Cost, Payer, charge
from backend.credits.tables import Purpose
from backend.reports.rounds import Filters
from backend.reports.totals import totals
from tests.support.model import call, delegate


@pytest.fixture
def other(site, team, me):
    """I spent 10 and 0.5 credits. The other person spent 2, and made a round with my key."""
    other, key = team.person("=1+1"), me.post("/keys", name="k", provider="openai", api_key="k")["id"]
    for person, purpose, model, key_id, units in [
        (me, Purpose.TASK, "a", "", 10**10),
        (me, Purpose.CHAT, "b", "", 5 * 10**8),
        (other, Purpose.TASK, "@a", key, 0),
        (other, Purpose.TASK, "a", "", 2 * 10**9),
    ]:
        site.call(charge, Payer(person.id, f"of {person.id}", "", purpose), Cost(model, key_id, units, 7, 3))
    return other


def test_the_list_and_the_totals_agree_on_every_scope_and_filter(site, me, other):
    for viewer, filters, credits in [
        (me, {}, [10, 0.5]),
        (me, {"purpose": "chat", "days": 1}, [0.5]),
        (me, {"model": "a", "purpose": ""}, [10]),
        (me, {"person_id": other.id}, []),
        (me, {"scope": "keys"}, [0]),
        (other, {"scope": "keys"}, []),
        (other, {"paid_with": "credits"}, [2]),
        (site.admin, {"scope": "site", "person_id": other.id}, [0, 2]),
    ]:
        assert [each["credits"] for each in viewer.all("/usage", limit=1, **filters)] == credits
        found = site.call(totals, viewer, Filters(**filters), "day")
        assert [(each.rounds, each.units / 10**9) for each in found] == (
            [(len(credits), sum(credits))] if credits else []
        )


def test_others_conversations_and_the_whole_site_stay_hidden(me, other):
    assert [each["conversation_id"] for each in me.all("/usage", scope="keys")] == [None]
    assert [me.request("GET", path, params={"scope": "site"}).status_code for path in ("/usage", "/usage/export")] == [
        403,
        403,
    ]


def test_the_export_opens_in_excel_without_running_a_formula(other):
    content = other.request("GET", "/usage/export").content.decode()
    rows = list(csv.reader(content.splitlines()))
    assert content[0] == "\ufeff"
    assert [(row[1], row[3], row[6]) for row in rows[1:]] == [("'=1+1", "'@a", "0"), ("'=1+1", "a", "2")]


def test_the_admins_tool_reports_the_whole_site(team, model, other):
    team.planned(delegate("報表"), agent=team.agent(team.admin, tools=["usage_report"]), by=team.admin)
    model.subtask("報表").reply(call("usage_report", days=1))
    row = {"name": "=1+1", "rounds": 2, "input_tokens": 14, "output_tokens": 6, "credits": 2}
    assert row in model.subtask("報表").results[0]["rows"]
