"""What came of an approved card. One that an earlier release ran keeps showing only that it was approved"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("card", sa.Column("results", sa.JSON(), nullable=True))
    op.add_column("card", sa.Column("alerts_person_id", sa.String(), nullable=True))
    alerting = sa.text("alerts_person_id IS NOT NULL")
    op.create_index(
        "ix_card_alerts_person_id", "card", ["alerts_person_id"], sqlite_where=alerting, postgresql_where=alerting
    )
