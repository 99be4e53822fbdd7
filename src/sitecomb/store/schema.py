"""The tables of the store. A change here needs a migration, and a new REVISION.

Times are seconds since the epoch. A page's `key` is the digest of its URL. A column with a
`key=` has that name in Python, and its first name in the database.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
)

from sitecomb.core.records import DIFFERENCES

# PostgreSQL rejects NUL in text, so it is escaped there, with a Unicode noncharacter.
_ESCAPE = "\uffff"


class _PostgresText(sa.TypeDecorator[str]):
    """Text that can hold NUL, as it can in SQLite."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace(_ESCAPE, _ESCAPE + "!").replace("\0", _ESCAPE + ".")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if not value or _ESCAPE not in value:
            return value
        return value.replace(_ESCAPE + ".", "\0").replace(_ESCAPE + "!", _ESCAPE)


# The "C" collation sorts as SQLite does.
Text = sa.Text().with_variant(_PostgresText(collation="C"), "postgresql")
# SQLite's INTEGER has 64 bits already, and only by that name does it number its own rows.
Integer = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


REVISION = "0002"

metadata = MetaData()


def _page_key(*, primary_key: bool) -> tuple[Column[Any], Column[Any]]:
    return (
        Column("site_id", ForeignKey("sites.id"), primary_key=primary_key, nullable=False),
        Column("key", LargeBinary, primary_key=primary_key, nullable=False),
    )


# Alembic's own table, under a name that no other program's database has.
version = Table("sitecomb_version", MetaData(), Column("version_num", Text, primary_key=True))

sites = Table(
    "sites",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("holder", Text),
    Column("lock", Text),
    Column("lied_at", Double, key="lastmod_stale_at"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False, index=True),
    Column("number", Integer, nullable=False, unique=True),
    Column("purpose", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("finished_at", Double, index=True),
    Column("pruned", Boolean, nullable=False, default=False),
    # Set by release 0.1.0 while changes wait for a webhook, with the last one that it accepted.
    Column("webhook_token", Text),
    Column("posted_up_to", Integer, nullable=False, default=0),
    Column("counts", JSON(none_as_null=True)),
)

# These columns change at every check, so they are kept apart from the large `contents`.
pages = Table(
    "pages",
    metadata,
    *_page_key(primary_key=True),
    Column("url", Text, nullable=False),
    Column("final_url", Text),
    Column("status", Integer),
    Column("reason", Text),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("links", LargeBinary, nullable=False),
    Column("listed", Boolean, nullable=False),
    Column("roots", Text, nullable=False),
    Column("sitemap", Text),
    Column("lastmod", Double),
    Column("priority", Double),
    Column("alternates", JSON, nullable=False),
    Column("fetched_at", Double),
    Column("checked_at", Double),
    Column("checked_run", Integer),
    Column("engine", Text),
    Column("duplicate_of", Text),
    Column("held_since", Double),
    Column("held_as", Text),
    Column("suspect", Text),
    Column("rechecks", Integer),
    Column("lists", Text),
    Column("inputs", JSON(none_as_null=True)),
)

contents = Table(
    "contents",
    metadata,
    Column("id", Integer, primary_key=True),
    *_page_key(primary_key=False),
    Column("fingerprint", Text, nullable=False),
    Column("recipe", Text, key="options_hash", nullable=False),
    Column("title", Text, nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("data", JSON, nullable=False),
    Column("content", Text, nullable=False),
    Column("identity", LargeBinary),
    Column("sections", LargeBinary),
    UniqueConstraint("site_id", "key"),
    Index("ix_contents_identity", "site_id", "identity"),
)

bodies = Table(
    "bodies",
    metadata,
    *_page_key(primary_key=True),
    Column("content_type", Text, nullable=False),
    Column("robots_tags", JSON, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

_HAS_BODY = sa.text("body IS NOT NULL")

# A change holds the version that it replaced, so that the current one is stored only once.
changes = Table(
    "changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False, index=True),
    *_page_key(primary_key=False),
    Column("change", Text, nullable=False),
    Column("reason", Text),
    Column("before", LargeBinary),
    # Set while a consumer's position needs it.
    Column("body", LargeBinary),
    # Of the new version, which a crawl without those columns may extract again.
    Column("data", JSON(none_as_null=True)),
    Index("ix_changes_page", "site_id", "key", "id"),
    Index("ix_changes_site", "site_id", "id"),
    Index("ix_changes_body", "site_id", sqlite_where=_HAS_BODY, postgresql_where=_HAS_BODY),
)

IS_VISIBLE = changes.c.change.in_(DIFFERENCES)
"""The other rows record a new body that was no change to its run, but may be one to a consumer."""

# A row for each series of runs in which a page failed. They are given by their ids.
failures = Table(
    "failures",
    metadata,
    Column("id", Integer, primary_key=True),
    *_page_key(primary_key=False),
    Column("first_run", Integer, nullable=False),
    Column("last_run", Integer, nullable=False),
    Column("ended_run", Integer),
    Column("reason", Text),
    Column("error", Text),
    Index("ix_failures_page", "site_id", "key"),
)

positions = Table(
    "positions",
    metadata,
    Column("site_id", ForeignKey("sites.id"), primary_key=True),
    Column("consumer", Text, primary_key=True),
    Column("scope", Text, primary_key=True),
    Column("selection", JSON),
    Column("comparison", Text, nullable=False),
    Column("served", Integer, nullable=False),
    Column("offered", Integer, nullable=False),
    Column("posted", Integer, nullable=False),
    Column("run", Integer, nullable=False),
    Column("token", Text, nullable=False),
    Column("deliveries", Integer, nullable=False),
    Column("in_doubt", Boolean, nullable=False),
    Column("lapsed", Boolean, nullable=False),
)

# The consumers of chunks, each with the process that last read its feed.
chunk_consumers = Table(
    "chunk_consumers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("lock", Text, nullable=False),
)

# The chunks that a consumer has of a page, and what they were made from. See `store/chunks.py`.
given_chunks = Table(
    "given_chunks",
    metadata,
    Column("consumer", ForeignKey("chunk_consumers.name"), primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    Column("site_id", ForeignKey("sites.id"), nullable=False),
    Column("url", Text, nullable=False),
    Column("fetched_at", Double),
    Column("options_hash", Text),
    Column("usage", Text),
    Column("chunker", Text, nullable=False),
    # Set until the reader that has this lock comes to the end of the feed.
    Column("offered_by", Text),
    Column("offered", LargeBinary),
    Column("held", LargeBinary, nullable=False),
)

# What each `options_hash` stands for. Release 0.1.0 did not record it.
content_options = Table(
    "content_options",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("options", JSON, nullable=False),
)

sitemaps = Table(
    "sitemaps",
    metadata,
    *_page_key(primary_key=True),
    Column("final_url", Text, nullable=False),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("charset", Text),
    Column("used_at", Double, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("host", Text, primary_key=True),
    Column("holder", Text),
    Column("ends_at", Double, nullable=False),
    Column("wanted", Boolean, nullable=False),
)

watches = Table(
    "watches",
    metadata,
    Column("name", Text, primary_key=True),
    Column("ran_at", Double, nullable=False),
)
