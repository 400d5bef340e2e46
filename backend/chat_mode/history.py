"""The conversation as a model is shown it: the newest messages that fit, ending with those to be answered."""

from backend.chat_mode.tables import Turn
from backend.conversations.attachments import attachment_in, attachments_of, read_attachment
from backend.conversations.messages import messages_between
from backend.conversations.tables import Attachment, Message, MessageKind, Role
from backend.core.database import Database
from backend.core.prompts import prompt
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE
from backend.loop.transcript import excerpt

EARLIER_MESSAGES = 200
EARLIER_CHARACTERS = 120_000


async def history(db: Database, turn: Turn) -> list[Json]:
    stored = await messages_between(db, turn.conversation_id, turn.first_unread - EARLIER_MESSAGES, turn.last_read)
    attachments = await attachments_of(db, stored)

    def is_new(message: Message) -> bool:
        return message.role is Role.USER and message.number >= turn.first_unread

    shown: list[Json] = []
    room = EARLIER_CHARACTERS
    for message in sorted(
        (each for each in reversed(stored) if each.kind is MessageKind.TEXT), key=is_new, reverse=True
    ):
        content = await _content(message, [attachments[each] for each in message.attachment_ids])
        if not is_new(message) and (room := room - len(content)) < 0:
            break
        if shown and shown[-1]["role"] == message.role:  # some chat templates insist that the two alternate
            shown[-1]["content"] = f"{content}\n\n{shown[-1]['content']}"
        else:
            shown.append({"role": message.role.value, "content": content})
    if shown[-1]["role"] != Role.USER:
        shown.pop()
    return shown[::-1]


async def _content(message: Message, attachments: list[Attachment]) -> str:
    if not attachments:
        return message.text
    files = [{"name": each.name} | await _excerpt(each, 0) for each in attachments]
    return prompt("chat_mode", "attached", text=message.text, files=files)


async def read_attached(conversation_id: str, db: Database, attachment_id: str, offset: int) -> Json | None:
    attachment = await attachment_in(db, conversation_id, attachment_id)
    return attachment and await _excerpt(attachment, offset)


async def _excerpt(attachment: Attachment, offset: int) -> Json:
    return excerpt(
        attachment.id, await read_attachment(attachment.id, offset, SHOWN_AT_ONCE), offset, attachment.characters
    )
