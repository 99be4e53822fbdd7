"""Ranked search of the stored pages.

The database's full-text index takes a whole run of an unspaced script for one word, and cannot
find a part of it. A query in such a script scans the pages instead.
"""

import re
import string
from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from sitecomb.core.records import Hit
from sitecomb.core.words import fold, has_unspaced_script, strip_accents
from sitecomb.store.pages import HAS_CONTENT
from sitecomb.store.schema import contents, pages, sites

T = TypeVar("T")

MAX_TERMS = 200
"""The rest of a longer query is ignored, as SQLite limits the depth of an expression."""

_TITLE_WEIGHT = 5
_SNIPPET_WORDS = 24
_SNIPPET_LEAD = 8
_SNIPPET_REACH = 50
_BY_LOG_OF_LENGTH = 1  # ts_rank's flag to divide by the logarithm of a page's length.
_TERM = re.compile(r'"([^"]+)"|(\S+)')
_PUNCTUATION = string.punctuation + "。、「」『』“”‘’"

_index = sa.table("contents_search", sa.column("rowid"), sa.column("words"))


def terms_of(query: str) -> list[str]:
    """Words and "quoted phrases". Nothing else in a query is syntax."""
    query = query.encode(errors="replace").decode().replace("\0", " ")
    terms = (phrase or word for phrase, word in _TERM.findall(query))
    return [term for term in terms if any(character.isalnum() for character in term)][:MAX_TERMS]


def find(connection: sa.Connection, terms: list[str], site_id: int | None, limit: int) -> list[Hit]:
    """The best pages that have every term, or if there are none, any term."""
    wanted = sa.true() if site_id is None else sites.c.id == site_id
    return _search(connection, terms, wanted, limit, every=True) or _search(
        connection, terms, wanted, limit, every=False
    )


def best_urls(
    connection: sa.Connection, terms: list[str], wanted: sa.ColumnElement[bool], limit: int
) -> list[str]:
    """Of the `wanted` pages that have any term, best first. Copies of a page are left out."""
    wanted &= pages.c.duplicate_of.is_(None)
    return [hit.url for hit in _search(connection, terms[:MAX_TERMS], wanted, limit, every=False)]


def _search(
    connection: sa.Connection,
    terms: list[str],
    wanted: sa.ColumnElement[bool],
    limit: int,
    *,
    every: bool,
) -> list[Hit]:
    found = sa.select(sites.c.url, pages.c.url, contents.c.title).select_from(
        contents.join(pages, HAS_CONTENT).join(sites, sites.c.id == pages.c.site_id)
    )
    look_up = _look_up_in_sqlite if connection.dialect.name == "sqlite" else _look_up_in_postgres
    search = _scan if has_unspaced_script(fold(" ".join(terms))) else look_up
    return search(connection, found.where(wanted).limit(limit), terms, every)


def _sqlite_matches(terms: list[str], every: bool) -> sa.ColumnElement[bool]:
    quoted = ('"' + term.replace('"', '""') + '"' for term in terms)
    return sa.literal_column(_index.name).bool_op("MATCH")(
        (" AND " if every else " OR ").join(quoted)
    )


def _postgres_matches(terms: list[str], every: bool) -> sa.ColumnElement[bool]:
    return _index.c.words.bool_op("@@")(_tsquery(terms, every))


def _tsquery(terms: list[str], every: bool) -> sa.ColumnElement[str]:
    """`search_index` defines the configuration `words` and the function `plain`."""
    words: sa.ColumnElement[str] = sa.literal_column("'words'")
    phrases = [sa.func.phraseto_tsquery(words, sa.func.plain(term)) for term in terms]
    return _joined(sa.func.tsquery_and if every else sa.func.tsquery_or, phrases)


def _look_up_in_sqlite(
    connection: sa.Connection, found: sa.Select[str, str, str], terms: list[str], every: bool
) -> list[Hit]:
    index: sa.ColumnClause[str] = sa.literal_column(_index.name)
    score = -sa.func.bm25(index, _TITLE_WEIGHT, 1)
    query = (
        found.add_columns(sa.func.snippet(index, 1, "", "", "…", _SNIPPET_WORDS), score)
        .join(_index, _index.c.rowid == contents.c.id)
        .where(_sqlite_matches(terms, every))
        .order_by(score.desc(), pages.c.url)
    )
    return [
        Hit(site, url, title, " ".join(snippet.split()), score)
        for site, url, title, snippet, score in connection.execute(query)
    ]


def _look_up_in_postgres(
    connection: sa.Connection, found: sa.Select[str, str, str], terms: list[str], every: bool
) -> list[Hit]:
    weights: sa.ColumnElement[str] = sa.literal_column(f"'{{{1 / _TITLE_WEIGHT}, 0, 0, 1}}'")
    # Ranked by AND, a page is judged only by how near the words are to each other.
    any_phrase = _tsquery(terms, every=False)
    score = sa.func.ts_rank(weights, _index.c.words, any_phrase, _BY_LOG_OF_LENGTH).label("score")
    best = (
        found.add_columns(contents.c.content, score)
        .join(_index, _index.c.rowid == contents.c.id)
        .where(_postgres_matches(terms, every))
        .order_by(score.desc(), pages.c.url)
    )
    stems = connection.scalar(
        sa.select(sa.func.tsvector_to_array(sa.func.words_of("", " ".join(terms))))
    )
    # A stem is the start of its words, but for a last y that has become i.
    starts = [stem[:-1] if len(stem) > 3 and stem.endswith("i") else stem for stem in stems]
    return [
        Hit(site, url, title, _words_around(content, starts), score)
        for site, url, title, content, score in connection.execute(best)
    ]


def _joined(join: Callable[[T, T], T], parts: list[T]) -> T:
    """Join as a balanced tree, since a long chain would be nested too deeply to compile."""
    half = len(parts) // 2
    return join(_joined(join, parts[:half]), _joined(join, parts[half:])) if half else parts[0]


def _words_around(content: str, starts: list[str]) -> str:
    """The snippet with the most different words that begin with one of `starts`."""
    words = content.split()
    starts = [strip_accents(start) for start in starts]
    pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, starts))})")
    found = [
        (at, start)
        for at, word in enumerate(words)
        for start in pattern.findall(strip_accents(word.lower()))
    ]

    def variety(first: int) -> int:
        reach = found[first][0] + _SNIPPET_WORDS - _SNIPPET_LEAD
        return len({start for at, start in found[first : first + _SNIPPET_WORDS] if at < reach})

    at = found[max(range(len(found)), key=variety)][0] if found else 0
    start = max(0, min(at - _SNIPPET_LEAD, len(words) - _SNIPPET_WORDS))
    end = start + _SNIPPET_WORDS
    return "…" * (start > 0) + " ".join(words[start:end]) + "…" * (end < len(words))


def _scan(
    connection: sa.Connection, found: sa.Select[str, str, str], terms: list[str], every: bool
) -> list[Hit]:
    """Read every page for the terms as substrings, and rank by how often they occur.

    A match in the index counts too, so that the query's other words are still stemmed.
    """
    matches = _sqlite_matches if connection.dialect.name == "sqlite" else _postgres_matches
    counts = []
    for term in terms:
        is_indexed = contents.c.id.in_(sa.select(_index.c.rowid).where(matches([term], every)))
        counts.append(sum(map(_occurrences, _spellings(term)), sa.case((is_indexed, 1), else_=0)))
    # As in BM25, each further occurrence adds less.
    score = sum((1 - 2.0 / (n + 2) for n in counts), sa.literal(0.0)).label("score")
    has_terms = (sa.and_ if every else sa.or_)(*(n > 0 for n in counts))
    query = found.add_columns(contents.c.content, score).where(has_terms)
    substrings = [spelling for term in terms for spelling in _spellings(term)]
    return [
        Hit(site, url, title, _around(content, substrings), score)
        for site, url, title, content, score in connection.execute(
            query.order_by(score.desc(), pages.c.url)
        )
    ]


def _spellings(term: str) -> list[str]:
    """Pages are stored unfolded, so a term is looked for both as typed and folded."""
    folded = fold(term)
    if has_unspaced_script(folded):
        folded = folded.strip(_PUNCTUATION)
    return list(filter(None, dict.fromkeys((term.lower(), folded))))


def _occurrences(substring: str) -> sa.ColumnElement[float]:
    def count(column: sa.ColumnElement[str]) -> sa.ColumnElement[float]:
        has_case = substring != substring.upper()
        without = sa.func.replace(sa.func.lower(column) if has_case else column, substring, "")
        return (sa.func.length(column) - sa.func.length(without)) / float(len(substring))

    return _TITLE_WEIGHT * count(contents.c.title) + count(contents.c.content)


def _around(content: str, terms: list[str]) -> str:
    match = re.search("|".join(map(re.escape, terms)), content, re.IGNORECASE)
    at = match.start() if match else 0
    start, end = max(0, at - _SNIPPET_REACH), at + _SNIPPET_REACH
    return "…" * (start > 0) + " ".join(content[start:end].split()) + "…" * (end < len(content))
