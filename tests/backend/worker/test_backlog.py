from sqlmodel import delete

from backend.core import clock, jobs
from backend.core.database import transaction
from backend.core.jobs import JobKind
from backend.worker.handlers import HANDLERS
from backend.worker.worker import Worker
from tests.support.waiting import eventually


def test_timers_that_are_due_together_run_one_at_a_time_and_hold_up_no_other_kind(site, monkeypatch):
    ended, running, at_once = [], set(), []

    async def handle(lease):
        running.add(lease)
        at_once.append(sum(each.kind is JobKind.FIRE for each in running))
        async with transaction() as db:
            await jobs.finish(db, lease)
            running.remove(lease)
        ended.append(lease.kind)

    async def make_due(db):
        await db.exec(delete(jobs.Worker).where(jobs.Worker.id != Worker.current.id))  # other tests' make-believe ones
        for number, kind in enumerate([JobKind.FIRE] * 30 + [JobKind.LOOK]):
            await jobs.schedule(db, kind, f"due {number}", clock.now())

    for kind in (JobKind.FIRE, JobKind.LOOK):
        monkeypatch.setitem(HANDLERS, kind, handle)
    site.call(make_due)
    eventually(lambda: len(ended) == 31)
    assert max(at_once) == 1
    assert JobKind.LOOK in ended[:15]
