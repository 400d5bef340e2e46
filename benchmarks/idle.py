"""`python -m benchmarks.idle` prints the CPU that `cowork serve` takes with nothing to do."""

import asyncio
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from backend import lifetime
from backend.agents.tables import Agent
from backend.conversations.messages import add_message
from backend.conversations.tables import Conversation, MessageKind, Mode, Role
from backend.core.database import transaction
from backend.schedules.firing import set_timer
from backend.schedules.tables import Schedule
from backend.task_mode.tables import Closing, Task
from tests.support.client import Team
from tests.support.model import ScriptedModel, write
from tests.support.served import Served
from tests.support.waiting import eventually

CONVERSATIONS = 10_000
SECONDS = 30


async def store_conversations(person_id, agent_id):
    async with lifetime.database(), transaction() as db:
        agent = await db.get_one(Agent, agent_id)
        fields = {"person_id": person_id, "agent_id": agent.id, "mode": Mode.TASK, "title": "季度報告"}
        db.add_all(conversations := [Conversation(**fields) for _ in range(CONVERSATIONS)])
        await db.flush()
        for each in conversations:
            db.add(Task(id=each.id, person_id=person_id, closing=Closing.WROTE))
            add_message(db, each, MessageKind.TEXT, "Write the report.", role=Role.USER)
            add_message(db, each, MessageKind.ANSWER, "Here it is.")
            rule = {"text": "Write the report.", "cron": "0 0 29 2 *", "time_zone": "UTC"}
            db.add(schedule := Schedule(person_id=person_id, agent_id=agent.id, **rule))
            await set_timer(db, schedule)


def idle(folder):
    with Served(folder) as site, ScriptedModel() as model:
        site.http.timeout = 300  # the first model waits for LiteLLM to load
        team = Team(site.set_up(), model)
        storing = [sys.executable, "-m", "benchmarks.idle", team.me.id, team.agent()]
        subprocess.run(storing, env=site.environment, check=True)
        assert len(team.me.all("/conversations", limit=500)) == CONVERSATIONS
        task = team.planned(write("answer", "Here it is."))  # so that all that work needs is loaded
        eventually(lambda: not task.status["can_stop"])
        server = psutil.Process(site.process.pid)
        server.cpu_percent()
        time.sleep(SECONDS)
        print(
            f"Idle for {SECONDS} s with {CONVERSATIONS:,} conversations and as many schedules: "
            f"{server.cpu_percent():.1f}% of a core (target: under 2%)"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        asyncio.run(store_conversations(*sys.argv[1:]))
    else:
        with tempfile.TemporaryDirectory() as temporary:
            idle(Path(temporary))
