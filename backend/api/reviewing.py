"""What waits, what was done, and downloads."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from backend.api.dependencies import Caller, Limit, Paging, Reading
from backend.api.files import Folder, download
from backend.conversations.search import Found, search_conversations
from backend.core.paging import Page
from backend.core.strings import Words
from backend.modes.inbox import Waiting, what_waits
from backend.modes.status import open_conversations
from backend.reviewing import downloads
from backend.reviewing.record import Work, list_work
from backend.reviewing.rounds import WorkDetail, read_work

router = APIRouter(tags=["conversations"])


@router.get("/inbox")
async def read_inbox(person: Caller, db: Reading) -> Page[Waiting]:
    """Of the 500 latest conversations that wait or work, oldest first."""
    return Page(await what_waits(db, (await open_conversations(db, person.id, 500))[::-1]), None)


@router.get("/search")
async def search(person: Caller, db: Reading, query: Words = "", limit: Limit = 30) -> Page[Found]:
    """The caller's own conversations, by their titles and messages."""
    return Page(await search_conversations(db, person.id, query, limit), None)


@router.get("/conversations/{conversation_id}/record")
async def read_record(person: Caller, conversation_id: str, window: Paging, db: Reading) -> Page[Work]:
    return await list_work(db, person, conversation_id, window)


@router.get("/conversations/{conversation_id}/record/{work_id}")
async def read_rounds(person: Caller, conversation_id: str, work_id: str, db: Reading) -> WorkDetail:
    return await read_work(db, person, conversation_id, work_id)


@router.get("/conversations/{conversation_id}/export")
async def export_conversation(person: Caller, conversation_id: str, folder: Folder) -> FileResponse:
    """As Markdown."""
    return download(await downloads.export_conversation(person, conversation_id, folder))


@router.get("/conversations/{conversation_id}/outputs/export")
async def export_outputs(person: Caller, conversation_id: str, folder: Folder) -> FileResponse:
    """As one zip."""
    return download(await downloads.zip_outputs(person, conversation_id, folder))
