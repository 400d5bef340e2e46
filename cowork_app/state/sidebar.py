"""The open conversation's sidebar."""

from dataclasses import dataclass

import reflex as rx

from backend.core.database import reading
from backend.core.strings import Text
from backend.task_mode.sidebar import BackgroundView, GoalView, OutputView, Sidebar, SubtaskView, read_text_output
from cowork_app.state.session import action, asker, show


@dataclass(frozen=True)
class Progress:
    goal: str  # its title; empty for 「其他」
    subtasks: list[SubtaskView]


@dataclass(frozen=True)
class OpenOutput:
    id: str = ""
    title: str = ""
    text: str = ""


class SidebarState(rx.State):
    goals: rx.Field[list[GoalView]] = rx.field(default_factory=list)
    progress: rx.Field[list[Progress]] = rx.field(default_factory=list)
    subtask_count: rx.Field[int] = rx.field(0)
    outputs: rx.Field[list[OutputView]] = rx.field(default_factory=list)
    background: rx.Field[list[BackgroundView]] = rx.field(default_factory=list)


class OutputState(rx.State):
    """A text output is sent to the browser only when it is opened."""

    output: rx.Field[OpenOutput] = rx.field(default_factory=OpenOutput)

    @action
    async def open(self, output_id: Text) -> None:
        async with reading() as db:
            output = await read_text_output(db, asker(), output_id)
        self.output = OpenOutput(output.id, output.title, output.text or "")

    @action
    async def close(self) -> None:
        self.output = OpenOutput()


async def show_sidebar(state: rx.State, sidebar: Sidebar) -> None:
    titles: dict[str | None, str] = {**{goal.key: goal.title for goal in sidebar.goals}, None: ""}
    groups: dict[str | None, list[SubtaskView]] = {key: [] for key in titles}
    for subtask in sidebar.subtasks:
        groups.get(subtask.goal, groups[None]).append(subtask)
    show(
        await state.get_state(SidebarState),
        goals=list(sidebar.goals),
        progress=[Progress(titles[key], subtasks) for key, subtasks in groups.items() if subtasks],
        subtask_count=len(sidebar.subtasks),
        outputs=list(sidebar.outputs),
        background=list(sidebar.background),
    )
