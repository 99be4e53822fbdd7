"""The public functions that read a store, with no network."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from sitecomb.core.diffs import page_diff
from sitecomb.core.errors import OptionsError
from sitecomb.core.records import Difference, Hit, Page, Period
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.content import ContentOptions
from sitecomb.options.runs import DEFAULT_DB, ChangesOptions, SearchOptions, since_timestamp
from sitecomb.store import changes as history
from sitecomb.store import fulltext
from sitecomb.store.connect import open_store
from sitecomb.store.database import Connection
from sitecomb.store.export import export_rows, stored_options
from sitecomb.store.failures import failing_pages
from sitecomb.store.pages import input_headings
from sitecomb.store.runs import period_of
from sitecomb.store.sites import find_site
from sitecomb.store.versions import past_data_names

Db = str | os.PathLike[str]


def changes(
    db: Db = DEFAULT_DB,
    *,
    site: str | None = None,
    run: int | None = None,
    after_run: int | None = None,
    since: datetime | date | str | None = None,
    keep_undone: bool | None = None,
    diff: bool = False,
) -> Iterator[Page]:
    """The pages that each site's latest run, or `run`, added, changed or removed.

    `after_run` gives the net change of each page since that run instead, with the pages whose
    changes cancel out, unless `keep_undone` is false. `since` gives the net change since a date,
    or an age such as `7d`. With `diff`, each page has a `diff`: its change as a unified diff.
    """
    options = ChangesOptions(
        run=run, after_run=after_run, since=since, keep_undone=keep_undone, diff=diff
    )
    return _changes(db, site, options)


def export(
    db: Db = DEFAULT_DB, *, site: str | None = None, removed: bool = False, **options: Any
) -> Iterator[Page]:
    """Every stored page, and with `removed` those that have been removed too.

    With any of the options of `extract`, each is converted again from its stored HTML. The
    options that are not given stay as they were in its crawl.
    """
    checked = ContentOptions.from_mapping(options)
    given = {name: getattr(checked, name) for name, value in options.items() if value is not None}
    return _export(db, site, removed, given)


def search(
    query: str, db: Db = DEFAULT_DB, *, site: str | None = None, limit: int = 10
) -> list[Hit]:
    """The stored pages that best match words and "quoted phrases", best first."""
    from sitecomb.api.best_section import add_links

    limit = SearchOptions(limit=limit).limit
    if not isinstance(query, str) or not (terms := fulltext.terms_of(query)):
        raise OptionsError(f"the query must contain a word, and {query!r} has none")
    with reading(db, site) as (connection, site_id):
        hits = fulltext.find(connection, terms, site_id, limit)
        add_links(connection, hits, terms)
    return hits


def data_columns(db: Db, site: str | None, *, past: ChangesOptions | bool = False) -> list[str]:
    """The names that stored pages have in their `data`, for a table's header.

    `past` adds those of the earlier versions: of all, or of the changes that it selects.
    """
    with reading(db, site) as (connection, site_id):
        stored = stored_options(connection, site_id).values()
        names = [name for each in stored for name in each.data_names]
        if past:
            runs = None if past is True else _runs(connection, site_id, past)
            names += past_data_names(connection, site_id, runs)
    return list(dict.fromkeys(names))


def input_columns(db: Db, site: str | None) -> list[str]:
    """The headings that stored pages have in their `input`."""
    with reading(db, site) as (connection, site_id):
        return input_headings(connection, site_id)


@contextlib.contextmanager
def report_parts(
    db: Db, site: str | None, options: ChangesOptions
) -> Iterator[tuple[Iterator[Page], Iterator[Page], Period]]:
    """From one snapshot: the changes with their diffs, the failing pages, and the runs' span."""
    with reading(db, site) as (connection, site_id):
        runs = _runs(connection, site_id, options)
        changed = _net_changes(connection, runs, dataclasses.replace(options, diff=True))
        yield changed, failing_pages(connection, runs), period_of(connection, runs)


@contextlib.contextmanager
def reading(db: Db, site: str | None) -> Iterator[tuple[Connection, int | None]]:
    with open_store(db, create=False) as store, store.reading() as connection:
        yield connection, find_site(connection, SeedUrl.parse(site).origin) if site else None


def _runs(connection: Connection, site_id: int | None, options: ChangesOptions) -> history.RunIds:
    if options.run is not None:
        return history.numbered_run(connection, options.run, site_id)
    if options.after_run is not None:
        return history.runs_after(connection, options.after_run, site_id)
    if options.since:
        return history.runs_since(since_timestamp(options.since), site_id)
    return history.latest_runs(site_id)


def _changes(db: Db, site: str | None, options: ChangesOptions) -> Iterator[Page]:
    with reading(db, site) as (connection, site_id):
        yield from changes_in(connection, site_id, options)


def changes_in(
    connection: Connection, site_id: int | None, options: ChangesOptions
) -> Iterator[Page]:
    """As `changes`, in a store that is already open."""
    return _net_changes(connection, _runs(connection, site_id, options), options)


def _net_changes(
    connection: Connection, runs: history.RunIds, options: ChangesOptions
) -> Iterator[Page]:
    is_catching_up = options.after_run is not None
    keep_undone = is_catching_up if options.keep_undone is None else options.keep_undone
    seen = sys.maxsize if keep_undone else options.after_run or 0
    for change in history.net_changes(connection, runs, seen_up_to=seen):
        page = change.page
        if change.before and page.change == "removed":
            page.title = change.before.title
        yield Difference(**page.as_record(), diff=_diff(change)) if options.diff else page


def _diff(change: history.NetChange) -> str:
    return page_diff(change.page, change.before.content if change.before else None)


def _export(db: Db, site: str | None, removed: bool, given: dict[str, Any]) -> Iterator[Page]:
    with (
        reading(db, site) as (connection, site_id),
        # The query is closed before the store, however the reading ends.
        contextlib.closing(export_rows(connection, site_id, removed=removed)) as rows,
    ):
        if given:
            from sitecomb.api.reconversion import converted_again

            yield from converted_again(connection, rows, stored_options(connection, site_id), given)
        else:
            yield from (
                row.page.record(row.site, row.run, row.change, before=row.before) for row in rows
            )
