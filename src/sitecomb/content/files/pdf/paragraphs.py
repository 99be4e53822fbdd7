"""Paragraphs, list items and listings, from the lines between headings and tables."""

import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

from sitecomb.content.files.pdf.headings import PagePart, PdfHeading
from sitecomb.content.files.pdf.lines import BULLET, HYPHEN, BodyText, TextLine
from sitecomb.content.files.pdf.tables import PdfTable

_MARKER = re.compile(rf"{BULLET.pattern}|[-–*]|\d{{1,3}}[.)]")
_STOPS = tuple(".:;!?。：")
_INDENT = 0.7  # In ems, as the next one is.
_MIN_COLUMN_WIDTH = 15


class Paragraph(Struct):
    """Prose, an item of a list, or a listing."""

    lines: list[TextLine]
    marker: str = ""
    """The bullet or the number of an item, which is not among the words of its lines."""

    @property
    def is_code(self) -> bool:
        return not self.marker and all(line.is_code for line in self.lines)


PdfBlock = Paragraph | PdfTable | PdfHeading


def blocks_of(pages: list[list[PagePart]], body: BodyText) -> list[list[PdfBlock]]:
    """The blocks of each page. A paragraph that runs on belongs to the page where it starts."""
    found: list[list[PdfBlock]] = []
    last: PdfBlock | None = None
    for parts in pages:
        found.append(blocks := list[PdfBlock]())
        for block in _blocks(parts, body):
            if (
                isinstance(last, Paragraph)
                and isinstance(block, Paragraph)
                and (_runs_on(last, block) or (blocks and _is_one_listing(last, block)))
            ):
                last.lines += block.lines
            else:
                blocks.append(last := block)
    return found


def _blocks(parts: list[PagePart], body: BodyText) -> Iterator[PdfBlock]:
    lines: list[TextLine] = []
    for part in parts:
        if lines and not (isinstance(part, TextLine) and lines[-1].is_above(part, body.leading)):
            yield from _paragraphs(lines)
            lines = []
        if isinstance(part, TextLine):
            lines.append(part)
        else:
            yield part
    if lines:
        yield from _paragraphs(lines)


def _paragraphs(lines: list[TextLine]) -> Iterator[Paragraph]:
    """Of lines that have no gap between them."""
    edge = max(lines[0].left + _MIN_COLUMN_WIDTH * lines[0].size, *(line.right for line in lines))
    paragraph = _start(lines[0])
    for line in lines[1:]:
        if _ends_before(paragraph, line, edge):
            yield paragraph
            paragraph = _start(line)
        else:
            paragraph.lines.append(line)
    yield paragraph


def _start(line: TextLine) -> Paragraph:
    if marker := _marker_of(line):
        line.words = line.words[1:]
    return Paragraph([line], marker)


def _marker_of(line: TextLine) -> str:
    first, *others = line.words
    if not others:
        return ""
    is_hollow = first.text == "o" and first.is_code and not others[0].is_code  # As Word sets it.
    is_marker = _MARKER.fullmatch(first.text) and not (first.is_code or others[0].is_attached)
    return first.text if is_hollow or is_marker or BULLET.fullmatch(first.text) else ""


def _ends_before(paragraph: Paragraph, line: TextLine, edge: float) -> bool:
    last, word = paragraph.lines[-1], line.words[0]
    if last.words[-1].text.endswith(HYPHEN):
        return False
    # Chinese and Japanese wrap between any two characters.
    width = 2 * line.size if is_wide(word.text[0]) else word.right - word.left
    has_room = last.right + width + line.size < edge
    has_stopped = last.words[-1].text.endswith(_STOPS)
    shift = (line.left - last.left) / line.size
    if marker := _marker_of(line):
        return bool(has_room or has_stopped or paragraph.marker or BULLET.fullmatch(marker))
    if line.is_code != paragraph.is_code:
        is_hanging = paragraph.marker and len(paragraph.lines) == 1
        return (
            has_room or (shift > _INDENT and not is_hanging) or (paragraph.is_code and shift < -1)
        )
    if line.is_code:
        return False
    if word.text[0].islower() and not has_stopped:
        return False
    if len(paragraph.lines) == 1:
        return has_room
    return has_room or shift < -_INDENT or (shift > _INDENT and has_stopped)


def _runs_on(paragraph: Paragraph, following: Paragraph) -> bool:
    """Whether a sentence goes on in the next column or on the next page."""
    last, first = paragraph.lines[-1], following.lines[0]
    width = max(line.right - line.left for line in paragraph.lines + following.lines)
    return (
        first.baseline < last.baseline
        and first.size == last.size
        and not (following.marker or paragraph.is_code or following.is_code)
        and last.right - last.left > max(0.8 * width, _MIN_COLUMN_WIDTH * last.size)
        and not last.words[-1].text.endswith(_STOPS)
        and first.words[0].text[0].islower()
    )


def _is_one_listing(paragraph: Paragraph, following: Paragraph) -> bool:
    gap = following.lines[0].baseline - paragraph.lines[-1].baseline
    return 0 < gap < 4 * following.lines[0].size and following.is_code and paragraph.is_code


def is_wide(character: str) -> bool:
    """Whether it is of a script that puts no spaces between words, which Korean does."""
    return unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣"
