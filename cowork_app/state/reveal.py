"""A token or a link that is shown once, to be copied."""

from dataclasses import dataclass

import reflex as rx

from backend.core.database import Database
from backend.core.site import public_url
from backend.core.texts import text
from cowork_app.state.session import action, asker


@dataclass(frozen=True)
class Secret:
    heading: str = ""
    explanation: str = ""
    value: str = ""


class RevealState(rx.State):
    secret: rx.Field[Secret] = rx.field(default_factory=Secret)

    @action
    async def hide(self) -> None:
        self.secret = Secret()


async def reveal(state: rx.State, key: str, value: str) -> None:
    words = (text(each, asker().language) for each in (key, f"{key}_explanation"))
    (await state.get_state(RevealState)).secret = Secret(*words, value=value)


async def site_address(db: Database, state: rx.State) -> str:
    """For a link that is shown only to the person who asked for it."""
    return await public_url(db) or state.router.url.origin
