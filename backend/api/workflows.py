"""Workflows and their runs."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import FileResponse

from backend.api.dependencies import Caller, IdempotencyKey, Limit, Reading, Writing
from backend.api.files import Folder, InProject, Uploaded, download, form_of
from backend.core.database import transaction
from backend.core.paging import Page
from backend.core.strings import Words
from backend.formats.source import Source, file_name
from backend.modes import workflow_runs
from backend.modes.workflow_runs import ListedRun, NewRun, RunView, StepDetail
from backend.sharing.access import visible_to
from backend.sharing.tables import ItemKind
from backend.sharing.trash import trash_item
from backend.workflows import saving, workflows
from backend.workflows.saving import NewWorkflow, WorkflowChange
from backend.workflows.templates import MAX_CHARACTERS
from backend.workflows.workflows import ListedWorkflow, WorkflowVersion, WorkflowView, access_workflow, view_workflow

router = APIRouter(tags=["workflows"])


@router.post("/workflows", status_code=201)
async def create_workflow(person: Caller, fields: NewWorkflow, db: Writing) -> WorkflowView:
    return await view_workflow(db, await saving.add_workflow(db, person, fields))


@router.post("/workflows/import", status_code=201, openapi_extra=form_of(InProject))
async def import_workflow(person: Caller, upload: Uploaded) -> WorkflowView:
    fields = NewWorkflow(yaml=await saving.yaml_in(upload.source), project_id=upload.fields(InProject).project_id)
    async with transaction() as db:
        return await create_workflow(person, fields, db)


@router.get("/workflows")
async def find_workflows(person: Caller, db: Reading, query: Words = "", limit: Limit = 100) -> Page[ListedWorkflow]:
    return Page(await workflows.find_workflows(db, visible_to(person), query, limit), None)


@router.get("/workflows/{workflow_id}")
async def read_workflow(person: Caller, workflow_id: str, db: Reading) -> WorkflowView:
    return await view_workflow(db, await access_workflow(db, person, workflow_id))


@router.patch("/workflows/{workflow_id}")
async def change_workflow(person: Caller, workflow_id: str, change: WorkflowChange, db: Writing) -> WorkflowView:
    return await view_workflow(db, await saving.change_workflow(db, person, workflow_id, change))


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
    """Newest first."""
    return Page(await workflows.list_versions(db, (await access_workflow(db, person, workflow_id)).id, limit), None)


@router.get("/workflows/{workflow_id}/versions/{number}")
async def read_version(
    person: Caller, workflow_id: str, number: Annotated[int, Path(ge=1, le=10**9)], db: Reading
) -> WorkflowChange:
    workflow = await access_workflow(db, person, workflow_id)
    return WorkflowChange(yaml=await workflows.read_version(db, workflow.id, number), version=number)


@router.post("/workflows/{workflow_id}/runs", status_code=201)
async def start_run(
    person: Caller, workflow_id: str, fields: NewRun, db: Writing, idempotency_key: IdempotencyKey = None
) -> RunView:
    """Stop it, or delete it, through its `conversation_id`."""
    run_id = await workflow_runs.start_run(db, person, workflow_id, fields, idempotency_key)
    return await workflow_runs.read_run(db, person, run_id)


@router.get("/workflows/{workflow_id}/runs")
async def list_runs(person: Caller, workflow_id: str, db: Reading, limit: Limit = 100) -> Page[ListedRun]:
    """The caller's own, newest first."""
    return Page(await workflow_runs.list_runs(db, person, workflow_id, limit), None)


@router.get("/workflow-runs/{run_id}")
async def read_run(person: Caller, run_id: str, db: Reading) -> RunView:
    return await workflow_runs.read_run(db, person, run_id)


@router.get("/workflow-runs/{run_id}/steps/{step}")
async def read_step(person: Caller, run_id: str, step: str, db: Reading, limit: Limit = 100) -> Page[StepDetail]:
    return Page(await workflow_runs.read_step(db, person, run_id, step, limit, MAX_CHARACTERS), None)
