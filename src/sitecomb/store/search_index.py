"""The full-text index of `contents`, and the triggers that keep it current.

The first migration makes it too. A change here needs a migration for the stores that have it.
"""

import sqlalchemy as sa

_SQLITE = (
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
_POSTGRES = (
    "CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION words (PARSER = default)",
    "ALTER TEXT SEARCH CONFIGURATION words ADD MAPPING FOR asciiword, word, numword WITH stems",
    "ALTER TEXT SEARCH CONFIGURATION words ADD MAPPING FOR uint, sfloat WITH simple",
    # With these marks left in, the parser would take a path or a tag for one word. `replace` is
    # several times as quick as a pattern. `normalize` is slow, so it gets only lines with accents.
    r"""CREATE FUNCTION plain(written text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$
    DECLARE
        mark text;
        accents constant text := '[\u00c0-\u00d6\u00d8-\u04ff\u1e00-\u1fff]';
    BEGIN
        FOREACH mark IN ARRAY ARRAY['/', '.', '-', '+', '@', '<', '&', '~'] LOOP
            written := replace(written, mark, ' ');
        END LOOP;
        IF written !~ accents THEN
            RETURN written;
        END IF;
        RETURN string_agg(CASE WHEN line !~ accents THEN line ELSE
            normalize(regexp_replace(normalize(line, NFD), '[\u0300-\u036f]', '', 'g'), NFC)
        END, ' ') FROM string_to_table(written, E'\n') AS line;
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


def create_search_index(connection: sa.Connection) -> None:
    for statement in _SQLITE if connection.dialect.name == "sqlite" else _POSTGRES:
        connection.exec_driver_sql(statement)
