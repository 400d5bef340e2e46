"""When a cron rule fires. As in Debian's cron, a fixed time fires once on the days that the clocks change."""

import itertools
from datetime import datetime
from functools import cache
from importlib import resources
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from backend.core import clock
from backend.core.errors import BadInput

FIELDS = 5  # the library also takes a sixth, for seconds


@cache
def _zones() -> set[str]:
    """Those of the `tzdata` package, so that a schedule means the same on every machine."""
    return set(resources.files("tzdata").joinpath("zones").read_text().split())


def upcoming(cron: str, time_zone: str, count: int = 3) -> list[datetime]:
    if time_zone not in _zones():
        raise BadInput("unknown_time_zone")
    now = clock.now().astimezone(ZoneInfo(time_zone))
    try:
        moments = CronSim(cron, now) if len(cron.split()) == FIELDS else ()
        # In the hour that comes twice, a later time on the wall can be past.
        found = list(itertools.islice((each for each in moments if each.timestamp() > now.timestamp()), count))
    except (CronSimError, ValueError):
        found = []
    if not found:
        raise BadInput("bad_cron")
    return found
