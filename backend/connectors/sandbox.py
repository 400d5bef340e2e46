"""`run_python`, in Monty: an interpreter in a process of its own, with no files and no network."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import pydantic_monty as monty
import sqlalchemy as sa
from pydantic import Field, StringConstraints

from backend.conversations.attachments import read_attachment
from backend.conversations.workplace import Workplace
from backend.core.database import reading, scanning
from backend.core.errors import Refusal
from backend.core.fairness import FairLimiter
from backend.core.settings import settings
from backend.core.strings import clean
from backend.documents.documents import MAX_CHARACTERS, view_document
from backend.formats.values import plain
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool, ToolError, as_prepared
from backend.sharing.tables import ItemKind
from backend.tables.reading_tools import reach_table
from backend.tables.storage import sql_of

SECONDS = 30
SECONDS_WITH_READING = 90
MEGABYTES = 512
PRINTED_BYTES = 1_000_000
CELLS_AT_ONCE = 20_000
AT_ONCE = 4

_PRELUDE = """
def read_table(id, columns=None):
    records, after = [], 0
    while after is not None:
        names, rows, after = _read_records(id, columns, after)
        records.extend([dict(zip(names, row)) for row in rows])
    return records
"""
_slots = FairLimiter(AT_ONCE, per_person=AT_ONCE // 2)


class RunPython(Arguments):
    """Run a Python script and get what it prints. Use it for any arithmetic. Nothing is kept between calls.
    It has plain Python with math, json, re and datetime, and no pandas, numpy, files or network. To read data:
    read_table(id, columns=None) gives all of a table's records as dicts, with dates as ISO text and None for empty;
    read_text(id) gives a document or one of your inputs. To total a large table, query_table is quicker."""

    code: Annotated[str, StringConstraints(max_length=100_000)] = Field(description="It must print its results.")


class _Host:
    """What a script can ask for. Each request is checked as the same tool call would be."""

    def __init__(self, place: Workplace) -> None:
        self.place, self.items_read = place, set[str]()
        self.functions: dict[str, Callable[..., Awaitable[Any]]] = {
            "_read_records": self.records,
            "read_text": self.text,
        }

    async def records(
        self, table_id: str, names: list[str] | None, after: int
    ) -> tuple[list[str], list[Any], int | None]:
        async with scanning() as db:
            table = await reach_table(db, self.place, clean(str(table_id)))
            self.items_read.add(table.item.id)
            columns = [table.column(str(name)) for name in names] if names else table.columns
            sql, count = sql_of(table.sheet, columns), CELLS_AT_ONCE // len(columns) + 1
            query = sa.select(sql.c.number, *(sql.c[each.key] for each in columns)).where(
                sql.c.number > min(int(after), 10**9)
            )
            rows = (await db.run(query.order_by(sql.c.number).limit(count))).all()
        values = [list(map(plain, row[1:])) for row in rows]
        return [each.name for each in columns], values, rows[-1][0] if len(rows) == count else None

    async def text(self, id: str) -> str:
        its_id, parts, offset = clean(str(id)), list[str](), 0
        async with reading() as db:
            if attachment := await self.place.attachment(db, its_id):
                if attachment.characters > MAX_CHARACTERS:
                    raise ToolError(f"This file has more than {MAX_CHARACTERS} characters.")
                return await read_attachment(attachment.id, 0, attachment.characters)
            while part := await self.place.read_input(db, its_id, offset):
                parts.append(part["text"])
                if "next" not in part:
                    return "".join(parts)
                offset += len(part["text"])
            self.items_read.add((item := await self.place.require(db, ItemKind.DOCUMENT, its_id)).id)
            return (await view_document(db, item)).markdown

    async def answer(self, asked: monty.AsyncFunctionSnapshot) -> Any:
        try:
            return {"return_value": await self.functions[str(asked.function_name)](*asked.args, **asked.kwargs)}
        except Refusal as refusal:
            return {"exception": ValueError(refusal.message(self.place.person.language))}
        except (ToolError, TypeError, ValueError) as error:
            return {"exception": ValueError(str(error))}


async def _execute(code: str, host: _Host, printed: monty.CollectString) -> object:
    limits = monty.ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=MEGABYTES * 2**20, max_suspensions=20_000)
    policy = monty.OSPolicy(timezone=settings().time_zone.key, sleep="zero")
    async with monty.AsyncMonty(max_processes=1) as pool, pool.checkout(limits=limits, os_policy=policy) as session:
        await session.feed_run(_PRELUDE)
        step = await session.feed_start(
            code, external_lookup=dict.fromkeys(host.functions, str), print_callback=printed
        )
        while not isinstance(step, monty.MontyComplete):
            # Answered here, and not by Monty, so that a script needs no `await`.
            if isinstance(step, monty.AsyncFunctionSnapshot) and step.function_name in host.functions:
                step = await step.resume(await host.answer(step))
            else:
                step = await step.resume_auto()
        return step.output


async def _run(place: Workplace, script: RunPython) -> Json:
    """The work record goes by the ids in a call and its result, and a script can piece one together."""
    result = await _result_of(script, host := _Host(place))
    unnamed = sorted(each for each in host.items_read if each not in script.code)
    return ({"read": unnamed} if unnamed else {}) | result


async def _result_of(script: RunPython, host: _Host) -> Json:
    printed = monty.CollectString(PRINTED_BYTES)
    try:
        async with _slots.slot(), asyncio.timeout(SECONDS_WITH_READING):
            last = await _execute(script.code, host, printed)
    except TimeoutError:
        fault = f"The script took more than {SECONDS_WITH_READING} seconds."
    except monty.MontyError as error:
        fault = error.display() if isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError) else str(error)
    else:
        output = printed.output or ("" if last is None else repr(last)[:PRINTED_BYTES])
        return {"printed": clean(output)} | ({} if output else {"next": "It printed nothing. Use print()."})
    return {"error": clean(fault)[-3000:]} | ({"printed": clean(printed.output)[-3000:]} if printed.output else {})


RUN_PYTHON = Tool(name="run_python", arguments=RunPython, prepare=_run, run=as_prepared, only_reads=True)
