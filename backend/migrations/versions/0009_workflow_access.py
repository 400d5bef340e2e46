"""Who wrote each version of a workflow, the items opened to it, and its owner's record of its runs"""

from typing import Any

import sqlalchemy as sa
from alembic import op

from backend.core.errors import Refusal
from backend.workflows.authorship import summarize
from backend.workflows.plan import plan_of

revision = "0009"
down_revision = "0008"


def _reference(column: str, table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{table}.id"], ondelete="CASCADE", initially="DEFERRED", deferrable=True)


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    summaries = op.create_table(
        "versionsummary",
        *_required(sa.String(), "id", "owner_id"),
        *_required(sa.JSON(), "inputs", "author_ids", "named", "unconfirmed"),
        _reference("id", "instructionsversion"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "openeditem",
        *_required(sa.String(), "workflow_id", "item_id", "owner_id"),
        *_required(sa.String(32), "level"),
        _reference("workflow_id", "agent"),
        _reference("item_id", "item"),
        sa.PrimaryKeyConstraint("workflow_id", "item_id"),
    )
    op.create_index("ix_openeditem_item_id", "openeditem", ["item_id"])
    op.create_table(
        "runrecord",
        *_required(sa.String(), "id", "workflow_id", "person_id", "conversation_id"),
        *_required(sa.Boolean(), "by_hand"),
        *_required(sa.DateTime(timezone=True), "created_at"),
        _reference("workflow_id", "agent"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runrecord_workflow_id_id", "runrecord", ["workflow_id", "id"])
    op.execute(
        "INSERT INTO runrecord (id, workflow_id, person_id, conversation_id, by_hand, created_at)"
        " SELECT id, workflow_id, person_id, conversation_id, caller = work_id AND caller_id = workflow_id, created_at"
        " FROM workflowrun"
    )
    # Earlier rounds name no run. Each goes to the latest run that its payer's workflows had going in its conversation.
    op.execute(
        "UPDATE usage SET work_id = (SELECT max(run.id) FROM workflowrun run JOIN item ON item.id = run.workflow_id"
        " WHERE run.conversation_id = usage.conversation_id AND item.owner_id = usage.person_id"
        " AND run.created_at <= usage.at AND (run.ended_at IS NULL OR run.ended_at >= usage.at))"
        " WHERE purpose = 'workflow' AND work_id IS NULL"
    )
    _summarize_versions(summaries)


def _summarize_versions(summaries: sa.Table) -> None:
    """As if each version had been saved, in turn, by its author."""
    connection = op.get_bind()
    workflows = connection.execute(sa.text("SELECT id, owner_id FROM item WHERE kind = 'workflow'")).all()
    versions = sa.text("SELECT id, author_id, instructions FROM instructionsversion WHERE agent_id = :id ORDER BY id")
    for workflow_id, owner_id in workflows:
        before = None
        for version_id, author_id, source in connection.execute(versions, {"id": workflow_id}).all():
            try:
                plan = plan_of(source)
            except Refusal:  # emptied when its owner's account was removed
                plan = plan_of("name: '-'")
            earlier = before.author_ids if before and author_id != owner_id else []
            before = summarize(version_id, plan, before, owner_id, {author_id, *earlier})
            connection.execute(summaries.insert(), before.model_dump(include=set(summaries.c.keys())))
