"""The day on which a page was published."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from selectolax.lexbor import LexborNode

from sitecomb.content.metadata.byline import MAX_LINE, Byline
from sitecomb.content.metadata.dates import find_dates, to_iso
from sitecomb.content.metadata.lines import EDGE, Line
from sitecomb.content.metadata.stated import Statements

_META = (
    *("article:published_time", "citation_publication_date", "citation_date", "dcterms.issued"),
    *("dcterms.created", "dc.date.issued", "dc.date.created", "pubdate"),
)
# Each publishing system has its own: parsely-pub-date, sailthru.date, cXenseParse:publishtime.
_OTHER_META = re.compile(
    r"pub(?:li[a-z]*)?[-_.:]?(?:date|time|at)|published|(?:^|[.:_-])date$"
    r"|creat\w*[-_]?(?:date|time|at)|regdate"
)
_MICRODATA = "[itemprop~=datePublished], [itemprop~=dateCreated], meta[name=datePublished i]"
_MARKED = (
    "time, [itemprop*=date], [class*=date i], [class*=publish i], [class*=time i], [class*=posted],"
    " [class*=datum i], [id*=date i], [id*=time i]"
)
_MARK = re.compile(r"(?<!up)(?<!vali)(?<!candi)date|publish|time(?!line|r)|posted|datum", re.I)
_IN_URL = re.compile(r"(?<![\da-z])((?:19|20)\d\d)[-/_]?([01]\d)[-/_]?([0-3]\d)(?![\da-z])")
# Frameworks keep JSON-LD in a script of their own, maybe within a string, until the page runs.
_IN_SCRIPT = re.compile(rb'datePublished\\?"\s*:\s*\\?"([^"\\]{8,40})')
_HAS_YEAR = re.compile(r"(?<!\d)(?:19[89]|20\d)\d(?!\d)")
_OTHER_EVENT = re.compile(
    r"updat|modif|edited|revis|reviewed|aktualis|geändert|änderung|bearbeitet|à jour|ac?tualiz"
    r"|aggiorn|bijgewerkt|gewijzigd|uppdat|op+dat|aktualiz|güncel|обновл|измен|оновл|更新|修改|推荐"
    r"|수정|업데이트|تحديث|joined|founded|registered|member since|last (?:post|reply|seen|activ)"
    r"|registriert|dabei seit|регистрац|注册|release[ _-]?date|deadline|expir|closing|closes"
    r"|valid (?:until|from|through)|(?:event|end|birth)[ _-]?date",
    re.I,
)
_PUBLISHED = re.compile(
    r"publi[sécz]|pubblic|posted|written|created|veröffentlicht|publiziert|erstellt|geschrieben"
    r"|verfasst|erschienen|gepostet|^\W*dat(?:e|um)\b|\bstand\b|posté|geplaatst|opublik|dodano"
    r"|yayın|опублик|публикац|дата|نشر"
    r"|发布|发表|發布|發表|発表|时间|日期|公開|投稿|配信|掲載|입력|등록|작성|승인",
    re.I,
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W\d]{2,}")
_DAY = len("2026-03-14")
_WEEK = timedelta(days=7)
_LINES_OF_A_BYLINE = 8
_MAX_WORDS = 6
"""Around a date, in its element. With more, the date is part of a sentence."""


def find_published(stated: Statements, byline: Byline, modified: str, html: bytes) -> str:
    """In ISO 8601, unless the page's only date is stated in a form that cannot be read."""
    # Microdata is read in its place, since each comment and teaser has its own.
    names = [name for name in stated.head.meta if name not in ("datepublished", "datecreated")]
    others = sorted(filter(_OTHER_META.search, names), key=lambda name: "pub" not in name)
    values = [*stated.values("datePublished"), *stated.meta(*_META, *others)]
    values += stated.values("dateCreated")
    found = _first(to_iso(value, stated.language) for value in values)
    if not found:
        return _first(_shown(stated, byline, html)) or as_written(values)
    if len(found) >= _DAY and found[:_DAY] == modified[:_DAY]:
        # Some sites stamp both with the time of their last build, and show readers the true date.
        shown = _first(_in_lines(byline.top[:_LINES_OF_A_BYLINE], stated.language, byline))
        if shown and date.fromisoformat(found[:_DAY]) - date.fromisoformat(shown[:_DAY]) > _WEEK:
            return shown
    return found


def as_written(values: Iterable[str]) -> str:
    """The first that looks like a date at all: `Spring 2024`, but not `{{ date }}`."""
    return _first(value for value in values if len(value) < 40 and _HAS_YEAR.search(value))


def _first(dates: Iterable[str]) -> str:
    return next(filter(None, dates), "")


def _shown(stated: Statements, byline: Byline, html: bytes) -> Iterator[str]:
    """The dates outside JSON-LD and <meta>, the most trusted first."""
    language = stated.language
    if not stated.is_article and byline.is_listing:
        return
    yield from _in_elements(byline.marked(_MICRODATA), language, byline)
    if stated.is_about_a_thing:
        return
    yield from _in_lines(byline.top, language, byline)
    yield from _in_elements(byline.marked(_MARKED), language, byline)
    if match := _IN_URL.search(stated.url.partition("?")[0]):
        yield to_iso("-".join(match.groups()), language)
    yield from _in_lines(byline.end, language, byline)
    if len(values := set(_IN_SCRIPT.findall(html))) == 1:
        yield to_iso(values.pop().decode(errors="replace"), language)


def _in_lines(lines: list[Line], language: str, byline: Byline) -> Iterator[str]:
    for text, node in lines:
        if (found := _in_line(text, language)) and not byline.is_teaser(node):
            # <time> has the time of day too, and no doubt about the order of the parts.
            yield _in_element(node, language) if node.tag == "time" else found


def _in_elements(nodes: Iterable[LexborNode], language: str, byline: Byline) -> Iterator[str]:
    for node in nodes:
        if (found := _in_element(node, language)) and not byline.is_teaser(node):
            yield found


def _in_element(node: LexborNode, language: str) -> str:
    attributes = node.attributes
    names = " ".join(attributes.get(name) or "" for name in ("class", "id", "itemprop", "name"))
    text = " ".join(node.text(separator=" ").split())
    if len(text) > MAX_LINE or not (node.tag == "time" or _MARK.search(names)):
        return ""
    if node.tag != "time" and node.css_first("time[datetime]") and "itemprop" not in attributes:
        return ""  # That element has its own turn.
    label = node.prev.text()[-30:] if node.prev else ""
    if _OTHER_EVENT.search(f"{names} {label}{text[:20]}") and "publish" not in names.lower():
        return ""
    for name in ("datetime", "content", "title"):
        if len(found := to_iso(attributes.get(name) or "", language)) >= _DAY:
            return found
    return _in_line(text, language)


def _in_line(line: str, language: str) -> str:
    """The first date that the line does not call an update, unless it is part of a sentence."""
    text, start = line.replace(EDGE, " "), 0
    for found in find_dates(text, language):
        label, start = text[start : found.start][-40:], found.end
        # `Updated today. Published on` leads to the date that we want, and `更新时间` does not.
        other = _OTHER_EVENT.search(label)
        if other and not _PUBLISHED.search(label, other.end() + 3):
            continue
        phrase = line[: found.start].rpartition(EDGE)[2] + line[found.end :].partition(EDGE)[0]
        if _PUBLISHED.search(label) or len(_WORD.findall(phrase)) <= _MAX_WORDS:
            return found.iso
    return ""
