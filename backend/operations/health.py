"""Whether work can run."""

from redis import RedisError
from redis.asyncio import Redis
from sqlmodel import func, select

from backend.core import clock
from backend.core.database import Database, reading
from backend.core.jobs import Worker
from backend.core.outages import Outage
from backend.core.settings import settings

REDIS_SECONDS = 2


async def failing_parts() -> list[str]:
    """A worker's heartbeat is a write, so a disk that takes no write at all shows here too."""
    try:
        async with reading() as db:
            failing = [] if await live_workers(db) else ["workers"]
    except Outage:
        failing = ["database"]
    return failing + (["redis"] if await redis_fault() else [])


async def live_workers(db: Database) -> int:
    return (await db.exec(select(func.count()).where(Worker.alive_until > clock.now()))).one()


async def redis_fault() -> str | None:
    if url := settings().redis_url:
        try:
            async with Redis.from_url(
                url, socket_connect_timeout=REDIS_SECONDS, socket_timeout=REDIS_SECONDS, retry=None
            ) as redis:
                await redis.execute_command("PING")
        except (RedisError, OSError) as error:
            return str(error)
    return None
