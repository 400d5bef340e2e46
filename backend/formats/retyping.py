"""Reading stored values again, as another type."""

from collections.abc import Mapping
from pathlib import Path

from backend.core.errors import BadInput
from backend.core.strings import one_line
from backend.formats.spool import read_batches, write_batch
from backend.formats.values import ColumnType, Value, as_text, read_value


def retype_records(old: Path, new: Path, columns: Mapping[int, tuple[str, ColumnType]]) -> None:
    """A batch begins with its records' numbers. `columns` are names and new types, by their place in it."""
    with new.open("wb") as file:
        for batch in read_batches(old):
            for place, (name, kind) in columns.items():
                batch[place] = [_read(*each, name, kind) for each in zip(batch[0], batch[place], strict=True)]
            write_batch(file, batch)


def _read(number: int, value: Value, column: str, kind: ColumnType) -> Value:
    try:
        return read_value(as_text(value), kind)
    except ValueError:
        raise BadInput("cannot_retype", column=column, number=number, value=one_line(as_text(value), 60)) from None
