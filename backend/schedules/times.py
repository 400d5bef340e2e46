"""When a cron rule fires. As in Debian's cron, a fixed time fires once on the days that the clocks change."""

import itertools
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from backend.core import clock
from backend.core.errors import BadInput

FIELDS = 5  # the library also takes a sixth, for seconds


def upcoming(cron: str, time_zone: str, count: int = 3) -> list[datetime]:
    try:
        now = clock.now().astimezone(ZoneInfo(time_zone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput("unknown_time_zone") from None
    try:
        moments = CronSim(cron, now) if len(cron.split()) == FIELDS else ()
        # In the hour that comes twice, a later time on the wall can be past.
        found = list(itertools.islice((each for each in moments if each.timestamp() > now.timestamp()), count))
    except (CronSimError, ValueError):
        found = []
    if not found:
        raise BadInput("bad_cron")
    return found
