import asyncio
from functools import partial

import sqlalchemy as sa

from backend.core.background import running
from backend.core.database import scanning
from backend.core.fairness import FairLimiter, set_current_person


def order_served(limiter, people):
    """Everyone asks in the order given, before anyone has finished. Also returns who held slots at once."""
    served, holding, together = [], [], []

    async def work(person):
        set_current_person(person)
        async with limiter.slot():
            served.append(person)
            holding.append(person)
            together.append("".join(sorted(holding)))
            await asyncio.sleep(0)
            holding.remove(person)

    async def everyone():
        await asyncio.gather(*map(work, people))

    asyncio.run(everyone())
    return "".join(served), together


def test_one_person_holds_only_their_share():
    served, together = order_served(FairLimiter(4, per_person=2), "a" * 10 + "b")
    assert served.startswith("aab")
    assert max(each.count("a") for each in together) == 2


def test_when_every_slot_is_taken_a_newcomer_goes_before_the_backlogs():
    served, together = order_served(FairLimiter(2, per_person=1), "a" * 10 + "b" * 10 + "c")
    assert served.startswith("abc")
    assert max(map(len, together)) == 2


def test_a_cancelled_wait_gives_up_its_share():
    async def scenario():
        limiter = FairLimiter(1, per_person=1)

        async def wait():
            async with limiter.slot("b"):
                return "served"

        async with limiter.slot("a"):
            waiting = asyncio.create_task(wait())
            await asyncio.sleep(0)
            waiting.cancel()
        return await asyncio.wait_for(wait(), 5)

    assert asyncio.run(scenario()) == "served"


def test_one_persons_scans_leave_connections_for_others(site):
    async def scan(person, until):
        set_current_person(person)
        async with scanning() as db:
            await db.run(sa.select(1))
            await until()

    async def scenario():
        async with running(*(scan("busy", asyncio.Event().wait) for _ in range(30))):
            await asyncio.wait_for(asyncio.create_task(scan("other", partial(asyncio.sleep, 0))), 10)
            return "answered"

    assert site.run(scenario()) == "answered"
