"""Which of a site's URLs are taken."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from sitecomb.options.fields import Options, option, several, switch, text, whole_number
from sitecomb.sitemap import parse_date

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SPAN = re.compile(r"(\d{1,5}(?:\.\d+)?) ?([smhdw])")


def span(value: object) -> timedelta | None:
    """Read a length of time such as `6h` or `1h30m`."""
    spelt = str(value).strip().lower()
    if not spelt or _SPAN.sub("", spelt).strip():
        return None
    return timedelta(seconds=sum(float(n) * _SECONDS[unit] for n, unit in _SPAN.findall(spelt)))


def instant(value: object) -> datetime | None:
    """Read `since`: a date, a date and time, or a length of time before now."""
    if (ago := span(value)) is not None:
        return datetime.now(UTC) - min(ago, timedelta(days=500_000))
    return parse_date(value.isoformat() if isinstance(value, date) else str(value))


def _since(value: object) -> object:
    # Left as given, so that `7d` is counted back from each run of a schedule.
    if instant(value) is None:
        raise ValueError(f"must be a date such as 2026-05-12, or an age such as 7d, not {value!r}")
    return value


def _globs(meaning: str) -> Sequence[str]:
    return option((), several(text), meaning, metavar="GLOB")


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Options):
    """What to take"""

    sitemap_url: Sequence[str] = option(
        (), several(text), "Read this sitemap, and look for no other.", metavar="URL"
    )
    include: Sequence[str] = _globs("Take only the pages that match.")
    exclude: Sequence[str] = _globs("Leave out the pages that match.")
    sitemap_include: Sequence[str] = _globs("Take pages only from the sitemaps that match.")
    sitemap_exclude: Sequence[str] = _globs("Do not read the sitemaps that match.")
    since: datetime | date | str | None = option(
        None, _since, "Leave out pages dated before this (2026-05-12, 7d).", metavar="DATE"
    )
    max_pages: int | None = option(None, whole_number(1), "Stop after this many.", metavar="N")
    whole_site: bool = option(False, switch, "Do not keep to the section that the URL names.")
    # Real sites exceed the protocol's limits, so these are ten times them.
    max_sitemap_bytes: int = option(
        524_288_000, whole_number(1), "The largest sitemap, after decompression.", metavar="N"
    )
    max_sitemap_entries: int = option(
        500_000, whole_number(1), "The most entries in one sitemap.", metavar="N"
    )
    max_url_length: int = option(20_480, whole_number(1), "The longest URL.", metavar="N")
    max_sitemaps: int = option(
        1_000_000, whole_number(1), "The most sitemaps that a site may name.", metavar="N"
    )
    max_index_depth: int = option(
        20, whole_number(1), "The most indexes inside one another.", metavar="N"
    )
    max_barren_sitemaps: int = option(
        1000, whole_number(1), "The most sitemaps in a row that give no new page.", metavar="N"
    )
