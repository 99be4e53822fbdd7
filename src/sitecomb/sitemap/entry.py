"""The entries that a sitemap lists. Each keeps its text as written, and decodes it on access."""

from datetime import datetime
from typing import Any, ClassVar, Literal, TypeAlias

import msgspec

from sitecomb.sitemap.dates import is_w3c_date, parse_date
from sitecomb.sitemap.elements import parse_well_formed
from sitecomb.sitemap.extensions import Alternate, Extensions, Image, News, Video, read_extensions
from sitecomb.sitemap.fields import decimal, read_decimal
from sitecomb.sitemap.locs import in_scope, is_valid_url
from sitecomb.sitemap.usual_extensions import read_usual_extensions

_CHANGEFREQS = frozenset(("always", "hourly", "daily", "weekly", "monthly", "yearly", "never"))
_is_priority = decimal(0, 1)


class EntryRules(msgspec.Struct, frozen=True):
    """What the entries of one document are validated against."""

    scope: str | None = None
    feed: bool = False
    """Feeds have their own date format, and may use relative links."""


_PROTOCOL = EntryRules()


# Entries form no reference cycles, so the garbage collector need not track them.
class _BaseEntry(msgspec.Struct, gc=False, eq=False):
    """The fields that pages and child sitemaps share."""

    loc: str
    """The URL as written, or what it resolves to if it was written as a relative one."""
    raw_loc: str = ""
    raw_lastmod: str | None = None
    sitemap: str | None = None
    """The URL of the sitemap that lists this entry."""
    _rules: EntryRules = _PROTOCOL

    @property
    def lastmod(self) -> datetime | None:
        """When it last changed, in UTC. None if that is absent or unreadable."""
        return parse_date(self.raw_lastmod) if self.raw_lastmod else None

    @property
    def valid_loc(self) -> bool:
        scope, feed = self._rules.scope, self._rules.feed
        written = self.loc if feed else self.raw_loc or self.loc
        return is_valid_url(written) and (scope is None or in_scope(self.loc, scope))

    @property
    def valid_lastmod(self) -> bool:
        if self.raw_lastmod is None:
            return True
        return self.lastmod is not None if self._rules.feed else is_w3c_date(self.raw_lastmod)

    def as_record(self) -> dict[str, Any]:
        """The decoded values, ready for `msgspec.json.encode`. All entries have the same keys."""
        return {
            "url": self.loc,
            "lastmod": self.lastmod,
            "changefreq": None,
            "priority": None,
            "sitemap": self.sitemap,
            "images": [],
            "videos": [],
            "news": None,
            "alternates": [],
        }

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _BaseEntry) or type(other) is not type(self):
            return NotImplemented
        return self._state() == other._state()

    def __hash__(self) -> int:
        return hash(self.loc)

    def _state(self) -> tuple[object, ...]:
        return msgspec.structs.astuple(self)

    def __repr__(self) -> str:
        shown = [repr(self.loc)]
        for name, value in self.as_record().items():
            if isinstance(value, datetime):
                shown.append(f"{name}={value.isoformat()}")
            elif isinstance(value, list | dict):
                shown += [f"{name}=<{len(value) if name != 'news' else 1}>"] if value else []
            elif value is not None and name not in ("url", "sitemap"):
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


class SitemapEntry(_BaseEntry):
    """A sitemap that an index lists."""

    kind: ClassVar[Literal["sitemap"]] = "sitemap"

    @property
    def valid(self) -> bool:
        return self.valid_loc and self.valid_lastmod


class UrlEntry(_BaseEntry):
    """A page that a sitemap, a URL list or a feed lists."""

    kind: ClassVar[Literal["url"]] = "url"

    raw_changefreq: str | None = None
    raw_priority: str | None = None
    _extensions: Extensions | str | None = None
    """The fast path leaves them as markup, which is parsed on first access."""

    @property
    def changefreq(self) -> str | None:
        """One of the protocol's seven words, in lower case, or None."""
        word = (self.raw_changefreq or "").lower()
        return word if word in _CHANGEFREQS else None

    @property
    def priority(self) -> float | None:
        """The number that was written, in range or not. None if it is absent or not a number."""
        return read_decimal(self.raw_priority)

    @property
    def images(self) -> list[Image]:
        return self._decoded().images

    @property
    def videos(self) -> list[Video]:
        return self._decoded().videos

    @property
    def news(self) -> News | None:
        return self._decoded().news

    @property
    def alternates(self) -> list[Alternate]:
        return self._decoded().alternates

    @property
    def valid_changefreq(self) -> bool:
        return self.raw_changefreq is None or self.raw_changefreq in _CHANGEFREQS

    @property
    def valid_priority(self) -> bool:
        return self.raw_priority is None or bool(_is_priority(self.raw_priority))

    @property
    def valid(self) -> bool:
        """Whether the page's own four fields are valid. Each extension has its own `valid`."""
        return (
            self.valid_loc and self.valid_lastmod and self.valid_changefreq and self.valid_priority
        )

    def as_record(self) -> dict[str, Any]:
        record = super().as_record()
        record["changefreq"] = self.changefreq
        record["priority"] = self.priority
        if self._extensions is not None:
            record |= msgspec.to_builtins(self._decoded())
        return record

    def _decoded(self) -> Extensions:
        if isinstance(self._extensions, str):
            markup = self._extensions
            usual = read_usual_extensions(markup)
            self._extensions = usual or read_extensions(parse_well_formed(markup), self.loc)
        return self._extensions or Extensions()

    def _state(self) -> tuple[object, ...]:
        return (*super()._state()[:-1], self._decoded())


AnyEntry: TypeAlias = UrlEntry | SitemapEntry
