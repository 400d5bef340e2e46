"""Which model and key an agent works with."""

from backend.agents.tables import Agent
from backend.core.database import Database
from backend.llm.rounds import Route, Thinking
from backend.llm.tables import Model, ModelKey


async def route_for(db: Database, agent: Agent, model_id: str | None, thinking: Thinking) -> Route:
    """The wanted model while the agent offers it, and otherwise its default."""
    offered = model_id if model_id and model_id in agent.allowed_model_ids else agent.default_model_id
    model = await db.get_one(Model, offered)
    key_id = agent.keys.get(model.provider)
    return Route(model, await db.get(ModelKey, key_id) if key_id else None, thinking)
