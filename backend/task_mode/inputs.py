"""What a subtask can be given to read: attachments, text outputs, and finished subtasks' summaries."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, func, select

from backend.conversations.attachments import attachment_in, pictures_of, read_attachment
from backend.conversations.tables import Output
from backend.core.database import Database
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE
from backend.loop.transcript import excerpt
from backend.task_mode.tables import Subtask


@dataclass(frozen=True)
class Input:
    name: str
    part: Json
    pictures: Sequence[tuple[str, str]] = ()


async def read_input(
    db: Database, conversation_id: str, input_id: str, offset: int = 0, limit: int = SHOWN_AT_ONCE
) -> Input | None:
    if attachment := await attachment_in(db, conversation_id, input_id):
        part = await read_attachment(attachment.id, offset, limit)
        return Input(attachment.name, excerpt(input_id, part, offset, attachment.characters), pictures_of([attachment]))
    for table, text in ((Output, col(Output.text)), (Subtask, col(Subtask.summary))):
        query = select(table.title, func.substr(text, offset + 1, limit), func.length(text))
        where = table.id == input_id, table.conversation_id == conversation_id, text.is_not(None)
        if row := (await db.exec(query.where(*where))).first():
            return Input(row[0], excerpt(input_id, row[1], offset, row[2]))
    return None
