"""What a site is: its hosts, and the section that a path narrows it to."""

import contextlib
import dataclasses
import re
from collections.abc import AsyncIterator, Sequence

from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.host_map import HostMap
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, even_escapes, origin_of, path_of, split
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.challenges import refuse_challenge
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response
from sitecomb.net.session import Session
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.fields import InvalidOption
from sitecomb.options.runs import UrlsOptions
from sitecomb.sitemap import SitemapParser

# Other endings are as likely a folder: /docs/3.11, /packages/vue.js.
_PAGE_FILE = re.compile(
    r"[^/]*\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi|md|txt|pdf)$", re.IGNORECASE
)


def section_of(path: str) -> str:
    """`/docs`, `/docs/` and `/docs/index.html` all mean `/docs/`."""
    return even_escapes(_PAGE_FILE.sub("", path)).rstrip("/") + "/"


class Site:
    def __init__(self, origin: Origin, target: str, host_map: HostMap, *, whole: bool) -> None:
        self.origin = origin
        self.host_map = host_map
        self.start_url = f"{origin}{target}"
        """The start page, where its redirects ended."""
        self.start_page: Response | FetchError | None = None
        """What came of asking for it, so that it is asked for only once."""
        self.named_sitemaps: Sequence[str] = ()
        self.search_roots = [(origin, section_of(target.partition("?")[0]))]
        """Where to look for sitemaps, best first, each with the section that was asked for."""
        self._hosts = {origin.site, self._real_site(origin)}
        self._sections = (
            [] if whole or self.search_roots[0][1] == "/" else [("", self.search_roots[0][1])]
        )

    @property
    def is_narrowed(self) -> bool:
        return bool(self._sections)

    @property
    def section(self) -> str:
        return self._sections[-1][1] if self._sections else "/"

    def moved_to(self, url: str) -> None:
        """Take in where the start page's redirects ended."""
        origin, section = origin_of(url), self.search_roots[0][1]
        if origin is None:
            return
        elsewhere = self._real_site(origin) != self._real_site(self.origin)
        if section != "/" and not _lies_in(url, section):
            # /docs/ that moves to /en/docs/intro has become /en/docs/.
            landed = "".join(section_of(path_of(url)).partition(section)[:2])
            # One page that moves takes no section along, and many sites send any unknown path home.
            if not is_index(path_of(self.start_url), section) or (landed == "/" and not elsewhere):
                self.start_page = FetchError("gone", f"it redirects to {url}")
                return
            if self._sections:
                self._sections.append((self._real_site(origin), landed))
            section = landed
        if not elsewhere and section == self.search_roots[0][1]:
            self.search_roots.clear()
        self.search_roots.insert(0, (origin, section))
        self.start_url = url
        if elsewhere:
            self.adopt(url)

    def adopt(self, url: str) -> None:
        """Count the host of `url` as part of the site."""
        if origin := origin_of(url):
            self._hosts |= {origin.site, self._real_site(origin)}

    def has_host(self, origin: Origin) -> bool:
        return self._has_domain(origin.site) or self._has_domain(self._real_site(origin))

    def _real_site(self, origin: Origin) -> str:
        return self.host_map.real(origin).site

    def _has_domain(self, name: str) -> bool:
        while name and name not in self._hosts:
            name = name.partition(".")[2]
        return bool(name)

    def in_section(self, url: str) -> bool:
        if not self._sections:
            return True
        origin = origin_of(url)
        return any(
            host in ("", origin and self._real_site(origin)) and _lies_in(url, section)
            for host, section in self._sections
        )

    def is_start_page(self, url: str) -> bool:
        return is_index(split(url)[1], self.section) or split(url)[1] == split(self.start_url)[1]


def is_index(target: str, section: str) -> bool:
    return even_escapes(re.sub(r"index\.\w+$", "", target)).rstrip("/") + "/" == section


def _lies_in(url: str, section: str) -> bool:
    return (even_escapes(path_of(url)) + "/").startswith(section)


_SITEMAP_FILE = re.compile(r"\.(?:xml|gz|rss|atom)$|sitemap[^/]*\.txt$", re.IGNORECASE)
# Not `certificate`: falling back to http would hand the site to whoever forged it.
_NO_HTTPS = {"connection", "tls", "bad-response"}
_HTTPS_IN_DOUBT = {"timeout", "proxy"}  # Too little to send a password in the clear on.
_BARE_HOST = re.compile(r"(?:[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}|[^/]+:\d+)/", re.IGNORECASE)
_SNIFFED_BYTES = 64 * 1024


@contextlib.asynccontextmanager
async def open_site(
    start: SeedUrl, options: UrlsOptions, stats: RunStats, network: Session
) -> AsyncIterator[tuple[Site, Fetcher]]:
    """Find the site that the user meant, and give it with a fetcher that trusts it."""
    sitemaps = [_sitemap_location(written, start) for written in options.sitemap_url]
    if auth := options.auth or _auth_in_urls(start, sitemaps):
        options = dataclasses.replace(options, auth=auth)
    _note_idle_globs(options, stats)

    def named() -> TrustedHosts:
        others = (sitemap.origin for sitemap in sitemaps)
        return TrustedHosts(start.origin, others) if network.trusts_named_hosts else TrustedHosts()

    async with contextlib.aclosing(
        Fetcher(options, named(), stats.summary, network.hosts, network.custody)
    ) as fetcher:
        if start.bare:
            start = await _choose_scheme(start, fetcher)
            fetcher.rename(named())
        site = await _locate(start, options, fetcher)
        if len(site.search_roots) > 1:
            stats.info("moved", f"it has moved to {site.start_url}, which is taken too", start.url)
        yield site, fetcher


def _sitemap_location(written: str, start: SeedUrl) -> SeedUrl:
    """A full URL, one with a bare host name, or a path on the site."""
    if "://" in written:
        return SeedUrl.read(written)
    if _BARE_HOST.match(written):
        return SeedUrl.read(f"{start.origin.scheme}://{written}")
    folder = "" if written.startswith("/") else path_of(start.url).rpartition("/")[0] + "/"
    return SeedUrl.read(f"{start.origin}{folder}{written}")


def _auth_in_urls(start: SeedUrl, sitemaps: list[SeedUrl]) -> str | None:
    if any(s.auth and not TrustedHosts(start.origin).gets_secrets(s.origin) for s in sitemaps):
        raise InvalidOption("sitemap_url", "has a password, which goes only to the site itself")
    return next((each.auth for each in (start, *sitemaps) if each.auth), None)


def _note_idle_globs(options: UrlsOptions, stats: RunStats) -> None:
    for glob in (*options.exclude, *options.sitemap_exclude):
        if "/" not in glob and "**" not in glob:
            hint = f"**{glob.lstrip('*')}"
            stats.info("idle-glob", f"{glob} can match no URL, as * stops at /; try {hint}")


async def _choose_scheme(start: SeedUrl, fetcher: Fetcher) -> SeedUrl:
    try:
        await fetcher.robots(start.origin)
    except FetchError as error:
        has_secrets = fetcher.options.auth or fetcher.options.header
        if error.code in _NO_HTTPS or (error.code in _HTTPS_IN_DOUBT and not has_secrets):
            return SeedUrl.read(f"http://{start.origin.authority}{start.target}")
    return start


async def _locate(start: SeedUrl, options: UrlsOptions, fetcher: Fetcher) -> Site:
    site = Site(start.origin, start.target, fetcher.host_map, whole=options.whole_site)
    if options.sitemap_url:
        site.named_sitemaps = [_sitemap_location(url, start).url for url in options.sitemap_url]
        return site
    if not _SITEMAP_FILE.search(path_of(start.url)):
        await _visit_start_page(site, fetcher)
        if start.target == "/" or not _is_sitemap(start.url, site.start_page):
            return site
    site = Site(start.origin, "/", fetcher.host_map, whole=True)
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
        refuse_challenge(site.start_page)
    except FetchError as error:
        site.start_page = error
        # /docs and /docs/index.html mean /docs/, though a server may know only that.
        section = site.search_roots[0][1]
        is_respelt = is_index(target := split(site.start_url)[1], section) and target != section
        if is_respelt and error.code in ("gone", "blocked", "robots"):
            site.start_url = f"{site.origin}{section}"
            return await _visit_start_page(site, fetcher)
        if error.status is None and error.code != "robots":
            return None  # Where it led could not be reached, so that is not where the site is.
    return site.moved_to(hops[-1])


def _is_sitemap(url: str, page: Response | FetchError | None) -> bool:
    if not isinstance(page, Response):
        return page is not None and page.code == "too-large" and "sitemap" in url.lower()
    parser = SitemapParser(on_problem=lambda problem: None)
    try:
        entries = parser.feed(page.body[:_SNIFFED_BYTES]) + parser.close()
    except NotASitemap:
        return False
    # Prose can start with a URL too.
    return parser.format != "text" or " " not in "".join(entry.loc for entry in entries[:1])
