"""Which open tab belongs to whom and shows what. It is lost with the process, and rebuilt as tabs reconnect."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import reflex as rx

from backend.accounts.tables import Person
from backend.core.database import Database

LIST_PAGE = 50
# Shows a page's data again. It is called when one of the person's conversations changes, and twice a second for as
# long as it returns True, so that the engine need not announce each of its steps.
Follow = Callable[[rx.State, Database, Person], Awaitable[bool]]


@dataclass
class Tab:
    token: str  # names its Reflex state
    cookie: str
    person_id: str
    conversation_id: str | None = None
    follows: Follow | None = None
    busy: bool = False  # what it follows is at work
    list_length: int = LIST_PAGE


TABS: dict[str, Tab] = {}
