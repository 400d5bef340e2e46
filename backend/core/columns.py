"""Column kinds that mean the same on SQLite and PostgreSQL."""

import inspect
import zlib
from enum import StrEnum
from functools import partial
from typing import Any

import orjson
import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from backend.core import clock
from backend.core.ids import new_id

SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}
_WORTH_PACKING = 400


def _without_arguments(factory: Any) -> Any:
    """Pydantic asks for a factory's signature at each call, which takes longer to work out than the rest of a row."""
    factory.__signature__ = inspect.Signature()
    return factory


def identifier(prefix: str) -> Any:
    return Field(default_factory=_without_arguments(lambda: new_id(prefix)), primary_key=True)


def reference(table: str, *, on_delete: str = "CASCADE", **options: Any) -> Any:
    """A foreign key that is checked at commit, so the order of a transaction's inserts does not matter."""
    key = sa.ForeignKey(f"{table}.id", ondelete=on_delete, deferrable=True, initially="DEFERRED")
    return Field(sa_column_args=[key], **options)


def choice(kind: type[StrEnum], **options: Any) -> Any:
    """An enum kept as its text, so that a new member needs no migration."""
    column: Any = sa.Enum(kind, native_enum=False, length=32, values_callable=lambda _: [each.value for each in kind])
    return Field(sa_type=column, **options)


def big_integer(**options: Any) -> Any:
    return Field(sa_type=sa.BigInteger, **options)


def json_value(**options: Any) -> Any:
    """Changes inside the value are not noticed: assign a new one."""
    if factory := options.get("default_factory"):
        options["default_factory"] = _without_arguments(partial(factory))
    return Field(sa_type=sa.JSON, **options)


class _JsonText(sa.TypeDecorator[Any]):
    impl, cache_ok = sa.String, True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:  # noqa: ARG002
        return None if value is None else orjson.dumps(value).decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:  # noqa: ARG002
        return None if value is None else orjson.loads(value)


def any_json() -> Any:
    """Also a bare number, which a JSON column of SQLite's would turn into one of its own."""
    return Field(default=None, sa_type=_JsonText, nullable=True)


class _PackedJson(sa.TypeDecorator[Any]):
    """An object's UTF-8, which begins with a brace, or that in zlib's format, which never does."""

    impl, cache_ok = sa.LargeBinary, True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> bytes:  # noqa: ARG002
        plain = orjson.dumps(value)
        return zlib.compress(plain, 1) if len(plain) > _WORTH_PACKING else plain

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:  # noqa: ARG002
        return value and orjson.loads(value if value.startswith(b"{") else zlib.decompress(value))


def packed_json() -> Any:
    """PostgreSQL compresses only rows of over 2 KB, and SQLite none."""
    return Field(sa_type=_PackedJson)


def creation_time() -> Any:
    return Field(default_factory=_without_arguments(lambda: clock.now()))  # noqa: PLW0108 - looked up late, for a moved clock


def table_of(model: type[SQLModel]) -> sa.Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]
