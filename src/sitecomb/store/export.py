"""Reading all that a store holds."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from sitecomb.core.records import Change
from sitecomb.store.changes import latest_runs
from sitecomb.store.database import stream
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, stored_page
from sitecomb.store.rows import StoredPage
from sitecomb.store.schema import changes, contents, pages, runs, sites


class ExportRow(NamedTuple):
    site_id: int
    site: str
    run: int
    change: Change
    """What the site's latest run made of it."""
    page: StoredPage


def export_rows(
    connection: sa.Connection, site_id: int | None, *, present: bool, removed: bool
) -> Iterator[ExportRow]:
    """The pages that have content, or that once had, or both, by site and URL."""
    of_page = sa.and_(changes.c.site_id == pages.c.site_id, changes.c.key == pages.c.key)
    in_run = sa.select(changes.c.change).where(of_page, changes.c.run_id == runs.c.id)
    has_content = contents.c.id.is_not(None)
    wanted = sa.case((has_content, present), else_=sa.exists().where(of_page) & sa.literal(removed))
    query = (
        sa.select(
            *STATE,
            *VERSION,
            pages.c.site_id,
            sites.c.url.label("site"),
            runs.c.number,
            in_run.order_by(changes.c.id).limit(1).scalar_subquery().label("change"),
        )
        .select_from(runs.join(sites).join(pages).outerjoin(contents, HAS_CONTENT))
        .where(runs.c.id.in_(latest_runs(site_id).correlate(None)), wanted)
        .order_by(sites.c.name, pages.c.url)
    )
    for row in stream(connection, query):
        page = stored_page(row)
        change: Change = "changed" if row.change == "removed" else row.change or "unchanged"
        yield ExportRow(
            row.site_id, row.site, row.number, change if page.version else "removed", page
        )


def data_names(connection: sa.Connection, site_id: int | None) -> list[str]:
    """Pages of one recipe have the same columns, so one of each tells them all."""
    samples = sa.select(sa.func.min(contents.c.id)).group_by(contents.c.recipe)
    if site_id is not None:
        samples = samples.where(contents.c.site_id == site_id)
    query = sa.select(contents.c.data).where(contents.c.id.in_(samples)).order_by(contents.c.id)
    return list({name: None for data in connection.scalars(query) for name in data})
