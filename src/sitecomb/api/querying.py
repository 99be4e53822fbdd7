"""The public functions that read a store, with no network."""

import collections
import contextlib
import difflib
import os
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from sitecomb.core.errors import ExtractError, OptionsError
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Difference, Hit, Page
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.content import ContentOptions
from sitecomb.options.runs import DEFAULT_DB, ChangesOptions, SearchOptions
from sitecomb.store import changes as history
from sitecomb.store import fulltext
from sitecomb.store.connect import open_store
from sitecomb.store.database import Connection
from sitecomb.store.export import ExportRow, data_names, export_rows
from sitecomb.store.pages import stored_body
from sitecomb.store.sites import find_site

if TYPE_CHECKING:
    from sitecomb.content.document import Document
    from sitecomb.crawler.converter import Converter

Db = str | os.PathLike[str]


def changes(
    db: Db = DEFAULT_DB,
    *,
    site: str | None = None,
    run: int | None = None,
    after_run: int | None = None,
    keep_undone: bool = False,
    diff: bool = False,
) -> Iterator[Page]:
    """The pages that each site's latest run, or `run`, added, changed or removed.

    `after_run` gives the net change of each page since that run instead, and `keep_undone` the
    pages whose changes cancel out too. With `diff`, each page has a `diff`: its change as a
    unified diff.
    """
    options = ChangesOptions(run=run, after_run=after_run, keep_undone=keep_undone, diff=diff)
    return _changes(db, site, options)


def export(
    db: Db = DEFAULT_DB, *, site: str | None = None, removed: bool = False, **options: Any
) -> Iterator[Page]:
    """Every stored page, and with `removed` those that have been removed too.

    With any of the options of `extract`, each is converted again from its stored HTML.
    """
    return _export(db, site, removed, ContentOptions.from_mapping(options) if options else None)


def search(
    query: str, db: Db = DEFAULT_DB, *, site: str | None = None, limit: int = 10
) -> list[Hit]:
    """The stored pages that best match words and "quoted phrases", best first."""
    limit = SearchOptions(limit=limit).limit
    if not isinstance(query, str) or not (terms := fulltext.terms_of(query)):
        raise OptionsError(f"the query must contain a word, and {query!r} has none")
    with _reading(db, site) as (connection, site_id):
        return fulltext.find(connection, terms, site_id, limit)


def removed_pages(db: Db, site: str) -> Iterator[Page]:
    """Every page that was ever removed, for a markdown tree that may have missed some runs."""
    with _reading(db, site) as (connection, site_id):
        for row in export_rows(connection, site_id, present=False, removed=True):
            yield row.page.record(row.site, row.run, row.change)


def data_columns(db: Db, site: str | None) -> list[str]:
    """The names that stored pages have in their `data`, for a table's header."""
    with _reading(db, site) as (connection, site_id):
        return data_names(connection, site_id)


@contextlib.contextmanager
def _reading(db: Db, site: str | None) -> Iterator[tuple[Connection, int | None]]:
    with open_store(db, create=False) as store, store.reading() as connection:
        yield connection, find_site(connection, SeedUrl.parse(site).origin) if site else None


def _changes(db: Db, site: str | None, options: ChangesOptions) -> Iterator[Page]:
    with _reading(db, site) as (connection, site_id):
        runs: history.RunIds = history.latest_runs(site_id)
        if options.run is not None:
            runs = history.numbered_run(connection, options.run, site_id)
        if options.after_run is not None:
            runs = history.runs_after(connection, options.after_run, site_id)
        seen = sys.maxsize if options.keep_undone else options.after_run or 0
        for change in history.net_changes(connection, runs, seen_up_to=seen):
            page = change.page
            if change.before and page.change == "removed":
                page.title = change.before.title
            yield Difference(**page.as_record(), diff=_diff(change)) if options.diff else page


def _diff(change: history.NetChange) -> str:
    def lines(title: str | None, data: dict[str, Any], content: str | None) -> list[str]:
        fields = [f"{name}: {value}" for name, value in {"title": title, **data}.items()]
        return [] if content is None else [*fields, "", *content.split("\n")]

    page, before = change.page, change.before
    old = lines(before.title, before.data, before.content) if before else []
    new = lines(page.title, page.data, page.content)
    return "\n".join(difflib.unified_diff(old, new, page.url, page.url, lineterm=""))


def _export(
    db: Db, site: str | None, removed: bool, options: ContentOptions | None
) -> Iterator[Page]:
    with contextlib.closing(_stored_rows(db, site, removed)) as rows:
        if options:
            yield from _converted_again(rows, options)
        else:
            yield from (row.page.record(row.site, row.run, row.change) for _, row in rows)


def _stored_rows(
    db: Db, site: str | None, removed: bool
) -> Generator[tuple[Connection, ExportRow]]:
    """Only the loop refers to the query, so it is closed before the store, however reading ends."""
    with _reading(db, site) as (connection, site_id):
        for row in export_rows(connection, site_id, present=True, removed=removed):
            yield connection, row


def _converted_again(
    held: Iterator[tuple[Connection, ExportRow]], options: ContentOptions
) -> Iterator[Page]:
    from sitecomb.crawler.converter import Converter
    from sitecomb.pages.workers import Workers

    ahead = collections.deque[tuple[ExportRow, "Future[Document] | None"]]()
    with contextlib.closing(Workers()) as workers:
        converter = Converter(workers, options)
        for connection, holding in held:
            state, version, conversion = holding.page.state, holding.page.version, None
            if version and version.options_hash != converter.options_hash:
                body = stored_body(connection, holding.site_id, state.key)
                conversion = converter.convert_again(state.final_url or state.url, body)
            ahead.append((holding, conversion))
            if len(ahead) > 4 * workers.size:
                yield _record(converter, *ahead.popleft())
        yield from (_record(converter, *pair) for pair in ahead)


def _record(
    converter: "Converter", holding: ExportRow, conversion: "Future[Document] | None"
) -> Page:
    page = holding.page
    try:
        if conversion:
            page.version = converter.extracted(conversion.result())
    except ExtractError as error:
        page.state.reason = Reason.CONVERSION.value
        return page.record(holding.site, holding.run, "failed", str(error))
    return page.record(holding.site, holding.run, holding.change)
