"""Running a workflow by hand, and runs as their person and the workflow's owner see them.

A run by hand is the one turn of a conversation that lists do not show, which gives it cards, outputs and a stop.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel
from sqlmodel import col, func, select

from backend.accounts.people import lock_person
from backend.accounts.tables import Person
from backend.agents.tables import InstructionsVersion
from backend.chat_mode import events as chat_mode
from backend.chat_mode.by_workflow import place_of
from backend.chat_mode.tables import Turn
from backend.conversations.cards import CardView, view_card
from backend.conversations.messages import Draft, add_own_message, sent_before
from backend.conversations.tables import Card, CardStatus, Conversation, Mode, Output, OutputKind
from backend.core.credits import to_credits
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.errors import BadInput, Conflict, NotFound
from backend.core.strings import shorten
from backend.credits.tables import Usage
from backend.sharing.access import Condition, open_to_person
from backend.sharing.tables import Item
from backend.task_mode.sidebar import OutputView
from backend.task_mode.tables import Subtask
from backend.workflows.definition import checked_inputs
from backend.workflows.operations import as_text
from backend.workflows.processes import run_in_process
from backend.workflows.runs import add_run, run_called_by
from backend.workflows.tables import RunRecord, StepRun, WorkflowRun
from backend.workflows.templates import MAX_CHARACTERS
from backend.workflows.workflows import access_workflow, latest_summary

MAX_RUNNING = 5


class RunStatus(StrEnum):
    RUNNING = "running"
    AWAITING_APPROVAL = "awaiting_approval"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    DELETED = "deleted"  # by the person who ran it. Only the workflow's owner still sees it


class NewRun(BaseModel):
    inputs: dict[str, Any] = {}


@dataclass(frozen=True)
class ListedRun:
    id: str
    at: datetime
    status: RunStatus
    by_hand: bool
    person: str  # who ran it
    credits: float  # that its own model steps cost the workflow's owner
    can_open: bool  # its inputs, steps and result are only for the person who ran it


@dataclass(frozen=True)
class StepProgress:
    """Inside a for-each a step runs many times."""

    step: str
    status: RunStatus
    runs: int
    done: int
    failed: int


@dataclass(frozen=True)
class StepDetail:
    name: str  # as `draft#3`, for the third item
    status: RunStatus
    seconds: float | None
    given: str
    value: str
    error: str


@dataclass(frozen=True)
class RunView(ListedRun):
    workflow_id: str
    conversation_id: str
    version: int
    inputs: dict[str, Any]
    result: Any
    error: str | None
    steps: list[StepProgress]
    approval: CardView | None  # the card that it waits on
    latest_card: CardView | None  # that one, or for a run by hand the one that ended last
    outputs: list[OutputView]


_WAITS = sa.exists().where(
    col(Card.conversation_id) == WorkflowRun.conversation_id,
    col(Card.work_id) == WorkflowRun.work_id,
    col(Card.status) == CardStatus.PENDING,
)
_CALLER_AT_WORK = sa.or_(
    *(sa.exists().where(col(each.id) == WorkflowRun.work_id, col(each.ended_at).is_(None)) for each in (Turn, Subtask))
)
_STATUS = sa.case(
    (col(WorkflowRun.id).is_(None), RunStatus.DELETED.value),
    (col(WorkflowRun.stopped), RunStatus.STOPPED.value),
    (col(WorkflowRun.error).is_not(None), RunStatus.FAILED.value),
    (col(WorkflowRun.ended_at).is_not(None), RunStatus.DONE.value),
    (_WAITS, RunStatus.AWAITING_APPROVAL.value),
    (_CALLER_AT_WORK, RunStatus.RUNNING.value),
    else_=RunStatus.STOPPED.value,
)
_BY_HAND = col(Conversation.mode) == Mode.WORKFLOW
UNFINISHED = (RunStatus.RUNNING, RunStatus.AWAITING_APPROVAL)


async def _listed(db: Database, person: Person, limit: int, *conditions: Condition) -> list[ListedRun]:
    """Newest first: all runs of the person's workflows, and their own unless an expert that they cannot use called."""
    usable_caller = sa.exists().where(col(Item.id) == WorkflowRun.caller_id, open_to_person(person.id))
    own = (col(RunRecord.person_id) == person.id) & ~func.coalesce(Conversation.deleted, True) & usable_caller
    owns_workflow = sa.exists().where(col(Item.id) == RunRecord.workflow_id, col(Item.owner_id) == person.id)
    query = (
        sa.select(
            col(RunRecord.id),
            col(RunRecord.created_at),
            _STATUS,
            col(RunRecord.by_hand),
            col(Person.name),
            col(RunRecord.conversation_id),
            own,
        )
        .outerjoin_from(RunRecord, WorkflowRun, col(WorkflowRun.id) == RunRecord.id)
        .outerjoin(Conversation, col(Conversation.id) == WorkflowRun.conversation_id)
        .outerjoin(Person, col(Person.id) == RunRecord.person_id)
        .where(
            own | (owns_workflow & ((col(RunRecord.person_id) != person.id) | ~col(Conversation.deleted))), *conditions
        )
    )
    rows = (await db.run(query.order_by(col(RunRecord.id).desc()).limit(limit))).all()
    spent = select(Usage.work_id, func.sum(Usage.units)).group_by(Usage.work_id)
    units = dict(
        (await db.exec(spent.where(col(Usage.conversation_id).in_({row.conversation_id for row in rows})))).all()
    )
    return [
        ListedRun(
            its_id, at, RunStatus(status), by_hand, name or "-", to_credits(int(units.get(its_id, 0))), bool(can_open)
        )
        for its_id, at, status, by_hand, name, _, can_open in rows
    ]


async def start_run(person: Person, workflow_id: str, fields: NewRun, key: str | None = None) -> str:
    """Return the run's id. The same idempotency `key` again returns the same run."""
    async with reading() as db:
        version = await latest_summary(db, (await access_workflow(db, person, workflow_id)).id)
    inputs = await run_in_process(person.id, checked_inputs, version.input_values, fields.inputs)
    async with transaction() as db:
        return await _start(db, person, workflow_id, version.id, inputs, key)


async def _start(
    db: Transaction, person: Person, workflow_id: str, version_id: str, inputs: dict[str, Any], key: str | None
) -> str:
    await lock_person(db, person.id)
    workflow = await access_workflow(db, person, workflow_id)
    if workflow.item.inherited and workflow.item.owner_id != person.id:
        raise Conflict("workflow_not_accepted")
    if earlier := await sent_before(db, person, key, None):
        first = select(Turn.id).where(Turn.conversation_id == earlier.conversation_id).order_by(Turn.id)
        if run := await run_called_by(db, (await db.exec(first)).first() or ""):
            return run.id
    draft = Draft(text="\n".join([workflow.item.name, *(f"{name}: {as_text(each)}" for name, each in inputs.items())]))
    if len(draft.text) > MAX_CHARACTERS:
        raise BadInput("inputs_too_long", limit=MAX_CHARACTERS)
    at_work = select(func.count()).join_from(Conversation, Turn).where(Conversation.person_id == person.id, _BY_HAND)
    waiting = sa.exists().where(col(Card.id) == Turn.card_id, col(Card.status) == CardStatus.PENDING)
    if (await db.exec(at_work.where(col(Turn.ended_at).is_(None), ~waiting))).one() >= MAX_RUNNING:
        raise Conflict("too_many_workflow_runs", limit=MAX_RUNNING)
    conversation = Conversation(
        person_id=person.id, agent_id=workflow.id, mode=Mode.WORKFLOW, title=workflow.item.name, titled=True
    )
    db.add(conversation)
    turn = await chat_mode.start_turn(db, conversation, (await add_own_message(db, conversation, draft, key)).number)
    place = place_of(person, conversation, workflow, turn)
    return add_run(db, workflow.id, version_id, inputs, place, turn.id, turn.id).id


async def run_address(db: Database, conversation_id: str) -> str:
    """The page of a run by hand."""
    query = select(WorkflowRun.workflow_id, WorkflowRun.id).where(WorkflowRun.conversation_id == conversation_id)
    workflow_id, run_id = (await db.exec(query.order_by(WorkflowRun.id).limit(1))).one()
    return f"/workflows/{workflow_id}?tab=runs&run={run_id}"


async def list_runs(
    db: Database, person: Person, workflow_id: str, limit: int, after: str | None = None, *, unfinished: bool = False
) -> list[ListedRun]:
    """Newest first, from the one before `after`. The workflow's owner sees everyone's."""
    await access_workflow(db, person, workflow_id)
    conditions = [col(RunRecord.workflow_id) == workflow_id, *([col(RunRecord.id) < after] if after else [])]
    if unfinished:
        conditions += [col(WorkflowRun.ended_at).is_(None), _CALLER_AT_WORK]
    return await _listed(db, person, limit, *conditions)


async def listed_run(db: Database, person: Person, run_id: str) -> ListedRun:
    if not (found := await _listed(db, person, 1, col(RunRecord.id) == run_id)):
        raise NotFound
    return found[0]


async def _access_run(db: Database, person: Person, run_id: str) -> tuple[WorkflowRun, ListedRun]:
    if not (listed := await listed_run(db, person, run_id)).can_open:
        raise NotFound
    run = await db.get_one(WorkflowRun, run_id)
    await access_workflow(db, person, run.workflow_id)
    return run, listed


async def read_run(db: Database, person: Person, run_id: str) -> RunView:
    run, listed = await _access_run(db, person, run_id)
    cards = select(Card).where(Card.conversation_id == run.conversation_id, Card.work_id == run.work_id)
    waits = listed.status is RunStatus.AWAITING_APPROVAL
    latest = (await db.exec(cards.order_by(col(Card.id).desc()).limit(1))).first() if waits or listed.by_hand else None
    card = latest and view_card(latest)
    versions = select(func.count()).where(
        InstructionsVersion.agent_id == run.workflow_id, InstructionsVersion.id <= run.version_id
    )
    return RunView(
        **vars(listed),
        **run.model_dump(include={"workflow_id", "conversation_id", "inputs", "result", "error"}),
        version=(await db.exec(versions)).one(),
        steps=await _progress(db, listed),
        approval=card if card and card.status is CardStatus.PENDING else None,
        latest_card=card,
        outputs=await _outputs(db, run.conversation_id) if listed.by_hand else [],
    )


async def _outputs(db: Database, conversation_id: str) -> list[OutputView]:
    query = select(Output.id, Output.title, Output.kind, Output.item_id).where(
        Output.conversation_id == conversation_id
    )
    return [
        OutputView(its_id, title, OutputKind(kind), None, item_id)
        for its_id, title, kind, item_id in await db.exec(query.order_by(Output.id).limit(200))
    ]


def _unfinished(run: ListedRun) -> RunStatus:
    return run.status if run.status in UNFINISHED else RunStatus.STOPPED


async def _progress(db: Database, run: ListedRun) -> list[StepProgress]:
    counts = func.count(), func.count(col(StepRun.ended_at)), func.count(col(StepRun.error))
    rows = await db.exec(
        select(StepRun.step, *counts)
        .where(StepRun.run_id == run.id)
        .group_by(StepRun.step)
        .order_by(func.min(StepRun.started_at))
    )
    return [
        StepProgress(
            step,
            _unfinished(run) if ended < runs else RunStatus.FAILED if failed else RunStatus.DONE,
            runs,
            ended - failed,
            failed,
        )
        for step, runs, ended, failed in rows
    ]


async def read_step(
    db: Database, person: Person, run_id: str, step: str, limit: int, characters: int
) -> Sequence[StepDetail]:
    """Each time that it ran, failures first, with the first `characters` of each text."""
    _, run = await _access_run(db, person, run_id)
    query = select(StepRun).where(StepRun.run_id == run_id, StepRun.step == step)
    rows = await db.exec(query.order_by(col(StepRun.error).is_(None), col(StepRun.started_at)).limit(limit))
    return [
        StepDetail(
            each.id.partition("/")[2],
            RunStatus.FAILED if each.error else RunStatus.DONE if each.ended_at else _unfinished(run),
            each.ended_at and round((each.ended_at - each.started_at).total_seconds(), 1),
            *(shorten(as_text(part), characters) for part in (each.given, each.value, each.error)),
        )
        for each in rows
    ]
