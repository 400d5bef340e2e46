"""The tools that every agent has."""

from pydantic import Field

from backend.conversations.workplace import Workplace
from backend.core import clock
from backend.core.database import Transaction
from backend.core.settings import settings
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE, Arguments, Tool, ToolError
from backend.loop.transcript import excerpt, whole_result


class CurrentTime(Arguments):
    """Get today's date, the weekday and the time, in the site's time zone."""


def local_time() -> Json:
    now = clock.now().astimezone(settings().time_zone)
    return {"time": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}", "time_zone": settings().time_zone.key}


async def _current_time(_db: Transaction, _place: Workplace, _arguments: CurrentTime) -> Json:
    return local_time()


class ReadMore(Arguments):
    """Read on in an input or a tool result that was shown only in part."""

    id: str = Field(description="The id that came with the part.")
    offset: int = Field(0, ge=0, le=10**9, description="The character to start from.")


async def _read_more(db: Transaction, place: Workplace, wanted: ReadMore) -> Json:
    if (whole := await whole_result(db, place.transcript_id, wanted.id)) is not None:
        return excerpt(wanted.id, whole[wanted.offset : wanted.offset + SHOWN_AT_ONCE], wanted.offset, len(whole))
    if part := await place.read_input(db, wanted.id, wanted.offset):
        return part
    raise ToolError("Nothing with this id was given to you. Use an id that came with a text shown in part.")


CURRENT_TIME = Tool(name="current_time", arguments=CurrentTime, run=_current_time, only_reads=True)
READ_MORE = Tool(name="read_more", arguments=ReadMore, run=_read_more, only_reads=True)
