"""Reading a whole store: to export its pages, or to copy it to another database."""

from collections.abc import Callable, Generator
from typing import Any, NamedTuple

import sqlalchemy as sa

from sitecomb.core.errors import StoreError
from sitecomb.core.records import Change
from sitecomb.store import schema
from sitecomb.store.changes import latest_runs
from sitecomb.store.database import Store, stream
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, stored_page
from sitecomb.store.rows import Extracted, StoredPage
from sitecomb.store.schema import IS_VISIBLE, changes, content_options, contents, pages, runs, sites

_COPY_BATCH = 200
_COPY_BATCH_OF_LARGE_ROWS = {schema.sitemaps: 4}


class ExportRow(NamedTuple):
    """A stored page, with its site and that site's latest run."""

    site_id: int
    site: str
    run: int
    change: Change
    """The page's outcome in that run."""
    page: StoredPage
    before: Extracted | None
    """The version that it had before that run."""


def export_rows(
    connection: sa.Connection, site_id: int | None, *, removed: bool
) -> Generator[ExportRow]:
    """The pages with content, and with `removed` those that had some, sorted by site and URL."""
    of_page = sa.and_(changes.c.site_id == pages.c.site_id, changes.c.key == pages.c.key)
    in_run = sa.select(changes.c.change).where(of_page, changes.c.run_id == runs.c.id, IS_VISIBLE)
    in_run = in_run.order_by(changes.c.id).limit(1)
    has_content = contents.c.id.is_not(None)
    wanted = has_content | sa.exists().where(of_page) if removed else has_content
    query = (
        sa.select(
            *STATE,
            *VERSION,
            pages.c.site_id,
            sites.c.url.label("site"),
            runs.c.number,
            in_run.scalar_subquery().label("change"),
            in_run.with_only_columns(changes.c.before).scalar_subquery().label("before"),
        )
        .select_from(runs.join(sites).join(pages).outerjoin(contents, HAS_CONTENT))
        .where(runs.c.id.in_(latest_runs(site_id).correlate(None)), wanted)
        .order_by(sites.c.name, pages.c.url)
    )
    for row in stream(connection, query):
        page = stored_page(row)
        change: Change = "changed" if row.change == "removed" else row.change or "unchanged"
        change, before = change if page.version else "removed", row.before
        yield ExportRow(
            row.site_id, row.site, row.number, change, page, before and Extracted.unpack(before)
        )


class StoredOptions(NamedTuple):
    """One set of content options that stored pages were converted with."""

    options: dict[str, Any] | None
    """None if release 0.1.0 converted them."""
    data_names: list[str]


def stored_options(connection: sa.Connection, site_id: int | None) -> dict[str, StoredOptions]:
    """By `options_hash`. One page of each is enough to find the keys of their `data`."""
    samples = sa.select(sa.func.min(contents.c.id)).group_by(contents.c.options_hash)
    if site_id is not None:
        samples = samples.where(contents.c.site_id == site_id)
    query = (
        sa.select(contents.c.options_hash, content_options.c.options, contents.c.data)
        .outerjoin(content_options, content_options.c.hash == contents.c.options_hash)
        .where(contents.c.id.in_(samples))
        .order_by(contents.c.id)
    )
    return {
        options_hash: StoredOptions(options, list(data))
        for options_hash, options, data in connection.execute(query)
    }


def copy_store(source: Store, target: Store, on_rows: Callable[[int, int], None]) -> dict[str, int]:
    """Copy a snapshot of `source` in one transaction, and count each table's rows.

    `on_rows` is called with the number of rows copied so far, and the total.
    """
    # Leases and locks belong to the processes that use the source.
    tables = [table for table in schema.metadata.sorted_tables if table is not schema.leases]
    with source.reading() as reading:
        counts = {t.name: _count(reading, t) for t in tables}
        with target.writing(serialized=True) as writing:
            if _count(writing, schema.sites):
                raise StoreError(f"{target.name} already holds sites; copy into a new store")
            writing.execute(schema.watches.delete())
            done = 0
            for table in tables:
                batch = _COPY_BATCH_OF_LARGE_ROWS.get(table, _COPY_BATCH)
                with reading.execute(sa.select(table).execution_options(yield_per=batch)) as result:
                    for rows in result.partitions():
                        writing.execute(
                            table.insert(),
                            [dict(zip(table.c.keys(), row, strict=True)) for row in rows],
                        )
                        on_rows(done := done + len(rows), sum(counts.values()))
                target.reset_sequence(writing, table)
            writing.execute(schema.sites.update().values(holder=None, lock=None))
    return counts


def _count(connection: sa.Connection, table: sa.Table) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
