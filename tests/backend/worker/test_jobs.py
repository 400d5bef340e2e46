import asyncio
from datetime import timedelta

import pytest

from backend.core import broker, clock, jobs
from backend.core.database import transaction
from backend.core.ids import new_id
from backend.core.jobs import Job, JobKind, LeaseLost
from backend.core.settings import settings
from backend.worker.handlers import HANDLERS
from backend.worker.worker import Worker
from tests.support.model import delegate
from tests.support.waiting import eventually

KIND = JobKind.RESET_MAIL


@pytest.fixture
def job(site):
    """A due job that only the test claims, for the living workers `a` and `b` or the dead worker `dead`."""
    site.stop_worker()
    site.call(jobs.schedule, KIND, subject := new_id("job"))
    for name, seconds in {"a": 60, "b": 60, "dead": -1}.items():
        site.call(jobs.beat, name, seconds)
    yield subject
    site.call(jobs.cancel, KIND, subject)
    site.start_worker()


@pytest.mark.parametrize("deaths", [0, 1])
def test_of_workers_that_claim_at_once_one_wins(site, job, deaths):
    async def claim(worker):
        async with transaction() as db:
            return await jobs.claim(db, KIND, job, worker, new_id("t"))

    async def race():
        return await asyncio.gather(*map(claim, "abababab"))

    if deaths:
        site.run(claim("dead"))
    assert [each.deaths for each in site.run(race()) if each] == [deaths]


def test_a_stale_token_changes_nothing(site, job):
    stale, fresh = (site.call(jobs.claim, KIND, job, worker, new_id("t")) for worker in ("dead", "a"))
    for write in (jobs.fence, jobs.finish, jobs.is_stopped):
        with pytest.raises(LeaseLost):
            site.call(write, stale)
    site.call(jobs.postpone, stale, 100)
    assert site.call(jobs.finish, fresh) is False


def test_a_stored_step_forgets_deaths_and_retiring_is_no_death(site, job):
    leases = [site.call(jobs.claim, KIND, job, "dead", new_id("t")) for _ in range(4)]
    assert [each.exhausted for each in leases] == [False, False, False, True]
    site.call(jobs.fence, leases[-1], step=True)
    site.call(jobs.retire, "dead")
    assert site.call(jobs.claim, KIND, job, "a", new_id("t")).deaths == 0


def test_a_timer_cannot_be_claimed_early(site, job):
    site.call(jobs.schedule, KIND, job, clock.after(60))
    assert site.call(jobs.claim, KIND, job, "a", new_id("t")) is None


@pytest.fixture
def handled(monkeypatch):
    """The deaths of each attempt, by subject. The first attempt at `failing…` raises."""
    attempts = {}

    async def handle(lease):
        attempts.setdefault(lease.subject_id, []).append(lease.deaths)
        if lease.subject_id.startswith("failing") and not lease.deaths:
            raise RuntimeError
        async with transaction() as db:
            await jobs.finish(db, lease)

    monkeypatch.setitem(HANDLERS, KIND, handle)
    return attempts


def test_a_claim_that_lands_after_it_was_given_back_is_given_back_again(site, handled):
    worker, late = Worker.current, jobs.Lease(KIND, "late", new_id("t"), 0)
    site.call(lambda _: worker.give_back(late))
    eventually(lambda: not worker.at_work)
    site.call(
        lambda db: db.add(Job(kind=KIND, subject_id="late", due_at=clock.now(), worker_id=worker.id, token=late.token))
    )
    eventually(lambda: handled.get("late") == [0])


def test_a_failing_action_after_a_commit_does_not_keep_its_jobs_from_starting(site, handled, caplog):
    async def both(db):
        db.after_commit(int, "no number")
        await jobs.schedule(db, KIND, "second")

    site.call(both)
    eventually(lambda: handled.get("second") == [0])
    assert "An action after a commit failed" in caplog.messages
    caplog.clear()


def test_a_job_runs_once_however_often_it_is_nudged(site, settle, handled):
    site.call(jobs.schedule, KIND, "repeated")
    for _ in range(10):
        broker.nudge(KIND, "repeated")
    site.call(jobs.schedule, KIND, "later")
    settle()
    assert (handled["repeated"], handled["later"]) == ([0], [0])


def test_a_worker_whose_lease_has_run_out_does_not_take_its_own_job_again(site, monkeypatch):
    deaths = []

    async def handle(lease):
        deaths.append(lease.deaths)
        if len(deaths) == 1:
            await Worker.current.do(KIND, lease.subject_id)  # the same nudge again
        async with transaction() as db:
            await jobs.finish(db, lease)

    async def wake_late():
        async with transaction() as db:
            await jobs.schedule(db, KIND, "late")
        async with Worker.current.beating:
            with monkeypatch.context() as patch:
                patch.setattr(settings(), "lease_seconds", -1)
                await Worker.current.beat()
        await Worker.current.do(KIND, "late")

    monkeypatch.setitem(HANDLERS, KIND, handle)
    monkeypatch.setattr(jobs, "nudge", lambda *_: None)
    site.run(wake_late())
    assert eventually(lambda: deaths) == [0]


def test_the_timekeeper_wakes_when_a_lease_runs_out(site):
    long_ago = clock.after(-86400)

    async def next_due(db):
        db.add(jobs.Worker(id=new_id("wrk"), alive_until=long_ago + timedelta(seconds=1)))
        await db.flush()
        return await jobs.next_due(db, long_ago)

    assert site.call(next_due) == long_ago + timedelta(seconds=1)


def test_a_job_whose_nudge_is_lost_still_runs(site, settle, handled, monkeypatch):
    monkeypatch.setattr(jobs, "nudge", lambda *_: None)
    site.call(jobs.schedule, KIND, "lost")
    site.pass_time(0)
    settle()
    assert handled["lost"] == [0]


def test_a_job_whose_handler_raises_is_tried_again(site, handled, caplog):
    site.call(jobs.schedule, KIND, "failing")
    eventually(lambda: handled.get("failing") == [0, 1])
    assert [each.getMessage() for each in caplog.records if each.exc_info] == ["Job failed"]
    caplog.clear()


def test_three_deaths_at_one_step_fail_the_work(site, team, model):
    task = team.planned(delegate("寫"))
    in_flight, subtask = model.subtask("寫"), task.sidebar["subtasks"][0]["id"]
    site.stop_worker()
    in_flight.fail(0)
    for _ in range(3):
        site.call(jobs.claim, JobKind.SUBTASK, subtask, "gone", new_id("t"))
    site.start_worker()
    model.run("中斷了 3 次")
    assert task.subtasks == {"寫": "failed"}
    assert site.call(lambda db: db.get(Job, {"subject_id": subtask, "kind": JobKind.SUBTASK})) is None
