"""Why a request or a page gave no content, and what follows from that."""

import enum
from typing import Self


class _Effect(enum.Flag):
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

    _traits: _Effect

    def __new__(cls, code: str, traits: _Effect = _Effect.NONE) -> Self:
        member = str.__new__(cls, code)
        member._value_, member._traits = code, traits
        return member

    # The page is not there, or is not wanted.
    GONE = "gone", _Effect.SKIP | _Effect.REMOVE
    ROBOTS = "robots", _Effect.SKIP | _Effect.REMOVE
    REDIRECT = "redirect", _Effect.SKIP | _Effect.REMOVE
    UNLISTED = "unlisted", _Effect.SKIP | _Effect.REMOVE
    SOFT_404 = "soft-404", _Effect.SKIP | _Effect.REMOVE
    NOINDEX = "noindex", _Effect.SKIP | _Effect.REMOVE
    DUPLICATE = "duplicate", _Effect.SKIP
    EXCLUDED = "excluded", _Effect.SKIP
    OTHER_SITE = "other-site", _Effect.SKIP
    NOT_TEXT = "not-text", _Effect.SKIP
    BAD_URL = "bad-url", _Effect.SKIP

    # No whole response came.
    DNS = "dns"
    TLS = "tls"
    CERTIFICATE = "certificate"
    TIMEOUT = "timeout", _Effect.RETRY | _Effect.OUTAGE | _Effect.HOST
    CONNECTION = "connection", _Effect.RETRY | _Effect.OUTAGE
    CUT_SHORT = "cut-short", _Effect.RETRY | _Effect.OUTAGE
    BAD_RESPONSE = "bad-response", _Effect.RETRY | _Effect.OUTAGE
    ENCODING = "encoding", _Effect.RETRY | _Effect.OUTAGE
    TOO_LARGE = "too-large"

    # The server refused or failed. Some statuses are retried: see `net.hosts.is_retryable`.
    HTTP_ERROR = "http-error", _Effect.OUTAGE
    REDIRECT_LOOP = "redirect-loop", _Effect.OUTAGE
    RATE_LIMITED = "rate-limited", _Effect.OUTAGE | _Effect.HOST
    RETRY_LATER = "retry-later", _Effect.OUTAGE | _Effect.HOST
    HOST_DOWN = "host-down", _Effect.OUTAGE | _Effect.HOST
    BLOCKED = "blocked"

    # The response may be a site's passing fault, so the stored page is kept.
    MAINTENANCE = "maintenance"
    WALL = "wall"
    REMOVAL_HELD = "removal-held"

    # A PDF or an Office file cannot be read.
    SCANNED = "scanned"
    ENCRYPTED = "encrypted"
    DAMAGED = "damaged"

    # We did not request the page, or could not convert it.
    ROBOTS_UNAVAILABLE = "robots-unavailable", _Effect.LOCAL | _Effect.HOST
    CRAWL_DELAY = "crawl-delay", _Effect.LOCAL
    PRIVATE_ADDRESS = "private-address", _Effect.LOCAL
    PROXY = "proxy", _Effect.LOCAL
    CONVERSION = "conversion", _Effect.LOCAL

    # The page needs rendering, or rendering failed.
    NOSCRIPT_REQUIRED = "noscript-required", _Effect.SCRIPTS
    SPA_PLACEHOLDER = "spa-placeholder", _Effect.SCRIPTS
    TOO_SMALL = "too-small", _Effect.SCRIPTS
    NO_BROWSER = "no-browser", _Effect.LOCAL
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
        return _Effect.RETRY in self._traits

    @property
    def skips_page(self) -> bool:
        """Whether the run is still complete without the page."""
        return _Effect.SKIP in self._traits

    @property
    def removes_page(self) -> bool:
        """Whether a stored page loses its content."""
        return _Effect.REMOVE in self._traits

    @property
    def is_outage(self) -> bool:
        """Whether a later run may well get what this one did not."""
        return _Effect.OUTAGE in self._traits

    @property
    def affects_host(self) -> bool:
        """Whether the host's other URLs would fare no better just now."""
        return _Effect.HOST in self._traits

    @property
    def is_local(self) -> bool:
        """Whether the cause is on our side, so that it says nothing about the page."""
        return _Effect.LOCAL in self._traits

    @property
    def needs_browser(self) -> bool:
        return _Effect.SCRIPTS in self._traits
