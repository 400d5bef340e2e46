"""The conversation as a model is shown it: the newest messages that fit, ending with those to be answered."""

from dataclasses import dataclass

from sqlmodel import col, select

from backend.chat_mode.tables import Turn
from backend.conversations.attachments import attachment_in, attachments_of, pictures_of, read_attachment
from backend.conversations.messages import cards_of
from backend.conversations.tables import Attachment, Card, Message, MessageKind, Role
from backend.core.database import Database
from backend.core.prompts import prompt
from backend.llm.pictures import user_message
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE
from backend.loop.transcript import excerpt

MESSAGES = 200
CHARACTERS = 120_000  # until the model refuses that much
PICTURE_CHARACTERS = 4000  # about what one costs
LEAST_OF_A_FILE = 500


@dataclass(frozen=True)
class History:
    messages: list[Json]
    spare: int  # characters that could be left out


async def history(db: Database, turn: Turn) -> History:
    query = select(Message).where(Message.conversation_id == turn.conversation_id)
    query = query.where(Message.number <= turn.last_read).order_by(col(Message.number).desc())
    latest = (await db.exec(query.limit(MESSAGES + turn.last_read - turn.first_unread))).all()
    stored = [each for each in latest if not each.replaced or each.steps]  # what a replaced reply did still stands
    attachments, cards = await attachments_of(db, stored), await cards_of(db, stored)

    def is_new(message: Message) -> bool:
        return message.role is Role.USER and message.number >= turn.first_unread

    room = whole_room = CHARACTERS if turn.room is None else turn.room
    new_files = sum(len(each.attachment_ids) for each in stored if is_new(each))
    of_a_file = min(SHOWN_AT_ONCE, max(room // max(new_files, 1), LEAST_OF_A_FILE))
    shown: list[_Shown] = []
    left_out = len(latest) >= MESSAGES
    for message in sorted(stored, key=is_new, reverse=True):
        files = [attachments[each] for each in message.attachment_ids]
        entry = await _show(message, files, cards.get(message.card_id), of_a_file)
        size = len(entry.text) + len(entry.pictures) * PICTURE_CHARACTERS
        if not is_new(message) and size > room:
            left_out = True
            break
        room -= (
            sum(max(min(each.characters, of_a_file) - LEAST_OF_A_FILE, 0) for each in files)
            if is_new(message)
            else size
        )
        shown.append(entry)
    return History(_alternating(shown[::-1], left_out=left_out), whole_room - room)


@dataclass
class _Shown:
    role: Role
    text: str
    pictures: list[tuple[str, str]]
    deeds: list[Json]  # told with the person's next message: in a reply of its own, a model would imitate them


async def _show(message: Message, files: list[Attachment], card: Card | None, of_a_file: int) -> _Shown:
    text = message.text if message.kind is MessageKind.TEXT and not message.replaced else ""
    if files:
        parts = [{"name": each.name} | await _excerpt(each, 0, of_a_file) for each in files]
        text = prompt("chat_mode", "attached", text=text, files=parts)
    deeds: list[Json] = [each for each in message.steps or [] if each["path"]]
    if card:
        deeds.append({"tool": card.tool, "subject": card.arguments.get("subject", ""), "approval": card.status})
    return _Shown(message.role, text, pictures_of(files), deeds)


def _alternating(shown: list[_Shown], *, left_out: bool) -> list[Json]:
    """Some chat templates insist that the person begins and that the two take turns."""
    merged: list[_Shown] = []
    deeds: list[Json] = []
    for entry in shown:
        deeds += entry.deeds
        if entry.role is Role.USER:
            entry.text = prompt("chat_mode", "earlier", left_out=left_out and not merged, deeds=deeds, text=entry.text)
            deeds = []
        if merged and entry.text and merged[-1].role is entry.role:
            merged[-1].text += f"\n\n{entry.text}"
            merged[-1].pictures += entry.pictures
        elif entry.text and (merged or entry.role is Role.USER):
            merged.append(entry)
    return [user_message(each.text, each.pictures) | {"role": each.role.value} for each in merged]


async def read_attached(conversation_id: str, db: Database, attachment_id: str, offset: int) -> Json | None:
    attachment = await attachment_in(db, conversation_id, attachment_id)
    return attachment and await _excerpt(attachment, offset, SHOWN_AT_ONCE)


async def _excerpt(attachment: Attachment, offset: int, length: int) -> Json:
    return excerpt(attachment.id, await read_attachment(attachment.id, offset, length), offset, attachment.characters)
