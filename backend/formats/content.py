"""What a file holds, in the form that a model is shown."""

import base64
import itertools
from pathlib import Path

from backend.core.errors import BadInput, Refusal
from backend.core.prompts import prompt
from backend.core.strings import shorten
from backend.core.texts import Language, Note
from backend.formats.grids import Grid, grids_of
from backend.formats.prose import Content, read_picture
from backend.formats.sheets import MAX_SHEETS, Hints, read_grid
from backend.formats.source import Kind, Locked, Source
from backend.formats.spool import read_batches
from backend.formats.values import plain

SAMPLE_CHARACTERS = 8000  # for all its sheets together
SAMPLE_CELL = 200
FEWEST_SAMPLE_ROWS = 3


def is_spreadsheet(source: Source) -> bool:
    kind = source.kind()
    return kind is Kind.WORKBOOK or (kind is Kind.TEXT and source.name.lower().endswith((".csv", ".tsv", ".xls")))


def read_prose(source: Source) -> Content:
    match source.kind():
        case Kind.PDF:
            from backend.formats.pdf import read_pdf

            return read_pdf(source)
        case Kind.WORD:
            from backend.formats.word_in import read_word

            return read_word(source)
        case Kind.PICTURE:
            return read_picture(source)
        case _:
            return Content(source.text())


def read_content(source: Source, folder: Path) -> Content:
    """A locked file can still be attached, to be sent on."""
    try:
        return _outline(source, folder) if is_spreadsheet(source) else read_prose(source)
    except Locked as locked:
        return Content("", notes=[_as_note(locked)])
    except BadInput as refusal:
        if refusal.key == "formulas_not_calculated":
            return Content("", notes=[_as_note(refusal)])
        if source.kind() is not Kind.TEXT:
            raise
        return Content(source.text(), notes=[_as_note(refusal)])  # no table, but it can be read as it is


def _outline(source: Source, folder: Path) -> Content:
    grids, notes, sheets = grids_of(source), list[Note](), list[dict[str, object]]()
    shown = [each for each in grids if not each.hidden][:MAX_SHEETS]
    for grid in shown:
        try:
            sheets.append(_outline_of(source, grid, folder, SAMPLE_CHARACTERS // len(shown)))
        except BadInput as refusal:
            if len(grids) == 1:
                raise
            notes.append(_as_note(refusal))
    if not (sheets := [each for each in sheets if each["columns"]]) and not notes:
        raise BadInput("file_empty", name=source.name)
    others = [each.name for each in grids if each not in shown]
    return Content(prompt("formats", "outline", sheets=sheets, others=others), notes=notes)


def _outline_of(source: Source, grid: Grid, folder: Path, room: int) -> dict[str, object]:
    sheet, sample = read_grid(source, grid, Hints(), folder / "sheet"), list[list[object]]()
    for record in itertools.chain.from_iterable(zip(*batch, strict=True) for batch in read_batches(sheet.spool)):
        if (room := room - len(repr(record))) < 0 and len(sample) >= FEWEST_SAMPLE_ROWS:
            break
        sample.append(
            [shorten(each, SAMPLE_CELL) if room < 0 and isinstance(each, str) else plain(each) for each in record]
        )
    notes = [each.message(Language.ENGLISH) for each in sheet.notes]
    whole = room >= 0
    return {"name": sheet.name, "columns": dict(sheet.columns), "count": sheet.count, "notes": notes} | {
        "rows": sample if whole else sample[:20],
        "whole": whole,
    }


def _as_note(refusal: Refusal) -> Note:
    return Note(f"refusal.{refusal.key}", **refusal.values)


def write_word(title: str, markdown: str, pictures: dict[str, Path], target: Path) -> None:
    """`pictures` are PNG files, by the address that the page has for each."""
    from backend.formats.word_out import write

    write(title, markdown, target, pictures)


def write_markdown(_title: str, markdown: str, pictures: dict[str, Path], target: Path, /) -> None:
    """Its pictures go inside it, so that it needs no sign-in."""
    for address, path in pictures.items():
        markdown = markdown.replace(
            f"]({address})", f"](data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()})"
        )
    target.write_text(markdown, "utf-8")
