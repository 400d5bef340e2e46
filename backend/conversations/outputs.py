"""「產出」: the texts and items that a conversation's work has made."""

from typing import Annotated

from pydantic import Field, StringConstraints

from backend.conversations.access import announce
from backend.conversations.tables import Conversation, Output, OutputKind
from backend.conversations.workplace import Workplace
from backend.core.database import Transaction, upsert
from backend.core.events import Part
from backend.core.ids import new_id
from backend.core.strings import Title
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool, ToolError
from backend.sharing.tables import Item

MAX_CHARACTERS = 2_000_000


def add_text_output(db: Transaction, conversation: Conversation, title: str, text: str) -> str:
    db.add(output := Output(conversation_id=conversation.id, kind=OutputKind.TEXT, title=title, text=text))
    announce(db, conversation, Part.SIDEBAR)
    return output.id


async def add_item_output(db: Transaction, conversation: Conversation, item: Item, title: str | None = None) -> None:
    await add_output(db, conversation, OutputKind(item.kind), item.id, title or item.name)


async def add_output(db: Transaction, conversation: Conversation, kind: OutputKind, item_id: str, title: str) -> None:
    """An item is listed once, however often it is changed or recorded."""
    row = {"conversation_id": conversation.id, "kind": kind, "item_id": item_id, "title": title}
    await db.run(upsert(Output).values(id=new_id("out"), **row).on_conflict_do_nothing())
    announce(db, conversation, Part.SIDEBAR)


class RecordOutput(Arguments):
    """Save a finished piece of work in the sidebar, where the person opens it. Give `text` or `item_id`, not both."""

    title: Title = Field(description="A short name, in the person's language.")
    text: Annotated[str, StringConstraints(max_length=MAX_CHARACTERS)] | None = Field(
        None, description="The complete text, in Markdown."
    )
    item_id: str | None = Field(None, description="The id of an existing item, such as a document or a table.")


async def _record_output(db: Transaction, place: Workplace, output: RecordOutput) -> Json:
    text = output.text if output.text and output.text.strip() else None
    if text and not output.item_id:
        return {
            "id": add_text_output(db, place.conversation, output.title, await place.checked(db, text)),
            "saved": True,
        }
    if text or not output.item_id:
        raise ToolError("Give exactly one of `text` and `item_id`. To save what you wrote, put all of it in `text`.")
    item = await place.reach(db, output.item_id)
    if not item or item.kind not in list(OutputKind):
        raise ToolError("No item with this id is open to you. To save what you wrote, put it in `text` instead.")
    await add_item_output(db, place.conversation, item, output.title)
    return {"item_id": item.id, "saved": True}


RECORD_OUTPUT = Tool(name="record_output", arguments=RecordOutput, run=_record_output)
