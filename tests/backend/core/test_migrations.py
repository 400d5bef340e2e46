import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from backend.core.errors import Conflict
from backend.migrations import migrate, of_the_schema


def test_migrating_again_leaves_the_schema_that_the_tables_describe(site):
    async def differences(db):
        return await (await db.connection()).run_sync(
            lambda connection: compare_metadata(
                MigrationContext.configure(connection, opts={"include_name": of_the_schema}), SQLModel.metadata
            )
        )

    site.run(migrate())
    assert site.call(differences) == []


def test_data_from_a_newer_version_is_refused(site):
    def set_version(expression):
        site.call(lambda db: db.run(sa.text(f"UPDATE alembic_version SET version_num = {expression}")))

    set_version("'9' || version_num")
    try:
        with pytest.raises(Conflict, match="newer_data"):
            site.run(migrate())
    finally:
        set_version("substr(version_num, 2)")
