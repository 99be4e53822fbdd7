"""Whether robots.txt names the sitemaps, which is also what lets one list a whole site."""

import contextlib

from sitecomb.auditor.case import Case
from sitecomb.auditor.keys import key_of
from sitecomb.auditor.wording import quoted
from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.urls import Origin, origin_of, split, url_key
from sitecomb.net.response import StreamingResponse
from sitecomb.net.robots import Robots
from sitecomb.sitemap import AnyEntry
from sitecomb.sitemap.parser import BatchParser
from sitecomb.store.audit import SitemapRow

_GLANCED_BYTES = 2**20
_GLANCED_ENTRIES = 2000
_GLANCED_SITEMAPS = 10


def is_among(case: Case, root: SitemapRow, named: list[str]) -> bool:
    """Whether one of `named` is the root, on either scheme and with or without `www.`."""
    ours = {_place(case, root.url), _place(case, root.final_url)}
    return any(_place(case, url) in ours for url in named)


async def unannounced_roots(case: Case, is_elsewhere: bool) -> set[str]:
    """Report the roots that robots.txt is known not to lead to, and give their URLs."""
    origin, roots = case.site.search_roots[0][0], case.listings.roots()
    try:
        files = [await case.fetcher.robots(place) for place, _ in case.site.search_roots]
    except FetchError:
        return set()
    named = [url for robots in files for url in robots.sitemaps]
    _report_relative_lines(case, files[0])
    if is_elsewhere and not all(_is_on_site(case, url) for url in named):
        return set()  # Its lines name that other host too, which is the same fault.
    chosen = roots if case.site.named_sitemaps else []
    others = [url for url in named if not any(is_among(case, root, [url]) for root in chosen)]
    if case.site.named_sitemaps and others:
        case.blind_spot = case.blind_spot or "robots.txt names other sitemaps, which were not read"
    unannounced = set()
    places = {_place(case, url) for url in named}
    for root in roots:
        if not root.format or {_place(case, root.url), _place(case, root.final_url)} & places:
            continue
        if not (case.site.named_sitemaps and await _may_lead_to(case, others, root)):
            unannounced.add(root.url)
            message = f"{origin}/robots.txt has no line {quoted(f'Sitemap: {root.url}')}"
            case.findings.add("not-in-robots", root.url, root.url, message)
    if named and not (case.site.named_sitemaps or case.blind_spot):
        await _look_at_usual_place(case, origin)
    return unannounced


def _report_relative_lines(case: Case, robots: Robots) -> None:
    """We resolve them, and search engines pass over them."""
    lines = robots.sitemaps_as_written
    for url, line in dict(zip(robots.sitemaps, lines, strict=True)).items():
        if "://" not in line and url not in lines:
            message = f"{quoted(f'Sitemap: {line}')} in {robots.url} is not a full URL"
            case.findings.add("not-in-robots", url, url, message)


async def _may_lead_to(case: Case, named: list[str], root: SitemapRow) -> bool:
    """A sitemap that the user named may be the child of one that robots.txt names."""
    if len(named) > _GLANCED_SITEMAPS:
        return True
    for url in named:
        if not _is_on_site(case, url):
            return True
        children = [entry.loc for entry in await _glance(case, url) if entry.kind == "sitemap"]
        goes_on = len(children) == _GLANCED_ENTRIES or any("index" in c for c in children)
        if goes_on or is_among(case, root, children):
            return True
    return False


async def _look_at_usual_place(case: Case, origin: Origin) -> None:
    """The walk stops at what robots.txt names, and /sitemap.xml may hold more."""
    url = f"{origin}/sitemap.xml"
    if case.listings.was_read(url) or not case.entries:
        return
    for entry in await _glance(case, url, obey_robots=True):
        is_page = entry.kind == "url"
        if not (
            case.listings.has(key_of(entry.loc)) if is_page else case.listings.was_read(entry.loc)
        ):
            message = (
                f"{origin}/robots.txt has no line {quoted(f'Sitemap: {url}')},"
                f" and those that it has do not lead to {quoted(entry.loc)}"
            )
            case.findings.add("not-in-robots", url, url, message)
            case.leave_unchecked(f"{url}, which robots.txt does not name; audit that URL itself")
            case.blind_spot = f"{url} was not read"
            return


async def _glance(case: Case, url: str, *, obey_robots: bool = False) -> list[AnyEntry]:
    """A sitemap's first entries, or none if it cannot be read."""

    async def read(response: StreamingResponse) -> list[AnyEntry]:
        parser = BatchParser(
            base_url=response.url, on_problem=lambda problem: None, max_entries=_GLANCED_ENTRIES
        )
        head = await response.head(_GLANCED_BYTES)
        return [entry for batch in parser.batches(head) for entry in batch]

    with contextlib.suppress(FetchError, NotASitemap):
        return await case.fetcher.fetch(url, read, obey_robots=obey_robots)
    return []


def _is_on_site(case: Case, url: str) -> bool:
    origin = origin_of(url)
    return origin is not None and case.site.has_host(origin)


def _place(case: Case, url: str) -> tuple[str, str]:
    origin, target = split(url_key(url))
    return (case.fetcher.host_map.real(origin).site, target) if origin else ("", url)
