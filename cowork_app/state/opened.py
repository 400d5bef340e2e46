"""The item that a page's address names."""

from dataclasses import dataclass

from backend.core.database import Database
from backend.core.errors import Refusal
from backend.sharing.access import may_edit
from backend.sharing.tables import Item
from cowork_app.state.session import asker


@dataclass(frozen=True)
class Opened:
    id: str = ""
    refusal: str = ""
    title: str = ""
    own: bool = False
    editable: bool = False


async def opened_from(db: Database, item: Item) -> Opened:
    return Opened(item.id, "", item.name, item.owner_id == asker().id, await may_edit(db, asker(), item))


def refused(its_id: str, refusal: Refusal) -> Opened:
    return Opened(its_id, refusal.message(asker().language))
