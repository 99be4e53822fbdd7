"""Alembic's entry point. The caller owns the connection and its transaction."""

from alembic import context

from sitecomb.store import schema

context.configure(
    connection=context.config.attributes["connection"], version_table=schema.version.name
)
context.run_migrations()
