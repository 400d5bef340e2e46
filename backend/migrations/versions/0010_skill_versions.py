"""Skills get versions. Each existing skill's text becomes its oldest, under its present number and its owner's name."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "skillversion",
        sa.Column("skill_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("person", sa.String(), nullable=False),
        sa.Column("agent", sa.String(), nullable=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("markdown", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["skill_id"],
            ["skill.id"],
            name=op.f("fk_skillversion_skill_id"),
            ondelete="CASCADE",
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.PrimaryKeyConstraint("skill_id", "number", name=op.f("pk_skillversion")),
    )
    op.execute(
        "INSERT INTO skillversion (skill_id, number, at, person, name, markdown) "
        "SELECT skill.id, skill.version, CURRENT_TIMESTAMP, person.name, item.name, skill.markdown FROM skill "
        "JOIN item ON item.id = skill.id JOIN person ON person.id = item.owner_id"
    )
    if op.get_bind().dialect.name == "postgresql":  # a table with checks still pending cannot be altered later on
        op.execute("SET CONSTRAINTS fk_skillversion_skill_id IMMEDIATE")
