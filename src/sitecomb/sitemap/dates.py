"""Lenient parsing of any unambiguous date, and strict validation of W3C dates."""

import re
from datetime import UTC, datetime, timedelta

_W3C = re.compile(
    r"\d{4}(-\d\d(-\d\d(T([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d:[0-5]\d))?)?)?",
    re.ASCII,
)
# These patterns are rarely needed, so `re` compiles them on first use.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_DATES = (
    r"(?P<year>\d{4})(?:[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?)?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4})",
    rf"{_WEEKDAY}{_DAY}[ /-]{_MONTH}[ /,-]+(?P<year>\d{{4}}|\d\d)",
    rf"{_WEEKDAY}{_MONTH} {_DAY},? (?P<year>\d{{4}})",
)
_TIME = (
    r"(?:(?:t|,? (?:at |- )?)(?P<hour>\d\d?)[:.]?(?P<minute>[0-5]\d)"
    r"(?:[:.]?(?P<sec>[0-5]\d|60)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>[ap]m)?)?"
    r" ?(?P<zone>[a-z]{1,4})? ?(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)?"
    r"(?: ?(?:z|utc|gmt|\([a-z ]+\)|\[[\w/]+\]))?"
)
# The C library's form, which has the year last: Tue May 12 14:20:00 UTC 2026.
_ASCTIME = r"^([a-z]{3} [a-z]{3} \d\d?)( \d\d:\d\d:\d\d(?: \S+)?)( \d{4})$"
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
# RFC 822's zones, and a few more that have only one meaning.
_ZONES = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_LOCAL, _ZONE = slice(19), slice(19, None)  # Of 2026-05-12T09:30:00+02:00.
_OFFSETS = {
    f"{sign}{minutes // 60:02}:{minutes % 60:02}": timedelta(minutes=int(f"{sign}{minutes}"))
    for sign in "+-"
    for minutes in range(0, 14 * 60, 30)
} | {"Z": timedelta()}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_from_iso = datetime.fromisoformat


def parse_date(text: str) -> datetime | None:
    """The date and time in `text`, in UTC. None if it is invalid or ambiguous.

    A time with no zone is taken as UTC, and a date with no time as its midnight. A year before
    1000 gives None, because databases print one for "never set".
    """
    # `fromisoformat` is fast but misreads some forms, so it gets only the most common.
    try:
        if (offset := _OFFSETS.get(text[_ZONE])) is not None and text[10] == "T":
            moment = _from_iso(text[_LOCAL] + "Z") - offset if offset else _from_iso(text)
        elif len(text) == 10 and text[7] == "-":
            moment = _from_iso(text + "T00:00Z")
        elif text[10] in "T ":
            moment = _from_iso(text)
            if (zone := moment.tzinfo) is not UTC:
                # As `astimezone`, but faster, and it leaves nothing in CPython's method cache.
                moment = datetime.combine(moment, moment.time(), UTC)
                if zone and (offset := zone.utcoffset(None)):
                    moment -= offset
        else:
            return _parse_loose(text)
    except (IndexError, ValueError, OverflowError):
        return _parse_loose(text)
    return None if text[0] == "0" else moment


def is_w3c_date(text: str) -> bool:
    """Whether `text` is a real date in one of the six forms that the protocol allows."""
    return parse_w3c_date(text) is not None


def parse_w3c_date(text: str) -> datetime | None:
    return parse_date(text) if _W3C.fullmatch(text) else None


def _parse_loose(text: str) -> datetime | None:
    text = " ".join(text.lower().split())
    if len(text) > 100 or not text.isascii():
        return None
    if re.fullmatch(r"1\d{9}(\d{3})?", text):  # Unix time, in seconds or milliseconds.
        return _EPOCH + timedelta(milliseconds=int(text.ljust(13, "0")))
    text = re.sub(_ASCTIME, r"\1\3\2", text)
    for form in _DATES:
        if found := re.fullmatch(form + _TIME, text):
            parts = {name: value for name, value in found.groupdict().items() if value}
            # Without this, 2024-1-15 could be January in a zone fifteen hours behind.
            if "day" not in parts and "first" not in parts and parts.keys() - {"year", "month"}:
                continue
            try:
                moment = _midnight(parts) + _time_of_day(parts) - _offset(parts)
            except (ValueError, OverflowError):
                return None
            return moment if moment.year >= 1000 else None
    return None


def _midnight(parts: dict[str, str]) -> datetime:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        if month != day <= 12:
            raise ValueError("either number could be the month")
    else:
        month, day = _month(parts.get("month", "1")), int(parts.get("day", 1))
    return datetime(year, month, day, tzinfo=UTC)


def _month(text: str) -> int:
    for number, name in enumerate(_MONTHS, 1):
        if name.startswith(text):
            return number
    return int(text)


def _time_of_day(parts: dict[str, str]) -> timedelta:
    hour = int(parts.get("hour", 0))
    if "half" in parts and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    time = timedelta(
        hours=hour,
        minutes=int(parts.get("minute", 0)),
        seconds=int(parts.get("sec", 0)),
        microseconds=int(parts.get("fraction", "")[:6].ljust(6, "0")),
    )
    if time > timedelta(days=1):
        raise ValueError("no such time")
    return time


def _offset(parts: dict[str, str]) -> timedelta:
    zone, hours = parts.get("zone", "z"), int(parts.get("hours", 0))
    if zone not in _ZONES or hours > 23:
        raise ValueError("no such zone")
    if "sign" not in parts:
        return timedelta(hours=_ZONES[zone])
    offset = timedelta(hours=hours, minutes=int(parts.get("minutes", 0)))
    return -offset if parts["sign"] == "-" else offset
