"""Taking a file from a request, and answering with one that is made for it."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile

from backend.api.dependencies import Caller
from backend.core.errors import BadField, BadInput, TooLarge
from backend.core.strings import Text
from backend.formats.apart import scratch
from backend.formats.source import MAX_MEGABYTES, Source, uploaded_name

M = TypeVar("M", bound=BaseModel)


class InProject(BaseModel):
    project_id: Text | None = None


@dataclass(frozen=True)
class Upload:
    source: Source
    given: dict[str, str]

    def fields(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.given)
        except ValidationError as error:
            raise BadField(error.errors()[0]) from None


async def _upload(_person: Caller, request: Request) -> AsyncIterator[Upload]:
    # The form is read here and not by FastAPI, which would take in a stranger's 50 MB before asking who sent it.
    async with scratch() as folder, request.form(max_files=1, max_fields=20) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise BadInput("file_missing")
        if (file.size or 0) > MAX_MEGABYTES * 2**20:
            raise TooLarge("file_too_large", megabytes=MAX_MEGABYTES)
        with (folder / "upload").open("wb") as copy:
            await asyncio.to_thread(shutil.copyfileobj, file.file, copy)
        given = {name: value for name, value in form.items() if isinstance(value, str) and value}
        yield Upload(Source(uploaded_name(file.filename or ""), folder / "upload"), given)


async def _folder() -> AsyncIterator[Path]:
    async with scratch() as folder:
        yield folder


Uploaded = Annotated[Upload, Depends(_upload, scope="function")]
Folder = Annotated[Path, Depends(_folder)]  # lasts until the response has been sent


def form_of(model: type[BaseModel] | None = None) -> dict[str, Any]:
    """For OpenAPI, which cannot see what `Uploaded` reads."""
    fields = {"file": {"type": "string", "format": "binary"}} | (
        model.model_json_schema()["properties"] if model else {}
    )
    schema = {"type": "object", "required": ["file"], "properties": fields}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


def download(source: Source) -> FileResponse:
    """Never as a type that a browser would show or run."""
    return FileResponse(source.path, filename=source.name, media_type="application/octet-stream")
