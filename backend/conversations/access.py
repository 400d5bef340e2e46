"""Who may see and act in a conversation, and telling its tabs that it changed."""

from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, func, select

from backend.accounts.people import lock_person, locking
from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.conversations.tables import Conversation, Mode
from backend.core import events, jobs, logs
from backend.core.connections import embedded
from backend.core.database import Database, Transaction
from backend.core.errors import Forbidden, NotFound
from backend.core.fairness import set_current_person
from backend.core.rows import Rows
from backend.llm.tables import Model
from backend.sharing.tables import Item

ITS_MODEL = col(Model.id) == func.coalesce(Conversation.model_id, Agent.default_model_id)
_LOCK_ITS_PERSON = locking(select(Conversation.person_id).where(Conversation.id == bindparam("id")).scalar_subquery())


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
    logs.about(conversation_id=conversation_id)
    if not embedded():
        db.known[await db.ask_one(_LOCK_ITS_PERSON, id=conversation_id)] = True
    return await db.get(Conversation, conversation_id)


class Holding:
    """How a job takes hold of its conversation: under its person's lock and its own fence, with what it will read.

    `table` is that of the job's subject. `also` are further tables, each with the condition that finds its row.
    """

    def __init__(self, table: Any, *also: tuple[Any, Any]) -> None:
        query = select(Conversation.person_id).join(table, table.conversation_id == Conversation.id)
        query = query.where(table.id == bindparam("the_subject"))
        self.lock = locking(query.scalar_subquery())
        usual = (
            (Person, col(Person.id) == Conversation.person_id),
            (Agent, col(Agent.id) == Conversation.agent_id),
            (Item, col(Item.id) == Agent.id),
        )
        query = query.join(jobs.Job, jobs.HELD).with_for_update(of=jobs.Job)
        for each, condition in (joined := (*usual, (Model, ITS_MODEL), *also)):
            query = query.outerjoin(each, condition)
        tables = [Conversation, table, *(each for each, _ in joined)]
        self.read = Rows(query, *tables, more=[jobs.Job.stopped])

    async def __call__(self, db: Transaction, lease: jobs.Lease) -> Conversation:
        if not embedded():
            db.known[await db.ask_one(self.lock, **lease.parameters)] = True
        if not (found := await db.load(self.read, **lease.parameters)):
            raise jobs.LeaseLost
        conversation, db.known[lease] = found[0]
        logs.about(conversation_id=conversation.id)
        set_current_person(conversation.person_id)
        return conversation


def announce(db: Transaction, conversation: Conversation, *parts: events.Part) -> None:
    for part in parts:
        db.after_commit(events.publish, events.Changed(conversation.person_id, conversation.id, part))
