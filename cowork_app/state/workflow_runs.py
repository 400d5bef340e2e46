"""A workflow's 「執行紀錄」 tab: the person's runs, or for its owner everyone's, and the one that is open."""

from contextlib import suppress
from dataclasses import replace

import reflex as rx

from backend.accounts.tables import Person
from backend.core.database import Database, reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Name, Text, clean, shorten
from backend.modes import workflow_runs, workflow_stop
from backend.modes.actions import delete_conversation
from backend.modes.workflow_runs import UNFINISHED, ListedRun, NewRun, RunStatus, RunView, StepDetail
from backend.workflows.operations import as_text
from backend.workflows.workflows import read_version
from cowork_app.state.frame import follow
from cowork_app.state.session import Target, action, asker, request, show, slug_of
from cowork_app.state.workflow import Graph, graph_of

SHOWN_RUNS = 20
MOST_RUNS = 500
SHOWN_ITEMS = 30
SHOWN_CHARACTERS = 5000
RESULT_CHARACTERS = 100_000


class Starting(Target, NewRun):
    key: Name


class RunsState(rx.State):
    runs: rx.Field[list[ListedRun]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    run: rx.Field[RunView | None] = rx.field(None)
    result_is_text: rx.Field[bool] = rx.field(True)
    graph: rx.Field[Graph] = rx.field(default_factory=Graph)
    step: rx.Field[str] = rx.field("")
    details: rx.Field[list[StepDetail]] = rx.field(default_factory=list)
    _workflow_id: str = ""
    _run_id: str = ""
    _length: int = SHOWN_RUNS
    _graph_of: str = ""  # the run that `graph` is of

    @action
    async def load(self) -> None:
        query = self.router.url.query_parameters
        self._workflow_id, self._run_id, self.step = slug_of(self), clean(query.get("run", "")), ""
        if query.get("tab") == "runs":
            await follow(self, _show_runs)

    @request
    async def start(self, fields: Starting) -> str:
        run_id = await workflow_runs.start_run(asker(), fields.id, fields, fields.key)
        return f"/workflows/{fields.id}?tab=runs&run={run_id}"

    @request
    async def delete(self, fields: Target) -> str:
        async with transaction() as db:
            await delete_conversation(db, asker(), fields.id)
        return f"/workflows/{slug_of(self)}?tab=runs"

    @action
    async def stop(self, run_id: Text) -> None:
        async with transaction() as db:
            await workflow_stop.stop_run(db, asker(), run_id)
        await follow(self, _show_runs)

    @action
    async def show_more(self) -> None:
        self._length = min(self._length + SHOWN_RUNS, MOST_RUNS)
        await follow(self, _show_runs)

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
        latest = await workflow_runs.list_runs(db, person, page._workflow_id, page._length + 1)
        unfinished = await workflow_runs.list_runs(db, person, page._workflow_id, MOST_RUNS, unfinished=True)
        runs = list({each.id: each for each in [*latest[: page._length], *unfinished]}.values())
        show(page, has_more=len(latest) > page._length and page._length < MOST_RUNS)
        run = await workflow_runs.read_run(
            db, person, page._run_id or next((each.id for each in runs if each.can_open), "")
        )
        if page._graph_of != run.id:
            source = (await read_version(db, run.workflow_id, run.version)).instructions
            page.graph, page._graph_of = await graph_of(person, source), run.id
        if page.step:
            details = list(await workflow_runs.read_step(db, person, run.id, page.step, SHOWN_ITEMS, SHOWN_CHARACTERS))
        show(page, result_is_text=isinstance(run.result, str))
        run = replace(run, result=shorten(as_text(run.result), RESULT_CHARACTERS), inputs={})
    show(page, runs=runs, run=run, details=details)
    # Events tell only of the person's own runs, so somebody else's is watched also while it waits on a card.
    return any(
        each.status in ((RunStatus.RUNNING,) if each.can_open else UNFINISHED)
        for each in [*runs, *([run] if run else [])]
    )
