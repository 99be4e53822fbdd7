"""Which URLs a run includes: those on the site and in its section that pass the filters."""

import re
from datetime import timedelta

from sitecomb.core.errors import FetchError, NothingToTake
from sitecomb.core.globs import Globs
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of, split, without_tracking
from sitecomb.discovery.site import Site
from sitecomb.options.runs import DocumentOptions, ReachOptions, SelectionOptions, parse_since
from sitecomb.sitemap import UrlEntry

MAX_LINK_DEPTH = 100
"""Without `max_depth`. A site that goes deeper is probably endless."""

_TIME_OF_DAY = re.compile(r"\d:\d")
_MIDNIGHT = re.compile(r"[T ]00:00(?::00(?:\.0+)?)?(?![:.\d])")

_NOT_PAGES = frozenset(
    """
    png jpg jpeg gif webp avif svg svgz ico bmp tif tiff mp3 mp4 m4a m4v mov avi mkv webm ogg wav
    flac pdf doc docx xls xlsx ppt pptx odt ods odp epub zip gz tgz bz2 xz zst tar 7z rar exe msi
    dmg deb rpm apk iso whl jar woff woff2 ttf otf css xml rss atom
    """.split()  # noqa: SIM905
)
# Also as in /download?file=a.pdf, and in /a.pdf/view.
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|rtf|pp[st]x?|od[pst]|epub)(?:$|[/?&;#])", re.IGNORECASE)

_EXPLANATIONS = {
    "section": Message("outside the section", hint=" (use {whole_site} to include them)"),
    "include": Message(
        "not matched by {include} (* stops at /, ** does not, /docs/** matches a path)"
    ),
    "exclude": Message("matched by {exclude}"),
    "since": Message("older than {since}"),
    "sitemaps": Message("in sitemaps that {sitemap_include} or {sitemap_exclude} leaves out"),
    Reason.OTHER_SITE: Message("on other sites", hint=" (use {allow_host} to include them)"),
    Reason.ROBOTS: Message("disallowed by robots.txt", hint=" ({ignore_robots} overrides that)"),
}


class Scope:
    """Decides whether a listed or linked URL belongs in a run."""

    def __init__(self, site: Site, options: SelectionOptions) -> None:
        self._site = site
        self._include = Globs(options.include)
        self._exclude = Globs(options.exclude)
        self._since = parse_since(options.since) if options.since else None
        self._max_url_length = options.max_url_length
        hosts = options.allow_host if isinstance(options, ReachOptions) else ()
        self._allowed_hosts = Globs(glob.lower().rpartition("://")[2].rstrip("/") for glob in hosts)
        self._wants_documents = isinstance(options, DocumentOptions) and options.documents
        self.has_filters = bool(site.is_narrowed or self._include or self._exclude or self._since)

    def excludes(self, url: str) -> bool:
        return self._exclude.match(url)

    def reject_reason(self, url: str) -> str | None:
        """The filter that rejects `url`, if one does, as a key of `Summary.left_out`."""
        if not self._site.in_section(url):
            return "section"
        if self._include and not self._include.match(url):
            return "include"
        return "exclude" if self.excludes(url) else None

    def entry_reject_reason(self, entry: UrlEntry) -> str | None:
        reason = self.reject_reason(entry.loc)
        if reason or not self._since or not entry.lastmod or entry.lastmod >= self._since:
            return reason
        return "since" if self._since - entry.lastmod >= lastmod_precision(entry) else None

    def is_on_site(self, url: str) -> bool:
        return self._has_origin(origin_of(url))

    def _has_origin(self, origin: Origin | None) -> bool:
        return origin is not None and (self._site.has_host(origin) or self.is_allowed_host(origin))

    def accept_listed(self, url: str) -> bool:
        """Whether a listed URL is on the site. A sitemap that the user named may list any host."""
        if self._site.named_sitemaps:
            self._site.adopt(url)
        return self.is_on_site(url)

    def is_allowed_host(self, origin: Origin | None) -> bool:
        if origin is None or not self._allowed_hosts:
            return False
        return any(map(self._allowed_hosts.match, (origin.host, origin.authority)))

    def require_on_site(self, url: str) -> None:
        if (origin := origin_of(url)) is None:
            raise FetchError(Reason.BAD_URL, f"{url} is not a full http or https URL")
        if not self._has_origin(origin):
            message = Message("{} is on another site", url, hint="; use {allow_host} to include it")
            raise FetchError(Reason.OTHER_SITE, message)

    def wants_link(self, url: str) -> bool:
        origin, target = split(url)
        if not self._has_origin(origin) or len(url) > self._max_url_length:
            return False
        if self.has_filters and self.reject_reason(url):
            return False
        if (plain := without_tracking(url)) != url:
            if self.excludes(plain):
                return False
            target = split(plain)[1]
        suffix = target.partition("?")[0].rpartition(".")[2].lower()
        return suffix not in _NOT_PAGES or self.is_wanted_document(url)

    def is_wanted_document(self, url: str) -> bool:
        """Whether links to documents are followed, and this URL is named as one."""
        return self._wants_documents and bool(_DOCUMENT.search(split(url)[1]))


def lastmod_precision(entry: UrlEntry) -> timedelta:
    """How long a time `lastmod` stands for: a page dated today may yet be edited today."""
    raw = (entry.raw_lastmod or "").strip()
    if _TIME_OF_DAY.search(raw) and not _MIDNIGHT.search(raw):
        return timedelta(0)
    return timedelta(days={len("2026"): 366, len("2026-05"): 31}.get(len(raw), 1))


def nothing_to_take(left_out: dict[str, int]) -> NothingToTake:
    causes = [
        Message("{} {}", "the pages" if cause == "sitemaps" else f"{count:,}", _EXPLANATIONS[cause])
        for cause, count in left_out.items()
    ]
    return NothingToTake(Message("no URL is left: " + "; ".join(["{}"] * len(causes)), *causes))
