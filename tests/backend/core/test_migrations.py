import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from backend.core.errors import Conflict
from backend.migrations import alembic_config, migrate, of_the_schema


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


def test_pages_from_before_versions_keep_their_tree_and_get_a_first_version(tmp_path):
    rows = [
        "INSERT INTO item (id, kind, name, owner_id, root_id, sealed) VALUES"
        " ('top', 'document', '頂', 'usr', 'top', 0), ('child', 'document', '子', 'usr', 'top', 0)",
        "INSERT INTO document (id, parent_id, creator_id, created_at, markdown) VALUES"
        " ('top', NULL, 'usr', '2027-01-01', '甲😀'), ('child', 'top', 'usr', '2027-01-01', '')",
    ]
    engine = sa.create_engine(f"sqlite:///{tmp_path}/old.sqlite3", poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys=ON")
        command.upgrade(alembic_config(connection), "0001")
        person = sa.Table("person", sa.MetaData(), autoload_with=connection)
        needed = [each.name for each in person.c if not each.nullable and each.name not in ("id", "name")]
        someone = f"INSERT INTO person (id, name, {', '.join(needed)}) VALUES ('usr', '林'{', 0' * len(needed)})"
        for row in (someone, *rows):
            connection.exec_driver_sql(row)
        command.upgrade(alembic_config(connection), "head")
        pages = connection.exec_driver_sql(
            "SELECT item.id, parent_id, markdown, person, length FROM item JOIN document USING (id)"
            " JOIN documentversion ON document_id = id ORDER BY 1"
        )
        assert pages.all() == [("child", "top", "", "林", 0), ("top", None, "甲😀", "林", 2)]
