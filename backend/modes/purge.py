"""Removing a deleted conversation's rows, once its rounds in flight have come back and been charged."""

import sqlalchemy as sa
from sqlmodel import col, delete, select

from backend.chat_mode.events import open_turn
from backend.chat_mode.tables import Turn
from backend.conversations.access import lock_conversation
from backend.conversations.tables import AttachmentUse, Conversation
from backend.core import jobs
from backend.core.database import transaction
from backend.loop.transcript import delete_transcripts
from backend.task_mode.tables import Run, Subtask, Task
from backend.workflows.tables import StepRun, WorkflowRun

WAIT_SECONDS = 5


async def purge(lease: jobs.Lease) -> None:
    conversation_id = lease.subject_id
    async with transaction() as db:
        await lock_conversation(db, conversation_id)
        task = await db.get(Task, conversation_id)
        if (task and task.working) or await open_turn(db, conversation_id):
            await jobs.postpone(db, lease, WAIT_SECONDS)
            return
        await jobs.finish(db, lease)
        for table in (Run, Subtask, Turn):
            await delete_transcripts(db, sa.select(col(table.id)).where(col(table.conversation_id) == conversation_id))
        steps = sa.select(col(StepRun.id)).join(WorkflowRun).where(col(WorkflowRun.conversation_id) == conversation_id)
        await delete_transcripts(db, steps)
        used = select(AttachmentUse.attachment_id).where(AttachmentUse.conversation_id == conversation_id)
        for attachment_id in (await db.exec(used)).all():
            await jobs.schedule(db, jobs.JobKind.DROP_ATTACHMENT, attachment_id)
        await db.exec(delete(Conversation).where(col(Conversation.id) == conversation_id))
