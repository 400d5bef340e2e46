"""Prepared statements for whole rows of our tables, and the way between their cells and SQLModel's objects."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.orm.attributes import instance_state
from sqlmodel import SQLModel

from backend.core.columns import table_of
from backend.core.prepared import Prepared

Key = tuple[type[SQLModel], tuple[Any, ...]]


class Shape:
    """What is needed of one table."""

    def __init__(self, model: type[SQLModel]) -> None:
        orm.configure_mappers()
        self.model, self.table, self.mapper = model, table_of(model), orm.class_mapper(model)
        self.name = self.table.name
        self.names, self.key_names = self.table.c.keys(), [each.name for each in self.table.primary_key]
        self.key_places = [self.names.index(name) for name in self.key_names]
        # Such as an agent's item, which has the same key and is always read with it.
        self.companions = {each.key: each.mapper.class_ for each in self.mapper.relationships}
        self.insert = Prepared(sa.insert(self.table), self.names)
        self.is_the_one = [each == sa.bindparam(f"the_{each.name}") for each in self.table.primary_key]
        self._updates: dict[tuple[str, ...], Prepared] = {}

    def key_values(self, key: Sequence[Any]) -> dict[str, Any]:
        return {f"the_{name}": value for name, value in zip(self.key_names, key, strict=True)}

    def update(self, names: tuple[str, ...]) -> Prepared:
        if names not in self._updates:
            self._updates[names] = Prepared(sa.update(self.table).where(*self.is_the_one), names)
        return self._updates[names]

    def made_from(self, cells: Sequence[Any], **companions: SQLModel) -> Any:
        made = self.mapper.class_manager.new_instance()
        vars(made).update(zip(self.names, cells, strict=True), **companions)
        self.mark_as_stored(made)
        return made

    def key_of(self, row: Any) -> tuple[Any, ...]:
        return tuple([vars(row)[name] for name in self.key_names])

    def mark_as_stored(self, row: Any) -> None:
        """As if it had been read by a session that has since closed."""
        state = instance_state(row)
        state.key = self.mapper.identity_key_from_primary_key(self.key_of(row))
        state.committed_state.clear()


shape_of = cast("Callable[[type[SQLModel]], Shape]", cache(Shape))


class Rows(Prepared):
    """Selects whole rows of these tables, and then `more`. `query` has the FROM and the conditions."""

    def __init__(self, query: Any, *models: type[SQLModel], more: Sequence[Any] = ()) -> None:
        self.shapes = [shape_of(each) for each in models]
        super().__init__(query.with_only_columns(*(column for each in self.shapes for column in each.table.c), *more))


def _by_key(model: type[SQLModel]) -> Rows:
    shape = shape_of(model)
    source: Any = shape.table
    for companion in shape.companions.values():
        source = source.join(table_of(companion))
    return Rows(sa.select().select_from(source).where(*shape.is_the_one), model, *shape.companions.values())


by_key = cast("Callable[[type[SQLModel]], Rows]", cache(_by_key))
