"""Reporting the dates that a listing has to leave empty. `parse` loads this without the network."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sitecomb.core.stats import RunStats
from sitecomb.sitemap import AnyEntry, parse_date
from sitecomb.sitemap.reporting import quote

E = TypeVar("E", bound=AnyEntry)


def noting_bad_dates(entries: Iterable[E], stats: RunStats) -> Iterator[E]:
    for entry in entries:
        if entry.raw_lastmod and parse_date(entry.raw_lastmod) is None:
            message = f"lastmod {quote(entry.raw_lastmod)} is not a date, or is ambiguous"
            stats.info("bad-date", f"{message}; write it as YYYY-MM-DD", entry.loc)
        yield entry
