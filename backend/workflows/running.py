"""A run of a workflow, inside the job of whoever calls it, and a workflow as a tool."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.tables import Agent, InstructionsVersion, is_workflow
from backend.connectors.mcp.tools import Passed, mcp_tools
from backend.conversations.outputs import RECORD_OUTPUT
from backend.conversations.tables import Mode
from backend.conversations.workplace import Workplace, payer_for
from backend.core import clock, jobs
from backend.core.database import Database, reading, transaction
from backend.core.errors import BadInput, Conflict, Refusal
from backend.core.strings import one_line
from backend.credits.tables import Purpose
from backend.everyday.always import CURRENT_TIME
from backend.everyday.groups import EVERYDAY, AgentTool
from backend.llm.rounds import Call, Route
from backend.llm.tables import Model
from backend.loop.assignment import Answer, Assignment, NeedsCard
from backend.loop.progress import Progress
from backend.loop.tools import Procedure, ToolError, read_arguments
from backend.sharing.access import Condition, open_to_agent, open_to_person
from backend.sharing.consent import may_serve
from backend.sharing.tables import Item
from backend.workflows.allowance import Allowance
from backend.workflows.definition import Values, schema_of
from backend.workflows.guard import Guard, Halted, item_is, requirements_of
from backend.workflows.plan import Plan, Planned
from backend.workflows.processes import planned
from backend.workflows.reach import Exposure, RunReach, StepPlace, editors_of, exposure_of
from backend.workflows.request_limit import request_slot
from backend.workflows.runs import add_run, end_early, run_called_by
from backend.workflows.steps import CUT_OFF, EMPTY
from backend.workflows.tables import StepRun, VersionSummary, WorkflowRun
from backend.workflows.walk import AT_ONCE, StepFailed, Waits, Walk
from backend.workflows.workflows import WORKFLOWS, latest_summaries, latest_summary

MAX_DEPTH = 5
DESCRIPTION_LENGTH = 1024  # the most that some providers take
STEP_TOOLS: dict[str, AgentTool] = {tool.name: tool for tool in (*EVERYDAY.values(), CURRENT_TIME, RECORD_OUTPUT)}


@dataclass(frozen=True)
class Caller:
    """The job that a run is part of. A stop, a card and the time limit are that job's."""

    lease: jobs.Lease
    deadline: float
    place: Workplace
    answer: Answer | None


async def carry_out(run: WorkflowRun, caller: Caller) -> WorkflowRun | NeedsCard:
    """Return the run when it has ended."""
    if run.ended_at:
        return run
    async with reading() as db:
        workflow = await db.get_one(Agent, run.workflow_id)
        version = await db.get_one(InstructionsVersion, run.version_id)
        guard = await _guard_of(db, run, workflow, caller)
    language, result, error = caller.place.person.language, None, None
    try:
        await guard.require_unless_recent()
        plan = await planned(run.person_id, version.instructions)
        exposure = await exposure_of(run, workflow.item.owner_id, plan, caller.place)
        async with reading() as db:
            walk = await _walk_of(db, run, workflow, plan, caller, guard, exposure)
        result = await walk.through(run.inputs)
    except Waits as waits:
        async with reading() as db:
            await guard.refresh(db)
        if not guard.refusal:
            return waits.card
    except StepFailed as failure:
        error = str(failure)
    except Refusal as refusal:
        error = refusal.message(language)
    except Halted:
        error = Conflict("workflow_out_of_time").message(language)
    async with transaction() as db:
        stopped = await jobs.fence(db, caller.lease, step=True)
        run = await db.get_one(WorkflowRun, run.id, with_for_update=True)
        if run.ended_at:  # it was stopped by itself, while its job goes on
            return run
        await guard.refresh(db)
        if stopped and error:
            await end_early(db, run, Conflict("workflow_stopped").message(language), stopped=True)
        elif cause := guard.refusal.message(language) if guard.refusal else error:
            await end_early(db, run, cause, stopped=False)
        else:
            run.result, run.ended_at = result, clock.now()
    return run


async def _guard_of(db: Database, run: WorkflowRun, workflow: Agent, caller: Caller) -> Guard:
    place, outer = caller.place, []
    if isinstance(place, StepPlace):
        outer, access = place.guard.requirements, item_is(workflow.id, place.run_reach.workflows(place.named))
    else:
        access = item_is(place.conversation.agent_id, open_to_person(run.person_id))
        if place.conversation.mode is not Mode.WORKFLOW:
            access &= item_is(workflow.id, open_to_agent(place.agent.item))
        if place.agent.id != place.conversation.agent_id:  # an expert
            host = await db.get_one(Item, place.conversation.agent_id)
            access &= item_is(place.agent.id, open_to_agent(host), may_serve(host.id, run.person_id))
    return Guard([*outer, *requirements_of(run, workflow.item.owner_id, access)], caller.lease, caller.deadline)


async def _walk_of(
    db: Database, run: WorkflowRun, workflow: Agent, plan: Plan, caller: Caller, guard: Guard, exposure: Exposure
) -> Walk:
    outer, owner = caller.place, await db.get_one(Person, workflow.item.owner_id)
    summary = await db.get_one(VersionSummary, run.version_id)
    editors = await editors_of(db, summary.author_ids, owner.id)
    depth, allowance, passed_on = 0, Allowance(), frozenset[str]()
    if isinstance(outer, StepPlace):
        if not editors and outer.agent.item.owner_id == owner.id:  # the owner's own workflow, given an id by the owner
            passed_on = outer.named
        depth, allowance, editors = outer.depth + 1, outer.allowance, [*outer.run_reach.editors, *editors]
    if depth >= MAX_DEPTH:
        raise Conflict("workflow_too_deep", limit=MAX_DEPTH)
    reach, named = RunReach(workflow.item, run.person_id, editors, exposure), summary.named_by(owner.id)
    routes = await _routes_of(db, workflow, plan)
    place = StepPlace(
        *(outer.person, outer.conversation, workflow, "", outer.read_input),
        run_reach=reach,
        named=passed_on,
        guard=guard,
        depth=depth,
        allowance=allowance,
    )
    names = {name for each in plan.by_id.values() for name in each.tools}
    tools = await step_tools(db, owner.id, names, open_to_person(owner.id))
    for_any_step = (
        tools
        if reach.is_owners_own
        else await step_tools(db, owner.id, [*filter(is_workflow, names)], reach.workflows([]))
    )
    return Walk(
        run_id=run.id,
        plan=plan,
        owner=owner,
        person_id=run.person_id,
        work=Assignment(
            lease=caller.lease,
            route=routes[None],
            payer=replace(payer_for(outer.conversation, workflow, Purpose.WORKFLOW, run.id), person_id=owner.id),
            language=outer.person.language,
            tools=[],
            context=place,
            if_cut_off=CUT_OFF,
            if_empty=EMPTY,
            answer=caller.answer,
            is_called_off=guard.refuses,
            around_request=partial(request_slot, guard, run.person_id, owner.id),
        ),
        guard=guard,
        routes=routes,
        tools_of=lambda step: _tools_of(step, tools, {*for_any_step, *named.get(step.signature, [])}),
        earlier={each.id: each for each in await db.exec(select(StepRun).where(StepRun.run_id == run.id))},
        allowance=allowance,
        at_once=max(1, AT_ONCE // 2**depth),
        place_of=lambda step, its_id: replace(
            place, transcript_id=its_id, named=passed_on.union(named.get(step.signature, []))
        ),
    )


async def _routes_of(db: Database, workflow: Agent, plan: Plan) -> dict[str | None, Route]:
    """By the name that a step gives, with the workflow's default under None."""
    models = (await db.exec(select(Model))).all()
    routes: dict[str | None, Route] = {each.name: Route(each) for each in models}
    usual = next(Route(each) for each in models if each.id == workflow.default_model_id)
    if not (default := routes.get(plan.definition.model) if plan.definition.model else usual):
        raise Conflict("unknown_model_name", name=plan.definition.model)
    return routes | {None: default}


def _tools_of(step: Planned, tools: Mapping[str, AgentTool], allowed: Collection[str]) -> list[AgentTool]:
    for name in step.tools:
        if name not in tools:
            raise BadInput("workflow_unknown_tool", name=name)
        if name not in allowed:
            raise Conflict("workflow_tool_unconfirmed", name=name)
    return [tools[name] for name in step.tools]


async def step_tools(db: Database, owner_id: str, names: Collection[str], workflows: Condition) -> dict[str, AgentTool]:
    """The everyday tools, and of `names` the owner's MCP tools and the workflows that meet the condition."""
    others = [name for name in names if name not in STEP_TOOLS]
    found = [*await mcp_tools(db, others, owner_id), *await workflow_tools(db, others, workflows)]
    return STEP_TOOLS | {tool.name: tool for tool in found}


async def workflow_tools(db: Database, names: Sequence[str], reachable: Condition) -> list[Procedure]:
    if not (ids := list(filter(is_workflow, names))):
        return []
    found = (await db.exec(WORKFLOWS.where(col(Agent.id).in_(ids), reachable).order_by(Agent.id))).all()
    versions = await latest_summaries(db, [each.id for each in found])
    return [as_tool(each, versions[each.id]) for each in found]


def as_tool(workflow: Agent, version: VersionSummary) -> Procedure:
    description = one_line(f"Run the workflow “{workflow.item.name}”. {workflow.description}", DESCRIPTION_LENGTH)
    return Procedure(
        name=workflow.id,
        arguments=Passed,  # a run that has begun keeps its inputs, whatever the workflow wants by now
        given_definition={"description": description, "parameters": schema_of(version.input_values)},
        label=workflow.item.name,
        perform=partial(_perform, workflow.item),
    )


async def _perform(workflow: Item, progress: Progress, call: Call, given: Passed, answer: Answer | None) -> Any:
    work, caller = progress.work, f"{progress.transcript.id} {call.id}"
    async with progress.step(progressed=False) as db:
        if not (run := await run_called_by(db, caller)):
            version = await latest_summary(db, workflow.id)
            inputs = read_arguments(Values.of(version.input_values), given.root).by_name()
            run = add_run(db, workflow.id, version.id, inputs, work.context, work.lease.subject_id, caller)
    outcome = await carry_out(run, Caller(work.lease, progress.deadline, work.context, answer))
    if isinstance(outcome, NeedsCard):
        return outcome
    if outcome.error:
        raise ToolError(outcome.error)
    return {"workflow": workflow.name, "result": outcome.result}
