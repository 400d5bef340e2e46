"""What the tools of a workflow's steps can reach.

They reach what the person who runs it can open. If others than the owner wrote the version, each of those must be able
to open it too, so that an editor gains nothing from somebody else's run. Nor does the owner: where the steps could pass
on what they read, the owner must be able to open it too, unless the person entered it as an input or the calling agent
reaches it anyway. Besides that they reach, with the owner's own rights, the items that the owner named in that step or
opened to the workflow.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sqlalchemy as sa
from sqlmodel import col, select

from backend.conversations.tables import Mode
from backend.conversations.workplace import Workplace, id_in
from backend.core.database import Database
from backend.sharing.access import NOT_TRASHED, Condition, find_item, made_for, open_to_agent, open_to_person
from backend.sharing.tables import Item, Level
from backend.workflows.allowance import Allowance
from backend.workflows.guard import Guard
from backend.workflows.outlets import has_outlet
from backend.workflows.plan import Plan, item_ids_entered
from backend.workflows.processes import run_in_process
from backend.workflows.steps import MAX_ITEMS
from backend.workflows.tables import OpenedItem, WorkflowRun

Editor = str | Item  # a person's id, or an agent


async def editors_of(db: Database, author_ids: Collection[str], owner_id: str) -> list[Editor]:
    return [await db.get(Item, each) or each for each in author_ids if each != owner_id]


@dataclass(frozen=True)
class Exposure:
    """Who else could learn what a run reads, and which of the person's items it may use all the same."""

    origin: Workplace  # of the turn or subtask that started the outermost run
    by_agent: bool  # that run is an agent's tool, so a model chose its inputs and gets its result
    owner_ids: frozenset[str] = frozenset()  # of this workflow and those that called it, if they could learn it
    entered: frozenset[str] = frozenset()  # the items that the person gave as inputs

    def allows(self, level: Level) -> Condition:
        if not self.owner_ids:
            return sa.true()
        open_to_owners = sa.and_(*(open_to_person(each, level) for each in sorted(self.owner_ids)))
        return open_to_owners | col(Item.id).in_(self.entered) | self.origin.reachable(level)


async def exposure_of(run: WorkflowRun, owner_id: str, plan: Plan, caller: Workplace) -> Exposure:
    outer = caller.run_reach.exposure if isinstance(caller, StepPlace) else Exposure(caller, run.caller != run.work_id)
    if owner_id == run.person_id or not (outer.by_agent or has_outlet(plan)):
        return outer
    entered = outer.entered
    if not outer.by_agent and not outer.owner_ids:  # the inputs come from the person, or from their own workflow
        entered = await run_in_process(run.person_id, item_ids_entered, plan.definition.inputs, run.inputs, MAX_ITEMS)
    return replace(outer, owner_ids=outer.owner_ids | {owner_id}, entered=entered)


@dataclass(frozen=True)
class RunReach:
    workflow: Item
    person_id: str
    editors: Sequence[Editor]  # of this version, and of the versions that called it
    exposure: Exposure

    @property
    def is_owners_own(self) -> bool:
        return all(each == self.person_id for each in (self.workflow.owner_id, *self.editors, *self.exposure.owner_ids))

    def open_to_everyone(self, level: Level = Level.VIEW) -> Condition:
        """Open to the person who runs it, and to each editor, as far as its exposure allows."""
        return sa.and_(
            self.exposure.allows(level),
            *(
                open_to_person(each, level)
                if isinstance(each, str)
                else open_to_agent(each, level) | made_for(each.id, self.person_id)
                for each in (self.person_id, *self.editors)
            ),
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

    def mark_as_made_here(self, item: Item) -> None:
        """What may be drawn from all of the person's items is not left open to later work that has an outlet."""
        super().mark_as_made_here(item)
        if self.agent.item.owner_id not in (self.person.id, *self.run_reach.exposure.owner_ids):
            item.made_for_agent_id = None
            if self.conversation.mode is Mode.CHAT:  # another version may answer its next message
                item.made_in_conversation_id = None
