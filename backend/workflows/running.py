"""A run of a workflow, inside the job of whoever calls it, and a workflow as a tool."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sqlmodel import col, select, update

from backend.accounts.tables import Person
from backend.agents.tables import Agent, InstructionsVersion, is_workflow
from backend.connectors.mcp.tools import Passed, mcp_tools
from backend.conversations.outputs import RECORD_OUTPUT
from backend.conversations.workplace import Terms, Workplace, payer_for
from backend.core import clock, jobs
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.errors import Conflict, Refusal
from backend.core.strings import one_line
from backend.credits.tables import Purpose
from backend.everyday.always import CURRENT_TIME
from backend.everyday.groups import EVERYDAY, AgentTool
from backend.llm.rounds import Call, Route
from backend.llm.tables import Model
from backend.loop.assignment import Answer, Assignment, NeedsCard
from backend.loop.progress import Progress
from backend.loop.tools import Procedure, ToolError, read_arguments
from backend.sharing.access import Condition, open_to_person
from backend.sharing.tables import Item, Level
from backend.workflows.definition import Values, every_step, schema_of
from backend.workflows.plan import plan_of
from backend.workflows.steps import CUT_OFF, EMPTY, Halted
from backend.workflows.tables import StepRun, WorkflowRun
from backend.workflows.walk import AT_ONCE, Allowance, StepFailed, Waits, Walk
from backend.workflows.workflows import WORKFLOWS, latest_version

MAX_DEPTH = 5
DESCRIPTION_LENGTH = 1024  # the most that some providers take
STEP_TOOLS: dict[str, AgentTool] = {tool.name: tool for tool in (*EVERYDAY.values(), CURRENT_TIME, RECORD_OUTPUT)}


@dataclass(frozen=True)
class StepPlace(Workplace):
    """Its `agent` is the workflow. What its tools make is still the person's."""

    depth: int = 0
    allowance: Allowance = field(default_factory=Allowance)

    def terms(self, level: Level = Level.VIEW) -> Terms:
        return Terms(level, as_owner=True)


@dataclass(frozen=True)
class Caller:
    """The job that a run is part of. A stop, a card and the time limit are that job's."""

    lease: jobs.Lease
    deadline: float
    place: Workplace
    answer: Answer | None


async def add_run(
    db: Transaction, workflow_id: str, inputs: Values, place: Workplace, work_id: str, caller: str
) -> WorkflowRun:
    run = WorkflowRun(
        workflow_id=workflow_id,
        version_id=await latest_version(db, workflow_id),
        person_id=place.person.id,
        conversation_id=place.conversation.id,
        work_id=work_id,
        caller=caller,
        caller_id=place.agent.id,
        inputs=inputs.by_name(),
    )
    db.add(run)
    return run


async def run_called_by(db: Database, caller: str) -> WorkflowRun | None:
    return (await db.exec(select(WorkflowRun).where(WorkflowRun.caller == caller))).first()


async def fail_runs(db: Transaction, conversation_id: str, work_id: str, cause: str) -> None:
    """Those that a turn leaves unfinished as it fails."""
    its = col(WorkflowRun.conversation_id) == conversation_id, col(WorkflowRun.work_id) == work_id
    await db.exec(
        update(WorkflowRun).where(*its, col(WorkflowRun.ended_at).is_(None)).values(error=cause, ended_at=clock.now())
    )


async def carry_out(run: WorkflowRun, caller: Caller) -> WorkflowRun | NeedsCard:
    """Return the run when it has ended."""
    if run.ended_at:
        return run
    language, result, error = caller.place.person.language, None, None
    try:
        async with reading() as db:
            walk = await _walk_of(db, run, caller)
        result = await walk.through(run.inputs)
    except Waits as waits:
        return waits.card
    except StepFailed as failure:
        error = str(failure)
    except Refusal as refusal:
        error = refusal.message(language)
    except Halted:
        error = Conflict("workflow_out_of_time").message(language)
    async with transaction() as db:
        stopped = await jobs.fence(db, caller.lease, step=True)
        run = await db.get_one(WorkflowRun, run.id)
        run.result, run.error, run.ended_at = result, error, clock.now()
        if stopped and error:
            run.error, run.stopped = Conflict("workflow_stopped").message(language), True
    return run


async def _walk_of(db: Database, run: WorkflowRun, caller: Caller) -> Walk:
    workflow, outer = await db.get_one(Agent, run.workflow_id), caller.place
    owner = await db.get_one(Person, workflow.item.owner_id)
    depth, allowance = (outer.depth + 1, outer.allowance) if isinstance(outer, StepPlace) else (0, Allowance())
    if depth >= MAX_DEPTH:
        raise Conflict("workflow_too_deep", limit=MAX_DEPTH)
    if not owner.active or workflow.item.trashed_at:
        raise Conflict("workflow_gone")
    plan = plan_of((await db.get_one(InstructionsVersion, run.version_id)).instructions)
    models = (await db.exec(select(Model))).all()
    routes: dict[str | None, Route] = {each.name: Route(each) for each in models}
    usual = next(Route(each) for each in models if each.id == workflow.default_model_id)
    if default := routes.get(plan.definition.model) if plan.definition.model else usual:
        routes[None] = default
    else:
        raise Conflict("unknown_model_name", name=plan.definition.model)
    place = StepPlace(outer.person, outer.conversation, workflow, "", outer.read_input, depth, allowance)
    names = {name for step in every_step(plan.definition.steps) for name in (step.tool, *step.tools)}
    return Walk(
        run_id=run.id,
        plan=plan,
        owner=owner,
        work=Assignment(
            lease=caller.lease,
            route=default,
            payer=replace(payer_for(outer.conversation, workflow, Purpose.WORKFLOW), person_id=owner.id),
            language=outer.person.language,
            tools=[],
            context=place,
            if_cut_off=CUT_OFF,
            if_empty=EMPTY,
            answer=caller.answer,
        ),
        deadline=caller.deadline,
        routes=routes,
        tools=await step_tools(db, owner.id, names),
        earlier={each.id: each for each in await db.exec(select(StepRun).where(StepRun.run_id == run.id))},
        allowance=allowance,
        at_once=max(1, AT_ONCE // 2**depth),
        place_of=lambda step_id: replace(place, transcript_id=step_id),
    )


async def step_tools(db: Database, owner_id: str, names: Collection[str]) -> dict[str, AgentTool]:
    """The everyday tools, and of `names` those that are the owner's MCP tools or workflows that they can open."""
    others = [name for name in names if name and name not in STEP_TOOLS]
    found = [*await mcp_tools(db, others, owner_id), *await workflow_tools(db, others, open_to_person(owner_id))]
    return STEP_TOOLS | {tool.name: tool for tool in found}


async def workflow_tools(db: Database, names: Sequence[str], reachable: Condition) -> list[Procedure]:
    if not (ids := list(filter(is_workflow, names))):
        return []
    found = await db.exec(WORKFLOWS.where(col(Agent.id).in_(ids), reachable).order_by(Agent.id))
    return [as_tool(each) for each in found]


def as_tool(workflow: Agent) -> Procedure:
    plan = plan_of(workflow.instructions)
    description = one_line(f"Run the workflow “{workflow.item.name}”. {workflow.description}", DESCRIPTION_LENGTH)
    return Procedure(
        name=workflow.id,
        arguments=Passed,  # a run that has begun keeps its inputs, whatever the workflow wants by now
        given_definition={"description": description, "parameters": schema_of(plan.definition.inputs)},
        label=workflow.item.name,
        perform=partial(_perform, workflow.item, plan.inputs),
    )


async def _perform(
    workflow: Item, wanted: type[Values], progress: Progress, call: Call, given: Passed, answer: Answer | None
) -> Any:
    work, caller = progress.work, f"{progress.transcript.id} {call.id}"
    async with progress.step(progressed=False) as db:
        run = await run_called_by(db, caller)
        run = run or await add_run(
            db, workflow.id, read_arguments(wanted, given.root), work.context, work.lease.subject_id, caller
        )
    outcome = await carry_out(run, Caller(work.lease, progress.deadline, work.context, answer))
    if isinstance(outcome, NeedsCard):
        return outcome
    if outcome.error:
        raise ToolError(outcome.error)
    return {"workflow": workflow.name, "result": outcome.result}
