"""Hashing takes tens of milliseconds and 64 MB, so it runs off the event loop, two at a time and one for each asker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import StringConstraints

from backend.core.fairness import FairLimiter

Password = Annotated[str, StringConstraints(min_length=8, max_length=1000)]

_hasher = PasswordHasher()
_threads = ThreadPoolExecutor(2, "password")
_turns = FairLimiter(2, per_person=1)


async def hash_password(password: str, address: str | None = None) -> str:
    """`address` stands for an asker who is not signed in."""
    async with _turns.slot(address):
        return await asyncio.wrap_future(_threads.submit(_hasher.hash, password))


async def matches(password: str, password_hash: str | None, address: str) -> bool:
    """With no hash it takes as long, so that the time does not tell which accounts exist."""
    if password_hash is None:
        await hash_password(password, address)
        return False
    try:
        async with _turns.slot(address):
            return await asyncio.wrap_future(_threads.submit(_hasher.verify, password_hash, password))
    except VerificationError:
        return False
