"""Headings: the lines that a bookmark names, and those that stand out by their type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from sitecomb.content.files.pdf.lines import BodyText, TextLine
from sitecomb.content.files.pdf.tables import PdfTable

_LEADING = 1.5
_MAX_LENGTH = 200
_MAX_BOLD_LENGTH = 80
_MAX_LABEL_LENGTH = 12  # A bookmark may leave out "Chapter 12", or add it.
_NUMBERED = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)+\.? ")
_LABEL = re.compile(r"[^\W\d]+ (?:\d+|[A-Z]+)\.?|\d+|第 ?\w+ ?[章部]")


class Bookmark(NamedTuple):
    """An entry of the outline that a reader shows beside the pages."""

    page: int
    level: int
    title: str


class PdfHeading(Struct):
    """The lines of a heading. Its level is 0 until it is known."""

    lines: list[TextLine]
    level: int = 0

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def size(self) -> int:
        return round(max(line.size for line in self.lines))


PagePart = TextLine | PdfTable | PdfHeading


def with_headings(
    pages: list[list[TextLine | PdfTable]], bookmarks: list[Bookmark], body: BodyText
) -> list[list[PagePart]]:
    """The parts of each page, with a heading in place of the lines that make one."""
    by_page = defaultdict(list)
    for bookmark in bookmarks:
        by_page[bookmark.page].append(bookmark)
    found: list[list[PagePart]] = []
    for at, page in enumerate(pages):
        parts = list(_candidates(page, body))
        for bookmark in by_page[at]:
            _apply(bookmark, parts)
        found.append(list(_confirmed(parts, body, has_outline=bool(bookmarks))))
    _assign_levels([part for parts in found for part in parts if isinstance(part, PdfHeading)])
    return found


def _candidates(page: list[TextLine | PdfTable], body: BodyText) -> Iterator[PagePart]:
    """Each run of large or bold lines as one heading."""
    run: list[TextLine] = []
    for part in page:
        is_set_off = isinstance(part, TextLine) and (body.is_smaller_than(part) or part.is_bold)
        if run and not (is_set_off and isinstance(part, TextLine) and _wraps(run[-1], part, body)):
            yield PdfHeading(run)
            run = []
        if is_set_off and isinstance(part, TextLine):
            run.append(part)
        else:
            yield part
    if run:
        yield PdfHeading(run)


def _wraps(line: TextLine, following: TextLine, body: BodyText) -> bool:
    return line.is_above(following, max(body.leading, _LEADING)) and not _NUMBERED.match(
        following.text
    )


def _apply(bookmark: Bookmark, parts: list[PagePart]) -> None:
    """Give its level to the largest line of the page that has its words."""
    title, named = _letters(bookmark.title), list[tuple[int, PdfHeading]]()
    for at, part in enumerate(parts if title else ()):
        if isinstance(part, TextLine) and title in (
            _letters(part.text),
            _letters(part.cells()[0].text),
        ):
            named.append((at, PdfHeading([part])))
        elif isinstance(part, PdfHeading) and not part.level:
            shorter, longer = sorted((title, _letters(part.text)), key=len)
            if (
                shorter
                and longer.endswith(shorter)
                and len(longer) - len(shorter) <= _MAX_LABEL_LENGTH
            ):
                named.append((at, part))
    if named:
        at, heading = max(named, key=lambda pair: (pair[1].size, pair[1].lines[0].is_bold))
        parts[at], heading.level = heading, bookmark.level


def _letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text).casefold()


def _confirmed(parts: list[PagePart], body: BodyText, *, has_outline: bool) -> Iterator[PagePart]:
    for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
        if not isinstance(part, PdfHeading) or part.level:
            yield part
        elif isinstance(after, PdfHeading) and _LABEL.fullmatch(part.text):
            after.lines[:0] = part.lines  # "Chapter 3", above its title.
        elif isinstance(after, PdfHeading) and after.size > part.size:
            yield from part.lines  # It would head nothing.
        elif _is_heading(part, before, after, body, has_outline):
            yield part
        else:
            yield from part.lines


def _is_heading(
    heading: PdfHeading,
    before: PagePart | None,
    after: PagePart | None,
    body: BodyText,
    has_outline: bool,
) -> bool:
    text, first, last = heading.text, heading.lines[0], heading.lines[-1]
    cells = last.cells()
    is_in_contents = len(cells) > 1 and cells[-1].text.isdecimal()
    if is_in_contents or len(_letters(text)) < 2 or text.endswith((".", ",", "。")):
        return False
    if body.is_smaller_than(last):
        return len(text) <= _MAX_LENGTH
    # Bold type alone is as often a "Note" or a term. An outline would have listed a heading.
    is_apart = not (isinstance(before, TextLine) and before.is_above(first, body.leading))
    is_plausible = bool(_NUMBERED.match(text)) or not (has_outline or text.endswith(":"))
    is_short = len(text) <= _MAX_BOLD_LENGTH and len(cells) <= 2
    return is_apart and is_plausible and is_short and last.size >= body.size and after is not None


def _assign_levels(headings: list[PdfHeading]) -> None:
    """One with no bookmark gets the level of others of its size, or else the next one down."""
    marked = Counter((heading.size, heading.level) for heading in headings if heading.level)
    usual = {size: level for (size, level), _ in reversed(marked.most_common())}
    level, largest = 0, max(usual, default=None)
    for size in sorted({heading.size for heading in headings}, reverse=True):
        is_title = largest is not None and size > largest
        level = usual.setdefault(size, 1 if is_title else level + 1)
    for heading in headings:
        heading.level = min(heading.level or usual[heading.size], 6)
