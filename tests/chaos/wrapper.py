"""The `cowork` command, with every Celery message sent twice. `CHAOS_UNFENCED` also takes the fencing out."""

import os

import sqlalchemy as sa

from backend.core import broker, jobs
from cowork_app.cli import main


def send_twice():
    send = broker._send
    broker._send = lambda *message: [send(*message), send(*message)]


def take_out_fencing():
    """Whoever once claimed a job may write for it, for ever."""
    fenced = jobs._while_held

    async def unfenced(db, statement, lease):
        token = (await db.run(sa.select(jobs._job.token).where(jobs._THE_JOB), lease.parameters)).scalar()
        try:
            return await fenced(db, statement, jobs.Lease(lease.kind, lease.subject_id, token, lease.deaths))
        except jobs.LeaseLost:
            return False

    jobs._while_held = unfenced


if __name__ == "__main__":
    send_twice()
    if os.environ.get("CHAOS_UNFENCED"):
        take_out_fencing()
    main()
