"""The limit on how many rounds one person's runs have under way on one owner's credits.

The brake cannot see a round before it has come back, and a person's runs, with those that they call, could otherwise
have hundreds under way.
"""

import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from backend.core.database import reading
from backend.core.fairness import FairLimiter
from backend.credits.ledger import brake_at_allowance
from backend.workflows.guard import Guard

REQUESTS_AT_ONCE = 8
WAITED_SECONDS = 0.005

_requests = FairLimiter(sys.maxsize, per_person=REQUESTS_AT_ONCE)


@asynccontextmanager
async def request_slot(guard: Guard, person_id: str, owner_id: str) -> AsyncIterator[None]:
    """Access and credits are checked again if the slot had to be waited for."""
    queued_at = time.monotonic()
    async with _requests.slot(f"{person_id} {owner_id}"):
        if time.monotonic() - queued_at > WAITED_SECONDS:
            async with reading() as db:
                await guard.require(db)
                await brake_at_allowance(db, owner_id)
        yield
