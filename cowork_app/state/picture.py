"""A chart that a tool drew."""

import reflex as rx

from backend.core.database import reading
from backend.core.errors import NotFound
from backend.sharing.access import open_item
from backend.sharing.tables import ItemKind
from cowork_app.state.opened import Opened, opened_from, refused
from cowork_app.state.session import action, asker, slug_of


class PictureState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)

    @action
    async def load(self) -> None:
        async with reading() as db:
            try:
                self.opened = await opened_from(db, await open_item(db, asker(), slug_of(self), ItemKind.FILE))
            except NotFound as refusal:
                self.opened = refused(slug_of(self), refusal)
