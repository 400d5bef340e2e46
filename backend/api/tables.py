"""Tables and their records."""

from dataclasses import dataclass
from typing import Annotated

import fastapi
from fastapi import APIRouter
from fastapi.responses import FileResponse
from pydantic import BaseModel

from backend.api.dependencies import Caller, Limit, Paging, Reading, Writing
from backend.api.files import Folder, Uploaded, download, form_of
from backend.core.database import reading
from backend.core.paging import Page
from backend.core.strings import Text, Words
from backend.formats.values import ColumnType
from backend.sharing.access import access_item, visible_to
from backend.sharing.tables import Author, ItemKind, Level
from backend.sharing.trash import trash_item
from backend.tables import catalogue, changes, files, queries, records, retyping
from backend.tables.access import edit_table, open_table, table_of
from backend.tables.catalogue import ListedTable, NewTable, TableChanges, TableView, view_table
from backend.tables.changes import ChangeView
from backend.tables.files import Format, ImportOptions, ShownRecords
from backend.tables.queries import Answer, Query
from backend.tables.records import NewRecords, RecordChange, RecordView

router = APIRouter(tags=["tables"])


class Types(BaseModel):
    types: dict[Text, ColumnType]  # by column name


class NewImport(ImportOptions):
    project_id: Text | None = None


@dataclass(frozen=True)
class Imported(TableView):
    other_tables: list[TableView]  # of a workbook's other sheets


@router.post("/tables", status_code=201)
async def create_table(person: Caller, fields: NewTable, db: Writing) -> TableView:
    return view_table(await catalogue.create_table(db, person, Author(person.name), fields))


@router.post("/tables/import", status_code=201, openapi_extra=form_of(NewImport))
async def import_tables(person: Caller, upload: Uploaded) -> Imported:
    options = upload.fields(NewImport)
    first, *others = map(view_table, await files.import_tables(person, upload.source, options, options.project_id))
    return Imported(**vars(first), other_tables=others)


@router.post("/tables/{table_id}/import", openapi_extra=form_of(ImportOptions))
async def replace_records(person: Caller, table_id: str, upload: Uploaded) -> TableView:
    return view_table(await files.replace_records(person, table_id, upload.source, upload.fields(ImportOptions)))


@router.get("/tables")
async def find_tables(person: Caller, db: Reading, query: Words = "", limit: Limit = 100) -> Page[ListedTable]:
    return Page(await catalogue.find_tables(db, visible_to(person), query, limit), None)


@router.get("/tables/{table_id}")
async def read_table(person: Caller, table_id: str, db: Reading) -> TableView:
    return view_table(await open_table(db, person, table_id))


@router.patch("/tables/{table_id}")
async def change_table(person: Caller, table_id: str, change: TableChanges, db: Writing) -> TableView:
    return view_table(await table_of(db, await catalogue.change_table(db, person, table_id, change)))


@router.post("/tables/{table_id}/types", status_code=204)
async def change_types(person: Caller, table_id: str, wanted: Types) -> None:
    await retyping.redesign_table(person, table_id, wanted.types, TableChanges.model_validate({}))


@router.delete("/tables/{table_id}", status_code=204)
async def trash_table(person: Caller, table_id: str, db: Writing) -> None:
    await trash_item(db, person, table_id, ItemKind.TABLE)


@router.post("/tables/{table_id}/query")
async def query_table(person: Caller, table_id: str, query: Query) -> Answer:
    async with reading() as db:
        table = await open_table(db, person, table_id)
    return await queries.run_query(table, query)


@router.get("/tables/{table_id}/export")
async def export_table(
    person: Caller,
    table_id: str,
    folder: Folder,
    wanted: Annotated[Format, fastapi.Query(alias="format")] = "xlsx",
    query: str = "{}",
) -> FileResponse:
    """`query` is JSON with the `where`, `match` and `sort` of a query. Without it, every record is exported."""
    shown = ShownRecords.from_json(query)
    async with reading() as db:
        table = await open_table(db, person, table_id)
    return download(await files.export_table(table, wanted, folder, shown))


@router.get("/tables/{table_id}/changes")
async def latest_changes(person: Caller, table_id: str, db: Reading, limit: Limit = 100) -> Page[ChangeView]:
    """For editors, since changes quote values that were taken out before the table was shared."""
    table = await table_of(db, await access_item(db, person, table_id, Level.EDIT, ItemKind.TABLE))
    return Page(await changes.latest_changes(db, table, limit), None)


@router.post("/tables/{table_id}/changes/{change_id}/undo", status_code=204)
async def undo(person: Caller, table_id: str, change_id: str, db: Writing) -> None:
    await changes.undo(db, await edit_table(db, person, table_id), Author(person.name), change_id)


@router.get("/tables/{table_id}/records")
async def list_records(person: Caller, table_id: str, window: Paging, db: Reading) -> Page[RecordView]:
    return await records.list_records(db, await open_table(db, person, table_id), window)


@router.post("/tables/{table_id}/records", status_code=201)
async def add_records(person: Caller, table_id: str, new: NewRecords, db: Writing) -> Page[RecordView]:
    return Page(await records.add_records(db, person, table_id, new), None)


@router.get("/records/{record_id}")
async def read_record(person: Caller, record_id: str, db: Reading) -> RecordView:
    return (await records.read_record(db, person, record_id))[1]


@router.patch("/records/{record_id}")
async def change_record(person: Caller, record_id: str, change: RecordChange, db: Writing) -> RecordView:
    return await records.change_record(db, person, record_id, change)


@router.delete("/records/{record_id}", status_code=204)
async def delete_record(person: Caller, record_id: str, db: Writing) -> None:
    await records.delete_record(db, person, record_id)
