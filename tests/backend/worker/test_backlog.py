from backend.core import clock, jobs
from backend.core.database import transaction
from backend.core.jobs import JobKind
from backend.worker import backlog
from backend.worker.handlers import HANDLERS
from tests.support.waiting import eventually


def test_schedules_that_are_due_together_fire_a_few_at_a_time_and_people_take_turns(site, team, me, monkeypatch):
    def add_schedules(person, count):
        rule = {"agent_id": team.agent(person), "cron": "0 0 29 2 *"}
        return [person.post("/schedules", text=f"Report {number}", **rule)["id"] for number in range(count)]

    mine, [theirs] = add_schedules(me, 15), add_schedules(team.person(), 1)
    begun, running, most_at_once = [], set(), []

    async def fire(lease):
        begun.append(lease.subject_id)
        running.add(lease)
        most_at_once.append(len(running))
        async with transaction() as db:
            await jobs.finish(db, lease)
            running.remove(lease)

    async def make_due(db):
        now = clock.now()
        for each in (*mine, theirs):
            await jobs.schedule(db, JobKind.FIRE, each, now)

    monkeypatch.setitem(HANDLERS, JobKind.FIRE, fire)
    site.call(make_due)
    eventually(lambda: len(begun) == 16)
    assert max(most_at_once) <= backlog.AT_ONCE
    assert theirs in begun[:8]
