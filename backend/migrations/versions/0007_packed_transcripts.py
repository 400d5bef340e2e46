"""A transcript's steps as bytes, so that long ones can be compressed"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    with op.batch_alter_table("step") as step:
        step.alter_column(
            "body", existing_type=sa.JSON(), type_=sa.LargeBinary(), postgresql_using="convert_to(body::text, 'UTF8')"
        )
