"""The limit on how many of a person's chats spend credits at once.

A round is charged when it comes back. Without this limit, any number of chats that began together would each find
credits left.
"""

from sqlmodel import col, func, select

from backend.agents.routes import route_for
from backend.chat_mode.tables import Turn
from backend.conversations.tables import Card, CardStatus, Conversation, Mode
from backend.conversations.workplace import Workplace
from backend.core.database import Database
from backend.core.jobs import Job

MAX_REPLIES_AT_ONCE = 10
CHECKS_A_SECOND = 10  # for all of a person's waiting turns together
LEAST_WAIT_SECONDS = 0.25


async def seconds_to_wait(db: Database, place: Workplace, turn: Turn) -> float:
    """Return 0 if the turn may begin or go on, or else when to check again. The caller holds the person's lock."""
    person, conversation, agent = place.person, place.conversation, place.agent
    if (agent.workflow_id and not turn.model_id) or person.unlimited_credits or conversation.mode is not Mode.CHAT:
        return 0
    waits_on_card = select(Card.id).where(Card.id == Turn.card_id, Card.status == CardStatus.PENDING).exists()
    owner = select(Conversation.person_id).where(Conversation.id == Turn.conversation_id).scalar_subquery()
    at_work = col(Turn.model_id).is_not(None) & col(Job.worker_id).is_not(None)
    counts = select(func.count(), func.count().filter(at_work)).where(
        col(Turn.ended_at).is_(None), Turn.id != turn.id, Job.subject_id == Turn.id, owner == person.id, ~waits_on_card
    )
    unfinished, replying = (await db.exec(counts)).one()
    if replying < MAX_REPLIES_AT_ONCE:
        return 0
    route = await route_for(db, agent, turn.model_id or conversation.model_id, conversation.thinking)
    return max((unfinished - replying) / CHECKS_A_SECOND, LEAST_WAIT_SECONDS) if route.spends_credits else 0
