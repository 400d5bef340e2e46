"""Gathering what the rules must be told: the free place, the three checks, and the brake at the cap."""

from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import col, false, func, select

from backend.accounts.tables import Person
from backend.agents.agents import may_use
from backend.agents.experts import find_expert
from backend.agents.routes import route_for
from backend.agents.tables import Agent
from backend.conversations.tables import Conversation
from backend.core.credits import show_credits
from backend.core.database import Database, Question
from backend.core.prepared import Prepared
from backend.core.settings import settings
from backend.core.texts import text
from backend.credits.brake import Braked, PastCap, is_past_margin
from backend.credits.ledger import has_credits, spent_in_conversation
from backend.credits.tables import ConversationSpending
from backend.llm.rounds import Route
from backend.loop.assignment import Failed, Outcome
from backend.task_mode.rules import MAX_WORKING_CONVERSATIONS, Board, Checks
from backend.task_mode.tables import Pause, Status, Task

_PLACES_TAKEN = Prepared(
    select(func.count()).where(
        Task.person_id == bindparam("person"),
        col(Task.settled) == false(),
        Task.id != bindparam("id"),
        col(Task.working) | (col(Task.waiting_since) < bindparam("since")),
    )
)
_SPENT_AND_CAP = Prepared(
    select(ConversationSpending.units, Agent.cap_units).where(
        ConversationSpending.conversation_id == bindparam("id"),
        Conversation.id == ConversationSpending.conversation_id,
        Agent.id == Conversation.agent_id,
    )
)


async def gather_checks(db: Database, conversation: Conversation, board: Board, now: datetime) -> Checks:
    person, agent = await db.get_one(Person, conversation.person_id), await db.get_one(Agent, conversation.agent_id)
    routes: dict[str | None, Route] = {None: await route_for(db, agent, conversation.model_id, conversation.thinking)}
    for expert_id in {subtask.expert_id for subtask in board.having(Status.QUEUED) if subtask.expert_id}:
        if expert := await find_expert(db, agent, expert_id, person_id=person.id):
            routes[expert_id] = await route_for(db, expert, None, conversation.thinking)
    spent, credits_left = spent_in_conversation(db, conversation.id), has_credits(db, person)
    free_place = board.working or await _has_free_place(db, board.task, now)
    failing: dict[str | None, Pause] = {}
    # Later ones overwrite earlier ones: access is checked first, then credits, then the cap.
    if await spent >= agent.cap_units:
        failing |= dict.fromkeys(routes, Pause.CAP)
    if not await credits_left:
        failing |= {who: Pause.CREDITS for who, route in routes.items() if route.spends_credits}
    if not await may_use(db, person, agent):
        failing |= dict.fromkeys(routes, Pause.ACCESS)
    return Checks(free_place, failing, settings().task_unattended_runs)


def _has_free_place(db: Database, task: Task, now: datetime) -> Question[bool]:
    """Conversations that have waited longer come first."""
    whose = {"person": task.person_id, "id": task.id, "since": task.waiting_since or now}
    return db.question(_PLACES_TAKEN, lambda rows: rows[0][0] < MAX_WORKING_CONVERSATIONS, **whose)


async def brake_at_cap(db: Database, conversation_id: str) -> None:
    if any(is_past_margin(*row) for row in await db.ask(_SPENT_AND_CAP, id=conversation_id)):
        raise PastCap


def braked_by(outcome: Outcome) -> Pause | None:
    """Return the limit at which the brake ended a run or a subtask, if it did."""
    if isinstance(outcome, Failed) and isinstance(outcome.cause, Braked):
        return Pause.CAP if isinstance(outcome.cause, PastCap) else Pause.CREDITS
    return None


async def pause_text(db: Database, conversation: Conversation, reason: Pause) -> str:
    person, agent = await db.get_one(Person, conversation.person_id), await db.get_one(Agent, conversation.agent_id)
    return text(
        f"paused.{reason}",
        person.language,
        used=show_credits(await spent_in_conversation(db, conversation.id)),
        cap=show_credits(agent.cap_units),
        runs=settings().task_unattended_runs,
    )
