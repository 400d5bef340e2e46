"""The super admin's list of everybody's conversations."""

import reflex as rx

from backend.core.database import reading
from backend.core.strings import Words
from backend.modes.oversight import Overseen, all_conversations
from cowork_app.state.session import action, asker

SHOWN = 100


class OversightState(rx.State):
    conversations: rx.Field[list[Overseen]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)

    @action
    async def search(self, words: Words) -> None:
        async with reading() as db:
            found = await all_conversations(db, asker(), words, SHOWN + 1)
        self.conversations, self.has_more = found[:SHOWN], len(found) > SHOWN
