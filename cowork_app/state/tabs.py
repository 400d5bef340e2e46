"""Which open tab belongs to whom and shows what. It is lost with the process, and rebuilt as tabs reconnect."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

import reflex as rx

from backend.accounts.tables import Person
from backend.core.database import Database

LIST_PAGE = 50
# Shows a page's data again. It is called when one of the person's conversations changes, and twice a second for as
# long as it returns True, so that the engine need not announce each of its steps.
Follow = Callable[[rx.State, Database, Person], Awaitable[bool]]


@dataclass(eq=False)
class Tab:
    token: str  # names its Reflex state
    cookie: str
    person_id: str
    follows: Follow | None = None
    busy: bool = False  # what it follows is at work
    list_length: int = LIST_PAGE
    _conversation_id: str | None = None

    @property
    def conversation_id(self) -> str | None:
        return self._conversation_id

    @conversation_id.setter
    def conversation_id(self, conversation_id: str | None) -> None:
        TABS.by_conversation.discard(self._conversation_id, self)
        self._conversation_id = conversation_id
        if conversation_id and TABS.get(self.token) is self:
            TABS.by_conversation.add(conversation_id, self)


class TabIndex(dict[str, set[Tab]]):
    """Tabs by some id. An id that has no tabs has no entry."""

    def add(self, key: str, tab: Tab) -> None:
        self.setdefault(key, set()).add(tab)

    def discard(self, key: str | None, tab: Tab) -> None:
        if key and key in self:
            self[key].discard(tab)
            if not self[key]:
                del self[key]


class Tabs:
    """This process's tabs. They are indexed, so that an event costs the same however many are open."""

    def __init__(self) -> None:
        self._by_token: dict[str, Tab] = {}
        self.by_person, self.by_conversation = TabIndex(), TabIndex()

    def __iter__(self) -> Iterator[Tab]:
        return iter(self._by_token.values())

    def get(self, token: str) -> Tab | None:
        return self._by_token.get(token)

    def setdefault(self, token: str, new: Tab) -> Tab:
        tab = self._by_token.setdefault(token, new)
        self.by_person.add(tab.person_id, tab)
        return tab

    def remove(self, tab: Tab) -> None:
        self._by_token.pop(tab.token, None)
        self.by_person.discard(tab.person_id, tab)
        self.by_conversation.discard(tab.conversation_id, tab)


TABS = Tabs()
