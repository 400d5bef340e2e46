"""A conversation's title, written by its model."""

import re
import sys
import time
from contextlib import suppress

from sqlalchemy import bindparam
from sqlmodel import select

from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.conversations.access import ITS_MODEL, announce
from backend.conversations.attachments import attachments_of
from backend.conversations.messages import messages_between
from backend.conversations.search import set_title
from backend.conversations.tables import Conversation
from backend.conversations.workplace import payer_for
from backend.core import jobs, logs
from backend.core.database import Database, reading, transaction
from backend.core.errors import Refusal
from backend.core.events import Part
from backend.core.fairness import FairLimiter
from backend.core.prompts import prompt
from backend.core.rows import Rows
from backend.core.strings import one_line
from backend.credits.ledger import charge, has_credits
from backend.credits.tables import Purpose
from backend.llm.gateway import ask_patiently
from backend.llm.rounds import Request, Route, Thinking
from backend.llm.tables import Model
from backend.sharing.tables import Item

MAX_LENGTH = 50
READ_CHARACTERS = 2000
RETRY_SECONDS = 30
_LABEL = re.compile(r"^(title|標題)\s*[:：]", re.IGNORECASE)
_QUOTES = ('""', "''", "“”", "「」", "『』")

MAX_AT_ONCE = 10  # for one person: each is charged only when it comes back, so more could all spend the same credits
_slots = FairLimiter(sys.maxsize, per_person=MAX_AT_ONCE)

_ABOUT = Rows(
    select(Conversation.id)
    .join_from(Conversation, Person)
    .join_from(Conversation, Agent)
    .join_from(Agent, Item)
    .outerjoin(Model, ITS_MODEL)
    .where(Conversation.id == bindparam("id")),
    *(Conversation, Person, Agent, Item, Model),
)


def as_title(text: str) -> str:
    line = next((line for line in text.splitlines() if line.strip(" \t#*`")), "")
    line = _LABEL.sub("", line.strip(" \t#*`")).strip(" \t*")
    quoted = line[:1] + line[-1:] in _QUOTES and line[-1] not in line[1:-1]
    return one_line(line[1:-1] if quoted else line, MAX_LENGTH)


async def write_title(lease: jobs.Lease) -> None:
    async with reading() as db:
        conversation = next(iter(await db.load(_ABOUT, id=lease.subject_id)), None)
        agent = conversation and await db.get_one(Agent, conversation.agent_id)
    logs.about(conversation_id=lease.subject_id)
    if conversation and agent and not lease.exhausted:
        async with _slots.slot(conversation.person_id):
            await _ask_and_store(lease, conversation, agent)
    else:
        async with transaction() as db:
            await jobs.finish(db, lease)


async def _ask_and_store(lease: jobs.Lease, conversation: Conversation, agent: Agent) -> None:
    async with reading() as db:
        question = await _question(db, conversation, agent)
    answer = None
    if question:
        with suppress(Refusal):
            answer = await ask_patiently(*question, deadline=time.monotonic() + RETRY_SECONDS, stopped=_never)
    async with transaction() as db:
        await lock_person(db, conversation.person_id)
        await jobs.finish(db, lease)
        if answer:
            current = await db.get(Conversation, conversation.id)
            reply, cost = answer
            await charge(db, payer_for(conversation, agent, Purpose.TITLE), cost)
            if current and not current.titled and (title := as_title(reply.text)):
                await set_title(db, current, title)
            announce(db, conversation, Part.STATUS)


async def _question(db: Database, conversation: Conversation, agent: Agent) -> tuple[Route, Request] | None:
    route = await route_for(db, agent, conversation.model_id, Thinking.FAST)
    if conversation.titled or conversation.deleted:
        return None
    person = await db.get_one(Person, conversation.person_id)
    credits_left, first = has_credits(db, person), await messages_between(db, conversation.id, 1, 1)
    if route.spends_credits and not await credits_left:
        return None
    files = [each.name for each in (await attachments_of(db, first)).values()]
    content = prompt(
        "conversations", "title", text=first[0].text[:READ_CHARACTERS], files=files, language=person.language
    )
    return route, Request([{"role": "user", "content": content}])


async def _never() -> bool:
    return False
