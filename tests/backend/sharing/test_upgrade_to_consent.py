"""What the migration that brings consent does to the data of earlier releases."""

import asyncio
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from alembic import command
from sqlalchemy.ext.asyncio import create_async_engine

from backend.migrations import alembic_config
from tests.support import servers

BLANK = {str: "", int: 0, bool: False, datetime: datetime.now(UTC)}


def fill(connection):
    """`ann` and `bob` share a project, `cat` is alone, and the account of `gone` was removed."""
    (schema := sa.MetaData()).reflect(connection)

    def add(table, /, **values):
        needed = (each for each in schema.tables[table].c if not each.nullable and each.name not in values)
        blanks = {each.name: BLANK[each.type.python_type] for each in needed}
        connection.execute(schema.tables[table].insert().values(blanks | values))

    def item(name, kind, owner, grantee, project=None):
        add("item", id=name, root_id=name, kind=kind, owner_id=owner, project_id=project)
        add("grant", item_id=name, grantee=grantee, level="view")

    def agent(name, owner, project=None, keys=(), tools=()):
        item(name, "agent", owner, "all_agents", project)
        add("agent", id=name, default_model_id="model", allowed_model_ids=[], keys=dict(keys), tools=list(tools))

    for name in ("ann", "bob", "cat", "gone"):
        add("person", id=name, email=name, password_hash="" if name == "gone" else "hash")
    add("model", id="model")
    add("project", id="project", maker_id="bob")
    for name in ("ann", "bob"):
        add("membership", person_id=name, project_id="project")
    agent("caller", "bob", "project", keys={"openai": "key"})
    agent("bare", "ann", tools=["read_document"])
    agent("with key", "ann", keys={"openai": "key"})
    agent("with mcp", "ann", tools=["crm__search"])
    agent("with data", "ann")
    agent("never reached", "cat", keys={"openai": "key"})
    item("page", "document", "ann", "agent:with data")
    add("document", id="page", markdown="![](/files/fil_shown)")
    for name in ("fil_shown", "fil_removed"):
        item(name, "file", "gone", "user:ann")
        add("embedding", file_id=name, document_id="page")
    add("link", id="link")


def upgrade(connection):
    command.upgrade(alembic_config(connection), "0007")
    fill(connection)
    connection.commit()
    command.upgrade(alembic_config(connection), "head")
    queries = {
        "credentials": "SELECT id FROM item WHERE has_credentials",
        "consented": "SELECT id FROM item WHERE serves_others",
        "told": "SELECT item_id FROM share WHERE person_id = 'ann' AND reason = 'owner_only' AND NOT seen",
        "others told": "SELECT item_id FROM share WHERE person_id != 'ann'",
        "pictures": "SELECT file_id FROM embedding",
        "links": "SELECT id FROM link",
        "to hand over": "SELECT subject_id FROM job WHERE kind = 'erase_account'",
    }
    return {name: set(connection.exec_driver_sql(query).scalars()) for name, query in queries.items()}


@pytest.fixture
def url(pytestconfig, tmp_path):
    with ExitStack() as stack:
        scaled = pytestconfig.getoption("--scaled")
        yield stack.enter_context(servers.postgresql()) if scaled else f"sqlite:///{tmp_path}/old.sqlite3"


def test_owners_are_told_where_reach_changes_and_what_was_left_open_is_closed(url):
    async def on_postgresql():
        engine = create_async_engine(url.replace("postgresql:", "postgresql+asyncpg:"), poolclass=sa.NullPool)
        async with engine.connect() as connection:
            return await connection.run_sync(upgrade)

    def on_sqlite():
        with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
            return upgrade(connection)

    assert (on_sqlite() if url.startswith("sqlite") else asyncio.run(on_postgresql())) == {
        "credentials": {"caller", "with key", "with mcp", "never reached"},
        "consented": set(),
        "told": {"with key", "with mcp", "with data"},
        "others told": set(),
        "pictures": {"fil_shown"},
        "links": set(),
        "to hand over": {"gone"},
    }
