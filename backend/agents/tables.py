from datetime import datetime

from sqlmodel import Field, Relationship, SQLModel

from backend.core.columns import big_integer, creation_time, identifier, json_value, reference
from backend.core.credits import UNITS_PER_CREDIT
from backend.sharing.tables import Item


class Agent(SQLModel, table=True):
    id: str = reference("item", primary_key=True)
    description: str = ""
    instructions: str = ""
    instructions_version: int = Field(default=0, sa_column_kwargs={"server_default": "0"})  # goes up with each change
    default_model_id: str = reference("model", on_delete="NO ACTION")
    allowed_model_ids: list[str] = json_value(default_factory=list)
    tools: list[str] = json_value(default_factory=list)
    skills: list[str] | None = json_value(default=None)
    keys: dict[str, str] = json_value(default_factory=dict)  # a key's id, by provider
    allow_chat: bool = True
    workflow_id: str | None = None  # the workflow that answers for it
    cap_units: int = big_integer(default=50 * UNITS_PER_CREDIT)

    item: Item = Relationship(sa_relationship_kwargs={"lazy": "joined", "innerjoin": True})


def is_mcp_tool(tool_name: str) -> bool:
    return "__" in tool_name


def is_workflow(tool_name: str) -> bool:
    """As a tool, a workflow is named by its id."""
    return tool_name.startswith("wfl_") and not is_mcp_tool(tool_name)


class InstructionsVersion(SQLModel, table=True):
    id: str = identifier("ver")
    agent_id: str = reference("agent", index=True)
    author_id: str
    at: datetime = creation_time()
    instructions: str


class AgentTerm(SQLModel, table=True):
    """A search term of an agent's name or description."""

    term: str = Field(primary_key=True)
    agent_id: str = reference("agent", primary_key=True, index=True)
    weight: int
