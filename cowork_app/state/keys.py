"""A person's model keys."""

import reflex as rx

from backend.agents.overview import providers_in_use
from backend.core.database import reading, transaction
from backend.core.paging import Window
from backend.llm import keys
from backend.llm.keys import KeyView, NewKey
from cowork_app.state.session import Target, action, asker, request


class KeysState(rx.State):
    keys: rx.Field[list[KeyView]] = rx.field(default_factory=list)
    providers: rx.Field[list[str]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def add(self, fields: NewKey) -> None:
        async with transaction() as db:
            keys.add_key(db, asker(), fields)
        await _read(self)

    @request
    async def remove(self, fields: Target) -> None:
        async with transaction() as db:
            await keys.delete_key(db, asker(), fields.id)
        await _read(self)


async def _read(state: KeysState) -> None:
    async with reading() as db:
        state.keys = list((await keys.list_keys(db, asker(), Window(limit=500))).items)
        state.providers = await providers_in_use(db)
