"""An agent's tools that read tables."""

from pydantic import Field

from backend.conversations.addresses import note_from_item
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction, reading
from backend.core.strings import Words
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool
from backend.sharing.tables import ItemKind
from backend.tables.access import Table, table_of
from backend.tables.catalogue import find_tables
from backend.tables.queries import Query, run_query

LISTED = 50
SAMPLE = 5


class OfATable(Arguments):
    id: str = Field(description="The table's id, which is also the end of its address.")


class ListTables(Arguments):
    """List the tables that are shared with you, the latest changed first."""

    query: Words = Field("", description="Part of a title.")


async def _list(db: Transaction, place: Workplace, search: ListTables) -> Json:
    found = await find_tables(db, place.reachable(), search.query, LISTED + 1)
    tables = [{"id": each.id, "title": each.title, "records": each.count} for each in found[:LISTED]]
    return {"tables": tables} | ({"next": "There are more: give part of a title."} if found[LISTED:] else {})


class DescribeTable(OfATable):
    """Get a table's columns and their types, its number of records, and its first few."""


def outline(table: Table) -> Json:
    columns = {each.name: each.type for each in table.columns}
    about = {"id": table.item.id, "title": table.item.name, "columns": columns, "records": table.sheet.count}
    return about | ({"import_notes": table.sheet.notes} if table.sheet.notes else {})


async def reach_table(db: Database, place: Workplace, table_id: str) -> Table:
    return await table_of(db, await place.require(db, ItemKind.TABLE, table_id))


async def _describe(place: Workplace, wanted: DescribeTable) -> Json:
    async with reading() as db:
        table = await reach_table(db, place, wanted.id)
    return outline(table) | {"first_records": (await run_query(table, Query.model_validate({"limit": SAMPLE}))).rows}


class QueryTable(Query, OfATable):
    """Filter, sort, group and total a table's records. Let it do all counting and arithmetic, however large the table.
    For example: {"id": "tbl_…", "group_by": [{"column": "city"}], "totals": [{"function": "sum", "column": "amount"}]}
    """


async def _query(place: Workplace, query: QueryTable) -> Json:
    async with reading() as db:
        table = await reach_table(db, place, query.id)
    answer = await run_query(table, query)
    names, rows, end = [name for name, _ in answer.columns], answer.rows, query.offset + len(answer.rows)
    if answer.numbers:
        names, rows = ["#", *names], [[number, *row] for number, row in zip(answer.numbers, rows, strict=True)]
    more = f"These are only {len(rows)} of {answer.count} rows. Use `totals` to count or add, or offset {end} for more."
    found = {"id": table.item.id, "title": table.item.name, "matches": answer.count} | (
        {"next": more} if end < answer.count else {}
    )
    return found | {"columns": names, "rows": rows}


async def _note(db: Transaction, place: Workplace, result: Json) -> Json:
    await note_from_item(db, place.conversation.id, result["id"], result)
    return result


READING_TOOLS: list[Tool[Workplace]] = [
    Tool(name="list_tables", arguments=ListTables, run=_list, only_reads=True),
    Tool(name="describe_table", arguments=DescribeTable, prepare=_describe, run=_note, only_reads=True),
    Tool(name="query_table", arguments=QueryTable, prepare=_query, run=_note, only_reads=True),
]
