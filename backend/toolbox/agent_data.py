"""「加入資料」: a file becomes a table or a page that an agent can read, for whoever it works."""

from backend.accounts.audit import audit
from backend.accounts.projects import is_member
from backend.accounts.tables import Person
from backend.agents.agents import access_agent, lock_agent
from backend.core.database import reading, transaction
from backend.documents import tools as document_tools
from backend.documents.documents import add_document, page_from
from backend.formats.apart import apart
from backend.formats.content import is_spreadsheet
from backend.formats.source import Source
from backend.sharing.consent import set_serves_others
from backend.sharing.grants import replace_grants
from backend.sharing.tables import Author, Item, Level
from backend.tables import reading_tools as table_tools
from backend.tables.files import ImportOptions, publish_all, stage


async def add_data(person: Person, agent_id: str, source: Source, *, serves_others: bool | None = None) -> list[Item]:
    """The new items are the person's, in the agent's project if they are in it."""
    async with reading() as db:
        project_id = (await access_agent(db, person, agent_id, Level.EDIT)).item.project_id
        project_id = project_id if project_id and await is_member(db, person.id, project_id) else None
    tabular, author = await apart(is_spreadsheet, source), Author(person.name)
    staged = await stage(source, ImportOptions.model_validate({}), person.language, None) if tabular else []
    page = None if tabular else await page_from(source, project_id)
    async with transaction() as db:
        agent = await lock_agent(db, person, agent_id)
        if serves_others is not None:
            set_serves_others(db, person, agent.item, allowed=serves_others)
        if page:
            items = [await add_document(db, person, author, page, None)]
        else:
            items = [each.item for each in await publish_all(db, person, author, project_id, staged)]
        for item in items:
            await replace_grants(db, item, {f"agent:{agent.id}": Level.VIEW})
            audit(db, person, "shared_view", f"{item.name} ({item.id})", f"{agent.item.name} (agent:{agent.id})")
        readers = (table_tools if tabular else document_tools).READING_TOOLS
        agent.tools = list(dict.fromkeys([*agent.tools, *(tool.name for tool in readers)]))
    return items
