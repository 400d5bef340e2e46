"""The sidebar, as the person sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlmodel import col, func, select

from backend.accounts.tables import Person
from backend.conversations.access import access_conversation
from backend.conversations.tables import Conversation, Output, OutputKind
from backend.core.database import Database, Question
from backend.core.errors import NotFound
from backend.core.prepared import Prepared
from backend.sharing.tables import Item
from backend.task_mode.tables import Background, BackgroundKind, Goal, GoalStatus, Status, Subtask

V = TypeVar("V")


@dataclass(frozen=True)
class GoalView:
    key: str
    title: str
    status: GoalStatus


@dataclass(frozen=True)
class SubtaskView:
    id: str
    title: str
    goal: str | None
    assignee: str
    expert: bool
    status: Status


@dataclass(frozen=True)
class OutputView:
    id: str
    title: str
    kind: OutputKind
    text: str | None
    item_id: str | None


@dataclass(frozen=True)
class BackgroundView:
    key: str
    kind: BackgroundKind
    text: str


@dataclass(frozen=True)
class Sidebar:
    goals: Sequence[GoalView] = field(default_factory=list[GoalView])
    subtasks: Sequence[SubtaskView] = field(default_factory=list[SubtaskView])
    outputs: Sequence[OutputView] = field(default_factory=list[OutputView])
    background: Sequence[BackgroundView] = field(default_factory=list[BackgroundView])


def _of_the_conversation(table: type[Goal | Subtask | Output | Background], *columns: object) -> Prepared:
    query = sa.select(*columns)  # pyright: ignore[reportCallIssue, reportArgumentType]
    return Prepared(query.where(table.conversation_id == sa.bindparam("id")).order_by(table.id))


_AGENT_NAME = select(Item.name).where(Item.id == Conversation.agent_id, Conversation.id == sa.bindparam("id"))
_GOALS = _of_the_conversation(Goal, Goal.key, Goal.title, Goal.status)
_BACKGROUND = _of_the_conversation(Background, Background.key, Background.kind, Background.text)
_SUBTASKS = _of_the_conversation(
    Subtask,
    Subtask.id,
    Subtask.title,
    Subtask.goal_key,
    # A clone goes by its agent's present name. An expert keeps the name it had, which is all the person was told.
    sa.case((col(Subtask.expert_id).is_not(None), Subtask.assignee), else_=_AGENT_NAME.scalar_subquery()),
    col(Subtask.expert_id).is_not(None),
    Subtask.status,
)
_OUTPUTS = _of_the_conversation(
    Output,
    Output.id,
    Output.title,
    Output.kind,
    func.substr(Output.text, 1, sa.bindparam("characters", type_=sa.Integer)),
    Output.item_id,
)
WHOLE = 10**9


async def read_sidebar(db: Database, person: Person, conversation_id: str) -> Sidebar:
    conversation = await access_conversation(db, person, conversation_id)
    return await sidebar_of(db, conversation.id, WHOLE) if conversation.person_id == person.id else Sidebar()


async def sidebar_of(db: Database, conversation_id: str, characters: int) -> Sidebar:
    """With the first `characters` of each text output. The caller has checked access."""
    goals, background = goals_of(db, conversation_id), background_of(db, conversation_id)
    subtasks = db.question(_SUBTASKS, _each_as(SubtaskView), id=conversation_id)
    outputs = db.question(_OUTPUTS, _each_as(OutputView), id=conversation_id, characters=characters)
    return Sidebar(await goals, await subtasks, await outputs, await background)


def goals_of(db: Database, conversation_id: str) -> Question[list[GoalView]]:
    return db.question(_GOALS, _each_as(GoalView), id=conversation_id)


def background_of(db: Database, conversation_id: str) -> Question[list[BackgroundView]]:
    return db.question(_BACKGROUND, _each_as(BackgroundView), id=conversation_id)


def _each_as(view: Callable[..., V]) -> Callable[[list[Any]], list[V]]:
    return lambda rows: [view(*row) for row in rows]


async def read_text_output(db: Database, person: Person, output_id: str) -> Output:
    query = select(Output).join(Conversation).where(Conversation.person_id == person.id, ~col(Conversation.deleted))
    if not (output := (await db.exec(query.where(Output.id == output_id, Output.kind == OutputKind.TEXT))).first()):
        raise NotFound
    return output
