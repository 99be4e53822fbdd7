"""Which of the listed URLs the user wants."""

import re
from datetime import timedelta

from sitecomb.discovery.globs import Globs
from sitecomb.discovery.site import Site
from sitecomb.errors import NothingToTake
from sitecomb.options.selection import SelectionOptions, instant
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


def vagueness(entry: UrlEntry) -> timedelta:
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

    def objection(self, url: str) -> str | None:
        """The filter that turns `url` away, if one does."""
        if not self._site.in_section(url):
            return "section"
        if self._include and not self._include.match(url):
            return "include"
        return "exclude" if self.excludes(url) else None

    def objection_to_entry(self, entry: UrlEntry) -> str | None:
        objection = self.objection(entry.loc)
        if objection or not self._since or not entry.lastmod or entry.lastmod >= self._since:
            return objection
        return "since" if self._since - entry.lastmod >= vagueness(entry) else None


def nothing_to_take(left_out: dict[str, int]) -> NothingToTake:
    causes = [
        f"{'the pages' if cause == 'sitemaps' else f'{count:,}'} {_REMEDIES[cause]}"
        for cause, count in left_out.items()
    ]
    return NothingToTake("no URL is left to take: " + "; ".join(causes))
