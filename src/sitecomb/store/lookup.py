"""Finding stored pages for a reader who has a site's name, a URL or a question."""

from collections.abc import Sequence
from urllib.parse import unquote

import sqlalchemy as sa

from sitecomb.core.urls import Origin, split, without_tracking
from sitecomb.store.pages import HAS_CONTENT, STATE, VERSION, find_page, stored_page
from sitecomb.store.rows import StoredPage
from sitecomb.store.schema import contents, pages, runs, sites


def spellings_of(origin: Origin, target: str) -> list[str]:
    """The URL on either scheme, with and without `www.`."""
    return [f"{s}://{www}{origin.site}{target}" for s in ("https", "http") for www in ("", "www.")]


def page_at(connection: sa.Connection, url: str) -> tuple[int, StoredPage] | None:
    """The page under any usual spelling of the URL, or that redirects to it, with its site's id."""
    origin, target = split(without_tracking(url))
    assert origin is not None
    route = "".join(url.partition("#")[1:])
    other = target[:-1] if target.endswith("/") else f"{target}/"
    alike = (*spellings_of(origin, target + route), *spellings_of(origin, other + route))
    for spelling in dict.fromkeys([url, *alike]):
        if found := find_page(connection, spelling):
            return found
    query = (
        sa.select(*STATE, *VERSION, pages.c.site_id)
        .select_from(pages.join(contents, HAS_CONTENT).join(sites, sites.c.id == pages.c.site_id))
        .where(sites.c.name == origin.site, pages.c.final_url == url)
    )
    row = connection.execute(query.limit(1)).first()
    return (row.site_id, stored_page(row)) if row else None


def sections_at(connection: sa.Connection, url: str) -> bytes | None:
    """The packed sections of the page with exactly that URL."""
    found = find_page(connection, url)
    return found[1].version.sections if found and found[1].version else None


def in_section(origin: Origin, section: str) -> sa.ColumnElement[bool]:
    """Pages in a folder of a site. The whole site includes those on its other hosts."""
    # URLs are stored as they were listed, with or without escapes.
    folders = [url for path in {section, unquote(section)} for url in spellings_of(origin, path)]
    # Not LIKE, which ignores case in SQLite.
    inside = [sa.func.substr(pages.c.url, 1, len(folder)) == folder for folder in folders]
    is_top = pages.c.url.in_([folder[:-1] for folder in folders])
    of_site = pages.c.site_id.in_(sa.select(sites.c.id).where(sites.c.name == origin.site))
    return of_site if section == "/" else sa.and_(of_site, sa.or_(is_top, *inside))


def count_pages(connection: sa.Connection, wanted: sa.ColumnElement[bool]) -> int:
    query = sa.select(sa.func.count()).select_from(pages.join(contents, HAS_CONTENT)).where(wanted)
    return connection.execute(query).scalar_one()


def list_pages(
    connection: sa.Connection, wanted: sa.ColumnElement[bool], after: str, limit: int
) -> Sequence[sa.Row[str, float | None, str | None]]:
    """The URL, lastmod and sitemap of each page with content, in the order of their URLs."""
    query = (
        sa.select(pages.c.url, pages.c.lastmod, pages.c.sitemap)
        .join(contents, HAS_CONTENT)
        .where(wanted, pages.c.url > after)
    )
    return connection.execute(query.order_by(pages.c.url).limit(limit)).all()


def finished_runs(
    connection: sa.Connection, origin: Origin, limit: int
) -> Sequence[sa.Row[int, float]]:
    """The number and the end of a site's runs, latest first."""
    query = (
        sa.select(runs.c.number, runs.c.finished_at)
        .join(sites)
        .where(sites.c.name == origin.site, runs.c.finished_at.is_not(None))
    )
    return connection.execute(query.order_by(runs.c.number.desc()).limit(limit)).all()
