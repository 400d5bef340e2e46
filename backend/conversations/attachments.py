"""Text files that a person attaches. Each is kept as it came, and again as clean UTF-8."""

import asyncio
from collections.abc import Sequence
from pathlib import PureWindowsPath

import charset_normalizer
from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.conversations.tables import Attachment, AttachmentUse, Conversation, Message
from backend.core import clock, jobs
from backend.core.database import Database, Transaction, transaction, upsert
from backend.core.errors import BadInput, NotFound, TooLarge
from backend.core.files import file_path, write_files
from backend.core.strings import clean, one_line

MAX_MEGABYTES = 50
MAX_BYTES = MAX_MEGABYTES * 2**20
BEGINNING = 500
UNSENT_SECONDS = 30 * 86400  # how long a draft keeps its attachments
_ENCODINGS = ["utf_8", "utf_16", "cp950", "gb18030", "cp1252"]


async def add_attachment(person: Person, name: str, content: bytes) -> Attachment:
    if len(content) > MAX_BYTES:
        raise TooLarge("file_too_large", megabytes=MAX_MEGABYTES)
    name = one_line(PureWindowsPath(clean(name)).name, 200) or "file"
    attachment = await asyncio.to_thread(_store, person, name, content)
    async with transaction() as db:
        db.add(attachment)
        await jobs.schedule(db, jobs.JobKind.DROP_ATTACHMENT, attachment.id, clock.after(UNSENT_SECONDS))
    return attachment


def _store(person: Person, name: str, content: bytes) -> Attachment:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if decoded is None or content.startswith(b"%PDF-"):
        raise BadInput("not_a_text_file", name=name)
    text = clean(str(decoded).replace("\r\n", "\n").replace("\r", "\n"))
    if not text.strip():
        raise BadInput("file_empty", name=name)
    attachment = Attachment(
        owner_id=person.id, name=name, size=len(content), characters=len(text), beginning=text[:BEGINNING]
    )
    write_files({attachment.id: content, f"{attachment.id}.txt": text.encode()})
    return attachment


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
            db.after_commit(_remove_files, attachment.id)


def _remove_files(attachment_id: str) -> None:
    for name in (attachment_id, f"{attachment_id}.txt"):
        file_path(name).unlink(missing_ok=True)


async def _is_used(db: Database, attachment_id: str) -> bool:
    query = select(AttachmentUse.conversation_id).where(AttachmentUse.attachment_id == attachment_id)
    return (await db.exec(query.limit(1))).first() is not None
