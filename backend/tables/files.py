"""Importing and exporting. An import fills hidden sheets, and one last transaction publishes them all."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from backend.accounts.tables import Person
from backend.core.database import Transaction, reading, transaction
from backend.core.errors import BadField, BadInput
from backend.core.strings import Text, one_line
from backend.core.texts import Language, Note
from backend.formats.apart import apart, scratch
from backend.formats.sheet_files import write_csv, write_xlsx
from backend.formats.sheets import Hints, read_sheets
from backend.formats.source import Source, file_name
from backend.sharing.access import access_item, require_member
from backend.sharing.tables import Author, ItemKind, Level
from backend.tables.access import Table, edit_table, table_of
from backend.tables.catalogue import publish
from backend.tables.changes import replace_sheet
from backend.tables.queries import Query, Selection, Sort, plan
from backend.tables.storage import load_sheet, spool_records

Format = Literal["csv", "xlsx"]
_SHOWN_KEYS = TypeAdapter(dict[Literal["where", "match", "sort"], Any])


class ImportOptions(BaseModel):
    title: Text | None = Field(None, max_length=200, description="The file's name if left out.")
    sheet: Text | None = Field(None, description="A sheet's name. If left out, each sheet becomes a table.")
    header_row: int | None = Field(None, ge=0, le=10_000, description="Only if it was misread. 0: there is none.")
    decimal: Literal["point", "comma"] | None = Field(None, description="Only if the person has said which.")
    date_order: Literal["dmy", "mdy"] | None = Field(None, description="Only if the person has said which.")


class ShownRecords(Selection):
    """Which records a grid shows, or a download holds, and in what order."""

    sort: list[Sort] = Field([], max_length=20)

    @classmethod
    def from_json(cls, written: str) -> Self:
        """An unknown key is refused, since a misspelt `where` would give every record."""
        try:
            return cls.model_validate(_SHOWN_KEYS.validate_json(written))
        except ValidationError as error:
            raise BadField({**error.errors()[0], "loc": ("query",)}) from None


@dataclass(frozen=True)
class Staged:
    title: str
    sheet_id: str


async def stage(source: Source, options: ImportOptions, language: Language, replacing: Table | None) -> list[Staged]:
    hints = Hints(options.sheet, options.header_row, options.decimal, options.date_order)
    title, staged = (options.title or "").strip() or source.stem, list[Staged]()
    async with scratch() as folder:
        sheets = await apart(read_sheets, source, hints, folder)
        if replacing and sheets[1:]:
            raise BadInput("which_sheet", sheets=", ".join(each.name for each in sheets))
        if sheets[1:]:
            sheets[0].notes.append(Note("import.also_made", sheets=", ".join(each.name for each in sheets[1:])))
        for sheet in sheets:
            # Numbers go on from the old ones, so that a link or a call made for an old record finds no other.
            after, notes = replacing.sheet.last_number if replacing else 0, [n.message(language) for n in sheet.notes]
            sheet_id = await load_sheet(sheet.columns, sheet.spool, notes, after)
            staged.append(Staged(one_line(f"{title} · {sheet.name}" if sheets[1:] else title, 300), sheet_id))
    return staged


async def publish_all(
    db: Transaction, person: Person, author: Author, project_id: str | None, staged: list[Staged]
) -> list[Table]:
    return [await publish(db, person, author, each.title, project_id, each.sheet_id) for each in staged]


async def import_tables(person: Person, source: Source, options: ImportOptions, project_id: str | None) -> list[Table]:
    async with reading() as db:
        await require_member(db, person.id, project_id)
    staged = await stage(source, options, person.language, None)
    async with transaction() as db:
        return await publish_all(db, person, Author(person.name), project_id, staged)


async def replace_records(person: Person, table_id: str, source: Source, options: ImportOptions) -> Table:
    async with reading() as db:
        table = await table_of(db, await access_item(db, person, table_id, Level.EDIT, ItemKind.TABLE))
    [staged] = await stage(source, options, person.language, table)
    async with transaction() as db:
        await replace_sheet(db, await edit_table(db, person, table_id), Author(person.name), staged.sheet_id)
        return await table_of(db, table.item)


async def export_table(table: Table, wanted: Format, folder: Path, shown: ShownRecords | None = None) -> Source:
    planned = plan(table, Query.model_validate(shown.model_dump() if shown else {}))
    spool, target = folder / "records", folder / table.item.id
    await spool_records(planned.statement, spool)
    await apart(write_csv if wanted == "csv" else write_xlsx, planned.columns, spool, target)
    return Source(file_name(table.item.name, wanted), target)
