"""Removing a deleted conversation's rows, once its rounds in flight have come back and been charged."""

import time
from collections.abc import Iterator

import sqlalchemy as sa
from sqlmodel import SQLModel, col, delete, select

from backend.chat_mode.events import open_turn
from backend.chat_mode.tables import Turn
from backend.conversations.access import lock_conversation
from backend.conversations.tables import AttachmentUse, Conversation, Message, Wording
from backend.core import jobs
from backend.core.columns import table_of
from backend.core.database import Transaction, transaction
from backend.loop.transcript import Step
from backend.task_mode.tables import Run, Subtask, Task
from backend.workflows.tables import StepRun, WorkflowRun

WAIT_SECONDS = 5
TRANSACTION_SECONDS = 0.03
ROWS_AT_ONCE = 20


async def purge(lease: jobs.Lease) -> None:
    conversation_id = lease.subject_id
    async with transaction() as db:
        await lock_conversation(db, conversation_id)
        task = await db.get(Task, conversation_id)
        if (task and task.working) or await open_turn(db, conversation_id):
            await jobs.postpone(db, lease, WAIT_SECONDS)
            return
        await jobs.fence(db, lease, step=True)
        if not await _delete_bulk(db, conversation_id):
            await jobs.postpone(db, lease, 0)  # others get the writer before the next part
            return
        await jobs.finish(db, lease)
        used = select(AttachmentUse.attachment_id).where(AttachmentUse.conversation_id == conversation_id)
        for attachment_id in (await db.exec(used)).all():
            await jobs.schedule(db, jobs.JobKind.DROP_ATTACHMENT, attachment_id)
        await db.exec(delete(Conversation).where(col(Conversation.id) == conversation_id))


async def _delete_bulk(db: Transaction, conversation_id: str) -> bool:
    """Delete steps, search terms and messages for a short while. Return whether they are all gone."""
    until = time.monotonic() + TRANSACTION_SECONDS
    for model, condition in _bulk_of(conversation_id):
        key = table_of(model).primary_key.columns
        some = sa.select(*key).where(condition).limit(ROWS_AT_ONCE).correlate(None)
        while (await db.run(delete(model).where(sa.tuple_(*key).in_(some)))).rowcount == ROWS_AT_ONCE:
            if time.monotonic() > until:
                return False
    return True


def _bulk_of(conversation_id: str) -> Iterator[tuple[type[SQLModel], sa.ColumnElement[bool]]]:
    transcripts = [
        sa.select(col(each.id)).where(col(each.conversation_id) == conversation_id) for each in (Run, Subtask, Turn)
    ]
    steps = sa.select(col(StepRun.id)).join(WorkflowRun).where(col(WorkflowRun.conversation_id) == conversation_id)
    for ids in (*transcripts, steps):
        yield Step, col(Step.transcript_id).in_(ids)
    for model in (Wording, Message):
        yield model, col(model.conversation_id) == conversation_id
