"""A workflow's 「可用的資料」 tab: what its owner lends to other people's runs."""

import reflex as rx

from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Text, Words
from backend.sharing.tables import Level
from backend.workflows import sharing
from backend.workflows.sharing import Lent, ReachView
from cowork_app.state.session import action, asker, show, slug_of


class ReachState(rx.State):
    reach: rx.Field[ReachView] = rx.field(default_factory=ReachView)
    candidates: rx.Field[list[Lent]] = rx.field(default_factory=list)
    changes: rx.Field[str] = rx.field("")  # that the owner has not confirmed
    _words: str = ""

    @action
    async def search(self, words: Words) -> None:
        async with reading() as db:
            self._words, self.candidates = words, await sharing.find_openable(db, asker(), slug_of(self), words)

    @action
    async def open(self, item_id: Text, level: Level | None) -> None:
        async with transaction() as db:
            await sharing.open_to_workflow(db, asker(), slug_of(self), item_id, level)
        await show_reach(self, self._words)


async def show_reach(state: rx.State, words: str = "") -> None:
    page = await state.get_state(ReachState)
    async with reading() as db:
        try:
            reach = await sharing.read_reach(db, asker(), slug_of(state))
        except NotFound:
            reach = ReachView()
        found = await sharing.find_openable(db, asker(), slug_of(state), words) if reach.is_owner else []
    to_review = reach.is_owner and reach.changed_by
    changes = await sharing.read_changes(asker(), slug_of(state), reach.version) if to_review else ""
    show(page, _words=words, reach=reach, candidates=found, changes=changes)
