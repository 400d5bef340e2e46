"""The trash."""

from dataclasses import dataclass

import reflex as rx

from backend.core.database import reading, transaction
from backend.core.strings import Text
from backend.sharing import trash
from cowork_app.state.session import Target, action, asker, notify, request


@dataclass(frozen=True)
class Trashed:
    id: str
    kind: str
    name: str


class TrashState(rx.State):
    items: rx.Field[list[Trashed]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def put(self, fields: Target) -> str:
        async with transaction() as db:
            await trash.trash_item(db, asker(), fields.id)
        return "/trash"

    @action
    async def restore(self, item_id: Text) -> None:
        async with transaction() as db:
            await trash.restore_item(db, asker(), item_id)
        await _read(self)
        await notify(self, "trash.restored")


async def _read(state: TrashState) -> None:
    async with reading() as db:
        state.items = [Trashed(each.id, each.kind, each.name) for each in await trash.trashed_items(db, asker())]
