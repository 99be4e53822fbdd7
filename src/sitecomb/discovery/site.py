"""What a site is: its hosts and its section, as the first requests to it show."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import AsyncIterator, Sequence

from sitecomb.core.domains import is_public_suffix
from sitecomb.core.errors import FetchError, NotASitemap
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, normalize_escapes, origin_of, path_of, route_of, split
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.challenges import refuse_challenge
from sitecomb.net.cookie_file import read_cookie_file
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response
from sitecomb.net.session import Session
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.fields import InvalidOption
from sitecomb.options.runs import UrlsOptions
from sitecomb.sitemap import SitemapParser

# Other endings are as likely a folder: /docs/3.11, /packages/vue.js.
_PAGE_FILE = re.compile(
    r"[^/]*\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi|md|txt|pdf|docx?|pptx?|od[pst]|epub)$",
    re.IGNORECASE,
)
_REMEMBERED_HOSTS = 256


def section_of(path: str) -> str:
    """`/docs`, `/docs/` and `/docs/index.html` all mean `/docs/`."""
    return normalize_escapes(_PAGE_FILE.sub("", path)).rstrip("/") + "/"


class Site:
    """The hosts and the section that a start URL stands for, after its redirects."""

    def __init__(self, origin: Origin, target: str, host_map: HostMap, *, whole: bool) -> None:
        self.origin = origin
        self.host_map = host_map
        self.start_url = f"{origin}{target}"
        """The start page, where its redirects ended."""
        self.start_page: Response | FetchError | None = None
        """Its response or error, kept so that it is requested only once."""
        self.temporarily_moved_from: str | None = None
        """The start page before its first temporary redirect, if it has one."""
        self.named_sitemaps: Sequence[str] = ()
        self.search_roots = [(origin, section_of(target.partition("?")[0]))]
        """Where to look for sitemaps, best first, each with the section that the user named."""
        self._hosts: set[str] = set()
        self.has_host = functools.lru_cache(_REMEMBERED_HOSTS)(self._has_host)
        self._add_host(origin)
        self._sections = (
            [] if whole or self.search_roots[0][1] == "/" else [("", self.search_roots[0][1])]
        )

    @property
    def is_narrowed(self) -> bool:
        return bool(self._sections)

    @property
    def section(self) -> str:
        return self._sections[-1][1] if self._sections else "/"

    @property
    def sections(self) -> list[str]:
        """The folders that the site is narrowed to: the one that was named, and where it moved."""
        return [section for _, section in self._sections]

    @property
    def hosts(self) -> frozenset[str]:
        return frozenset(self._hosts)

    def moved_to(self, url: str) -> None:
        """Extend the site to where the start page's redirects ended."""
        origin, section = origin_of(url), self.search_roots[0][1]
        if origin is None:
            return
        elsewhere = self._real_site(origin) != self._real_site(self.origin)
        if section != "/" and not _lies_in(url, section):
            # /docs/ that moves to /en/docs/intro has become /en/docs/.
            landed = "".join(section_of(path_of(url)).partition(section)[:2])
            # A page that moves does not move its section, and many sites send unknown paths home.
            if not is_index(path_of(self.start_url), section) or (landed == "/" and not elsewhere):
                self.start_page = FetchError(Reason.GONE, f"it redirects to {url}")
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
            self._add_host(origin)

    def _add_host(self, origin: Origin) -> None:
        for site in (origin.site, self._real_site(origin)):
            if not {site, f"www.{site}"} <= self._hosts:
                self._hosts |= {site, f"www.{site}"}
                self.has_host.cache_clear()

    def _has_host(self, origin: Origin) -> bool:
        return self._has_domain(origin.site) or self._has_domain(self._real_site(origin))

    def _real_site(self, origin: Origin) -> str:
        return self.host_map.real(origin).site

    def _has_domain(self, name: str) -> bool:
        """Subdomains belong to a site, but those of `gov.uk` or `github.io` have other owners."""
        parents = []
        while name and name not in self._hosts:
            parents.append(name := name.partition(".")[2])
        return bool(name) and not any(map(is_public_suffix, parents))

    def in_section(self, url: str) -> bool:
        if not self._sections:
            return True
        origin = origin_of(url)
        return any(
            host in ("", origin and self._real_site(origin)) and _lies_in(url, section)
            for host, section in self._sections
        )

    def is_start_page(self, url: str) -> bool:
        target, start = (split(each)[1] + route_of(each) for each in (url, self.start_url))
        return is_index(target, self.section) or target == start


def is_index(target: str, section: str) -> bool:
    return normalize_escapes(re.sub(r"index\.\w+$", "", target)).rstrip("/") + "/" == section


def _lies_in(url: str, section: str) -> bool:
    return (normalize_escapes(path_of(url)) + "/").startswith(section)


_SITEMAP_FILE = re.compile(r"\.(?:xml|gz|rss|atom)$|(?:sitemap[^/]*|/llms)\.txt$", re.IGNORECASE)
# Not `certificate`: falling back to http would hand the site to whoever forged it.
_NO_HTTPS = (Reason.CONNECTION, Reason.TLS, Reason.BAD_RESPONSE)
# These are too weak a sign to send a password unencrypted.
_HTTPS_IN_DOUBT = (Reason.TIMEOUT, Reason.PROXY)
_BARE_HOST = re.compile(r"(?:[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}|[^/]+:\d+)/", re.IGNORECASE)
_SNIFFED_BYTES = 64 * 1024


@contextlib.asynccontextmanager
async def open_site(
    seed: SeedUrl,
    options: UrlsOptions,
    stats: RunStats,
    session: Session,
    *,
    is_listed: bool = False,
) -> AsyncIterator[tuple[Site, Fetcher]]:
    """Find the site that the user meant, and give it with a fetcher that trusts it.

    With `is_listed` a list names its pages, so its start page is not requested.
    """
    sitemaps = [_sitemap_location(written, seed) for written in options.sitemap_url]
    if auth := options.auth or _auth_in_urls(seed, sitemaps):
        options = dataclasses.replace(options, auth=auth)
    _note_idle_globs(options, stats)
    # Where callers name the sites, as in the MCP server, none gets the operator's cookies.
    cookie_file = options.cookies if session.trusts_named_hosts else None
    cookies = read_cookie_file(cookie_file) if cookie_file else ()

    def named() -> TrustedHosts:
        others = (sitemap.origin for sitemap in sitemaps)
        return TrustedHosts(seed.origin, others) if session.trusts_named_hosts else TrustedHosts()

    async with contextlib.aclosing(Fetcher(options, named(), stats.summary, session)) as fetcher:
        if seed.bare:
            seed = await _choose_scheme(seed, fetcher)
            fetcher.trust(named())
        fetcher.url_secrets.add(seed.url_with_keys)
        sites = {fetcher.host_map.real(seed.origin), *(r.target for r in fetcher.host_map.routes)}
        if cookie_file and not sum(fetcher.cookies.load(cookies, each) for each in sites):
            host = fetcher.host_map.real(seed.origin).host
            message = Message("{cookies} has no unexpired cookie for {}", host)
            stats.info("no-cookies", message, seed.url)
        if is_listed:
            site = Site(seed.origin, "/", fetcher.host_map, whole=True)
        else:
            site = await _locate(seed, options, fetcher)
        fetcher.cookies.end_start_page()
        if len(site.search_roots) > 1:
            stats.info(
                "moved", f"it has moved to {site.start_url}, which is included too", seed.url
            )
        yield site, fetcher


def is_sitemap_name(url: str) -> bool:
    return bool(_SITEMAP_FILE.search(path_of(url)))


def _sitemap_location(written: str, seed: SeedUrl) -> SeedUrl:
    """A full URL, one with a bare host name, or a path on the site."""
    if "://" in written:
        return SeedUrl.parse(written)
    if _BARE_HOST.match(written):
        return SeedUrl.parse(f"{seed.origin.scheme}://{written}")
    folder = "" if written.startswith("/") else path_of(seed.url).rpartition("/")[0] + "/"
    return SeedUrl.parse(f"{seed.origin}{folder}{written}")


def _auth_in_urls(seed: SeedUrl, sitemaps: list[SeedUrl]) -> str | None:
    if any(s.auth and not TrustedHosts(seed.origin).gets_secrets(s.origin) for s in sitemaps):
        raise InvalidOption("sitemap_url", "has a password, which goes only to the site itself")
    return next((each.auth for each in (seed, *sitemaps) if each.auth), None)


def _note_idle_globs(options: UrlsOptions, stats: RunStats) -> None:
    for glob in (*options.exclude, *options.sitemap_exclude):
        if "/" not in glob and "**" not in glob:
            hint = f"**{glob.lstrip('*')}"
            stats.info("idle-glob", f"{glob} can match no URL, as * stops at /; try {hint}")


async def _choose_scheme(seed: SeedUrl, fetcher: Fetcher) -> SeedUrl:
    try:
        await fetcher.robots(seed.origin)
    except FetchError as error:
        options = fetcher.options
        has_key = seed.url != seed.url_with_keys
        has_secrets = options.auth or options.header or options.cookies or has_key
        if error.reason in _NO_HTTPS or (error.reason in _HTTPS_IN_DOUBT and not has_secrets):
            origin = SeedUrl.parse(f"http://{seed.origin.authority}").origin
            return dataclasses.replace(seed, origin=origin, bare=False)
    return seed


async def _locate(seed: SeedUrl, options: UrlsOptions, fetcher: Fetcher) -> Site:
    site = Site(seed.origin, seed.target, fetcher.host_map, whole=options.whole_site)
    if options.sitemap_url:
        typed = (_sitemap_location(url, seed).url_with_keys for url in options.sitemap_url)
        # The start URL may be given again as a sitemap, and keeps its placeholders.
        site.named_sitemaps = [
            seed.url if url == seed.url_with_keys else fetcher.url_secrets.add(url)
            for url in dict.fromkeys(typed)
        ]
        return site
    if not is_sitemap_name(seed.url):
        await _visit_start_page(site, fetcher)
        if seed.target == "/" or not _is_sitemap(seed.url, site.start_page):
            return site
    site = Site(seed.origin, "/", fetcher.host_map, whole=True)
    site.named_sitemaps = [seed.url]
    return site


async def _visit_start_page(site: Site, fetcher: Fetcher) -> None:
    await fetcher.allows(site.start_url)  # An unreachable host ends the run here.
    hops = [site.start_url]

    def follow(url: str, status: int) -> None:
        if status not in (301, 308) and not site.temporarily_moved_from:
            site.temporarily_moved_from = hops[-1]
        hops.append(url)

    try:
        site.start_page = await fetcher.fetch(
            site.start_url,
            lambda response: response.whole(fetcher.options.page_limit),
            on_redirect=follow,
        )
        refuse_challenge(site.start_page)
    except FetchError as error:
        site.start_page = error
        # /docs and /docs/index.html mean /docs/, though a server may know only that.
        section = site.search_roots[0][1]
        is_respelt = is_index(target := split(site.start_url)[1], section) and target != section
        if is_respelt and error.reason in (Reason.GONE, Reason.BLOCKED, Reason.ROBOTS):
            site.start_url = f"{site.origin}{section}"
            return await _visit_start_page(site, fetcher)
        if error.status is None and error.reason != Reason.ROBOTS:
            return None  # Where it led could not be reached, so that is not where the site is.
    return site.moved_to(hops[-1])


def _is_sitemap(url: str, page: Response | FetchError | None) -> bool:
    if not isinstance(page, Response):
        return page is not None and page.reason == Reason.TOO_LARGE and "sitemap" in url.lower()
    parser = SitemapParser(on_problem=lambda problem: None)
    try:
        entries = parser.feed(page.body[:_SNIFFED_BYTES]) + parser.close()
    except NotASitemap:
        return False
    if parser.format == "llms":
        return False  # Any markdown page may have a list of links.
    # Prose can start with a URL too.
    return parser.format != "text" or " " not in "".join(entry.loc for entry in entries[:1])
