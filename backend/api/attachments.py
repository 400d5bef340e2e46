"""Uploads and downloads."""

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from starlette.datastructures import UploadFile

from backend.api.dependencies import Caller, Reading
from backend.conversations.attachments import access_attachment, add_attachment
from backend.conversations.messages import AttachmentView
from backend.core.errors import BadInput
from backend.core.files import file_path

router = APIRouter(tags=["attachments"])

_FILE = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}
_FORM = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILE}}}}


@router.post("/attachments", status_code=201, openapi_extra=_FORM)
async def upload(person: Caller, request: Request) -> AttachmentView:
    # The form is read here and not by FastAPI, which would take in a stranger's 50 MB before asking who sent it.
    async with request.form(max_files=1) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise BadInput("file_missing")
        attachment = await add_attachment(person, file.filename or "", await file.read())
    return AttachmentView(attachment.id, attachment.name)


@router.get("/attachments/{attachment_id}")
async def download(person: Caller, attachment_id: str, db: Reading) -> FileResponse:
    attachment = await access_attachment(db, person, attachment_id)
    return FileResponse(file_path(attachment.id), filename=attachment.name, media_type="application/octet-stream")
