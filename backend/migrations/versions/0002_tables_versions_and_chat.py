"""Tables, versions of pages, pictures, and what a chat needs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "sheet",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("shown", sa.JSON(), nullable=False),
        sa.Column("keys_used", sa.Integer(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sheet")),
    )
    op.create_table(
        "datatable",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("sheet_id", sa.String(), nullable=False),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["id"], ["item.id"], name=op.f("fk_datatable_id"), ondelete="CASCADE", initially="DEFERRED", deferrable=True
        ),
        sa.ForeignKeyConstraint(
            ["sheet_id"],
            ["sheet.id"],
            name=op.f("fk_datatable_sheet_id"),
            ondelete="NO ACTION",
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_datatable")),
    )
    with op.batch_alter_table("datatable", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_datatable_sheet_id"), ["sheet_id"], unique=False)

    op.create_table(
        "tablechange",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("table_id", sa.String(), nullable=False),
        sa.Column("sheet_id", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("agent", sa.String(), nullable=True),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("is_undo", sa.Boolean(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("after", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["table_id"],
            ["datatable.id"],
            name=op.f("fk_tablechange_table_id"),
            ondelete="CASCADE",
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tablechange")),
    )
    with op.batch_alter_table("tablechange", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_tablechange_table_id_id"), ["table_id", "id"], unique=False)

    # Not in batches: SQLite would copy the table and drop the old one, and with it every row that points to it.
    for table, column in [
        ("attachment", sa.Column("pictures", sa.JSON())),
        ("attachment", sa.Column("warning", sa.String())),
        ("card", sa.Column("frozen", sa.JSON())),
        ("card", sa.Column("restored", sa.Boolean(), server_default=sa.false(), nullable=False)),
        ("item", sa.Column("parent_id", sa.String())),
        ("message", sa.Column("steps", sa.JSON())),
        ("message", sa.Column("replaced", sa.Boolean(), server_default=sa.false(), nullable=False)),
        ("model", sa.Column("temperature", sa.Float())),
        ("model", sa.Column("sees_pictures", sa.Boolean())),
        ("run", sa.Column("cuts", sa.Integer())),
        ("turn", sa.Column("earlier_steps", sa.Integer())),
        ("turn", sa.Column("room", sa.Integer())),
    ]:
        op.add_column(table, column)
    op.create_index(op.f("ix_item_parent_id"), "item", ["parent_id"])
    op.execute("UPDATE item SET parent_id = (SELECT parent_id FROM document WHERE document.id = item.id)")
    with op.batch_alter_table("document") as batch_op:
        batch_op.drop_index(batch_op.f("ix_document_parent_id"))
        batch_op.drop_constraint(batch_op.f("fk_document_parent_id"), type_="foreignkey")
        batch_op.drop_column("parent_id")

    op.create_table(
        "documentversion",
        sa.Column("document_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("agent", sa.String(), nullable=True),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("removed", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_id"],
            ["document.id"],
            name=op.f("fk_documentversion_document_id"),
            ondelete="CASCADE",
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.PrimaryKeyConstraint("document_id", "number", name=op.f("pk_documentversion")),
    )
    op.execute(
        "INSERT INTO documentversion (document_id, number, at, person, title, start, length, removed) "
        "SELECT document.id, 1, document.created_at, person.name, item.name, 0, length(markdown), '' FROM document "
        "JOIN item ON item.id = document.id JOIN person ON person.id = document.creator_id"
    )
