"""Reading and transactions.

Any statement can go through SQLModel's session. The engine's own are `Prepared`, and go round it, as does reading a
row by its key. Writes to rows are held back until a statement needs their table, and then sent together.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar, TypeVarTuple, overload

import sqlalchemy as sa
from sqlalchemy import exc, orm
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.orm.attributes import instance_state
from sqlmodel import SQLModel
from sqlmodel.ext.asyncio.session import AsyncSession
from sqlmodel.sql.expression import Select, SelectOfScalar

from backend.core import connections
from backend.core.columns import table_of
from backend.core.connections import Link, Pool, embedded
from backend.core.fairness import FairLimiter
from backend.core.outages import ConnectionLost, Outage, outage_of
from backend.core.prepared import Prepared, as_one, as_one_query
from backend.core.rows import Key, Rows, by_key, shape_of

log = logging.getLogger(__name__)

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
M = TypeVar("M", bound=SQLModel)
Values = Mapping[str, Any]

_DIVISION_BY_ZERO = "22012"
MAX_IN_ONE = 24
_scans = FairLimiter(connections.SCANS_AT_ONCE, per_person=2)


@dataclass
class Question(Generic[T]):
    """A plain read that is yet to be sent. All that are put before one is awaited go in one statement."""

    db: "Database"
    statement: Prepared
    values: Values
    then: Callable[[list[Any]], T]
    rows: list[Any] | None = None

    def __await__(self) -> Generator[Any, None, T]:
        if self.rows is None:
            yield from self.db.answer_questions().__await__()
        assert self.rows is not None  # noqa: S101
        return self.then(self.rows)


class Database:
    """It may only be able to read. It takes a connection at its first statement."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._link, self._sound = pool, None, True
        self._cells: dict[Key, Sequence[Any]] = {}  # rows that came with others, and that nobody has asked for yet
        self._objects: dict[Key, Any] = {}
        self._apart: dict[Key, Any] = {}  # objects that the session is not told of until it is used, as that is slow
        self._questions: list[Question[Any]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        lost = error is not None and self._link is not None and self._link.lost
        await self._close(error)
        if outage := outage_of(error) or (
            ConnectionLost() if lost and not self._sound and isinstance(error, Exception) else None
        ):
            raise outage from error

    async def _close(self, error: BaseException | None) -> None:
        if "_session" in vars(self):
            self._session.sync_session.close()
        link, self._link = self._link, None
        sound = self.can_go_on_after(error)
        if link and sound and not link.in_transaction:
            self._pool.give_back(link)
        elif link:
            await asyncio.shield(self._pool.clean_up(link, sound=sound))

    def can_go_on_after(self, error: BaseException | None) -> bool:
        """Not if a statement failed or was interrupted."""
        return self._sound and isinstance(error, Exception | None) and not isinstance(error, exc.DBAPIError)

    @cached_property
    def _session(self) -> AsyncSession:
        return AsyncSession(expire_on_commit=False, autoflush=False, join_transaction_mode="rollback_only")

    async def _ready(self, *_statements: Prepared) -> Link:
        self._link = self._link or await self._pool.take()
        return self._link

    async def _orm(self) -> AsyncSession:
        self._session.sync_session.bind = (await self._ready()).connection.sync_connection
        self._let_go()
        return self._session

    def _let_go(self) -> None:
        """After a lock, or a statement that we cannot look into, a row that nobody holds is read again."""
        if self._apart:
            self._session.sync_session.add_all(self._apart.values())
        for each in (self._cells, self._objects, self._apart):
            each.clear()

    async def _fetch(self, link: Link, sql: str, arguments: Sequence[Any]) -> Sequence[Sequence[Any]]:
        try:
            return await link.fetch(sql, arguments)
        except BaseException:
            self._sound = False
            raise

    async def connection(self) -> AsyncConnection:
        self._let_go()
        return (await self._ready()).connection

    async def run(self, statement: sa.Executable, parameters: Any = None) -> sa.CursorResult[*tuple[Any, ...]]:
        """Run a Core statement."""
        return await (await self.connection()).execute(statement, parameters)

    @overload
    async def exec(self, statement: Select[*Ts]) -> sa.Result[*Ts]: ...
    @overload
    async def exec(self, statement: SelectOfScalar[T]) -> sa.ScalarResult[T]: ...
    @overload
    async def exec(self, statement: sa.UpdateBase) -> sa.CursorResult[Any]: ...
    async def exec(self, statement: Any) -> Any:
        return await (await self._orm()).exec(statement)

    async def ask(self, statement: Prepared, /, **values: Any) -> list[Any]:
        """Its rows, as named tuples."""
        compiled = statement.on((link := await self._ready(statement)).dialect)
        if statement.excludes:
            self._let_go()
        return [compiled.read(each) for each in await self._fetch(link, compiled.sql, compiled.arguments(values))]

    async def ask_one(self, statement: Prepared, /, **values: Any) -> Any:
        """The first cell, or None."""
        return rows[0][0] if (rows := await self.ask(statement, **values)) else None

    def question(self, statement: Prepared, then: Callable[[list[Any]], T], /, **values: Any) -> Question[T]:
        """`then` is given what `ask` would return, or for `Rows` what `load` would."""
        self._questions.append(question := Question(self, statement, values, then))
        return question

    async def answer_questions(self) -> None:
        questions, self._questions = self._questions, []
        if embedded() or not questions[1:]:
            answers = [await self.ask(each.statement, **each.values) for each in questions]
        else:
            answers = await self._ask_as_one(questions)
        for each, rows in zip(questions, answers, strict=True):
            each.rows = self._objects_in(each.statement, rows) if isinstance(each.statement, Rows) else rows

    async def _ask_as_one(self, questions: Sequence[Question[Any]]) -> list[list[Any]]:
        statements = tuple(each.statement for each in questions)
        link = await self._ready(*statements)
        compiled, answers = [each.on(link.dialect) for each in statements], [list[Any]() for _ in statements]
        arguments = [one for made, each in zip(compiled, questions, strict=True) for one in made.arguments(each.values)]
        for place, cells in await self._fetch(link, as_one_query(link.dialect, statements), arguments):
            answers[place].append(compiled[place].read(cells))
        return answers

    async def load(self, statement: Rows, /, **values: Any) -> list[Any]:
        """The objects of its first table, each with any `more` in a tuple. `get` then has the other tables' at hand."""
        return self._objects_in(statement, await self.ask(statement, **values))

    def _objects_in(self, statement: Rows, rows: list[Any]) -> list[Any]:
        found: list[Any] = []
        for row in rows:
            start, keys = 0, list[Key]()
            for shape in statement.shapes:
                cells, start = row[start : start + len(shape.names)], start + len(shape.names)
                keys.append((shape.model, tuple(cells[place] for place in shape.key_places)))
                self._cells[keys[-1]] = cells
            found.append((self._at_hand(keys[0]), *row[start:]) if row[start:] else self._at_hand(keys[0]))
        return found

    def _at_hand(self, key: Key) -> Any:
        """One object stands for a row throughout, however the row was read."""
        if (found := self._objects.get(key)) is None:
            shape = shape_of(key[0])
            if "_session" in vars(self):
                found = self._session.identity_map.get(shape.mapper.identity_key_from_primary_key(key[1]))
            if found is None and key in self._cells:
                companions = {name: self._at_hand((model, key[1])) for name, model in shape.companions.items()}
                found = self._apart[key] = shape.made_from(self._cells[key], **companions)
            if found is not None:
                self._objects[key] = found
        return found

    async def get(
        self, model: type[M], key: Any, *, with_for_update: Any = None, populate_existing: bool = False
    ) -> M | None:
        if with_for_update or populate_existing:
            return await (await self._orm()).get(
                model, key, with_for_update=with_for_update, populate_existing=populate_existing
            )
        shape = shape_of(model)
        values = tuple(key[name] for name in shape.key_names) if isinstance(key, dict) else (key,)
        if None in values:
            return None
        found = self._at_hand((model, values))
        if found is not None and ((model, values) in self._apart or instance_state(found).session_id):
            return found
        self._objects.pop((model, values), None)
        self._cells.pop((model, values), None)
        return next(iter(await self.load(by_key(model), **shape.key_values(values))), None)

    async def get_one(self, model: type[M], key: Any, **options: Any) -> M:
        if (found := await self.get(model, key, **options)) is None:
            raise exc.NoResultFound(model.__name__)
        return found

    async def refresh(self, row: SQLModel, *, with_for_update: bool | None = None) -> None:
        await (await self._orm()).refresh(row, with_for_update=with_for_update)


class _Write(NamedTuple):
    statement: Prepared
    values: Values
    row: object  # tells it from other writes to the same table


class Transaction(Database):
    """It writes. What it has to tell others is told after its commit, once each."""

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool)
        self.afterwards: dict[tuple[Callable[..., None], tuple[Any, ...]], None] = {}
        self.last_steps: list[Callable[[], Awaitable[None]]] = []  # done just before the commit
        self.if_in_doubt: list[Callable[[], None]] = []  # called if the commit fails, and so may have happened
        self.known: dict[object, Any] = {}  # what the transaction has found out or locked, by whoever asks
        self._writes: list[_Write] = []
        self._guard: tuple[_Write, Callable[[Any], None]] | None = None

    def after_commit(self, action: Callable[..., None], *arguments: Any) -> None:
        self.afterwards[action, arguments] = None

    def add(self, row: SQLModel) -> None:
        shape, state = shape_of(type(row)), instance_state(row)
        key = shape.model, shape.key_of(row)
        if self._apart.get(key) is not row:
            if state.transient and not shape.companions and key not in self._objects:
                self._apart[key] = row
            else:
                self._session.sync_session.add(row)
        self._objects[key] = row

    def add_all(self, rows: Iterable[SQLModel]) -> None:
        for row in rows:
            self.add(row)

    async def delete(self, row: SQLModel) -> None:
        await (session := await self._orm()).delete(row)
        await session.flush()
        session.expunge(row)

    async def merge(self, row: M) -> M:
        return await (await self._orm()).merge(row)

    def write(self, statement: Prepared, row: object, /, **values: Any) -> None:
        """Held back like the changes to objects. `row` stands for the one row that it writes."""
        self._writes.append(_Write(statement, values, row))

    def guard(self, statement: Prepared, row: object, then: Callable[[Any], None], /, **values: Any) -> None:
        """A write that is sent first with the next others. `then` is given what it returns, and must raise for None."""
        self._guard = _Write(statement, values, row), then

    async def flush(self) -> None:
        await self._ready()

    async def _ready(self, *statements: Prepared) -> Link:
        """On PostgreSQL, plain reading sees the same outside a transaction, so none begins for it."""
        link = await super()._ready()
        held_back = self._tables_held_back() if statements else set[str]()
        sends = not statements or any(held_back & each.tables for each in statements)
        if not link.in_transaction and (link.embedded or sends or any(each.locks for each in statements)):
            await self._vital(link.begin(writing=True))
        if sends:
            await self._vital(self._send_all(link))
        return link

    async def _send_all(self, link: Link) -> None:
        for batch in self._batches():
            await self._send(link, batch)

    async def commit(self) -> None:
        if not (batches := self._batches()) and not self._link:
            return
        link = await super()._ready()
        if not link.in_transaction and batches and (link.embedded or batches[1:]):
            await self._vital(link.begin(writing=True))
        for batch in batches:
            await self._send(link, batch)
        await self._vital(link.end(commit=True))

    async def rollback(self) -> None:
        self._batches()
        self._guard = None
        self.afterwards.clear()
        self.last_steps.clear()
        await self._vital((await super()._ready()).end(commit=False))

    async def _vital(self, step: Awaitable[None]) -> None:
        """A step after whose failure the transaction cannot go on."""
        try:
            await step
        except BaseException:
            self._sound = False
            raise

    def _changed(self) -> list[Any]:
        apart = [each for each in self._apart.values() if instance_state(each).committed_state]
        return [*self._session.new, *self._session.dirty, *apart] if "_session" in vars(self) else apart

    def _tables_held_back(self) -> set[str]:
        writes = [*self._writes, *([self._guard[0]] if self._guard else [])]
        return {each.statement.written for each in writes} | {shape_of(type(each)).name for each in self._changed()}

    def _batches(self) -> list[list[_Write]]:
        """All that is held back, in groups that write no row twice."""
        for row in self._changed():
            self._write_down(row)
        batches, seen = list[list[_Write]](), set[object]()
        for each in [*([self._guard[0]] if self._guard else []), *self._writes]:
            mark = each.statement.written, each.row
            # A charge's counters, which name no row, stay in one statement and so are always locked in one order.
            if not batches or mark in seen or (len(batches[-1]) >= MAX_IN_ONE and each.row is not None):
                batches.append([])
                seen.clear()
            batches[-1].append(each)
            seen.add(mark)
        self._writes = []
        return batches

    def _write_down(self, row: Any) -> None:
        shape, state, values = shape_of(type(row)), instance_state(row), vars(row)
        key = shape.key_of(row)
        if not state.has_identity:
            self._writes.append(_Write(shape.insert, {name: values.get(name) for name in shape.names}, key))
        else:
            was = state.committed_state
            if names := tuple(name for name in shape.names if name in was and was[name] != values[name]):
                changes = {name: values[name] for name in names} | shape.key_values(key)
                self._writes.append(_Write(shape.update(names), changes, key))
        if state.session_id:
            orm.make_transient(row)  # and back, after which the session takes it to be as it is stored
            orm.make_transient_to_detached(row)
            self._session.sync_session.add(row)
        else:
            shape.mark_as_stored(row)

    async def _send(self, link: Link, batch: list[_Write]) -> None:
        guard, self._guard = self._guard, None
        compiled = [each.statement.on(link.dialect) for each in batch]
        arguments = [made.arguments(each.values) for made, each in zip(compiled, batch, strict=True)]
        if link.embedded:
            for made, given in zip(compiled, arguments, strict=True):
                rows = await self._fetch(link, made.sql, given)
                if guard:
                    guard[1](made.read(rows[0])[0] if rows else None)
                    guard = None
            return
        sql = as_one(link.dialect, tuple(each.statement for each in batch), guarded=bool(guard))
        try:
            returned = (await self._fetch(link, sql, [each for given in arguments for each in given]))[0][0]
        except Exception as error:
            if not guard or getattr(error, "sqlstate", "") != _DIVISION_BY_ZERO:
                raise
            returned = None
        if guard:
            guard[1](returned)


@asynccontextmanager
async def transaction(*, urgent: bool = False) -> AsyncIterator[Transaction]:
    """Never nest two, and never wait for the network inside one: SQLite has one writer.

    On PostgreSQL an `urgent` one has a connection of its own, so that it does not queue behind a backlog.
    """
    async with Transaction(connections.urgent_writers() if urgent else connections.writers()) as db:
        yield db
        for step in db.last_steps:
            await step()
        try:
            await db.commit()
        except BaseException:
            for action in db.if_in_doubt:
                action()
            raise
    for action, arguments in db.afterwards:
        try:
            action(*arguments)
        except Exception:  # the commit stands, and a later action may be all that starts a job
            log.exception("An action after a commit failed")


def reading() -> Database:
    """Use as `async with reading() as db`. Each statement sees the latest commit."""
    return Database(connections.readers())


@asynccontextmanager
async def scanning() -> AsyncIterator[Database]:
    """As `reading`, for statements that may take long. On SQLite they leave the event loop.

    One person has only two at a time, which leaves connections for others. So never nest them.
    """
    async with _scans.slot(), Database(connections.scanners()) as db:
        yield db


@asynccontextmanager
async def snapshot() -> AsyncIterator[Database]:
    """Reads everything as it was at one moment, while others go on writing."""
    async with scanning() as db:
        await (await db._ready()).begin(writing=False)
        if not embedded():
            await db.run(sa.text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        yield db


async def has_been_reachable_for(seconds: float) -> bool:
    """Whether the database has stayed up that long, as shown by the heartbeat's connection being older than that."""
    if embedded():
        return True
    age = "SELECT extract(epoch FROM now() - backend_start) FROM pg_stat_activity WHERE pid = pg_backend_pid()"
    try:
        async with transaction(urgent=True) as db:
            return (await db.run(sa.text(age))).scalar_one() > seconds
    except Outage:
        return False


def upsert(model: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    return (sqlite if embedded() else postgresql).insert(table_of(model))
