"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SEARCH_INDEX = (
    """CREATE VIRTUAL TABLE contents_search USING fts5(
        title, content, content = contents, content_rowid = id,
        tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    """CREATE TRIGGER contents_added AFTER INSERT ON contents BEGIN
        INSERT INTO contents_search (rowid, title, content) VALUES (new.id, new.title, new.content);
    END""",
    """CREATE TRIGGER contents_deleted AFTER DELETE ON contents BEGIN
        INSERT INTO contents_search (contents_search, rowid, title, content)
        VALUES ('delete', old.id, old.title, old.content);
    END""",
)


def _columns(*, nullable: bool, **types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name, kind in types.items()]


def _table(name: str, required: dict[str, Any], optional: dict[str, Any], *rules: Any) -> None:
    columns = _columns(nullable=False, **required) + _columns(nullable=True, **optional)
    op.create_table(name, *columns, *rules)


def _of_site() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["site_id"], ["sites.id"])


def upgrade() -> None:
    page_key = {"site_id": sa.Integer, "key": sa.LargeBinary}
    validators = {"etag": sa.Text, "last_modified": sa.Text}
    _table(
        "sites",
        {"id": sa.Integer, "name": sa.Text, "url": sa.Text},
        {"holder": sa.Text, "lock": sa.Text, "lied_at": sa.Double},
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    _table(
        "runs",
        {
            "id": sa.Integer,
            "site_id": sa.Integer,
            "number": sa.Integer,
            "purpose": sa.Text,
            "started_at": sa.Double,
            "pruned": sa.Boolean,
            "posted_up_to": sa.Integer,
        },
        {"finished_at": sa.Double, "webhook_token": sa.Text},
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("number"),
        sa.Index("ix_runs_site_id", "site_id"),
        _of_site(),
    )
    _table(
        "pages",
        {
            **page_key,
            "url": sa.Text,
            "listed": sa.Boolean,
            "roots": sa.Text,
            "alternates": sa.JSON,
            "links": sa.LargeBinary,
        },
        {
            **validators,
            "final_url": sa.Text,
            "status": sa.Integer,
            "reason": sa.Text,
            "sitemap": sa.Text,
            "lastmod": sa.Double,
            "priority": sa.Double,
            "fetched_at": sa.Double,
            "checked_at": sa.Double,
            "checked_run": sa.Integer,
            "engine": sa.Text,
        },
        sa.PrimaryKeyConstraint(*page_key),
        _of_site(),
    )
    _table(
        "contents",
        {
            "id": sa.Integer,
            **page_key,
            "fingerprint": sa.Text,
            "recipe": sa.Text,
            "title": sa.Text,
            "metadata": sa.JSON,
            "data": sa.JSON,
            "content": sa.Text,
        },
        {},
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint(*page_key),
        _of_site(),
    )
    _table(
        "bodies",
        {**page_key, "content_type": sa.Text, "robots_tags": sa.JSON, "packed": sa.LargeBinary},
        {},
        sa.PrimaryKeyConstraint(*page_key),
        _of_site(),
    )
    _table(
        "changes",
        {"id": sa.Integer, "run_id": sa.Integer, **page_key, "change": sa.Text},
        {"reason": sa.Text, "before": sa.LargeBinary},
        sa.PrimaryKeyConstraint("id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.Index("ix_changes_run_id", "run_id"),
        sa.Index("ix_changes_page", *page_key, "id"),
        _of_site(),
    )
    _table(
        "sitemaps",
        {**page_key, "final_url": sa.Text, "used_at": sa.Double},
        {**validators, "charset": sa.Text},
        sa.Column("packed", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint(*page_key),
        _of_site(),
    )
    _table("watches", {"name": sa.Text, "ran_at": sa.Double}, {}, sa.PrimaryKeyConstraint("name"))
    for statement in _SEARCH_INDEX:
        op.execute(statement)
