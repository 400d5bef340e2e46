"""A workflow's 「執行紀錄」 tab: the person's runs, and the one that is open."""

from contextlib import suppress
from dataclasses import replace

import reflex as rx

from backend.accounts.tables import Person
from backend.core.database import Database, reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Name, Text, clean, shorten
from backend.modes import workflow_runs
from backend.modes.actions import delete_conversation
from backend.modes.workflow_runs import ListedRun, NewRun, RunStatus, RunView, StepDetail
from backend.workflows.templates import as_text
from backend.workflows.workflows import read_version
from cowork_app.state.frame import follow
from cowork_app.state.session import Target, action, asker, request, show, slug_of
from cowork_app.state.workflow import Graph, graph_of

SHOWN_RUNS = 20
SHOWN_ITEMS = 30
SHOWN_CHARACTERS = 5000
RESULT_CHARACTERS = 100_000


class Starting(Target, NewRun):
    key: Name


class RunsState(rx.State):
    runs: rx.Field[list[ListedRun]] = rx.field(default_factory=list)
    run: rx.Field[RunView | None] = rx.field(None)
    result_is_text: rx.Field[bool] = rx.field(True)
    graph: rx.Field[Graph] = rx.field(default_factory=Graph)
    step: rx.Field[str] = rx.field("")
    details: rx.Field[list[StepDetail]] = rx.field(default_factory=list)
    _workflow_id: str = ""
    _run_id: str = ""

    @action
    async def load(self) -> None:
        query = self.router.url.query_parameters
        self._workflow_id, self._run_id, self.step = slug_of(self), clean(query.get("run", "")), ""
        if query.get("tab") == "runs":
            await follow(self, _show_runs)

    @request
    async def start(self, fields: Starting) -> str:
        async with transaction() as db:
            run_id = await workflow_runs.start_run(db, asker(), fields.id, fields, fields.key)
        return f"/workflows/{fields.id}?tab=runs&run={run_id}"

    @request
    async def delete(self, fields: Target) -> str:
        async with transaction() as db:
            await delete_conversation(db, asker(), fields.id)
        return f"/workflows/{slug_of(self)}?tab=runs"

    @action
    async def open_step(self, step: Text) -> None:
        self.step = step
        async with reading() as db:
            await _show_runs(self, db, asker())

    @action
    async def close_step(self) -> None:
        self.step, self.details = "", []


async def _show_runs(state: rx.State, db: Database, person: Person) -> bool:
    page, runs, run, details = await state.get_state(RunsState), list[ListedRun](), None, list[StepDetail]()
    with suppress(NotFound):
        runs = await workflow_runs.list_runs(db, person, page._workflow_id, SHOWN_RUNS)
        run = await workflow_runs.read_run(db, person, page._run_id or (runs[0].id if runs else ""))
        show(page, graph=await graph_of(await read_version(db, run.workflow_id, run.version)))
        if page.step:
            details = list(await workflow_runs.read_step(db, person, run.id, page.step, SHOWN_ITEMS, SHOWN_CHARACTERS))
        show(page, result_is_text=isinstance(run.result, str))
        run = replace(run, result=shorten(as_text(run.result), RESULT_CHARACTERS), inputs={})
    show(page, runs=runs, run=run, details=details)
    return any(each.status is RunStatus.RUNNING for each in [*runs, *([run] if run else [])])
