"""Workflows and their runs."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import FileResponse

from backend.api.dependencies import Caller, IdempotencyKey, Limit, Reading, Writing
from backend.api.files import Folder, InProject, Uploaded, download, form_of
from backend.core.database import reading
from backend.core.paging import Page
from backend.core.strings import Text, Words
from backend.formats.source import Source, file_name
from backend.modes import workflow_runs, workflow_stop
from backend.modes.workflow_runs import ListedRun, NewRun, RunView, StepDetail
from backend.sharing.access import visible_to
from backend.sharing.tables import ItemKind, Level
from backend.sharing.trash import trash_item
from backend.workflows import saving, sharing, workflows
from backend.workflows.saving import BasedOn, NewWorkflow, WorkflowChange
from backend.workflows.sharing import Opening, ReachView
from backend.workflows.templates import MAX_CHARACTERS
from backend.workflows.workflows import ListedWorkflow, WorkflowVersion, WorkflowView, access_workflow, view_workflow

router = APIRouter(tags=["workflows"])


@router.post("/workflows", status_code=201)
async def create_workflow(person: Caller, fields: NewWorkflow) -> WorkflowView:
    return await saving.create_workflow(person, fields)


@router.post("/workflows/import", status_code=201, openapi_extra=form_of(InProject))
async def import_workflow(person: Caller, upload: Uploaded) -> WorkflowView:
    source = await saving.yaml_in(person, upload.source)
    return await saving.create_workflow(
        person, NewWorkflow(yaml=source, project_id=upload.fields(InProject).project_id)
    )


@router.get("/workflows")
async def find_workflows(person: Caller, db: Reading, query: Words = "", limit: Limit = 100) -> Page[ListedWorkflow]:
    return Page(await workflows.find_workflows(db, visible_to(person), query, limit), None)


@router.get("/workflows/{workflow_id}")
async def read_workflow(person: Caller, workflow_id: str, db: Reading) -> WorkflowView:
    return await view_workflow(db, await access_workflow(db, person, workflow_id))


@router.patch("/workflows/{workflow_id}")
async def change_workflow(person: Caller, workflow_id: str, change: WorkflowChange) -> WorkflowView:
    return await saving.change_workflow(person, workflow_id, change)


@router.post("/workflows/{workflow_id}/confirm")
async def confirm_version(person: Caller, workflow_id: str, fields: BasedOn) -> WorkflowView:
    """The owner takes what others changed as their own, with all that it names."""
    return await saving.confirm_version(person, workflow_id, fields.version)


@router.get("/workflows/{workflow_id}/reach")
async def read_reach(person: Caller, workflow_id: str, db: Reading) -> ReachView:
    return await sharing.read_reach(db, person, workflow_id)


@router.put("/workflows/{workflow_id}/reach/{item_id}")
async def open_item(person: Caller, workflow_id: str, item_id: str, fields: Opening, db: Writing) -> ReachView:
    """The owner lets every step reach an item, whoever runs or edits the workflow."""
    await sharing.open_to_workflow(db, person, workflow_id, item_id, fields.level)
    return await sharing.read_reach(db, person, workflow_id)


@router.delete("/workflows/{workflow_id}", status_code=204)
async def trash_workflow(person: Caller, workflow_id: str, db: Writing) -> None:
    await trash_item(db, person, workflow_id, ItemKind.WORKFLOW)


@router.get("/workflows/{workflow_id}/export")
async def export_workflow(person: Caller, workflow_id: str, db: Reading, folder: Folder) -> FileResponse:
    workflow = await access_workflow(db, person, workflow_id)
    (folder / "export").write_text(workflow.instructions, "utf-8")
    return download(Source(file_name(workflow.item.name, "yaml"), folder / "export"))


@router.get("/workflows/{workflow_id}/versions")
async def list_versions(person: Caller, workflow_id: str, db: Reading, limit: Limit = 100) -> Page[WorkflowVersion]:
    """Newest first. For editors, since earlier versions hold what was taken out before it was shared."""
    workflow = await access_workflow(db, person, workflow_id, Level.EDIT)
    return Page(await workflows.list_versions(db, workflow.id, limit), None)


@router.get("/workflows/{workflow_id}/versions/{number}")
async def read_version(
    person: Caller, workflow_id: str, number: Annotated[int, Path(ge=1, le=10**9)], db: Reading
) -> WorkflowChange:
    workflow = await access_workflow(db, person, workflow_id, Level.EDIT)
    return WorkflowChange(yaml=(await workflows.read_version(db, workflow.id, number)).instructions, version=number)


@router.post("/workflows/{workflow_id}/runs", status_code=201)
async def start_run(
    person: Caller, workflow_id: str, fields: NewRun, idempotency_key: IdempotencyKey = None
) -> RunView:
    """Delete it through its `conversation_id`."""
    run_id = await workflow_runs.start_run(person, workflow_id, fields, idempotency_key)
    async with reading() as db:
        return await workflow_runs.read_run(db, person, run_id)


@router.get("/workflows/{workflow_id}/runs")
async def list_runs(
    person: Caller,
    workflow_id: str,
    db: Reading,
    limit: Limit = 100,
    after: Text | None = None,
    unfinished: bool = False,
) -> Page[ListedRun]:
    """Newest first: the caller's own, and for the workflow's owner everyone's."""
    runs = await workflow_runs.list_runs(db, person, workflow_id, limit + 1, after, unfinished=unfinished)
    return Page(runs[:limit], runs[limit - 1].id if runs[limit:] else None)


@router.post("/workflow-runs/{run_id}/stop", status_code=204)
async def stop_run(person: Caller, run_id: str, db: Writing) -> None:
    """For the person who ran it, or the workflow's owner. Whatever called it goes on."""
    await workflow_stop.stop_run(db, person, run_id)


@router.get("/workflow-runs/{run_id}")
async def read_run(person: Caller, run_id: str, db: Reading) -> RunView:
    return await workflow_runs.read_run(db, person, run_id)


@router.get("/workflow-runs/{run_id}/steps/{step}")
async def read_step(person: Caller, run_id: str, step: str, db: Reading, limit: Limit = 100) -> Page[StepDetail]:
    return Page(await workflow_runs.read_step(db, person, run_id, step, limit, MAX_CHARACTERS), None)
