"""Schedules"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _reference(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint(
        [column], [f"{target}.id"], name=name, ondelete="CASCADE", initially="DEFERRED", deferrable=True
    )


def upgrade() -> None:
    op.create_table(
        "schedule",
        *(
            sa.Column(name, sa.String(), nullable=False)
            for name in ("id", "person_id", "agent_id", "text", "cron", "time_zone")
        ),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("paused", "failed")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("resumed_after", "firings")),
        _reference("schedule", "person_id", "person"),
        _reference("schedule", "agent_id", "agent"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_schedule")),
    )
    op.create_index("ix_schedule_person_id", "schedule", ["person_id"])
    op.create_table(
        "firing",
        sa.Column("schedule_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("conversation_id", sa.String(), nullable=True),
        sa.Column("refusal", sa.String(), nullable=True),
        _reference("firing", "schedule_id", "schedule"),
        sa.PrimaryKeyConstraint("schedule_id", "number", name=op.f("pk_firing")),
    )
