"""The `cowork` command, with every Celery message sent twice. `CHAOS_UNFENCED` also takes the fencing out."""

import os

import sqlalchemy as sa

from backend.core import broker, jobs
from backend.core.database import Database
from backend.core.prepared import Prepared
from cowork_app.cli import main


def send_twice():
    send = broker._send
    broker._send = lambda *message: [send(*message), send(*message)]


def take_out_fencing():
    """Whoever once claimed a job may write for it, for ever."""
    load, token = Database.load, Prepared(sa.select(jobs._job.token).where(jobs._THE_JOB))

    async def under_any_token(db, statement, **values):
        current = {"the_token": await db.ask_one(token, **values)} if "the_token" in values else {}
        return await load(db, statement, **values | current)

    Database.load = under_any_token
    jobs._while_held = bool
    jobs.fence_step = lambda *_: None


if __name__ == "__main__":
    send_twice()
    if os.environ.get("CHAOS_UNFENCED"):
        take_out_fencing()
    main()
