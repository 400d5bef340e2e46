from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlmodel import Index, SQLModel

from backend.core.columns import choice, creation_time, identifier, json_value, reference
from backend.formats.values import ColumnType

STORAGE_PREFIX = "records"


class Column(SQLModel):
    key: str  # its name in SQL, which never changes
    name: str
    type: ColumnType


class Sheet(SQLModel, table=True):
    """One set of records. A table points to one, so an import is published, and undone, by moving that pointer."""

    id: str = identifier(STORAGE_PREFIX)  # also the name of its SQL table
    shown: list[dict[str, str]] = json_value()  # its `Column`s. A removed one stays in SQL
    keys_used: int
    count: int = 0
    last_number: int = 0
    notes: list[str] = json_value(default_factory=list)  # from its import

    @property
    def columns(self) -> list[Column]:
        return [Column.model_validate(each) for each in self.shown]


class DataTable(SQLModel, table=True):
    id: str = reference("item", primary_key=True)
    sheet_id: str = reference("sheet", on_delete="NO ACTION", index=True)
    changed_at: datetime = creation_time()


class ChangeKind(StrEnum):
    CREATED = "created"
    REPLACED = "replaced"
    RETYPED = "retyped"
    COLUMNS = "columns"
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"


class TableChange(SQLModel, table=True):
    """`before` and `after` are a sheet's id, a list of columns, or values by record number and column key."""

    __table_args__ = (Index(None, "table_id", "id"),)

    id: str = identifier("chg")
    table_id: str = reference("datatable")
    sheet_id: str
    at: datetime = creation_time()
    person: str
    agent: str | None = None
    kind: ChangeKind = choice(ChangeKind)
    count: int
    summary: list[str] = json_value(default_factory=list)  # its first few differences
    is_undo: bool = False
    undone: bool = False
    before: Any = json_value(default=None)
    after: Any = json_value(default=None)
