"""An email's attachments. They are fixed when its card is raised, so what the person approves is what goes."""

from pathlib import Path

from backend.conversations.attachments import keep_file
from backend.conversations.tables import Attachment
from backend.conversations.workplace import Workplace
from backend.core.database import reading
from backend.documents.documents import DocumentView, export_document, view_document
from backend.formats.apart import scratch
from backend.formats.prose import Content
from backend.formats.source import Source
from backend.llm.rounds import Json
from backend.loop.tools import ToolError
from backend.pictures.pictures import source_of
from backend.sharing.tables import ItemKind
from backend.tables.access import Table, table_of
from backend.tables.files import export_table

MAX_MEGABYTES = 18  # encoded, that is the 25 MB which most mail servers take


async def freeze_files(place: Workplace, ids: list[str]) -> list[Json]:
    found = [await _find(place, each) for each in dict.fromkeys(ids)]
    async with scratch() as folder:
        files = [each if isinstance(each, Attachment) else await _export(each, folder) for each in found]
        size = sum(each.size if isinstance(each, Attachment) else each.path.stat().st_size for each in files)
        if size > MAX_MEGABYTES * 2**20:
            raise ToolError(f"The attachments come to {size / 2**20:.1f} MB, and an email can carry {MAX_MEGABYTES}.")
        kept = [
            each
            if isinstance(each, Attachment)
            else await keep_file(place.person, each, Content(""), place.conversation.id)
            for each in files
        ]
    return [{"id": each.id, "name": each.name} for each in kept]


async def _find(place: Workplace, its_id: str) -> Attachment | DocumentView | Table | Source:
    async with reading() as db:
        if attachment := await place.attachment(db, its_id):
            return attachment
        item = await place.reach(db, its_id)
        if item and item.kind is ItemKind.FILE:
            return source_of(item)
        if not item or item.kind not in (ItemKind.DOCUMENT, ItemKind.TABLE):
            raise ToolError(
                f"{its_id} is no document or table that is shared with you, and no file that you were given."
            )
        return await (view_document if item.kind is ItemKind.DOCUMENT else table_of)(db, item)


async def _export(item: DocumentView | Table | Source, folder: Path) -> Source:
    if isinstance(item, Source):
        return item
    if isinstance(item, Table):
        return await export_table(item, "xlsx", folder)
    return await export_document(item, "docx", folder)
