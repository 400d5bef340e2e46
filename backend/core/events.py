"""The bus. An event is a hint to read the database again: it may be lost or come twice."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter
from redis import RedisError
from redis.asyncio import Redis

from backend.core.background import running
from backend.core.ids import new_id
from backend.core.settings import settings

log = logging.getLogger(__name__)


class Part(StrEnum):
    MESSAGES = "messages"
    SIDEBAR = "sidebar"
    STATUS = "status"


@dataclass(frozen=True)
class Changed:
    person_id: str
    conversation_id: str
    part: Part
    type: Literal["changed"] = "changed"


@dataclass(frozen=True)
class ToolStep:
    """One call of a chat reply, as the person sees it."""

    tool: str
    status: Literal["running", "done", "failed"]
    subject: str = ""  # what it was about, or why it failed
    path: str = ""  # the page of what it made or changed


@dataclass(frozen=True)
class Drafted:
    """A reply as far as it has streamed. It is stored only when it is whole."""

    conversation_id: str
    text: str
    steps: tuple[ToolStep, ...] = ()
    type: Literal["drafted"] = "drafted"


@dataclass(frozen=True)
class AccountChanged:
    """A person's sign-ins, language or bell."""

    person_id: str
    type: Literal["account"] = "account"


@dataclass(frozen=True)
class TimerSet:
    due_at: datetime
    type: Literal["timer"] = "timer"


@dataclass(frozen=True)
class Missed:
    """The bus was away, so anything may have changed."""

    type: Literal["missed"] = "missed"


Event = Changed | Drafted | AccountChanged | TimerSet | Missed

_WIRE = TypeAdapter(tuple[str, list[Annotated[Event, Field(discriminator="type")]]])
GATHER_SECONDS = 0.02  # after a message, so that a burst of events goes in one
_CHANNEL = "cowork.events"
_listeners: list[Callable[[Event], None]] = []
_outgoing: asyncio.Queue[Event] | None = None


def publish(event: Event) -> None:
    _deliver(event)
    if _outgoing:
        with suppress(asyncio.QueueFull):
            _outgoing.put_nowait(event)


@contextmanager
def listening(listener: Callable[[Event], None]) -> Iterator[None]:
    """A listener runs inside `publish`, so it only takes note and does its work elsewhere."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _deliver(event: Event) -> None:
    for listener in _listeners:
        listener(event)


@asynccontextmanager
async def connected() -> AsyncIterator[None]:
    """Exchange events with the other processes, if there is a Redis to do it through."""
    global _outgoing
    if not (url := settings().redis_url):
        yield
        return
    _outgoing, me = asyncio.Queue(10_000), new_id("bus")
    try:
        async with (
            Redis.from_url(url, health_check_interval=15, socket_connect_timeout=5) as redis,
            running(_send(redis, me, _outgoing), _receive(redis, me)),
        ):
            yield
    finally:
        _outgoing = None


async def _send(redis: Redis, me: str, outgoing: asyncio.Queue[Event]) -> None:
    while True:
        waiting = [await outgoing.get(), *(outgoing.get_nowait() for _ in range(outgoing.qsize()))]
        with suppress(RedisError, OSError):
            async with asyncio.timeout(5):  # a connection can die without a word
                await redis.publish(_CHANNEL, _WIRE.dump_json((me, waiting)))
        await asyncio.sleep(GATHER_SECONDS)


async def _receive(redis: Redis, me: str) -> None:
    while True:
        try:
            async with redis.pubsub() as channel:
                await channel.subscribe(_CHANNEL)
                async for message in channel.listen():
                    if message["type"] == "subscribe":
                        _deliver(Missed())
                    elif message["type"] == "message" and not message["data"].startswith(f'["{me}"'.encode()):
                        for event in _WIRE.validate_json(message["data"])[1]:
                            _deliver(event)
        except (RedisError, OSError, ValueError) as error:
            log.warning("Lost the event channel in Redis (%s); trying again", type(error).__name__)
            await asyncio.sleep(1)
