"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

_SQLITE_SEARCH = (
    """CREATE VIRTUAL TABLE contents_search USING fts5(
        title, content, content = contents, content_rowid = id,
        tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    # Rarer, larger merges take a quarter off the cost of storing a page.
    "INSERT INTO contents_search (contents_search, rank) VALUES ('automerge', 16)",
    "INSERT INTO contents_search (contents_search, rank) VALUES ('crisismerge', 64)",
    """CREATE TRIGGER contents_added AFTER INSERT ON contents BEGIN
        INSERT INTO contents_search (rowid, title, content) VALUES (new.id, new.title, new.content);
    END""",
    """CREATE TRIGGER contents_deleted AFTER DELETE ON contents BEGIN
        INSERT INTO contents_search (contents_search, rowid, title, content)
        VALUES ('delete', old.id, old.title, old.content);
    END""",
)
# As in SQLite, words are stemmed and lose their accents, and none is a stop word.
_POSTGRES_SEARCH = (
    "CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION words (PARSER = default)",
    "ALTER TEXT SEARCH CONFIGURATION words ADD MAPPING FOR asciiword, word, numword WITH stems",
    "ALTER TEXT SEARCH CONFIGURATION words ADD MAPPING FOR uint, sfloat WITH simple",
    # With these marks left in, the parser would take a path or a tag for one word. `replace` is
    # several times as quick as a pattern, and `normalize` is slow enough to be worth avoiding.
    r"""CREATE FUNCTION plain(written text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
    DECLARE mark text;
    BEGIN
        FOREACH mark IN ARRAY ARRAY['/', '.', '-', '+', '@', '<', '&', '~'] LOOP
            written := replace(written, mark, ' ');
        END LOOP;
        IF written !~ '[\u00c0-\u00d6\u00d8-\u04ff\u1e00-\u1fff]' THEN
            RETURN written;
        END IF;
        RETURN normalize(regexp_replace(normalize(written, NFD), '[\u0300-\u036f]', '', 'g'), NFC);
    END $$""",
    """CREATE TABLE contents_search (
        rowid bigint PRIMARY KEY REFERENCES contents ON DELETE CASCADE, words tsvector NOT NULL
    )""",
    "CREATE INDEX ix_contents_search_words ON contents_search USING gin (words)",
    # A tsvector holds 1 MB, so a page with more distinct words is indexed by its start.
    """CREATE FUNCTION words_of(title text, content text) RETURNS tsvector
    LANGUAGE plpgsql SET search_path FROM CURRENT SET client_min_messages = warning AS $$
    BEGIN
        RETURN setweight(to_tsvector('words', plain(left(title, 10000))), 'A')
            || to_tsvector('words', plain(content));
    EXCEPTION WHEN program_limit_exceeded THEN
        RETURN words_of(title, left(content, length(content) / 2));
    END $$""",
    """CREATE FUNCTION index_content() RETURNS trigger
    LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        INSERT INTO contents_search VALUES (new.id, words_of(new.title, new.content));
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER contents_added AFTER INSERT ON contents
    FOR EACH ROW EXECUTE FUNCTION index_content()""",
)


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
    connection = op.get_bind()
    for statement in _SQLITE_SEARCH if connection.dialect.name == "sqlite" else _POSTGRES_SEARCH:
        connection.exec_driver_sql(statement)
