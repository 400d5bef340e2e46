"""Sharing a scarce resource, such as worker processes or database connections, fairly between people."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

_person_id: ContextVar[str] = ContextVar("person whom the work is for", default="")


def set_current_person(person_id: str) -> None:
    """Count the rest of this request, page event or job against this person's share of every `FairLimiter`."""
    _person_id.set(person_id)


class FairLimiter:
    """A semaphore of `total` slots, of which one person holds at most `per_person`.

    A person's backlog waits in a queue of their own, so others wait behind at most `per_person` of their tasks.
    """

    def __init__(self, total: int, per_person: int) -> None:
        self._slots, self._per_person = asyncio.Semaphore(total), per_person
        self._shares = WeakValueDictionary[str, asyncio.Semaphore]()  # each lasts while a task holds or awaits it

    @asynccontextmanager
    async def slot(self, person_id: str | None = None) -> AsyncIterator[None]:
        """Hold a slot for this person, or for the current one. Work that is for nobody has one share between it."""
        share = self._shares.setdefault(person_id or _person_id.get(), asyncio.Semaphore(self._per_person))
        async with share, self._slots:
            yield
