"""First contact with a site: its scheme, where it lives, and whether it is a sitemap."""

import contextlib
import dataclasses
import re
from collections.abc import AsyncIterator
from urllib.parse import urljoin

from sitecomb.discovery.site import Site
from sitecomb.discovery.start import Start
from sitecomb.errors import FetchError, NotASitemap
from sitecomb.locations import origin_of, path_of
from sitecomb.net.addresses import Named
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.network import Network
from sitecomb.net.response import Reply
from sitecomb.options.runs import UrlsOptions
from sitecomb.report import Report
from sitecomb.sitemap import SitemapParser

_SITEMAP_FILE = re.compile(r"\.(?:xml|gz|rss|atom)$|sitemap[^/]*\.txt$", re.IGNORECASE)
# Not `certificate`: falling back to http would hand the site to whoever forged it.
_NO_HTTPS = {"connection", "tls", "timeout", "bad-response", "proxy"}
_SNIFFED_BYTES = 64 * 1024


@contextlib.asynccontextmanager
async def arrive(
    start: Start, options: UrlsOptions, report: Report, network: Network
) -> AsyncIterator[tuple[Site, Fetcher]]:
    """Find the site that the user meant, and give it with a fetcher that trusts it."""
    if start.auth and not options.auth:
        options = dataclasses.replace(options, auth=start.auth)
    fetcher = Fetcher(options, _named(start, options, network), report.summary, network.hosts)
    async with contextlib.aclosing(fetcher):
        if start.bare:
            start = await _choose_scheme(start, fetcher)
            fetcher.rename(_named(start, options, network))
        yield await _locate(start, options, fetcher), fetcher


def _named(start: Start, options: UrlsOptions, network: Network) -> Named:
    if not network.trusts_named_hosts:
        return Named()
    return Named(start.origin, filter(None, map(origin_of, options.sitemap_url)))


async def _choose_scheme(start: Start, fetcher: Fetcher) -> Start:
    try:
        await fetcher.robots(start.origin)
    except FetchError as error:
        if error.code in _NO_HTTPS:
            return Start.read(f"http://{start.origin.authority}{start.target}")
    return start


async def _locate(start: Start, options: UrlsOptions, fetcher: Fetcher) -> Site:
    if not _SITEMAP_FILE.search(path_of(start.url)) or options.sitemap_url:
        site = Site(start.origin, start.target, whole=options.whole_site)
        if options.sitemap_url:
            site.named_sitemaps = [
                url if "://" in url else urljoin(start.url, url) for url in options.sitemap_url
            ]
            return site
        await _visit_start_page(site, fetcher)
        if start.target == "/" or not _is_sitemap(site.start_page):
            return site
    site = Site(start.origin, "/", whole=True)
    site.named_sitemaps = [start.url]
    return site


async def _visit_start_page(site: Site, fetcher: Fetcher) -> None:
    await fetcher.allows(site.start_url)  # An unreachable host ends the run here.
    hops = [site.start_url]
    try:
        site.start_page = await fetcher.fetch(
            site.start_url,
            lambda response: response.whole(fetcher.options.max_page_bytes),
            on_redirect=hops.append,
        )
    except FetchError as error:
        site.start_page = error
        if error.code == "gone" and f"{site.origin}{site.section}" == site.start_url + "/":
            site.start_url += "/"  # Object stores do not redirect a folder to its index.
            return await _visit_start_page(site, fetcher)
        if error.status is None and error.code != "robots":
            return None  # Where it led could not be reached, so that is not where the site is.
    return site.moved_to(hops[-1])


def _is_sitemap(page: Reply | FetchError | None) -> bool:
    if not isinstance(page, Reply):
        return page is not None and page.code == "too-large"
    parser = SitemapParser(on_problem=lambda problem: None)
    try:
        parser.feed(page.body[:_SNIFFED_BYTES])
        parser.close()
    except NotASitemap:
        return False
    return True
