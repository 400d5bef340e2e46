"""A person's schedules."""

import reflex as rx

from backend.accounts.tables import Person
from backend.agents.picker import AgentChoice, pickable_agents
from backend.core.database import Database, reading, transaction
from backend.schedules import schedules
from backend.schedules.schedules import NewSchedule, ScheduleChange, ScheduleView
from cowork_app.state.frame import follow
from cowork_app.state.session import Target, action, asker, request, show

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
        await follow(self, _show_schedules)

    @request
    async def create(self, fields: NewSchedule) -> None:
        async with transaction() as db:
            await schedules.create_schedule(db, asker(), fields)
        await follow(self, _show_schedules)

    @request
    async def change(self, fields: ScheduleEdit) -> None:
        async with transaction() as db:
            await schedules.change_schedule(db, asker(), fields.id, fields)
        await follow(self, _show_schedules)

    @request
    async def run(self, fields: Target) -> str:
        async with transaction() as db:
            return f"/chat/{await schedules.run_now(db, asker(), fields.id)}"

    @request
    async def delete(self, fields: Target) -> None:
        async with transaction() as db:
            await schedules.delete_schedule(db, asker(), fields.id)
        await follow(self, _show_schedules)


async def _show_schedules(state: rx.State, db: Database, person: Person) -> bool:
    show(await state.get_state(SchedulesState), schedules=await schedules.list_schedules(db, person), loaded=True)
    return False
