"""An agent's tools that make tables. A new one is the person's, in their current project."""

from dataclasses import dataclass

from pydantic import Field

from backend.accounts.projects import is_member
from backend.accounts.tables import Person
from backend.conversations.attachments import source_of
from backend.conversations.outputs import add_item_output
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction, reading
from backend.core.errors import Conflict
from backend.core.strings import Title
from backend.formats.apart import scratch
from backend.formats.sheets import MAX_COLUMNS
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool, ToolError
from backend.sharing.tables import ItemKind, Level
from backend.tables.access import Table, lock_table, table_of
from backend.tables.catalogue import NewTable, create_table
from backend.tables.changes import NewColumn, replace_sheet
from backend.tables.files import ImportOptions, Staged, publish_all, stage
from backend.tables.queries import Query, plan
from backend.tables.reading_tools import OfATable, outline, reach_table
from backend.tables.storage import load_sheet, spool_records


@dataclass(frozen=True)
class _Loaded:
    staged: list[Staged]
    replacing: str | None = None


async def _current_project(db: Database, place: Workplace) -> str:
    project_id = (await db.get_one(Person, place.person.id)).current_project_id
    if not project_id or not await is_member(db, place.person.id, project_id):
        raise Conflict("no_project_for_table")
    return project_id


async def _made(db: Transaction, place: Workplace, table: Table) -> Json:
    await add_item_output(db, place.conversation, table.item)
    return outline(table) | {"path": table.item.path}


class CreateTable(Arguments):
    """Create an empty table. It is listed in the person's outputs. For an attached file, use import_table instead."""

    title: Title
    columns: list[NewColumn] = Field(min_length=1, max_length=MAX_COLUMNS)


async def _create(db: Transaction, place: Workplace, new: CreateTable) -> Json:
    fields = NewTable(title=new.title, columns=new.columns, project_id=await _current_project(db, place))
    table = await create_table(db, place.person, place.author, fields)
    place.mark_as_made_here(table.item)
    return await _made(db, place, table)


class ImportTable(Arguments, ImportOptions):
    """Make a table of an attached CSV or Excel file, with all its rows. Pass on to the person what its notes say."""

    attachment_id: str
    replace_id: str | None = Field(None, description="A table whose records this file replaces. Usually left out.")


async def _read_file(place: Workplace, wanted: ImportTable) -> _Loaded:
    replacing = None
    async with reading() as db:
        if not (attachment := await place.attachment(db, wanted.attachment_id)):
            raise ToolError("You were given no attachment with this id. If you need one, say that it must be given.")
        if wanted.replace_id:
            replacing = await table_of(db, await place.require(db, ItemKind.TABLE, wanted.replace_id, Level.EDIT))
        else:
            await _current_project(db, place)
    return _Loaded(await stage(source_of(attachment), wanted, place.person.language, replacing), wanted.replace_id)


async def _publish(db: Transaction, place: Workplace, loaded: _Loaded) -> Json:
    if loaded.replacing:
        item = await place.require(db, ItemKind.TABLE, loaded.replacing, Level.EDIT)
        await replace_sheet(db, await lock_table(db, item), place.author, loaded.staged[0].sheet_id)
        return await _made(db, place, await table_of(db, item))
    tables = await publish_all(db, place.person, place.author, await _current_project(db, place), loaded.staged)
    for table in tables:
        place.mark_as_made_here(table.item)
    first, *others = [await _made(db, place, table) for table in tables]
    return first | ({"other_tables": others} if others else {})


class DeriveTable(Query, OfATable):
    """Save the result of a query as a new table: to filter, drop duplicates, pick columns or summarise, at any size.
    All matching rows are saved unless you give `limit`."""

    title: Title


async def _derive(place: Workplace, query: DeriveTable) -> _Loaded:
    async with reading() as db:
        planned = plan(await reach_table(db, place, query.id), query)
        await _current_project(db, place)
    limit = query.limit if "limit" in query.model_fields_set else None
    async with scratch() as folder:
        await spool_records(planned.statement.limit(limit).offset(query.offset), folder / "records")
        return _Loaded([Staged(query.title, await load_sheet(planned.columns, folder / "records", []))])


MAKING_TOOLS: list[Tool[Workplace]] = [
    Tool(name="create_table", arguments=CreateTable, run=_create),
    Tool(name="import_table", arguments=ImportTable, prepare=_read_file, run=_publish),
    Tool(name="derive_table", arguments=DeriveTable, prepare=_derive, run=_publish),
]
