"""Which open tab belongs to whom and shows what. It is lost with the process, and rebuilt as tabs reconnect."""

from dataclasses import dataclass

LIST_PAGE = 50


@dataclass
class Tab:
    token: str  # names its Reflex state
    cookie: str
    person_id: str
    conversation_id: str | None = None
    at_home: bool = False
    list_length: int = LIST_PAGE


TABS: dict[str, Tab] = {}
