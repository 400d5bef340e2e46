"""What a tool knows of the work that calls it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.conversations.tables import Conversation, Mode
from backend.core.database import Database
from backend.credits.ledger import Payer
from backend.credits.tables import Purpose
from backend.llm.rounds import Json
from backend.sharing.access import NOT_TRASHED, Occasion, find_item, open_to_agent_at_work, open_to_person
from backend.sharing.tables import Item, Level


@dataclass(frozen=True)
class Workplace:
    """Its rows are as they were when the work began: read again whatever must be current."""

    person: Person
    conversation: Conversation
    agent: Agent  # who is doing the work: the conversation's agent, or an expert
    transcript_id: str
    # An excerpt, by id and offset, of a text that this work was given.
    read_input: Callable[[Database, str, int], Awaitable[Json | None]]

    async def reach(self, db: Database, item_id: str, level: Level = Level.VIEW) -> Item | None:
        """In a task, what is open to the agent. In a chat, what is open to both the agent and the person."""
        occasion = Occasion(self.person.id, self.conversation.id, self.conversation.agent_id)
        conditions = [NOT_TRASHED, open_to_agent_at_work(self.agent.item, occasion, level)]
        if self.conversation.mode is Mode.CHAT:
            conditions.append(open_to_person(self.person.id, level))
        return await find_item(db, item_id, *conditions)


def payer_for(conversation: Conversation, agent: Agent, purpose: Purpose) -> Payer:
    return Payer(conversation.person_id, conversation.id, agent.item.project_id or "", purpose)
