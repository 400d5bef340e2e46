"""A job that loses its database connection, by its own fault or by the database's."""

import asyncio
import errno
import sqlite3

import pytest
import sqlalchemy as sa

from backend.core import jobs
from backend.core.connections import embedded
from backend.core.database import transaction
from backend.core.ids import new_id
from backend.core.jobs import JobKind
from backend.worker import worker
from backend.worker.handlers import HANDLERS
from tests.support.model import delegate
from tests.support.waiting import eventually


async def idle_until_cut_off(db):
    if embedded():
        raise ConnectionResetError
    await db.run(sa.text("SET LOCAL idle_in_transaction_session_timeout = 1"))
    while True:
        await asyncio.sleep(0.01)
        await db.run(sa.select(1))


async def lose_the_database(db):
    if embedded():
        locked = sqlite3.OperationalError()
        locked.sqlite_errorcode = sqlite3.SQLITE_BUSY
        raise locked
    sessions = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid"
    await db.run(sa.text(f"{sessions} <> pg_backend_pid()"))
    await db.run(sa.text(f"{sessions} = pg_backend_pid()"))


async def fill_the_disk(_db):
    raise OSError(errno.ENOSPC, "full")


@pytest.fixture
def interrupt(monkeypatch):
    """Makes the first attempts at the jobs of a kind meet a fault. It returns the deaths that each attempt had."""
    monkeypatch.setattr(worker, "OUTAGE_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(worker, "BACK_OFF_DOUBLINGS", -3)

    def interrupt(kind, fault, times=100, after=None):
        deaths, handle = [], HANDLERS[kind]

        async def interrupted(lease):
            deaths.append(lease.deaths)
            if after:
                await after.wait()
            if not lease.exhausted and len(deaths) <= times:
                async with transaction() as db:
                    await fault(db)
            await handle(lease)

        monkeypatch.setitem(HANDLERS, kind, interrupted)
        monkeypatch.delitem(worker.OPENERS, kind, raising=False)
        return deaths

    return interrupt


def test_work_that_keeps_losing_its_connection_at_one_step_fails_and_says_why(team, model, interrupt):
    deaths = interrupt(JobKind.SUBTASK, idle_until_cut_off)
    task = team.planned(delegate("寫"))
    model.run("中斷了 3 次")
    assert (task.subtasks, deaths) == ({"寫": "failed"}, [0, 1, 2, 3])


def test_a_stop_ends_such_work_without_another_try(team, interrupt):
    stopped = asyncio.Event()
    deaths = interrupt(JobKind.SUBTASK, idle_until_cut_off, after=stopped)
    task = team.planned(delegate("寫"))
    eventually(lambda: deaths)
    task.stop()
    team.site.loop.call_soon_threadsafe(stopped.set)
    eventually(lambda: not task.status["can_stop"])
    assert (task.subtasks, deaths) == ({"寫": "failed"}, [0, jobs.MAX_DEATHS])


@pytest.mark.parametrize("outage", [lose_the_database, fill_the_disk])
def test_an_outage_never_counts_against_a_job(site, interrupt, outage):
    deaths = interrupt(JobKind.DROP_ATTACHMENT, outage, times=4)
    site.call(jobs.schedule, JobKind.DROP_ATTACHMENT, new_id("att"))
    assert eventually(lambda: deaths[4:] and deaths) == [0] * 5
