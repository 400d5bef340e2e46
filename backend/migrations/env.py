from alembic import context
from sqlmodel import SQLModel

from backend.migrations import of_the_schema

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    include_name=of_the_schema,
    render_as_batch=True,
    render_item=context.config.attributes.get("render_item"),
)
context.run_migrations()
