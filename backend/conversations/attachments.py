"""Files of a conversation. Each is kept as it came, with the text and the pictures that a model is shown of it."""

import asyncio
from collections.abc import Iterable, Sequence

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.conversations.tables import Attachment, AttachmentUse, Conversation, Message
from backend.core import clock, jobs
from backend.core.database import Database, Transaction, transaction, upsert
from backend.core.errors import BadInput, NotFound
from backend.core.files import file_path, picture_name, remove_files, write_files
from backend.core.prompts import prompt, to_json
from backend.core.texts import Language
from backend.formats.apart import apart, scratch
from backend.formats.content import read_content
from backend.formats.prose import Content
from backend.formats.source import Source

BEGINNING = 500
UNSENT_SECONDS = 30 * 86400  # how long a draft keeps its attachments


async def add_attachment(person: Person, source: Source) -> Attachment:
    async with scratch() as folder:
        content = await apart(read_content, source, folder)
    return await keep_file(person, source, content)


async def keep_file(person: Person, source: Source, content: Content, conversation_id: str = "") -> Attachment:
    attachment = await asyncio.to_thread(_store, person, source, content)
    async with transaction() as db:
        db.add(attachment)
        if conversation_id:
            db.add(AttachmentUse(conversation_id=conversation_id, attachment_id=attachment.id))
        else:
            await jobs.schedule(db, jobs.JobKind.DROP_ATTACHMENT, attachment.id, clock.after(UNSENT_SECONDS))
    return attachment


def _store(person: Person, source: Source, content: Content) -> Attachment:
    notes = [each.message(Language.ENGLISH) for each in content.notes]
    text = prompt("conversations", "unread", notes=notes, pictures=len(content.pictures))
    text = f"{text}\n\n{content.text}" if text else content.text
    original = source.path.read_bytes()
    attachment = Attachment(
        owner_id=person.id,
        name=source.name,
        size=len(original),
        characters=len(text),
        beginning=text[:BEGINNING],
        pictures=[f"{to_json(source.name)} {label}".strip() for label in content.pictures],
        warning=" ".join(each.message(person.language) for each in content.notes) or None,
    )
    write_files(dict(zip(_files_of(attachment), [original, text.encode(), *content.pictures.values()], strict=True)))
    return attachment


def _files_of(attachment: Attachment) -> list[str]:
    return [attachment.id, f"{attachment.id}.txt", *(name for _, name in pictures_of([attachment]))]


def pictures_of(attachments: Iterable[Attachment]) -> list[tuple[str, str]]:
    return [
        (label, picture_name(each.id, number))
        for each in attachments
        for number, label in enumerate(each.pictures or [])
    ]


def source_of(attachment: Attachment) -> Source:
    return Source(attachment.name, file_path(attachment.id))


async def read_attachment(attachment_id: str, offset: int, limit: int) -> str:
    def read() -> str:
        with file_path(f"{attachment_id}.txt").open(encoding="utf-8") as file:
            file.read(offset)
            return file.read(limit)

    return await asyncio.to_thread(read)


async def use_attachments(db: Transaction, conversation: Conversation, ids: list[str]) -> None:
    if not ids:
        return
    own = select(Attachment.id).where(col(Attachment.id).in_(ids), Attachment.owner_id == conversation.person_id)
    if len((await db.exec(own)).all()) != len(ids):
        raise BadInput("attachment_not_found")
    uses = [{"conversation_id": conversation.id, "attachment_id": each} for each in ids]
    await db.run(upsert(AttachmentUse).on_conflict_do_nothing(), uses)


async def attachment_in(db: Database, conversation_id: str, attachment_id: str) -> Attachment | None:
    query = select(Attachment).join(AttachmentUse).where(AttachmentUse.conversation_id == conversation_id)
    return (await db.exec(query.where(Attachment.id == attachment_id))).first()


async def attachments_of(db: Database, messages: Sequence[Message]) -> dict[str, Attachment]:
    ids = {each for message in messages for each in message.attachment_ids}
    return (
        {each.id: each for each in await db.exec(select(Attachment).where(col(Attachment.id).in_(ids)))} if ids else {}
    )


async def access_attachment(db: Database, person: Person, attachment_id: str) -> Attachment:
    """Its owner's, and once it is sent, also for a super admin, who may read the conversation."""
    attachment = await db.get(Attachment, attachment_id)
    if attachment and (attachment.owner_id == person.id or (person.admin and await _is_used(db, attachment_id))):
        return attachment
    raise NotFound


async def drop_if_unused(lease: jobs.Lease) -> None:
    async with transaction() as db:
        await jobs.finish(db, lease)
        attachment = await db.get(Attachment, lease.subject_id, with_for_update=True)
        if attachment and not await _is_used(db, attachment.id):
            await db.delete(attachment)
            db.after_commit(remove_files, *_files_of(attachment))


async def _is_used(db: Database, attachment_id: str) -> bool:
    query = select(AttachmentUse.conversation_id).where(AttachmentUse.attachment_id == attachment_id)
    return (await db.exec(query.limit(1))).first() is not None
