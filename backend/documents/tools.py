"""An agent's tools for pages."""

from pydantic import Field

from backend.accounts.tables import Person
from backend.conversations.outputs import add_item_output
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction
from backend.core.strings import Title
from backend.documents.documents import Markdown, NewDocument, add_document, view_document
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool, ToolError
from backend.sharing.tables import Item, ItemKind, Level


class CreateDocument(Arguments):
    """Create a document page that the person can open and share. It is listed in their outputs."""

    title: Title
    markdown: Markdown = Field(description="The page's whole content.")
    parent_id: str | None = Field(None, description="The id of a page to put it under. Usually left out.")


async def _create(db: Transaction, place: Workplace, page: CreateDocument) -> Json:
    parent = await _reach(db, place, page.parent_id, Level.EDIT) if page.parent_id else None
    person = await db.get_one(Person, place.person.id)
    fields = NewDocument(title=page.title, markdown=page.markdown, project_id=person.current_project_id)
    item = await add_document(db, person, fields, parent)
    if not parent:
        item.made_in_conversation_id, item.made_for_agent_id = place.conversation.id, place.conversation.agent_id
    await add_item_output(db, place.conversation, item)
    return {"id": item.id, "path": f"/documents/{item.id}"}


class ReadDocument(Arguments):
    """Read a document page that is shared with you."""

    id: str = Field(description="The page's id, which is also the end of its address.")


async def _read(db: Transaction, place: Workplace, wanted: ReadDocument) -> Json:
    page = await view_document(db, await _reach(db, place, wanted.id, Level.VIEW))
    return {"title": page.title, "markdown": page.markdown}


async def _reach(db: Database, place: Workplace, document_id: str, level: Level) -> Item:
    item = await place.reach(db, document_id.strip().rpartition("/")[2], level)
    if not item or item.kind is not ItemKind.DOCUMENT:
        raise ToolError(
            f"No page with this id is shared with you to {level}. If you need it, say that it must be shared."
        )
    return item


CREATE_DOCUMENT = Tool(name="create_document", arguments=CreateDocument, run=_create)
READ_DOCUMENT = Tool(name="read_document", arguments=ReadDocument, run=_read)
