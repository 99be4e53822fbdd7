"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from sitecomb.store.search_index import create_search_index

revision = "0001"
down_revision = None

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _columns(*, nullable: bool, **types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name, kind in types.items()]


def _table(name: str, required: dict[str, Any], optional: dict[str, Any], *rules: Any) -> None:
    columns = _columns(nullable=False, **required) + _columns(nullable=True, **optional)
    op.create_table(name, *columns, *rules)


def _of_site() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["site_id"], ["sites.id"])


def upgrade() -> None:
    page_key = {"site_id": _INTEGER, "key": sa.LargeBinary}
    validators = {"etag": _TEXT, "last_modified": _TEXT}
    _table(
        "sites",
        {"id": _INTEGER, "name": _TEXT, "url": _TEXT},
        {"holder": _TEXT, "lock": _TEXT, "lied_at": sa.Double},
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    _table(
        "runs",
        {
            "id": _INTEGER,
            "site_id": _INTEGER,
            "number": _INTEGER,
            "purpose": _TEXT,
            "started_at": sa.Double,
            "pruned": sa.Boolean,
            "posted_up_to": _INTEGER,
        },
        {"finished_at": sa.Double, "webhook_token": _TEXT},
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("number"),
        sa.Index("ix_runs_site_id", "site_id"),
        sa.Index("ix_runs_finished_at", "finished_at"),
        _of_site(),
    )
    _table(
        "pages",
        {
            **page_key,
            "url": _TEXT,
            "listed": sa.Boolean,
            "roots": _TEXT,
            "alternates": sa.JSON,
            "links": sa.LargeBinary,
        },
        {
            **validators,
            "final_url": _TEXT,
            "status": _INTEGER,
            "reason": _TEXT,
            "sitemap": _TEXT,
            "lastmod": sa.Double,
            "priority": sa.Double,
            "fetched_at": sa.Double,
            "checked_at": sa.Double,
            "checked_run": _INTEGER,
            "engine": _TEXT,
        },
        sa.PrimaryKeyConstraint(*page_key),
        _of_site(),
    )
    _table(
        "contents",
        {
            "id": _INTEGER,
            **page_key,
            "fingerprint": _TEXT,
            "recipe": _TEXT,
            "title": _TEXT,
            "metadata": sa.JSON,
            "data": sa.JSON,
            "content": _TEXT,
        },
        {},
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint(*page_key),
        _of_site(),
    )
    _table(
        "bodies",
        {**page_key, "content_type": _TEXT, "robots_tags": sa.JSON, "packed": sa.LargeBinary},
        {},
        sa.PrimaryKeyConstraint(*page_key),
        _of_site(),
    )
    _table(
        "changes",
        {"id": _INTEGER, "run_id": _INTEGER, **page_key, "change": _TEXT},
        {"reason": _TEXT, "before": sa.LargeBinary},
        sa.PrimaryKeyConstraint("id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.Index("ix_changes_run_id", "run_id"),
        sa.Index("ix_changes_page", *page_key, "id"),
        _of_site(),
    )
    _table(
        "sitemaps",
        {**page_key, "final_url": _TEXT, "used_at": sa.Double},
        {**validators, "charset": _TEXT},
        sa.Column("packed", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint(*page_key),
        _of_site(),
    )
    _table("watches", {"name": _TEXT, "ran_at": sa.Double}, {}, sa.PrimaryKeyConstraint("name"))
    _table(
        "leases",
        {"host": _TEXT, "ends_at": sa.Double, "wanted": sa.Boolean},
        {"holder": _TEXT},
        sa.PrimaryKeyConstraint("host"),
    )
    create_search_index(op.get_bind())
