"""Duplicates, held removals, suspected substitutes and consumers."""

import hashlib

import sqlalchemy as sa
from alembic import op

from sitecomb.core.url_secrets import redact
from sitecomb.core.urls import route_of, url_digest, url_key

revision = "0002"
down_revision = "0001"

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _root_token(url: str) -> str:
    return hashlib.blake2b(url_key(url).encode(errors="replace"), digest_size=6).hexdigest()


def _redact_sitemap_urls() -> None:
    """Format 0001 has sitemaps' URLs with their keys, and names root sitemaps by those."""
    connection = op.get_bind()
    pages = sa.table("pages", sa.column("sitemap", _TEXT), sa.column("roots", _TEXT))
    copies = sa.table("sitemaps", sa.column("final_url", _TEXT))
    urls = sa.union(*(sa.select(c).where(c.like("%?%")) for c in (pages.c.sitemap, *copies.c)))
    for url in connection.scalars(urls).all():
        if (redacted := redact(url)) != url:
            old, new = _root_token(url), _root_token(redacted)
            renamed = pages.update().values(roots=sa.func.replace(pages.c.roots, old, new))
            connection.execute(renamed.where(pages.c.roots.contains(old)))
            connection.execute(pages.update().where(pages.c.sitemap == url), {"sitemap": redacted})
            connection.execute(copies.delete().where(copies.c.final_url == url))


def upgrade() -> None:
    _redact_sitemap_urls()
    _rekey_routes()
    op.add_column("pages", sa.Column("duplicate_of", _TEXT))
    op.add_column("pages", sa.Column("held_since", sa.Double))
    op.add_column("pages", sa.Column("held_as", _TEXT))
    op.add_column("pages", sa.Column("suspect", _TEXT))
    op.add_column("pages", sa.Column("rechecks", _INTEGER))
    # Some of these are documents, which are now read.
    op.execute("UPDATE pages SET rechecks = 1 WHERE reason = 'not-text'")
    op.add_column("pages", sa.Column("lists", _TEXT))
    op.add_column("pages", sa.Column("inputs", sa.JSON))
    op.add_column("contents", sa.Column("identity", sa.LargeBinary))
    op.add_column("contents", sa.Column("sections", sa.LargeBinary))
    op.create_index("ix_contents_identity", "contents", ["site_id", "identity"])
    _add_consumers()
    _add_chunk_consumers()
    _add_history()


def _add_consumers() -> None:
    op.add_column("changes", sa.Column("body", sa.LargeBinary))
    op.create_index("ix_changes_site", "changes", ["site_id", "id"])
    has_body = sa.text("body IS NOT NULL")
    op.create_index(
        "ix_changes_body", "changes", ["site_id"], sqlite_where=has_body, postgresql_where=has_body
    )
    op.create_table(
        "positions",
        sa.Column("site_id", _INTEGER, sa.ForeignKey("sites.id"), primary_key=True),
        sa.Column("consumer", _TEXT, primary_key=True),
        sa.Column("scope", _TEXT, primary_key=True),
        sa.Column("selection", sa.JSON),
        sa.Column("comparison", _TEXT, nullable=False),
        sa.Column("served", _INTEGER, nullable=False),
        sa.Column("offered", _INTEGER, nullable=False),
        sa.Column("posted", _INTEGER, nullable=False),
        sa.Column("run", _INTEGER, nullable=False),
        sa.Column("token", _TEXT, nullable=False),
        sa.Column("deliveries", _INTEGER, nullable=False),
        sa.Column("in_doubt", sa.Boolean, nullable=False),
        sa.Column("lapsed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "content_options",
        sa.Column("hash", _TEXT, primary_key=True),
        sa.Column("options", sa.JSON, nullable=False),
    )


def _add_chunk_consumers() -> None:
    op.create_table(
        "chunk_consumers",
        sa.Column("name", _TEXT, primary_key=True),
        sa.Column("holder", _TEXT, nullable=False),
        sa.Column("lock", _TEXT, nullable=False),
    )
    op.create_table(
        "given_chunks",
        sa.Column("consumer", _TEXT, sa.ForeignKey("chunk_consumers.name"), primary_key=True),
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("site_id", _INTEGER, sa.ForeignKey("sites.id"), nullable=False),
        sa.Column("url", _TEXT, nullable=False),
        sa.Column("fetched_at", sa.Double),
        sa.Column("options_hash", _TEXT),
        sa.Column("usage", _TEXT),
        sa.Column("chunker", _TEXT, nullable=False),
        sa.Column("offered_by", _TEXT),
        sa.Column("offered", sa.LargeBinary),
        sa.Column("held", sa.LargeBinary, nullable=False),
    )


def _add_history() -> None:
    op.add_column("runs", sa.Column("counts", sa.JSON))
    op.add_column("changes", sa.Column("data", sa.JSON))
    op.create_table(
        "failures",
        sa.Column("id", _INTEGER, primary_key=True),
        sa.Column("site_id", _INTEGER, sa.ForeignKey("sites.id"), nullable=False),
        sa.Column("key", sa.LargeBinary, nullable=False),
        sa.Column("first_run", _INTEGER, nullable=False),
        sa.Column("last_run", _INTEGER, nullable=False),
        sa.Column("ended_run", _INTEGER),
        sa.Column("reason", _TEXT),
        sa.Column("error", _TEXT),
    )
    op.create_index("ix_failures_page", "failures", ["site_id", "key"])
    # The other reasons are those of pages that were skipped or removed.
    op.execute(
        """INSERT INTO failures (site_id, key, first_run, last_run, reason)
        SELECT site_id, key, run, run, reason
        FROM pages JOIN (SELECT site_id, max(id) AS run FROM runs GROUP BY site_id) AS latest
        USING (site_id)
        WHERE reason NOT IN ('gone', 'robots', 'redirect', 'unlisted', 'excluded', 'other-site',
            'not-text', 'bad-url')"""
    )


def _rekey_routes() -> None:
    """Format 0001 left a route such as `#/guide` out of its page's key."""
    connection = op.get_bind()
    query = sa.text("SELECT site_id, key, url FROM pages WHERE url LIKE :pattern")
    for site_id, key, url in connection.execute(query, {"pattern": "%#%"}).all():
        if route_of(url):
            for table in ("pages", "contents", "bodies", "changes"):
                update = f"UPDATE {table} SET key = :new WHERE site_id = :site_id AND key = :old"
                values = {"new": url_digest(url), "site_id": site_id, "old": key}
                connection.execute(sa.text(update), values)
