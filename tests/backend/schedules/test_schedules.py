from datetime import UTC, datetime

import pytest

from backend.core import clock
from backend.schedules.times import upcoming
from tests.support.client import Conversation
from tests.support.model import call, write
from tests.support.waiting import eventually

HOUR = 3600
REMEMBER = call("set_background", items=[{"key": "unit", "kind": "preference", "text": "金額用萬元"}])


@pytest.fixture
def hourly(team, me):
    """It next fires in half an hour."""
    cron = f"{(clock.now().minute + 30) % 60} * * * *"
    schedule = me.post("/schedules", agent_id=team.agent(), text="加總上週的訂單", cron=cron, time_zone="UTC")
    yield schedule | {"path": f"/schedules/{schedule['id']}"}
    me.delete(f"/schedules/{schedule['id']}")


@pytest.fixture
def outcomes(me, settle):
    def outcomes():
        settle()
        return [each["outcome"] for each in me.all("/schedules")[0]["history"]][::-1]

    return outcomes


@pytest.mark.parametrize(
    ("now", "cron", "times"),
    [
        ("2027-03-13T12:00Z", "30 2 * * *", ["03-14T03:00:00-04:00", "03-15T02:30:00-04:00"]),
        ("2027-11-06T12:00Z", "30 1 * * *", ["11-07T01:30:00-04:00", "11-08T01:30:00-05:00"]),
        ("2027-11-07T06:10Z", "30 1 * * *", ["11-08T01:30:00-05:00", "11-09T01:30:00-05:00"]),
        ("2027-01-31T20:00Z", "0 9 L * *", ["02-28T09:00:00-05:00", "03-31T09:00:00-04:00"]),
    ],
    ids=["a missing hour", "a double hour", "inside its second pass", "the last day"],
)
def test_a_rule_fires_once_a_day_when_the_clocks_change(monkeypatch, now, cron, times):
    monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(now).astimezone(UTC))
    assert [each.isoformat()[5:] for each in upcoming(cron, "America/New_York", 2)] == times


@pytest.mark.parametrize(
    "wrong",
    [{"cron": "0 9 30 2 *"}, {"cron": "* * * * * *"}, {"cron": "九點"}, {"time_zone": "localtime"}, {"text": " "}],
)
def test_a_bad_schedule_is_refused_and_the_saved_one_stays(me, hourly, wrong):
    before = me.all("/schedules")
    assert me.request("POST", "/schedules", json=hourly | wrong).status_code == 422
    assert (me.request("PATCH", hourly["path"], json=wrong).status_code, me.all("/schedules")) == (422, before)


def test_firings_carry_the_background_over_and_do_not_pile_up(site, me, model, hourly, outcomes):
    site.pass_time(HOUR)
    first = model.run("加總上週的訂單")
    site.pass_time(HOUR)
    assert (outcomes(), me.request("POST", f"{hourly['path']}/run").status_code) == (["running", "skipped"], 409)
    first.end(REMEMBER, write("answer", "好了。"))
    assert outcomes() == ["done", "skipped"]

    site.stop_worker()
    site.pass_time(5 * HOUR)
    site.start_worker()
    model.run("加總上週的訂單", "金額用萬元").end(write("answer", "好了。"))
    assert (outcomes(), len(me.all("/conversations"))) == (["done", "skipped", "done"], 2)


def test_a_paused_schedule_fires_only_by_hand(site, me, model, hourly, outcomes):
    assert me.patch(hourly["path"], paused=True)["upcoming"] == []
    site.pass_time(HOUR)
    assert (outcomes(), len(me.patch(hourly["path"], paused=False)["upcoming"]), outcomes()) == ([], 3, [])
    task = Conversation(me, me.post(f"{hourly['path']}/run")["id"])
    model.run().end(write("answer", "好了。"))
    assert eventually(lambda: task.written) == [("answer", "好了。")]


def test_three_failures_in_a_row_pause_it_until_it_is_resumed(site, me, model, hourly, outcomes):
    agent = f"/agents/{hourly['agent_id']}"
    site.pass_time(HOUR)
    model.run().fail(400)
    for count, change in enumerate([{"task_credit_cap": 0}, {"allow_chat": False}], 1):
        assert (outcomes(), me.all("/schedules")[0]["paused"]) == (["failed"] * count, False)
        me.patch(agent, **change)
        site.pass_time(HOUR)
    assert (outcomes(), me.all("/schedules")[0]["failed"]) == (["failed"] * 3, True)
    site.pass_time(HOUR)
    assert (len(outcomes()), me.request("PATCH", hourly["path"], json={"paused": False}).status_code) == (3, 403)

    me.patch(agent, allow_chat=True, task_credit_cap=50)
    me.patch(hourly["path"], paused=False)
    site.pass_time(HOUR)
    assert outcomes()[3:] == ["running"]


def test_unanswered_questions_pause_it_before_the_next_firing(site, me, model, hourly, outcomes):
    assert me.request("POST", "/schedules", json=hourly).status_code == 409
    for count in (1, 2, 3):
        site.pass_time(HOUR)
        model.run().end(write("need_user", "哪一張表？"))
        assert outcomes() == ["waiting"] * count
    site.pass_time(61)
    eventually(lambda: me.all("/schedules")[0]["failed"])


def test_a_task_continues_only_ones_own(team, model):
    old = team.planned(REMEMBER)
    eventually(lambda: old.sidebar["background"])
    assert team.conversation(continues=old.id).sidebar["background"] == old.sidebar["background"]
    for person, status in ((team.person(), 404), (team.person(admin=True), 403)):
        new = {"agent_id": team.agent(person), "mode": "task", "text": "t", "continues": old.id}
        assert person.request("POST", "/conversations", json=new).status_code == status
