"""Statements that run often. SQLAlchemy compiles each once, and from then on they go straight to the driver.

Its own way from a statement to the driver and back takes five times the CPU of the driver's part.
"""

import re
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.sql import visitors
from sqlalchemy.sql.compiler import SQLCompiler

_POSTGRESQL = postgresql.dialect()
_Convert = Callable[[Any], Any] | None


@dataclass(frozen=True)
class Compiled:
    sql: str
    parameters: Sequence[tuple[str, _Convert]]  # in order
    constants: Mapping[str, Any]  # those that the statement itself gives a value
    readers: Sequence[tuple[int, Callable[[Any], Any]]]
    row: Any

    def arguments(self, values: Mapping[str, Any]) -> list[Any]:
        given = {**self.constants, **values}
        return [convert(given[name]) if convert else given[name] for name, convert in self.parameters]

    def read(self, record: Sequence[Any]) -> Any:
        cells = list(record)
        for place, convert in self.readers:
            cells[place] = convert(cells[place])
        return self.row._make(cells)


class Prepared:
    """Its values are `bindparam`s, and none is a list. `columns` are those that an INSERT or UPDATE takes by name."""

    def __init__(self, statement: Any, columns: Sequence[str] | None = None) -> None:
        self.statement, self.columns, self._compiled = statement, columns, dict[str, Compiled]()
        parts = [getattr(each, "table", each) for each in visitors.iterate(statement)]
        self.tables = frozenset(each.name for each in parts if isinstance(each, sa.TableClause))
        self.written: str = statement.table.name if statement.is_dml else ""
        lock = "UPDATE" if statement.is_dml else str(statement.compile(dialect=_POSTGRESQL)).partition(" FOR ")[2]
        self.locks = bool(lock)
        self.excludes = "UPDATE" in lock  # so rows that were read before it may have changed while it waited

    def on(self, dialect: sa.Dialect) -> Compiled:
        if not (compiled := self._compiled.get(dialect.name)):
            compiled = self._compiled[dialect.name] = self._compile(dialect)
        return compiled

    def _compile(self, dialect: sa.Dialect) -> Compiled:
        made: SQLCompiler = self.statement.compile(dialect=dialect, column_keys=self.columns)
        binds = {name: bind for bind, name in made.bind_names.items()}
        parameters = [
            (name, binds[name].type.dialect_impl(dialect).bind_processor(dialect)) for name in made.positiontup or ()
        ]
        constants = {name: bind.value for name, bind in binds.items() if not bind.required}
        columns = self.statement.exported_columns
        # Both drivers give a float as it is.
        readers: list[Any] = [
            not isinstance(each.type, sa.Float) and each.type.dialect_impl(dialect).result_processor(dialect, None)
            for each in columns
        ]
        row = namedtuple("Row", [name or "_" for name in columns.keys()], rename=True)  # noqa: SIM118
        return Compiled(
            made.string, parameters, constants, [(at, each) for at, each in enumerate(readers) if each], row
        )


@lru_cache(1024)
def as_one(dialect: sa.Dialect, statements: tuple[Prepared, ...], *, guarded: bool) -> str:
    """For PostgreSQL, which can make several writes in one statement, if no two are to the same row.

    `guarded`: the first returns one value, which is the result. If it finds no row, a division by zero undoes all.
    """
    parts = [f"w{place} AS ({sql})" for place, sql in enumerate(_numbered_on(dialect, statements))]
    result = "(SELECT * FROM w0), 1 / (SELECT count(*) FROM w0)" if guarded else "NULL"
    return f"WITH {', '.join(parts)} SELECT {result}"


@lru_cache(256)
def as_one_query(dialect: sa.Dialect, statements: tuple[Prepared, ...]) -> str:
    """For PostgreSQL. Each row is its statement's place, and a record of its cells."""
    return " UNION ALL ".join(
        f"SELECT {place}, ROW(q.*) FROM ({sql}) q"  # noqa: S608 - compiled statements
        for place, sql in enumerate(_numbered_on(dialect, statements))
    )


def _numbered_on(dialect: sa.Dialect, statements: Sequence[Prepared]) -> Iterator[str]:
    """Each one's parameters follow those of the one before."""
    taken = 0
    for each in (statement.on(dialect) for statement in statements):
        yield re.sub(r"\$(\d+)", lambda number, taken=taken: f"${int(number[1]) + taken}", each.sql)
        taken += len(each.parameters)
