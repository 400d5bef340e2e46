"""A person's schedules."""

import reflex as rx

from backend.agents.picker import AgentChoice, pickable_agents
from backend.core.database import reading, transaction
from backend.schedules import schedules
from backend.schedules.schedules import NewSchedule, ScheduleChange, ScheduleView
from cowork_app.state.session import Target, action, asker, request

OFFERED_AGENTS = 300


class ScheduleEdit(Target, ScheduleChange):
    pass


class SchedulesState(rx.State):
    schedules: rx.Field[list[ScheduleView]] = rx.field(default_factory=list)
    agents: rx.Field[list[AgentChoice]] = rx.field(default_factory=list)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        async with reading() as db:
            self.agents = await pickable_agents(db, asker(), "", OFFERED_AGENTS)
        await _read(self)

    @request
    async def create(self, fields: NewSchedule) -> None:
        async with transaction() as db:
            await schedules.create_schedule(db, asker(), fields)
        await _read(self)

    @request
    async def change(self, fields: ScheduleEdit) -> None:
        async with transaction() as db:
            await schedules.change_schedule(db, asker(), fields.id, fields)
        await _read(self)

    @request
    async def run(self, fields: Target) -> str:
        async with transaction() as db:
            return f"/chat/{await schedules.run_now(db, asker(), fields.id)}"

    @request
    async def delete(self, fields: Target) -> None:
        async with transaction() as db:
            await schedules.delete_schedule(db, asker(), fields.id)
        await _read(self)


async def _read(state: SchedulesState) -> None:
    async with reading() as db:
        state.schedules, state.loaded = await schedules.list_schedules(db, asker()), True
