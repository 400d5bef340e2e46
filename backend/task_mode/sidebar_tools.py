"""The coordinator's seven tools. Each runs under the person's lock."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, StringConstraints
from sqlalchemy import bindparam
from sqlmodel import col, delete, func, select

from backend.agents.experts import find_expert, search_experts
from backend.conversations.access import announce
from backend.conversations.messages import MAX_CHARACTERS
from backend.conversations.outputs import RECORD_OUTPUT
from backend.conversations.tables import Card, Conversation, Message, MessageKind
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction
from backend.core.events import Part
from backend.core.prompts import to_json
from backend.core.rows import Rows
from backend.core.strings import Title, shorten
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE, Arguments, Tool, ToolError
from backend.task_mode.inputs import read_input
from backend.task_mode.scheduler import Scheduler
from backend.task_mode.sidebar import goals_of
from backend.task_mode.tables import Background, BackgroundKind, Goal, GoalStatus, Run, Status, Subtask
from backend.toolbox.catalogue import described_tools

MAX_UNFINISHED_SUBTASKS = 50
MAX_BACKGROUND_CHARACTERS = 50_000
MATCHES_SHOWN = 20
EXPERTS_LISTED = 200
EXPERTS_TOOLS = 40

_ACTIVE_GOALS = Rows(
    select(Goal.key).where(Goal.conversation_id == bindparam("id"), Goal.status == GoalStatus.ACTIVE).order_by(Goal.id),
    Goal,
)

Key = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Prose = Annotated[str, StringConstraints(max_length=MAX_CHARACTERS, pattern=r"\S")]


@dataclass(frozen=True)
class RunPlace(Workplace):
    run: Run
    model: str

    async def scheduler(self, db: Transaction) -> Scheduler:
        return await Scheduler.load(db, await db.get_one(Conversation, self.conversation.id))

    async def goal(self, db: Database, key: str) -> Goal:
        if goal := await db.get(Goal, {"conversation_id": self.conversation.id, "key": key}):
            return goal
        keys = [each.key for each in await goals_of(db, self.conversation.id)]
        raise ToolError(f"No goal has the key {to_json(key)}. The keys are {to_json(keys)}; set_goals adds one.")


class GoalEntry(Arguments):
    key: Key = Field(description="A short name that you choose, such as `report`.")
    title: Title = Field(description="The result that the person wants, in one line of their language.")
    status: Literal["active", "dropped"] | None = Field(None, description="Leave out to keep the goal's status.")


class SetGoals(Arguments):
    """Add goals to the sidebar, or change them by key. A goal becomes done only through write_message.
    For example: {"goals": [{"key": "report", "title": "Write the third quarter's report"}]}"""

    goals: list[GoalEntry] = Field(max_length=50)


async def _set_goals(db: Transaction, place: RunPlace, change: SetGoals) -> Json:
    for entry in change.goals:
        which = {"conversation_id": place.conversation.id, "key": entry.key}
        goal = await db.get(Goal, which) or Goal(conversation_id=place.conversation.id, key=entry.key, title="")
        before, goal.title, goal.status = goal.status, entry.title, GoalStatus(entry.status or goal.status)
        db.add(goal)
        if entry.status and goal.status is not before:
            await _follow_goal(await place.scheduler(db), goal)
    announce(db, place.conversation, Part.SIDEBAR)
    return {
        "saved": [entry.key for entry in change.goals],
        "next": "Nobody works on a goal until you delegate. Now call delegate for each goal that has no subtask.",
    }


async def _follow_goal(scheduler: Scheduler, goal: Goal) -> None:
    """Dropping a goal fails its subtasks that never started, and puts a warning on its cards."""
    dropped = goal.status is GoalStatus.DROPPED
    for subtask in [each for each in scheduler.board.subtasks if each.goal_key == goal.key]:
        if subtask.status is Status.AWAITING_APPROVAL:
            (await scheduler.db.get_one(Card, subtask.card_id)).goal_dropped = dropped
            announce(scheduler.db, scheduler.conversation, Part.MESSAGES)
        elif dropped and subtask.status is Status.QUEUED and not subtask.model_id:
            subtask.read_by = scheduler.board.task.run_id
            await scheduler.end_subtask(subtask, Status.FAILED, await scheduler.say("summary.goal_dropped"), wake=False)
    await scheduler.settle()


class BackgroundEntry(Arguments):
    key: Key = Field(description="A short name that you choose.")
    kind: BackgroundKind
    text: Annotated[Prose, StringConstraints(max_length=SHOWN_AT_ONCE)] = Field(description="In the person's language.")


class SetBackground(Arguments):
    """Note the person's preferences, decisions, constraints and facts, by key.
    Later runs and all subtasks read them."""

    items: list[BackgroundEntry] = Field([], max_length=100, description="Entries to add or change.")
    remove: list[Key] = Field([], max_length=100, description="Keys of entries that no longer hold.")


async def _set_background(db: Transaction, place: RunPlace, change: SetBackground) -> Json:
    if not change.items and not change.remove:
        raise ToolError("Give `items`, a list of {key, kind, text}, or `remove`, a list of keys.")
    here = col(Background.conversation_id) == place.conversation.id
    await db.exec(delete(Background).where(here, col(Background.key).in_(change.remove)))
    for entry in change.items:
        which = {"conversation_id": place.conversation.id, "key": entry.key}
        row = await db.get(Background, which) or Background(**which, kind=entry.kind, text="")
        row.kind, row.text = entry.kind, entry.text
        db.add(row)
    if (
        (await db.exec(select(func.sum(func.length(Background.text))).where(here))).one() or 0
    ) > MAX_BACKGROUND_CHARACTERS:
        raise ToolError(f"The background would pass {MAX_BACKGROUND_CHARACTERS} characters. Remove or shorten entries.")
    announce(db, place.conversation, Part.SIDEBAR)
    return {"saved": [entry.key for entry in change.items], "removed": change.remove}


class FindExperts(Arguments):
    """Find other agents that can take a subtask, best match first.
    Only for work that needs knowledge or tools that your clones lack."""

    query: str = Field("", description="A few words for the skill needed. Leave out to list all.")


async def _find_experts(db: Transaction, place: RunPlace, search: FindExperts) -> Json:
    limit = MATCHES_SHOWN if search.query.strip() else EXPERTS_LISTED
    found = await search_experts(db, place.agent, search.query[:1000], limit + 1, person_id=place.person.id)
    listed: list[Json] = []
    room = SHOWN_AT_ONCE - 200
    for expert in found[:limit]:
        tools = await described_tools(db, expert, place.person, EXPERTS_TOOLS)
        entry = {
            "id": expert.id,
            "name": expert.item.name,
            "description": shorten(expert.description, 500),
            "tools": tools,
        }
        if (room := room - len(to_json(entry)) - 1) < 0:
            break
        listed.append(entry)
    if not listed:
        return {"experts": [], "next": "There is no expert. Call delegate without expert_id to use a clone."}
    return {"experts": listed} | (
        {"next": "There are more: search with other words."} if len(found) > len(listed) else {}
    )


class Delegate(Arguments):
    """Hand one piece of work to a subtask, which does it in the background.
    You are woken with its summary when it ends."""

    title: Title = Field(description="A short name for the sidebar, in the person's language.")
    instructions: Prose = Field(
        description="Everything needed to do the work. The subtask cannot see the conversation."
    )
    goal: Key | None = Field(None, description="The key of the goal that it serves.")
    expert_id: Key | None = Field(None, description="An id from find_experts. Leave out to use a clone of yourself.")
    inputs: list[Key] = Field(
        [], max_length=30, description="Ids of attachments, text outputs or ended subtasks that it must read."
    )


async def _delegate(db: Transaction, place: RunPlace, work: Delegate) -> Json:
    scheduler = await place.scheduler(db)
    if len(scheduler.board.subtasks) >= MAX_UNFINISHED_SUBTASKS:
        raise ToolError(
            f"{MAX_UNFINISHED_SUBTASKS} subtasks are unfinished. Call end_run, and delegate more when some end."
        )
    if work.goal and (goal := await place.goal(db, work.goal)).status is not GoalStatus.ACTIVE:
        raise ToolError(
            f"This goal is {goal.status}. To work on it again, first set its status to active with set_goals."
        )
    assignee = place.agent
    if work.expert_id:
        assignee = await find_expert(db, place.agent, work.expert_id, person_id=place.person.id)
    if not assignee:
        raise ToolError("This is not one of your experts. Leave out expert_id to use a clone, or call find_experts.")
    for input_id in work.inputs:
        if not await read_input(db, place.conversation.id, input_id, limit=0):
            raise ToolError(
                f"The input {to_json(input_id)} is no id of an attachment, text output or ended subtask here. "
                "Leave it out, and put anything else in `instructions`."
            )
    subtask = Subtask(
        **work.model_dump(include={"title", "instructions", "expert_id"}),
        conversation_id=place.conversation.id,
        run_id=place.run.id,
        goal_key=work.goal,
        assignee=assignee.item.name,
        inputs=list(dict.fromkeys(work.inputs)),
    )
    db.add(subtask)
    scheduler.board.subtasks.append(subtask)
    scheduler.set_status(subtask, Status.QUEUED)
    if scheduler.board.run and scheduler.board.run.stopped:
        await scheduler.end_subtask(
            subtask, Status.FAILED, await scheduler.say("summary.stopped_before_start"), wake=False
        )
    await scheduler.settle()
    return {
        "id": subtask.id,
        "status": subtask.status,
        "next": "When all the work is delegated, call end_run. Do not wait for it.",
    }


class WriteMessage(Arguments):
    """Write to the person, who is notified.
    Only for the four reasons in `kind`, never to report that work has started."""

    kind: Literal["goal_done", "need_user", "blocked", "answer"] = Field(
        description="goal_done: a goal is finished, and this marks it done. "
        "need_user: you need their decision or knowledge. "
        "blocked: you cannot go on. answer: a short reply to a message that brings no new work."
    )
    text: Prose = Field(description="In Markdown, in the person's language.")
    goal: Key | None = Field(None, description="For goal_done: the goal's key.")


async def _write_message(db: Transaction, place: RunPlace, message: WriteMessage) -> Json:
    scheduler, kind = await place.scheduler(db), MessageKind(message.kind)
    if kind is MessageKind.GOAL_DONE:
        await _finish_goal(
            scheduler, await (place.goal(db, message.goal) if message.goal else _only_active_goal(db, place))
        )
    else:
        this_run = Message.conversation_id == place.conversation.id, Message.number > place.run.last_read
        if (await db.exec(select(Message.id).where(*this_run, Message.kind == kind))).first():
            raise ToolError(f"You have already written one {kind} message in this run. Call end_run.")
    await scheduler.post(kind, await place.checked(db, message.text), model=place.model)
    return {"sent": True, "next": "If nothing else needs doing now, call end_run."}


async def _only_active_goal(db: Database, place: RunPlace) -> Goal:
    active = await db.load(_ACTIVE_GOALS, id=place.conversation.id)
    if not active:
        raise ToolError("No goal is active, so none can be done. To reply to the person, use the kind `answer`.")
    if len(active) > 1:
        raise ToolError(f"Say which goal is done: `goal` is one of {to_json([each.key for each in active])}.")
    return active[0]


async def _finish_goal(scheduler: Scheduler, goal: Goal) -> None:
    if goal.status is not GoalStatus.ACTIVE:
        raise ToolError(f"This goal is already {goal.status}, so nothing was written.")
    if any(subtask.goal_key == goal.key for subtask in scheduler.board.subtasks):
        raise ToolError("This goal has a subtask that has not ended. Call end_run now: you will be woken when it ends.")
    goal.status = GoalStatus.DONE
    announce(scheduler.db, scheduler.conversation, Part.SIDEBAR)


class EndRun(Arguments):
    """End this run, when nothing more can be done now.
    Subtasks go on, and you are woken when one ends or the person writes."""


async def _end_run(_db: Transaction, _place: RunPlace, _arguments: EndRun) -> Json:
    return {"ending": "after this round, unless another of its calls failed"}


DELEGATE = Tool(name="delegate", arguments=Delegate, run=_delegate)
WRITE_MESSAGE = Tool(name="write_message", arguments=WriteMessage, run=_write_message)
SIDEBAR_WRITERS: list[Tool[RunPlace]] = [
    Tool(name="set_goals", arguments=SetGoals, run=_set_goals),
    Tool(name="set_background", arguments=SetBackground, run=_set_background),
    RECORD_OUTPUT,
]
COORDINATOR_TOOLS: list[Tool[RunPlace]] = [
    *SIDEBAR_WRITERS,
    Tool(name="find_experts", arguments=FindExperts, run=_find_experts),
    DELEGATE,
    WRITE_MESSAGE,
    Tool(name="end_run", arguments=EndRun, run=_end_run, ends=True),
]
