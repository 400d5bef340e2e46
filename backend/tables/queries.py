"""Filtering, sorting, grouping and totalling, in the database."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BeforeValidator, Field

from backend.core.database import scanning
from backend.core.errors import BadInput
from backend.core.strings import Text, clean
from backend.formats.columns import looks_like_a_value
from backend.formats.values import ColumnType, Value, as_text, plain
from backend.loop.tools import Arguments
from backend.tables.access import Table, no_such_column, value_for
from backend.tables.storage import sql_of
from backend.tables.tables import Column

SIGNIFICANT_DIGITS = 12  # of a total, past which adding floats leaves noise. Cents are always kept
_PERIODS = {"year": 4, "month": 7, "day": 10}  # how much of an ISO date names each
_COMPARISONS = {"=": "__eq__", "!=": "is_distinct_from", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__"}

# A value as text, which is how every model's server can describe it.
Typed = Annotated[str, BeforeValidator(lambda it: it if isinstance(it, list | dict) else clean(as_text(it)))]
Operator = Literal["=", "!=", "<", "<=", ">", ">=", "contains", "empty", "not_empty"]


class Filter(Arguments):
    column: Text
    op: Operator
    value: Typed = Field("", description="A date is 2026-03-05, or a whole month or year: 2026-03, 2026.")


class Sort(Arguments):
    column: Text = Field(
        description="A column of the table or of the result, such as `sum(amount)`, `count(*)` or `month(date)`."
    )
    descending: bool = False


class Group(Arguments):
    column: Text
    by: Literal["year", "quarter", "month", "day"] | None = Field(None, description="For a date column.")


class Total(Arguments):
    function: Literal["count", "count_distinct", "sum", "avg", "min", "max"]
    column: Text | None = Field(None, description="Leave out to count records.")


class Selection(Arguments):
    where: list[Filter] = Field([], max_length=100)
    match: Literal["all", "any"] = Field("all", description="Of the filters. `all` if left out.")


class Query(Selection):
    columns: list[Text] = Field([], max_length=200, description="To return. All if left out.")
    unique_by: list[Text] = Field(
        [], max_length=200, description="Keep the first record, as sorted, of each non-empty combination."
    )
    group_by: list[Group] = Field([], max_length=20)
    totals: list[Total] = Field([], max_length=50, description="For each group, or without groups for all matches.")
    sort: list[Sort] = Field([], max_length=20)
    limit: int = Field(50, ge=1, le=1000, description="50 if left out.")
    offset: int = Field(0, ge=0, le=10**9)


@dataclass(frozen=True)
class Answer:
    columns: list[tuple[str, ColumnType]]
    rows: list[list[Value | int]]
    numbers: list[int]  # of the records, unless the rows are groups
    count: int  # of all the rows that there are


@dataclass(frozen=True)
class Plan:
    columns: list[tuple[str, ColumnType]]
    statement: sa.Select[*tuple[Any, ...]]  # for all the rows, in order
    number: sa.ColumnElement[int] | None  # None: the rows are groups


def condition_of(table: Table, sql: sa.TableClause, selection: Selection) -> sa.ColumnElement[bool]:
    tests = [_test(table.column(each.column), sql, each) for each in selection.where]
    return (sa.and_ if selection.match == "all" else sa.or_)(*tests) if tests else sa.true()


def _test(column: Column, sql: sa.TableClause, wanted: Filter) -> sa.ColumnElement[bool]:
    cell, typed = sql.c[column.key], wanted.value.strip()
    if wanted.op == "empty" or (wanted.op == "=" and not typed):
        return cell.is_(None)
    if wanted.op == "not_empty" or (wanted.op == "!=" and not typed):
        return cell.is_not(None)
    if not typed or (wanted.op == "contains" and column.type not in (ColumnType.TEXT, ColumnType.DATE)):
        raise BadInput("filter_unfit", column=column.name, op=wanted.op)
    if wanted.op == "contains":
        return cell.icontains(typed, autoescape=True)
    if column.type is ColumnType.TEXT and wanted.op[0] in "<>" and looks_like_a_value(typed) and typed[0] != "0":
        raise BadInput("column_is_text", column=column.name)  # as text, 900 comes after 1000
    if column.type is not ColumnType.DATE:
        return getattr(cell, _COMPARISONS[wanted.op])(sa.literal(value_for(column, typed), cell.type))
    # A day takes in its times, and a month its days.
    period = typed if _is_period(typed) else str(value_for(column, typed))
    return getattr(cell if ":" in typed else _beginning(cell, len(period)), _COMPARISONS[wanted.op])(period)


def _is_period(typed: str) -> bool:
    year, dash, month = typed.partition("-")
    return len(year) == 4 and year.isdecimal() and (not dash or (len(month) == 2 and "01" <= month <= "12"))  # noqa: PLR2004


def _beginning(cell: Any, length: int) -> Any:
    """With no bound parameters, so that PostgreSQL sees the same expression in SELECT and in GROUP BY."""
    return sa.func.substr(cell, sa.literal_column("1"), sa.literal_column(str(length)), type_=sa.Text)


def plan(table: Table, query: Query) -> Plan:
    sql = sql_of(table.sheet, table.columns)
    condition = condition_of(table, sql, query)
    named: dict[str, tuple[ColumnType, Any]] = {each.name: (each.type, sql.c[each.key]) for each in table.columns}
    grouped = bool(query.group_by or query.totals)
    if keys := [sql.c[table.column(each).key] for each in query.unique_by]:
        first_by = [] if grouped else [_order(named, each) for each in query.sort]
        place = sa.func.row_number().over(partition_by=keys, order_by=[*first_by, sql.c.number])
        # Two customers without an email address are not the same customer.
        first = ((place == 1) | sa.and_(*(key.is_(None) for key in keys))).label("is_first")
        ranked = sa.select(sql.c.number, first).where(condition).correlate(None).subquery()
        condition = sql.c.number.in_(sa.select(ranked.c.number).where(ranked.c.is_first))
    if grouped:
        groups = dict(_group(table, sql, each) for each in query.group_by)
        totals = dict(_total(table, sql, each) for each in query.totals or [Total(function="count", column=None)])
        if clash := groups.keys() & totals.keys():
            raise BadInput("column_name_taken", name=clash.pop())
        named = shown = groups | totals
        last = [expression for _, expression in groups.values()]
    else:
        shown = {name: named[name] for name in (table.column(each).name for each in query.columns)} or named
        last = [sql.c.number]
    statement = sa.select(*(each.label(f"r{n}") for n, (_, each) in enumerate(shown.values()))).select_from(sql)
    order = [*(_order(named, each) for each in query.sort), *(each.nulls_last() if grouped else each for each in last)]
    statement = statement.where(condition).group_by(*(last if grouped else [])).order_by(*order)
    return Plan([(name, kind) for name, (kind, _) in shown.items()], statement, None if grouped else sql.c.number)


def _order(named: dict[str, tuple[ColumnType, Any]], sort: Sort) -> Any:
    if sort.column not in named:
        raise no_such_column(sort.column, list(named))
    _, expression = named[sort.column]
    return (expression.desc() if sort.descending else expression.asc()).nulls_last()


def _group(table: Table, sql: sa.TableClause, group: Group) -> tuple[str, tuple[ColumnType, Any]]:
    cell = sql.c[(column := table.column(group.column)).key]
    if not group.by:
        return column.name, (column.type, cell)
    if column.type is not ColumnType.DATE:
        raise BadInput("filter_unfit", column=column.name, op=group.by)
    name, kind = f"{group.by}({column.name})", ColumnType.DATE if group.by == "day" else ColumnType.TEXT
    if group.by != "quarter":
        return name, (kind, _beginning(cell, _PERIODS[group.by]))
    month = f"CAST(substr({column.key}, 6, 2) AS INTEGER)"
    return name, (kind, sa.literal_column(f"substr({column.key}, 1, 5) || 'Q' || (({month} + 2) / 3)", sa.Text))


def _total(table: Table, sql: sa.TableClause, total: Total) -> tuple[str, tuple[ColumnType, Any]]:
    if total.function == "count" and total.column in (None, "*"):
        return "count(*)", (ColumnType.NUMBER, sa.func.count())
    cell = sql.c[(column := table.column(total.column or "")).key]
    name = f"{total.function}({column.name})"
    if total.function.startswith("count"):
        return name, (ColumnType.NUMBER, sa.func.count(cell if total.function == "count" else cell.distinct()))
    if column.type is ColumnType.TEXT:
        raise BadInput("column_is_text", column=column.name)
    if column.type is not ColumnType.NUMBER and (total.function in ("sum", "avg") or column.type is ColumnType.BOOLEAN):
        raise BadInput("filter_unfit", column=column.name, op=total.function)
    expression = getattr(sa.func, total.function)(cell)
    return name, (column.type, sa.type_coerce(expression, _Rounded) if total.function in ("sum", "avg") else expression)


class _Rounded(sa.TypeDecorator[float]):
    impl, cache_ok = sa.Double, True

    def process_result_value(self, value: float | None, dialect: object) -> float | None:  # noqa: ARG002
        if not value or not math.isfinite(value):
            return value
        return round(value, max(2, SIGNIFICANT_DIGITS - math.ceil(math.log10(max(abs(value), 1)))))


async def run_query(table: Table, query: Query) -> Answer:
    planned = plan(table, query)
    page = planned.statement.limit(query.limit).offset(query.offset)
    async with scanning() as db:
        rows: Sequence[Any] = (await db.run(page if planned.number is None else page.add_columns(planned.number))).all()
        if len(rows) < query.limit and (rows or not query.offset):
            count = query.offset + len(rows)
        elif planned.number is not None and not query.where and not query.unique_by:
            count = table.sheet.count
        else:
            every = planned.statement.order_by(None).subquery()
            count = (await db.run(sa.select(sa.func.count()).select_from(every))).scalar_one()
    width = len(planned.columns)
    numbers = [] if planned.number is None else [row[width] for row in rows]
    return Answer(planned.columns, [list(map(plain, row[:width])) for row in rows], numbers, count)
