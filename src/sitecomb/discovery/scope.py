"""Which of the listed URLs the user wants."""

import re
from datetime import timedelta

from sitecomb.core.errors import FetchError, NothingToTake
from sitecomb.core.globs import Globs
from sitecomb.core.urls import Origin, origin_of, path_of
from sitecomb.discovery.site import Site
from sitecomb.options.runs import AuditOptions, CrawlOptions, SelectionOptions, instant
from sitecomb.sitemap import UrlEntry

_TIME_OF_DAY = re.compile(r"\d:\d")
_MIDNIGHT = re.compile(r"[T ]00:00(?::00(?:\.0+)?)?(?![:.\d])")

_REMEDIES = {
    "section": "outside the section, which --whole-site would take",
    "include": "not matched by --include (* stops at /, ** does not, /docs/** matches a path)",
    "exclude": "matched by --exclude",
    "since": "older than --since",
    "sitemaps": "in sitemaps that --sitemap-include or --sitemap-exclude leaves out",
    "other-site": "on other sites, which --allow-host would admit",
    "robots": "disallowed by robots.txt, which --ignore-robots would override",
}


def lastmod_precision(entry: UrlEntry) -> timedelta:
    """How long a time `lastmod` stands for: a page dated today may yet be edited today."""
    raw = (entry.raw_lastmod or "").strip()
    if _TIME_OF_DAY.search(raw) and not _MIDNIGHT.search(raw):
        return timedelta(0)
    return timedelta(days={len("2026"): 366, len("2026-05"): 31}.get(len(raw), 1))


class Selection:
    def __init__(self, site: Site, options: SelectionOptions) -> None:
        self._site = site
        self._include = Globs(options.include)
        self._exclude = Globs(options.exclude)
        self._since = instant(options.since) if options.since else None
        self.takes_all = not (site.is_narrowed or self._include or self._exclude or self._since)

    def excludes(self, url: str) -> bool:
        return self._exclude.match(url)

    def reject_reason(self, url: str) -> str | None:
        """The filter that turns `url` away, if one does."""
        if not self._site.in_section(url):
            return "section"
        if self._include and not self._include.match(url):
            return "include"
        return "exclude" if self.excludes(url) else None

    def entry_reject_reason(self, entry: UrlEntry) -> str | None:
        reject_reason = self.reject_reason(entry.loc)
        if reject_reason or not self._since or not entry.lastmod or entry.lastmod >= self._since:
            return reject_reason
        return "since" if self._since - entry.lastmod >= lastmod_precision(entry) else None


def nothing_to_take(left_out: dict[str, int]) -> NothingToTake:
    causes = [
        f"{'the pages' if cause == 'sitemaps' else f'{count:,}'} {_REMEDIES[cause]}"
        for cause, count in left_out.items()
    ]
    return NothingToTake("no URL is left to take: " + "; ".join(causes))


_NOT_PAGES = frozenset(
    """
    png jpg jpeg gif webp avif svg svgz ico bmp tif tiff mp3 mp4 m4a m4v mov avi mkv webm ogg wav
    flac pdf doc docx xls xlsx ppt pptx odt ods odp epub zip gz tgz bz2 xz zst tar 7z rar exe msi
    dmg deb rpm apk iso whl jar woff woff2 ttf otf css xml rss atom
    """.split()  # noqa: SIM905
)


class Scope:
    def __init__(self, site: Site, options: CrawlOptions | AuditOptions) -> None:
        self.selection = Selection(site, options)
        self._site = site
        self._allowed_hosts = Globs(
            glob.lower().rpartition("://")[2].rstrip("/") for glob in options.allow_host
        )
        self._max_url_length = options.max_url_length

    def is_on_site(self, url: str) -> bool:
        origin = origin_of(url)
        return origin is not None and (self._site.has_host(origin) or self.is_allowed_host(origin))

    def is_allowed_host(self, origin: Origin | None) -> bool:
        if origin is None or not self._allowed_hosts:
            return False
        return any(map(self._allowed_hosts.match, (origin.host, origin.authority)))

    def require_on_site(self, url: str) -> None:
        if origin_of(url) is None:
            raise FetchError("bad-url", f"{url} is not a full http or https URL")
        if not self.is_on_site(url):
            raise FetchError("other-site", f"{url} is on another site; --allow-host admits it")

    def wants_link(self, url: str) -> bool:
        return (
            self.is_on_site(url)
            and len(url) <= self._max_url_length
            and not self.selection.reject_reason(url)
            and path_of(url).rpartition(".")[2].lower() not in _NOT_PAGES
        )
