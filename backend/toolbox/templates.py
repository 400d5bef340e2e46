"""Starter agents, each made with one click."""

from enum import StrEnum

from backend.accounts.tables import Person
from backend.agents.agents import NewAgent, create_agent
from backend.agents.tables import Agent
from backend.core.database import Transaction
from backend.core.errors import Conflict
from backend.core.texts import text
from backend.llm.models import model_names
from backend.tables.reading_tools import READING_TOOLS
from backend.toolbox.catalogue import GROUPS, TOOLBOX


class Template(StrEnum):
    RESEARCHER = "researcher"
    ANALYST = "analyst"
    WRITER = "writer"


_DOCUMENTS = [tool.name for tool in GROUPS["documents"]]
_TOOLS = {
    Template.RESEARCHER: [*_DOCUMENTS, "web_search", "fetch_page", "search_papers"],
    Template.ANALYST: [*_DOCUMENTS, *(tool.name for tool in (*GROUPS["tables"], *GROUPS["analysis"]))],
    Template.WRITER: [*_DOCUMENTS, *(tool.name for tool in READING_TOOLS), "fetch_page"],
}


async def create_from_template(db: Transaction, person: Person, template: Template) -> Agent:
    """In the person's current project, whose agents then have it as an expert."""
    if not (models := [name for _, name in sorted((await model_names(db)).items())]):
        raise Conflict("no_model_yet")
    words = {
        part: text(f"template.{template}_{part}", person.language) for part in ("name", "description", "instructions")
    }
    fields = {"default_model": models[0], "allowed_models": models, "project_id": person.current_project_id}
    return await create_agent(
        db, person, NewAgent.model_validate(words | fields | {"tools": _TOOLS[template]}), TOOLBOX
    )
