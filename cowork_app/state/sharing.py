"""The 「權限」 list of the item that the page shows."""

import reflex as rx

from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Text, Words
from backend.sharing.dialog import Grantee, Sharing, find_grantees, read_sharing
from backend.sharing.grants import accept_item, change_grant
from backend.sharing.tables import Level
from cowork_app.state.session import action, asker, slug_of


class SharingState(rx.State):
    sharing: rx.Field[Sharing] = rx.field(default_factory=Sharing)
    candidates: rx.Field[list[Grantee]] = rx.field(default_factory=list)
    _words: str = ""

    @action
    async def load(self) -> None:
        self._words = ""
        await _read(self)

    @action
    async def search(self, words: Words) -> None:
        self._words = words
        await _read(self)

    @action
    async def grant(self, item_id: Text, to: Text, level: Level | None) -> None:
        async with transaction() as db:
            await change_grant(db, asker(), item_id, to, level)
        await _read(self)

    @action
    async def accept(self, item_id: Text) -> None:
        async with transaction() as db:
            await accept_item(db, asker(), item_id)
        await _read(self)


async def read_permissions(state: rx.State) -> None:
    """For another state of the page, which has changed what the list shows."""
    await _read(await state.get_state(SharingState))


async def _read(state: SharingState) -> None:
    async with reading() as db:
        try:
            state.sharing = sharing = await read_sharing(db, asker(), slug_of(state))
        except NotFound:  # the page says so, or the person has just taken away their own access
            state.sharing = sharing = Sharing(slug_of(state), locked="not_found")
        state.candidates = [] if sharing.locked else await find_grantees(db, asker(), sharing.item_id, state._words)
