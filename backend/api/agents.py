"""Agents, and the 「權限」 list of any item."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel

from backend.agents import agents
from backend.agents.agents import AgentChange, AgentView, NewAgent, view_agent
from backend.api.dependencies import Caller, Paging, Reading, Writing
from backend.api.files import Uploaded, form_of
from backend.core.paging import Page
from backend.llm.models import model_names
from backend.sharing import grants, trash
from backend.sharing.grants import GrantList
from backend.sharing.tables import ItemKind
from backend.toolbox.agent_data import add_data
from backend.toolbox.catalogue import toolbox_for

router = APIRouter(tags=["agents"])


@router.post("/agents", status_code=201)
async def create_agent(person: Caller, fields: NewAgent, db: Writing) -> AgentView:
    return view_agent(
        await agents.create_agent(db, person, fields, await toolbox_for(db, person)), await model_names(db)
    )


@router.get("/agents")
async def list_agents(person: Caller, window: Paging, db: Reading) -> Page[AgentView]:
    return await agents.list_agents(db, person, window)


@router.get("/agents/{agent_id}")
async def read_agent(person: Caller, agent_id: str, db: Reading) -> AgentView:
    return view_agent(await agents.access_agent(db, person, agent_id), await model_names(db))


@router.patch("/agents/{agent_id}")
async def change_agent(person: Caller, agent_id: str, change: AgentChange, db: Writing) -> AgentView:
    return view_agent(
        await agents.change_agent(db, person, agent_id, change, await toolbox_for(db, person)), await model_names(db)
    )


@router.delete("/agents/{agent_id}", status_code=204)
async def trash_agent(person: Caller, agent_id: str, db: Writing) -> None:
    await trash.trash_item(db, person, agent_id, ItemKind.AGENT)


class Consent(BaseModel):
    serves_others: bool | None = None


@dataclass(frozen=True)
class Added:
    id: str
    kind: ItemKind
    title: str


@router.post("/agents/{agent_id}/data", status_code=201, openapi_extra=form_of(Consent))
async def add_data_to_agent(person: Caller, agent_id: str, upload: Uploaded) -> Page[Added]:
    """Makes a table or a page of the file, opens it to the agent, and ticks the tools that read it."""
    items = await add_data(person, agent_id, upload.source, serves_others=upload.fields(Consent).serves_others)
    return Page([Added(each.id, each.kind, each.name) for each in items], None)


@router.get("/permissions/{item_id}")
async def read_grants(person: Caller, item_id: str, db: Reading) -> GrantList:
    return await grants.read_grants(db, person, item_id)


@router.put("/permissions/{item_id}")
async def set_grants(person: Caller, item_id: str, wanted: GrantList, db: Writing) -> GrantList:
    return await grants.set_grants(db, person, item_id, wanted)


@router.post("/permissions/{item_id}/accept", status_code=204)
async def accept_item(person: Caller, item_id: str, db: Writing) -> None:
    """For the new owner of an agent or a workflow from a removed account: it now works like any other of theirs."""
    await grants.accept_item(db, person, item_id)
