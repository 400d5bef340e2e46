"""Who may see and act in a conversation, and telling its tabs that it changed."""

from typing import Any

from sqlmodel import col, select

from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.conversations.tables import Conversation, Mode
from backend.core import events, jobs, logs
from backend.core.database import Database, Transaction, embedded
from backend.core.errors import Forbidden, NotFound


def may_read(person: Person, owner_id: str, mode: Mode) -> bool:
    return owner_id == person.id or (person.admin and mode is not Mode.WORKFLOW)


async def access_conversation(db: Database, person: Person, conversation_id: str) -> Conversation:
    """For reading its messages, which a super admin may too."""
    conversation = await db.get(Conversation, conversation_id)
    if not conversation or conversation.deleted or not may_read(person, conversation.person_id, conversation.mode):
        raise NotFound
    logs.about(conversation_id=conversation.id)
    return conversation


async def lock_own_conversation(db: Transaction, person: Person, conversation_id: str) -> Conversation:
    await lock_person(db, person.id)
    return await own_conversation(db, person, conversation_id)


async def own_conversation(db: Database, person: Person, conversation_id: str) -> Conversation:
    conversation = await access_conversation(db, person, conversation_id)
    if conversation.person_id != person.id:
        raise Forbidden("not_your_conversation")
    return conversation


async def lock_conversation(db: Transaction, conversation_id: str) -> Conversation | None:
    """For a worker, which has only the id."""
    if conversation := await db.get(Conversation, conversation_id):
        logs.about(conversation_id=conversation.id)
        await lock_person(db, conversation.person_id)
        return await db.get(Conversation, conversation_id, populate_existing=True)
    return None


async def lock_conversation_of(db: Transaction, table: Any, lease: jobs.Lease) -> Conversation:
    """The conversation of the run, subtask or turn that a job is about. `table` is that subject's table."""
    query = (
        select(Conversation).join(table, table.conversation_id == Conversation.id).where(table.id == lease.subject_id)
    )
    if not embedded():
        await lock_person(db, query.with_only_columns(col(Conversation.person_id)).scalar_subquery())
    if not (conversation := (await db.exec(query)).first()):
        raise jobs.LeaseLost
    logs.about(conversation_id=conversation.id)
    return conversation


def announce(db: Transaction, conversation: Conversation, *parts: events.Part) -> None:
    for part in parts:
        db.after_commit(events.publish, events.Changed(conversation.person_id, conversation.id, part))
