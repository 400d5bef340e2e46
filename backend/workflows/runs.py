"""Adding and ending the rows of workflow runs."""

from typing import Any

from sqlmodel import col, select, update

from backend.conversations.workplace import Workplace
from backend.core import clock
from backend.core.database import Database, Transaction
from backend.workflows.tables import RunRecord, WorkflowRun


def add_run(
    db: Transaction,
    workflow_id: str,
    version_id: str,
    inputs: dict[str, Any],
    place: Workplace,
    work_id: str,
    caller: str,
) -> WorkflowRun:
    whose: dict[str, Any] = {
        "workflow_id": workflow_id,
        "person_id": place.person.id,
        "conversation_id": place.conversation.id,
    }
    run = WorkflowRun(
        **whose, version_id=version_id, work_id=work_id, caller=caller, caller_id=place.agent.id, inputs=inputs
    )
    db.add(run)
    db.add(
        RunRecord(
            **whose, id=run.id, created_at=run.created_at, by_hand=caller == work_id and place.agent.id == workflow_id
        )
    )
    return run


async def run_called_by(db: Database, caller: str) -> WorkflowRun | None:
    return (await db.exec(select(WorkflowRun).where(WorkflowRun.caller == caller))).first()


def _unfinished(conversation_id: str, work_id: str) -> tuple[Any, ...]:
    its = col(WorkflowRun.conversation_id) == conversation_id, col(WorkflowRun.work_id) == work_id
    return *its, col(WorkflowRun.ended_at).is_(None)


async def fail_runs(db: Transaction, conversation_id: str, work_id: str, cause: str) -> None:
    """Those that a turn leaves unfinished as it fails."""
    await db.exec(
        update(WorkflowRun).where(*_unfinished(conversation_id, work_id)).values(error=cause, ended_at=clock.now())
    )


async def end_early(db: Transaction, run: WorkflowRun, cause: str, *, stopped: bool) -> None:
    """End a run, and the runs that its steps called and that are still unfinished."""
    run.error, run.stopped, run.ended_at = cause, stopped, clock.now()
    called = col(WorkflowRun.caller).startswith(f"{run.id}/", autoescape=True)
    for inner in (
        await db.exec(select(WorkflowRun).where(*_unfinished(run.conversation_id, run.work_id), called))
    ).all():
        await end_early(db, inner, cause, stopped=stopped)
