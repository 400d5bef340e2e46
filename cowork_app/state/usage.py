"""「AI 用量」."""

from urllib.parse import urlencode

import reflex as rx

from backend.core.database import reading
from backend.core.strings import Text
from backend.reports.overview import UsageOverview, read_usage
from backend.reports.rounds import Filters
from cowork_app.state.session import action, asker

_UNFILTERED = dict.fromkeys(Filters.model_fields, "") | {"scope": "mine", "days": "30"}


class UsageState(rx.State):
    filters: rx.Field[dict[str, str]] = rx.field(default_factory=_UNFILTERED.copy)
    usage: rx.Field[UsageOverview] = rx.field(default_factory=UsageOverview)
    export: rx.Field[str] = rx.field("")

    @action
    async def load(self) -> None:
        await _read(self, _UNFILTERED)

    @action
    async def narrow(self, name: Text, value: Text) -> None:
        kept = _UNFILTERED | {"days": self.filters["days"]} if name == "scope" else dict(self.filters)
        await _read(self, {each: value if each == name else kept[each] for each in kept})


async def _read(state: UsageState, filters: dict[str, str]) -> None:
    async with reading() as db:
        state.usage = await read_usage(db, asker(), Filters.model_validate(filters))
    state.filters = dict(filters)
    state.export = f"/api/v1/usage/export?{urlencode({name: value for name, value in filters.items() if value})}"
