"""Duplicates, held removals and suspected substitutes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("pages", sa.Column("duplicate_of", _TEXT))
    op.add_column("pages", sa.Column("held_since", sa.Double))
    op.add_column("pages", sa.Column("suspect", _TEXT))
    op.add_column("pages", sa.Column("rechecks", _INTEGER))
    op.add_column("contents", sa.Column("identity", sa.LargeBinary))
    op.create_index("ix_contents_identity", "contents", ["site_id", "identity"])
