"""A super admin's list of everybody's conversations."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from backend.accounts.people import known_by
from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.conversations.tables import Conversation, Mode
from backend.core.database import Database
from backend.core.terms import contains


@dataclass(frozen=True)
class Overseen:
    id: str
    title: str
    mode: Mode
    person: str
    last_message_at: datetime


async def all_conversations(db: Database, admin: Person, words: str, limit: int) -> list[Overseen]:
    """Newest first. `words` are looked for in the title and in the person's name and email."""
    require_admin(admin)
    matching = contains(Conversation.title, words) | known_by(words)
    query = (
        select(Conversation, Person.name)
        .join(Person)
        .where(~col(Conversation.deleted), Conversation.mode != Mode.WORKFLOW, matching)
    )
    rows = await db.exec(query.order_by(col(Conversation.id).desc()).limit(limit))
    return [Overseen(each.id, each.title, each.mode, name, each.last_message_at) for each, name in rows]
