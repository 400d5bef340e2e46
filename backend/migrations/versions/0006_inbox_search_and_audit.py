"""The inbox, search, identities and the audit log"""

import sqlalchemy as sa
from alembic import op

from backend.conversations.search import hashed
from backend.core.terms import terms_of

revision = "0006"
down_revision = "0005"

_ON_SQLITE = (
    "CREATE VIRTUAL TABLE wording_index"
    " USING fts5(terms, content=wording, content_rowid=key, detail=none, columnsize=0)",
    "CREATE TRIGGER wording_added AFTER INSERT ON wording"
    " BEGIN INSERT INTO wording_index (rowid, terms) VALUES (new.key, new.terms); END",
    "CREATE TRIGGER wording_removed AFTER DELETE ON wording"
    " BEGIN INSERT INTO wording_index (wording_index, rowid, terms) VALUES ('delete', old.key, old.terms); END",
)
_ON_POSTGRESQL = (
    "CREATE INDEX wording_index ON wording"
    " USING gin ((string_to_array(terms, ' ') COLLATE \"C\")) WITH (fastupdate = off)",
)
_SETTLE = """
UPDATE task SET settled = NOT working AND due_at IS NULL AND unfinished_subtasks = 0 AND (
    COALESCE(closing, '') = 'wrote'
    OR NOT EXISTS (SELECT 1 FROM goal WHERE conversation_id = task.id AND status = 'active')
)"""
_TEXTS = """
SELECT person_id, conversation_id, number, text, at FROM message JOIN conversation ON conversation.id = conversation_id
UNION ALL SELECT person_id, id, 0, title, last_message_at FROM conversation WHERE titled
ORDER BY 5"""


def _reference(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint(
        [column], [f"{target}.id"], name=name, ondelete="CASCADE", initially="DEFERRED", deferrable=True
    )


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.String(), nullable=False) for name in names]


def _partial_index(name: str, table: str, columns: str, where: str) -> None:
    op.create_index(name, table, columns.split(), sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def upgrade() -> None:
    op.create_table(
        "auditentry",
        *_texts("id", "actor_id", "actor", "action", "subject", "detail"),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_auditentry")),
    )
    op.create_table(
        "identity",
        *_texts("issuer", "subject", "person_id"),
        _reference("identity", "person_id", "person"),
        sa.PrimaryKeyConstraint("issuer", "subject", name=op.f("pk_identity")),
    )
    op.create_index("ix_identity_person_id", "identity", ["person_id"])
    for table, name in (("conversation", "unread_at"), ("conversation", "pinned_at"), ("subtask", "started_at")):
        op.add_column(table, sa.Column(name, sa.DateTime(timezone=True), nullable=True))
    for table, name in (("person", "email_vouched"), ("run", "failed"), ("task", "settled")):
        op.add_column(table, sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("usage", sa.Column("work_id", sa.String(), nullable=True))
    op.drop_index("ix_task_person_id_waiting_since", "task")
    op.drop_index("ix_task_person_id_working", "task")
    op.create_index("ix_task_person_id_settled", "task", ["person_id", "settled"])
    for flag in ("asking", "unread_at", "pinned_at"):
        _partial_index(f"ix_conversation_{flag}", "conversation", "person_id last_message_at", f"{flag} IS NOT NULL")
    _partial_index("ix_turn_open", "turn", "conversation_id", "ended_at IS NULL")
    _index_texts()
    op.execute(_SETTLE)
    if op.get_bind().dialect.name == "postgresql":  # a later migration cannot alter a table that has checks pending
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
        op.execute("SET CONSTRAINTS ALL DEFERRED")


def _index_texts() -> None:
    wording = op.create_table(
        "wording",
        sa.Column("key", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False),
        *_texts("conversation_id", "terms"),
        sa.Column("number", sa.Integer(), nullable=False),
        _reference("wording", "conversation_id", "conversation"),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_wording")),
    )
    op.create_index("ix_wording_conversation_id", "wording", ["conversation_id"])
    for statement in _ON_SQLITE if op.get_bind().dialect.name == "sqlite" else _ON_POSTGRESQL:
        op.execute(statement)
    key = 0
    for some in op.get_bind().execute(sa.text(_TEXTS)).partitions(500):
        rows = [
            {
                "key": (key := key + 1),
                "conversation_id": its_id,
                "number": number,
                "terms": " ".join(hashed(person_id, terms_of(text))),
            }
            for person_id, its_id, number, text, _ in some
        ]
        op.get_bind().execute(wording.insert(), rows)
