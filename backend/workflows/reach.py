"""What the tools of a workflow's steps can reach.

They reach what the person who runs it can open. If others than the owner wrote the version, each of those must be able
to open it too, so that an editor gains nothing from somebody else's run. Besides that they reach, with the owner's own
rights, the items that the owner named in that step or opened to the workflow.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import sqlalchemy as sa
from sqlmodel import col, select

from backend.conversations.workplace import Workplace, id_in
from backend.core.database import Database
from backend.sharing.access import NOT_TRASHED, Condition, find_item, made_for, open_to_agent, open_to_person
from backend.sharing.tables import Item, Level
from backend.workflows.allowance import Allowance
from backend.workflows.guard import Guard
from backend.workflows.tables import OpenedItem

Editor = str | Item  # a person's id, or an agent


async def editors_of(db: Database, author_ids: Collection[str], owner_id: str) -> list[Editor]:
    return [await db.get(Item, each) or each for each in author_ids if each != owner_id]


@dataclass(frozen=True)
class RunReach:
    workflow: Item
    person_id: str
    editors: Sequence[Editor]  # of this version, and of the versions that called it

    @property
    def is_owners_own(self) -> bool:
        return self.person_id == self.workflow.owner_id and all(each == self.person_id for each in self.editors)

    def open_to_everyone(self, level: Level = Level.VIEW) -> Condition:
        """Open to the person who runs it, and to each editor."""
        return sa.and_(
            *(
                open_to_person(each, level)
                if isinstance(each, str)
                else open_to_agent(each, level) | made_for(each.id, self.person_id)
                for each in (self.person_id, *self.editors)
            )
        )

    def items(self, named: Collection[str], level: Level) -> Condition:
        everyones, owners, opened = self._conditions[level]
        return everyones if self.is_owners_own else everyones | (owners & (opened | col(Item.id).in_(named)))

    def workflows(self, named: Collection[str]) -> Condition:
        """Those that a step can call."""
        everyones, owners, _ = self._conditions[Level.VIEW]
        return owners & (everyones | col(Item.id).in_(named))

    @cached_property
    def _conditions(self) -> dict[Level, tuple[Condition, Condition, Condition]]:
        """Built once, since that takes longer than the query."""
        owner_id = self.workflow.owner_id
        return {
            each: (self.open_to_everyone(each), open_to_person(owner_id, each), self._opened(each)) for each in Level
        }

    def _opened(self, level: Level) -> Condition:
        ids = select(OpenedItem.item_id).where(
            OpenedItem.workflow_id == self.workflow.id,
            OpenedItem.owner_id == self.workflow.owner_id,
            *([OpenedItem.level == Level.EDIT] if level is Level.EDIT else []),
        )
        return col(Item.id).in_(ids) | col(Item.root_id).in_(ids)


@dataclass(frozen=True, kw_only=True)
class StepPlace(Workplace):
    """The workplace of one step. Its `agent` is the workflow, and what its tools make is still the person's."""

    run_reach: RunReach
    named: frozenset[str]  # by the owner, in this step
    guard: Guard
    depth: int
    allowance: Allowance

    def reachable(self, level: Level = Level.VIEW) -> Condition:
        made_here = col(Item.made_in_conversation_id) == self.conversation.id
        return NOT_TRASHED & (made_here | self.run_reach.items(self.named, level))

    async def reach(self, db: Database, item_id: str, level: Level = Level.VIEW) -> Item | None:
        return await find_item(db, id_in(item_id), self.reachable(level))
