"""Why a request or a page gave no content, and what follows from that."""

import enum
from typing import Self


class _Trait(enum.Flag):
    """What a reason implies. `Reason`'s properties explain each."""

    NONE = 0
    RETRY = enum.auto()
    SKIP = enum.auto()
    REMOVE = enum.auto()
    OUTAGE = enum.auto()
    HOST = enum.auto()
    LOCAL = enum.auto()
    SCRIPTS = enum.auto()


class Reason(enum.StrEnum):
    """The codes of `Page.reason` and `FetchError.code`. Unless it skips a page, one fails it."""

    _traits: _Trait

    def __new__(cls, code: str, traits: _Trait = _Trait.NONE) -> Self:
        member = str.__new__(cls, code)
        member._value_, member._traits = code, traits
        return member

    # The page is not there, or is not wanted.
    GONE = "gone", _Trait.SKIP | _Trait.REMOVE
    ROBOTS = "robots", _Trait.SKIP | _Trait.REMOVE
    REDIRECT = "redirect", _Trait.SKIP | _Trait.REMOVE
    UNLISTED = "unlisted", _Trait.SKIP | _Trait.REMOVE
    SOFT_404 = "soft-404", _Trait.SKIP | _Trait.REMOVE
    NOINDEX = "noindex", _Trait.SKIP | _Trait.REMOVE
    DUPLICATE = "duplicate", _Trait.SKIP
    EXCLUDED = "excluded", _Trait.SKIP
    OTHER_SITE = "other-site", _Trait.SKIP
    NOT_TEXT = "not-text", _Trait.SKIP
    BAD_URL = "bad-url", _Trait.SKIP

    # No whole response came.
    DNS = "dns"
    TLS = "tls"
    CERTIFICATE = "certificate"
    TIMEOUT = "timeout", _Trait.RETRY | _Trait.OUTAGE | _Trait.HOST
    CONNECTION = "connection", _Trait.RETRY | _Trait.OUTAGE
    CUT_SHORT = "cut-short", _Trait.RETRY | _Trait.OUTAGE
    BAD_RESPONSE = "bad-response", _Trait.RETRY | _Trait.OUTAGE
    ENCODING = "encoding", _Trait.RETRY | _Trait.OUTAGE
    TOO_LARGE = "too-large"

    # The server refused or failed. Some statuses are retried: see `net.hosts.is_retryable`.
    HTTP_ERROR = "http-error", _Trait.OUTAGE
    REDIRECT_LOOP = "redirect-loop", _Trait.OUTAGE
    RATE_LIMITED = "rate-limited", _Trait.OUTAGE | _Trait.HOST
    RETRY_LATER = "retry-later", _Trait.OUTAGE | _Trait.HOST
    HOST_DOWN = "host-down", _Trait.OUTAGE | _Trait.HOST
    BLOCKED = "blocked"

    # The response may be a site's passing fault, so the stored page is kept.
    MAINTENANCE = "maintenance"
    WALL = "wall"
    REMOVAL_HELD = "removal-held"

    # We did not request the page, or could not convert it.
    ROBOTS_UNAVAILABLE = "robots-unavailable", _Trait.LOCAL | _Trait.HOST
    CRAWL_DELAY = "crawl-delay", _Trait.LOCAL
    PRIVATE_ADDRESS = "private-address", _Trait.LOCAL
    PROXY = "proxy", _Trait.LOCAL
    CONVERSION = "conversion", _Trait.LOCAL

    # The page needs rendering, or rendering failed.
    NOSCRIPT_REQUIRED = "noscript-required", _Trait.SCRIPTS
    SPA_PLACEHOLDER = "spa-placeholder", _Trait.SCRIPTS
    TOO_SMALL = "too-small", _Trait.SCRIPTS
    NO_BROWSER = "no-browser", _Trait.LOCAL
    BROWSER = "browser"
    SUBREQUEST = "subrequest"
    NOT_DRAWN = "not-drawn"

    # A sitemap was not found or not read.
    NO_SITEMAP = "no-sitemap"
    NOT_A_SITEMAP = "not-a-sitemap"
    SEARCH_DISALLOWED = "search-disallowed"
    INDEX_TOO_DEEP = "index-too-deep"
    ENDLESS_INDEX = "endless-index"
    TOO_MANY_SITEMAPS = "too-many-sitemaps"

    @property
    def is_retried(self) -> bool:
        return _Trait.RETRY in self._traits

    @property
    def skips_page(self) -> bool:
        """Whether the run is still complete without the page."""
        return _Trait.SKIP in self._traits

    @property
    def removes_page(self) -> bool:
        """Whether a stored page loses its content."""
        return _Trait.REMOVE in self._traits

    @property
    def is_outage(self) -> bool:
        """Whether a later run may well get what this one did not."""
        return _Trait.OUTAGE in self._traits

    @property
    def affects_host(self) -> bool:
        """Whether the host's other URLs would fare no better just now."""
        return _Trait.HOST in self._traits

    @property
    def is_local(self) -> bool:
        """Whether the cause is on our side, so that it says nothing about the page."""
        return _Trait.LOCAL in self._traits

    @property
    def needs_browser(self) -> bool:
        return _Trait.SCRIPTS in self._traits
