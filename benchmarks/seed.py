"""`python -m benchmarks.seed PERSON_ID MODEL AGENTS ROUNDS` fills the site that the environment names."""

import asyncio
import random
import sys
from collections import Counter
from datetime import timedelta

import sqlalchemy as sa

from backend import lifetime
from backend.accounts.tables import Person
from backend.agents.agents import NewAgent, create_agent
from backend.core import clock
from backend.core.columns import table_of
from backend.core.database import transaction
from backend.core.ids import new_id
from backend.credits.tables import DailyUsage, Usage

TRADES = "預算 採購 法務 翻譯 招募 稅務 物流 行銷 客服 稽核 budget customs payroll patents freight".split()  # noqa: SIM905
SKILLS = "審閱合約 整理報表 撰寫公文 比較報價 分析數據 reviews drafts forecasts schedules checks".split()  # noqa: SIM905


async def seed(person_id, model, agents, rounds):
    chance, now = random.Random(1), clock.now()
    async with lifetime.database(), transaction() as db:
        person = await db.get_one(Person, person_id)
        for number in range(agents):
            trade, description = chance.choice(TRADES), " ".join(chance.sample(TRADES, 2) + chance.sample(SKILLS, 3))
            await create_agent(
                db, person, NewAgent(name=f"{trade} {number}", description=description, default_model=model), {}
            )
        same = {
            "person_id": person_id,
            "project_id": "",
            "model": model,
            "key_id": "",
            "input_tokens": 900,
            "output_tokens": 90,
        }
        times = [
            (now - timedelta(days=30 * (1 - number / rounds)), chance.choice(["task", "chat", "title"]))
            for number in range(rounds)
        ]
        rows = [
            same | {"id": new_id("use"), "at": at, "purpose": purpose, "conversation_id": "gone", "units": 10**5}
            for at, purpose in times
        ]
        await db.run(sa.insert(table_of(Usage)), rows)
        days = Counter((at.date(), purpose) for at, purpose in times)
        rows = [
            same | {"day": day, "purpose": purpose, "rounds": count, "units": count * 10**5}
            for (day, purpose), count in days.items()
        ]
        await db.run(sa.insert(table_of(DailyUsage)), rows)


asyncio.run(seed(*sys.argv[1:3], *map(int, sys.argv[3:])))
