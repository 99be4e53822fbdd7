"""Dates as pages write them, in many languages, to ISO 8601."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from sitecomb.core.words import strip_accents

# A row for each language, in the case that follows a day. A word may be cut to three letters.
_MONTH_NAMES = """
    january february march april may june july august september october november december
    januar februar märz april mai juni juli august september oktober november dezember
    jänner feber maerz - - - - - - - - -
    - - mrz - - - - - - - - -
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
    gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
    gener febrer març abril maig juny juliol agost setembre octubre novembre desembre
    ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie
        decembrie
    januari februari maart april mei juni juli augustus september oktober november december
    - - mrt - maj - - augusti - - - desember
    - - marts - - - - agustus - - - -
    - - maret - - - - - - - - -
    stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada
        grudnia
    styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik - grudzień
    ledna února března dubna května června července srpna září října listopadu prosince
    januára februára marca apríla mája júna júla augusta septembra októbra novembra decembra
    január február március április május június július augusztus szeptember október - -
    tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta
        syyskuuta lokakuuta marraskuuta joulukuuta
    sausio vasario kovo balandžio gegužės birželio liepos rugpjūčio rugsėjo spalio lapkričio
        gruodžio
    ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
    января февраля марта апреля мая июня июля августа сентября октября ноября декабря
    январь февраль - апрель май июнь июль - сентябрь октябрь ноябрь декабрь
    січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня
    януари февруари март април май юни юли август септември октомври ноември декември
    ιανουαρίου φεβρουαρίου μαρτίου απριλίου μαΐου ιουνίου ιουλίου αυγούστου σεπτεμβρίου οκτωβρίου
        νοεμβρίου δεκεμβρίου
    يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر
    - شباط آذار نيسان أيار حزيران تموز آب أيلول - - -
    جانفي فيفري - أفريل ماي جوان جويلية أوت - - - -
    בינואר בפברואר במרץ באפריל במאי ביוני ביולי באוגוסט בספטמבר באוקטובר בנובמבר בדצמבר
    जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर
"""
_YEAR = r"(?P<year>\d{4})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[º°.])?"
_NAME = r"(?P<name>[^\W\d_][\w\u0900-\u0963]{1,11}+)\.?"
_FORMS = (
    rf"{_YEAR} ?(?P<mark>[-/.]) ?(?P<month>\d\d?) ?(?P=mark) ?(?P<day>\d\d?)",
    rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?)",
    rf"(?P<first>\d\d?) ?(?P<mark>[-/.]) ?(?P<second>\d\d?) ?(?P=mark) ?{_YEAR}",
    r"(?<![.\w/-])(?P<first>\d\d)(?P<mark>[./])(?P<second>\d\d)(?P=mark)(?P<year>\d\d)(?![./]\d)",
    rf"{_DAY}[ /-]?(?:de |of )?{_NAME}[ ,،/-]{{0,3}}(?:del? )?{_YEAR}",
    rf"\b{_NAME} ?{_DAY}[ ,،]{{1,3}}{_YEAR}",
    rf"{_YEAR}(?:\.| m\.)? {_NAME} (?P<day>\d\d?)(?!:)",
    rf"(?P<day>\d\d?) tháng (?P<month>\d\d?),? (?:năm )?{_YEAR}",
)
_HAS_YEAR = re.compile(r"\d{4}|\d\d[./]\d\d[./]\d\d")
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?", re.ASCII
)
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:-(?:0[1-9]|1[0-2]))?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4,6}\D*)?")
_WEEKDAY = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?", re.I)
_YEARS = range(1500, 2100)
_NEVER_SET = (date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1899, 12, 30))


class DateMatch(NamedTuple):
    """A date in ISO 8601, and where it is in a text."""

    iso: str
    start: int
    end: int


def to_iso(value: str, language: str) -> str:
    """An attribute's or a property's date, or nothing. One in ISO 8601 keeps its time and zone."""
    value = value.strip()
    if iso := _ISO.fullmatch(value):
        day, time, zone = iso.groups("")
        return _checked(*map(int, day.split("-"))) and f"{day}{'T' * bool(time)}{time}{zone}"
    if compact := _COMPACT.fullmatch(value):
        return _checked(*map(int, compact.groups()))
    if _YEAR_OR_MONTH.fullmatch(value):
        return value
    # The C library's form has the time before the year: Tue May 12 14:20:00 UTC 2026.
    value = re.sub(r" \d\d:\d\d:\d\d(?: \S+)?(?= \d{4}$)", "", value[:100])
    return next((found.iso for found in find_dates(value, language)), "")


def find_dates(text: str, language: str) -> list[DateMatch]:
    """The dates in a line that have a day, a month and a year, and can be read in only one way."""
    if not _HAS_YEAR.search(text):
        return []
    found: list[DateMatch] = []
    for match in sorted(_matches(text, language), key=lambda match: match.start):
        if not found or match.start >= found[-1].end:
            found.append(match)
    return found


def is_calendar_word(word: str) -> bool:
    """Whether it can be a month or an English weekday."""
    return _key(word) in _months() or bool(_WEEKDAY.fullmatch(word))


def _matches(text: str, language: str) -> Iterator[DateMatch]:
    for pattern in _patterns():
        for match in pattern.finditer(text):
            if iso := _from_parts(match.groupdict(), language.lower()):
                yield DateMatch(iso, *match.span())


def _from_parts(parts: dict[str, str], language: str) -> str:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 70 else 1900
    if "name" in parts:
        return _checked(year, _months().get(_key(parts["name"]), 0), int(parts["day"]))
    if "month" in parts:
        return _checked(year, int(parts["month"]), int(parts["day"]))
    first, second = int(parts["first"]), int(parts["second"])
    day_first, month_first = _checked(year, second, first), _checked(year, first, second)
    if len(parts["year"]) == 2 and language.startswith(("zh", "ja", "ko", "hu")):
        return _checked(2000 + first, second, int(parts["year"]))
    if not (day_first and month_first) or first == second:
        return day_first or month_first
    # 03/04/2026. Templates say `en-US` all over the world, so that does not settle 03.04.2026.
    if parts["mark"] == "." or language not in ("", "en", "en-us", "en-ca"):
        return day_first
    return month_first if language == "en-us" else ""


def _checked(year: int, month: int, day: int) -> str:
    try:
        checked = date(year, month, day)
    except ValueError:
        return ""
    return checked.isoformat() if year in _YEARS and checked not in _NEVER_SET else ""


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<!\d){form}(?!\d)", re.I) for form in _FORMS]


@cache
def _months() -> dict[str, int]:
    """Each name and each of its beginnings. Where two collide, the earlier language has it."""
    months: dict[str, int] = {}
    words = [(_key(word), at % 12 + 1) for at, word in enumerate(_MONTH_NAMES.split())]
    for word, month in words:
        for length in range(min(3, len(word)), len(word) + 1):
            months.setdefault(word[:length], month)
    return months


def _key(word: str) -> str:
    return strip_accents(word.casefold())
