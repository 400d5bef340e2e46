"""Which model and key an agent works with."""

from sqlmodel import select

from backend.accounts.audit import audit
from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.core.database import Database, Transaction
from backend.core.errors import Conflict, NotFound
from backend.core.site import lock_site
from backend.llm.keys import USABLE_KEYS
from backend.llm.rounds import Route, Thinking
from backend.llm.tables import Model, ModelKey


async def route_for(db: Database, agent: Agent, model_id: str | None, thinking: Thinking) -> Route:
    """The wanted model while the agent offers it, and otherwise its default."""
    offered = model_id if model_id and model_id in agent.allowed_model_ids else agent.default_model_id
    model = await db.get_one(Model, offered)
    key_id = agent.keys.get(model.provider)
    # A key replaces the site's. A server that takes none would accept any, and so be free of charge.
    if not key_id or (model.api_base and not model.sealed_key):
        return Route(model, None, thinking)
    return Route(model, (await db.exec(USABLE_KEYS.where(ModelKey.id == key_id))).first(), thinking)


async def remove_model(db: Transaction, admin: Person, model_id: str) -> None:
    """An agent whose default it is goes on with another that it offers, or failing that the site's first."""
    require_admin(admin)
    await lock_site(db)
    if not (model := await db.get(Model, model_id)):
        raise NotFound
    others = (await db.exec(select(Model.id).where(Model.id != model_id).order_by(Model.id))).all()
    for agent in await db.exec(select(Agent).with_for_update()):
        if model_id in agent.allowed_model_ids:
            if not others:
                raise Conflict("last_model")
            agent.allowed_model_ids = [each for each in agent.allowed_model_ids if each in others] or [others[0]]
            if agent.default_model_id == model_id:
                agent.default_model_id = agent.allowed_model_ids[0]
    audit(db, admin, "model_removed", model.name)
    await db.delete(model)
