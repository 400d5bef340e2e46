"""The home page: everything that waits for the person, however old."""

import reflex as rx

from backend.core.database import reading
from backend.modes.status import waiting_conversations
from backend.schedules.schedules import count_failed
from cowork_app.state.frame import Entry, entry_of, tab_of
from cowork_app.state.session import action, show
from cowork_app.state.tabs import Tab


class HomeState(rx.State):
    waiting: rx.Field[list[Entry]] = rx.field(default_factory=list)
    failed_schedules: rx.Field[int] = rx.field(0)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        tab = tab_of(self)
        tab.at_home = True
        await show_waiting(self, tab)


async def show_waiting(state: rx.State, tab: Tab) -> None:
    async with reading() as db:
        waiting = [entry_of(each) for each in await waiting_conversations(db, tab.person_id)]
        failed = await count_failed(db, tab.person_id)
    show(await state.get_state(HomeState), waiting=waiting, failed_schedules=failed, loaded=True)
