"""Telling of the dates that a listing has to leave empty."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sitecomb.report import Report
from sitecomb.sitemap import Entry, parse_date
from sitecomb.sitemap.reporting import quote

E = TypeVar("E", bound=Entry)


def noting_bad_dates(entries: Iterable[E], report: Report) -> Iterator[E]:
    for entry in entries:
        if entry.raw_lastmod and parse_date(entry.raw_lastmod) is None:
            message = f"lastmod {quote(entry.raw_lastmod)} is no date, or could be two"
            report.remark("bad-date", f"{message}; write it as YYYY-MM-DD", entry.loc)
        yield entry
