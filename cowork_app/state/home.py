"""The home page: everything that waits for the person, however old."""

import reflex as rx

from backend.accounts.tables import Person
from backend.core.database import Database
from backend.modes.status import waiting_conversations
from backend.schedules.schedules import count_failed
from cowork_app.state.frame import Entry, entry_of, follow
from cowork_app.state.session import action, show


class HomeState(rx.State):
    waiting: rx.Field[list[Entry]] = rx.field(default_factory=list)
    failed_schedules: rx.Field[int] = rx.field(0)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        await follow(self, _show_home)


async def _show_home(state: rx.State, db: Database, person: Person) -> bool:
    waiting = [entry_of(each) for each in await waiting_conversations(db, person.id)]
    show(
        await state.get_state(HomeState),
        waiting=waiting,
        failed_schedules=await count_failed(db, person.id),
        loaded=True,
    )
    return False
