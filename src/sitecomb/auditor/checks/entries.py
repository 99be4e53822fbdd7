"""Faults in the fields of a single entry."""

import re
from collections.abc import Iterator, Sequence
from datetime import time

from sitecomb.auditor.findings import Fault, quoted
from sitecomb.core.urls import origin_of
from sitecomb.sitemap import AnyEntry, News, UrlEntry
from sitecomb.sitemap.dates import is_w3c_date
from sitecomb.sitemap.fields import Extension
from sitecomb.sitemap.limits import MAX_URL_LENGTH

_HOUR = 3600
_DAY = 24 * _HOUR
_MAX_NEWS_AGE = 2 * _DAY
# A date with no time zone is in the future only if it is so at UTC+14, the earliest zone.
_MAX_UTC_OFFSET = 14 * _HOUR
_ZONED_TIME = re.compile(r":\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$")
_REQUIRED = {"content_loc": "content_loc or player_loc", "name": "publication name"}


def loc_fault(entry: AnyEntry) -> Fault:
    """For an entry whose loc is not valid."""
    written = entry.raw_loc or entry.loc
    if len(entry.loc) >= MAX_URL_LENGTH:
        message = f"has {len(entry.loc):,} characters, and the limit is {MAX_URL_LENGTH - 1:,}"
        return Fault("url-too-long", f"loc {quoted(written)} {message}")
    if origin_of(written) is None:
        error = "is not a full http or https URL"
    else:
        error = "has a character that must be percent-encoded"
    return Fault("invalid-url", f"loc {quoted(written)} {error}", error)


def check_lastmod(entry: AnyEntry, now: float) -> tuple[int | None, list[Fault]]:
    """Its time in seconds, if it can be read, and its faults."""
    written, moment, faults = entry.raw_lastmod or "", entry.lastmod, []
    if not entry.valid_lastmod:
        pattern = re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", written))
        why = ": a time needs a time zone" if is_w3c_date(f"{written}Z") else ""
        message = f"lastmod {quoted(written)} is not a W3C date{why}"
        faults.append(Fault("invalid-lastmod", message, pattern))
    if moment is None:
        return None, faults
    seconds = int(moment.timestamp())
    if seconds > now + _HOUR and (seconds > now + _MAX_UTC_OFFSET or _ZONED_TIME.search(written)):
        faults.append(Fault("future-lastmod", f"lastmod {quoted(written)} is in the future"))
    return seconds, faults


def news_date_fault(news: News, now: float) -> Fault | None:
    if (moment := news.publication_date) is None:
        return None
    said, age = (
        f"news publication_date {quoted(moment.date().isoformat())}",
        now - moment.timestamp(),
    )
    if age < -_MAX_UTC_OFFSET:
        return Fault("invalid-news", f"{said} is in the future", "future")
    # A date with no time stands for its whole day.
    if age > _MAX_NEWS_AGE + (_DAY if moment.time() == time.min else 0):
        return Fault("old-news", f"{said} is over two days ago")
    return None


def hint_faults(entry: UrlEntry) -> Iterator[Fault]:
    if not entry.valid_changefreq:
        words = "always, hourly, daily, weekly, monthly, yearly or never"
        message = f"changefreq {quoted(entry.raw_changefreq or '')} is not {words}"
        yield Fault("invalid-changefreq", message)
    if not entry.valid_priority:
        message = f"priority {quoted(entry.raw_priority or '')} is not a number from 0.0 to 1.0"
        yield Fault("invalid-priority", message)


def extension_fault(name: str, extensions: Sequence[Extension]) -> Fault | None:
    """One fault for all extensions of a kind, as an entry may have a thousand images."""
    faulty = [extension.faults for extension in extensions if extension.faults]
    if not faulty:
        return None
    errors = [
        f"{_REQUIRED.get(field, field)} is missing"
        if text is None
        else f"{field} {quoted(text)} is not valid"
        for field, text in faulty[0].items()
    ]
    more = f" (the first of {len(faulty):,} with faults)" if faulty[1:] else ""
    return Fault(f"invalid-{name}", f"{name} {'; '.join(errors)}{more}", " ".join(faulty[0]))
