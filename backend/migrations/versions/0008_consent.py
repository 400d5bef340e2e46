"""Consent for private agents, the makers of links, heirs of removed accounts, and pictures that pages no longer show"""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# Each of them is searched when the row that it points to is deleted.
_INDEXED = (("share", "item_id"), ("embedding", "document_id"))

# Somebody else could use one of the agents for which the default entry stood, and now cannot call this one.
_TELL_OWNERS = """
INSERT INTO share (person_id, item_id, sharer, at, seen, reason)
SELECT owner_id, id, '', :now, false, 'owner_only' FROM item AS agent
WHERE kind = 'agent' AND project_id IS NULL AND trashed_at IS NULL
AND EXISTS (SELECT 1 FROM "grant" WHERE item_id = agent.id AND grantee = 'all_agents')
AND (has_credentials OR EXISTS (
    SELECT 1 FROM "grant" JOIN item AS data ON data.id = item_id
    WHERE grantee = 'agent:' || agent.id AND data.kind != 'agent' AND data.trashed_at IS NULL
) OR EXISTS (
    SELECT 1 FROM item AS data JOIN "grant" ON data.id = item_id AND grantee = 'all_agents'
    WHERE data.owner_id = agent.owner_id AND data.project_id IS NULL AND data.kind != 'agent'
    AND data.trashed_at IS NULL
))
AND EXISTS (
    SELECT 1 FROM item AS caller
    WHERE caller.kind = 'agent' AND caller.trashed_at IS NULL AND caller.id != agent.id
    AND (
        caller.project_id IN (SELECT project_id FROM membership WHERE person_id = agent.owner_id)
        OR (caller.project_id IS NULL AND caller.owner_id = agent.owner_id)
    )
    AND (caller.owner_id != agent.owner_id OR EXISTS (
        SELECT 1 FROM "grant" WHERE item_id = caller.id AND (grantee LIKE 'user:%' OR grantee IN (
            SELECT 'project:' || project_id FROM membership WHERE person_id != agent.owner_id
        ))
    ))
)
ON CONFLICT (person_id, item_id) DO UPDATE SET reason = 'owner_only', seen = false, at = excluded.at"""
_CLOSE_REMOVED_PICTURES = """
DELETE FROM embedding WHERE NOT EXISTS (
    SELECT 1 FROM document WHERE id = document_id AND markdown LIKE '%/files/' || file_id || '%'
)"""
_HAND_OVER_WHAT_WAS_LEFT = """
INSERT INTO job (subject_id, kind, due_at, stopped, deaths)
SELECT id, 'erase_account', :now, false, 0 FROM person WHERE password_hash = '' AND (
    id IN (SELECT owner_id FROM item WHERE trashed_at IS NULL) OR id IN (SELECT maker_id FROM project)
)"""


def upgrade() -> None:
    for name in ("serves_others", "has_credentials", "inherited"):
        op.add_column("item", sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("grant", sa.Column("from_all_agents", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("agent", sa.Column("instructions_version", sa.Integer(), server_default="0", nullable=False))
    op.add_column("share", sa.Column("reason", sa.String(32), server_default="shared", nullable=False))
    op.add_column("link", sa.Column("maker_id", sa.String(), nullable=True))
    op.add_column("person", sa.Column("heir_id", sa.String(), nullable=True))
    for table, column in _INDEXED:
        op.create_index(f"ix_{table}_{column}", table, [column])

    _mark_credentials()
    now = sa.bindparam("now", datetime.now(UTC), sa.DateTime(timezone=True))
    op.execute(sa.text(_TELL_OWNERS).bindparams(now))
    op.execute(sa.text(_HAND_OVER_WHAT_WAS_LEFT).bindparams(now))
    op.execute(_CLOSE_REMOVED_PICTURES)
    op.execute("DELETE FROM link")  # nothing says who made them, or which former admins copied them
    if op.get_bind().dialect.name == "postgresql":  # a later migration cannot alter a table that has checks pending
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
        op.execute("SET CONSTRAINTS ALL DEFERRED")


def _mark_credentials() -> None:
    agents = sa.table("agent", sa.column("id"), sa.column("keys", sa.JSON), sa.column("tools", sa.JSON))
    for its_id, keys, tools in op.get_bind().execute(sa.select(agents.c.id, agents.c["keys"], agents.c.tools)).all():
        if keys or any("__" in name for name in tools):
            op.execute(sa.text("UPDATE item SET has_credentials = true WHERE id = :id").bindparams(id=its_id))
