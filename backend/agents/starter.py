"""What makes a new site ready for use: a project, and an agent in it that offers the connected models."""

from sqlmodel import col, select

from backend.accounts.projects import create_project, enrol
from backend.accounts.rights import require_admin
from backend.accounts.tables import Membership, Person
from backend.agents.agents import NewAgent, Toolbox, create_agent
from backend.agents.tables import Agent
from backend.core.database import Transaction
from backend.core.site import lock_site
from backend.core.texts import text
from backend.llm.tables import Model


async def offer_on_starter_agent(db: Transaction, admin: Person, model: Model, toolbox: Toolbox) -> None:
    """The first model makes the project and the agent. A later one joins that agent's menu."""
    require_admin(admin)
    site = await lock_site(db)
    agent = await db.get(Agent, site.starter_agent_id, with_for_update=True) if site.starter_agent_id else None
    if agent and not agent.item.trashed_at:
        agent.allowed_model_ids = list(dict.fromkeys([*agent.allowed_model_ids, model.id]))
        return
    if not site.starter_project_id:
        site.starter_project_id = await _project_for_everyone(db, admin)
    await enrol(db, admin.id, site.starter_project_id)
    fields = NewAgent(
        name=text("starter.agent", admin.language),
        description=text("starter.description", admin.language),
        instructions=text("starter.instructions", admin.language),
        default_model=model.name,
        project_id=site.starter_project_id,
        tools=list(toolbox),
    )
    site.starter_agent_id = (await create_agent(db, admin, fields, toolbox)).id


async def offer_all_models(db: Transaction, admin: Person, toolbox: Toolbox) -> None:
    """For a site whose models were added through the API, which makes no agent."""
    for model in (await db.exec(select(Model).order_by(Model.id))).all():
        await offer_on_starter_agent(db, admin, model, toolbox)


async def _project_for_everyone(db: Transaction, admin: Person) -> str:
    project = create_project(db, admin, text("starter.project", admin.language))
    for person in await db.exec(select(Person).where(col(Person.active))):
        person.current_project_id = person.current_project_id or project.id
        if person.id != admin.id:
            db.add(Membership(person_id=person.id, project_id=project.id))
    await db.flush()
    return project.id
