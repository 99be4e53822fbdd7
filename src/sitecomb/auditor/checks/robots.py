"""Checks the Sitemap lines of robots.txt. Only a sitemap named there may list the whole site."""

import contextlib

from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import quoted
from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.urls import Origin, origin_of, split, url_key
from sitecomb.net.response import StreamingResponse
from sitecomb.net.robots import Robots
from sitecomb.sitemap import AnyEntry
from sitecomb.sitemap.parser import BatchParser
from sitecomb.store.scratch.audit import SitemapRow, audit_key

# Bounds on previewing sitemaps outside the audit. One that might lead further counts as doing so.
_MAX_PREVIEW_BYTES = 2**20
_MAX_PREVIEW_ENTRIES = 2000
_MAX_PREVIEWS = 10


def names_root(context: AuditContext, root: SitemapRow, named: list[str]) -> bool:
    """Whether one of `named` is the root, on either scheme and with or without `www.`."""
    ours = {_site_and_target(context, root.url), _site_and_target(context, root.final_url)}
    return any(_site_and_target(context, url) in ours for url in named)


async def check_sitemap_lines(context: AuditContext, is_elsewhere: bool) -> set[str]:
    """Report the roots that robots.txt is known not to lead to, and return their URLs."""
    origin, roots = context.origin, context.listings.roots()
    try:
        files = [await context.fetcher.robots(place) for place, _ in context.site.search_roots]
    except FetchError:
        return set()
    named = [url for robots in files for url in robots.sitemaps]
    _report_relative_lines(context, files[0])
    if is_elsewhere and not all(_is_on_site(context, url) for url in named):
        return set()  # The lines name the other host too, and `other-host` covers that.
    chosen = roots if context.site.named_sitemaps else []
    others = [url for url in named if not any(names_root(context, root, [url]) for root in chosen)]
    if context.site.named_sitemaps and others:
        context.coverage_gap = (
            context.coverage_gap or "robots.txt names other sitemaps, which were not read"
        )
    undeclared = set()
    places = {_site_and_target(context, url) for url in named}
    for root in roots:
        if (
            not root.format
            or {_site_and_target(context, root.url), _site_and_target(context, root.final_url)}
            & places
        ):
            continue
        if not (context.site.named_sitemaps and await _may_lead_to(context, others, root)):
            undeclared.add(root.url)
            message = f"{origin}/robots.txt has no line {quoted(f'Sitemap: {root.url}')}"
            context.findings.add("not-in-robots", root.url, root.url, message)
    if named and not (context.site.named_sitemaps or context.coverage_gap):
        await _check_default_sitemap(context, origin)
    return undeclared


def _report_relative_lines(context: AuditContext, robots: Robots) -> None:
    """We resolve a relative URL, but search engines ignore the line."""
    lines = robots.sitemaps_as_written
    for url, line in dict(zip(robots.sitemaps, lines, strict=True)).items():
        if "://" not in line and url not in lines:
            message = f"{quoted(f'Sitemap: {line}')} in {robots.url} is not a full URL"
            context.findings.add("not-in-robots", url, url, message)


async def _may_lead_to(context: AuditContext, named: list[str], root: SitemapRow) -> bool:
    """A sitemap that the user named may be the child of one that robots.txt names."""
    if len(named) > _MAX_PREVIEWS:
        return True
    for url in named:
        if not _is_on_site(context, url):
            return True
        children = [entry.loc for entry in await _preview(context, url) if entry.kind == "sitemap"]
        goes_on = len(children) == _MAX_PREVIEW_ENTRIES or any("index" in c for c in children)
        if goes_on or names_root(context, root, children):
            return True
    return False


async def _check_default_sitemap(context: AuditContext, origin: Origin) -> None:
    """Discovery stops at the sitemaps that robots.txt names, but /sitemap.xml may list more."""
    url = f"{origin}/sitemap.xml"
    if context.listings.was_read(url) or not context.entries:
        return
    for entry in await _preview(context, url, obey_robots=True):
        is_page = entry.kind == "url"
        if not (
            context.listings.has(audit_key(entry.loc))
            if is_page
            else context.listings.was_read(entry.loc)
        ):
            message = (
                f"{origin}/robots.txt has no line {quoted(f'Sitemap: {url}')},"
                f" and its other lines do not lead to {quoted(entry.loc)}"
            )
            context.findings.add("not-in-robots", url, url, message)
            context.note_unchecked(f"{url}, which robots.txt does not name; audit that URL itself")
            context.coverage_gap = f"{url} was not read"
            return


async def _preview(context: AuditContext, url: str, *, obey_robots: bool = False) -> list[AnyEntry]:
    """A sitemap's first entries, or none if it cannot be read."""

    async def read(response: StreamingResponse) -> list[AnyEntry]:
        parser = BatchParser(
            base_url=response.url, on_problem=lambda problem: None, max_entries=_MAX_PREVIEW_ENTRIES
        )
        head = await response.head(_MAX_PREVIEW_BYTES)
        return [entry for batch in parser.batches(head) for entry in batch]

    with contextlib.suppress(FetchError, NotASitemap):
        return await context.fetcher.fetch(url, read, obey_robots=obey_robots)
    return []


def _is_on_site(context: AuditContext, url: str) -> bool:
    origin = origin_of(url)
    return origin is not None and context.site.has_host(origin)


def _site_and_target(context: AuditContext, url: str) -> tuple[str, str]:
    origin, target = split(url_key(url))
    return (context.fetcher.host_map.real(origin).site, target) if origin else ("", url)
