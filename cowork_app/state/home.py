"""The home page: what waits for the person, however old, then what is at work, then what they have not read."""

import reflex as rx

from backend.accounts.tables import Person
from backend.core.database import Database
from backend.modes.inbox import Waiting, keep_in_place, what_waits
from backend.modes.status import open_conversations, unread_conversations
from backend.schedules.schedules import count_failed
from cowork_app.state.frame import COUNTED, Entry, entry_of, follow
from cowork_app.state.session import action, show

SHOWN = 30


class HomeState(rx.State):
    waiting: rx.Field[list[Waiting]] = rx.field(default_factory=list)
    more_waiting: rx.Field[int] = rx.field(0)
    working: rx.Field[list[Entry]] = rx.field(default_factory=list)
    unread: rx.Field[list[Entry]] = rx.field(default_factory=list)
    failed_schedules: rx.Field[int] = rx.field(0)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        self.waiting = []
        await follow(self, _show_home)


async def _show_home(state: rx.State, db: Database, person: Person) -> bool:
    opened = await open_conversations(db, person.id, COUNTED)
    waiting, unread = [each for each in opened if each.attention], await unread_conversations(db, person.id, SHOWN)
    page = await state.get_state(HomeState)
    show(
        page,
        waiting=await keep_in_place(db, page.get_value("waiting"), await what_waits(db, waiting[:SHOWN])),
        more_waiting=len(waiting[SHOWN:]),
        working=[each for each in map(entry_of, opened) if each.group == "working"],
        unread=[each for each in map(entry_of, unread) if each.group == "rest"],
        failed_schedules=await count_failed(db, person.id),
        loaded=True,
    )
    return False
