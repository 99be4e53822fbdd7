"""The words and lines of a PDF's page, as PDFium finds them.

Lines stay in the order in which the file draws them. Programs that write PDFs draw column after
column and cell after cell, which is the order of reading.
"""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise, repeat
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from sitecomb.content.files.pdf.lines import HYPHEN, TextLine, Word

_WORD = re.compile(rf"[^\s{HYPHEN}]+{HYPHEN}?")
_DOT_LEADER = re.compile(r"(?:[.·] ?){4,}+(?= ?[\divxlc]+(?:[,–-] ?\d+)*\s*$)", re.M)
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ufffd-\uffff]")
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi\b|-mediital|^(?:cm|sf|ec)(?:ss)?[bs]x", re.I)
_MONOSPACE = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|code(?<!unicode)|typewriter|nimbusmon"
    r"|^(?:cm|sf|ec|tx|t1x|tcx)(?:sl|i|b)?tt",
    re.I,
)
_MAX_TILT = 15  # In degrees. Text that is more askew is a watermark.
_CELL_GAP = 0.9  # In ems.
_MAX_DRAWINGS = 5000  # A page with more is a map or a chart.
_MAX_RULE_WIDTH = 3


class _Font(NamedTuple):
    size: float
    is_bold: bool
    is_code: bool
    turns: int | None
    """The quarter turns of its text, or None if that is askew."""


class _Area(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float
    href: str = ""


def lines_of(page: pypdfium2.PdfPage) -> list[TextLine]:
    rules, lines, top = list(_vertical_rules(page)), list[TextLine](), page.get_bbox()[3]
    for words in _on_one_baseline(_WordReader(page).words()):
        if is_mixed := any(map(_is_right_to_left, words)):
            words.sort(key=lambda word: word.left)
        lines.append(line := TextLine.of(words))
        _mark_cells(line, rules, top)
        if is_mixed:
            _put_in_reading_order(line)
    return lines


class _WordReader:
    """Each call to PDFium is costly, so it asks about a word's first and last letters alone."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._text = page.get_textpage()
        self._links = list(_links(page))
        self._fonts: dict[bytes, _Font] = {}
        self._page = _Area(*page.get_bbox())
        self._box = raw.FS_RECTF()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()

    def words(self) -> Iterator[Word]:
        # The text that PDFium gives in one piece is not indexed as its characters are.
        codes = map(
            raw.FPDFText_GetUnicode, repeat(self._text.raw), range(self._text.count_chars())
        )
        text = "".join([chr(code) if code <= 0x10FFFF else "\0" for code in codes])
        text = _DOT_LEADER.sub(lambda dots: " " * len(dots[0]), text)
        for match in _WORD.finditer(text):
            start, end = match.span()
            font = self._font(start)
            if end - start == 1 or (font == self._font(end - 1) and not _is_quoted(match[0])):
                runs = [(font, end - start)]
            else:
                fonts = groupby(map(self._font, range(start, end)))
                runs = [(font, len(list(letters))) for font, letters in fonts]
            for font, length in runs:
                if font.turns is not None:
                    word = self._word(text[start : start + length], start, font)
                    word.is_attached = start > match.start()
                    if word.text:
                        yield word
                start += length

    def _word(self, text: str, start: int, font: _Font) -> Word:
        end = start + len(text) - 1
        (x, y), box, page = self._origin(start), self._box, self._page
        raw.FPDFText_GetLooseCharBox(self._text.raw, end, box)
        if font.turns == 0:
            left, right, baseline = x, box.right, page.top - y
        elif font.turns == 1:
            left, right, baseline = y, box.top, x - page.left
        elif font.turns == 2:
            left, right, baseline = -x, -box.left, y - page.bottom
        else:
            left, right, baseline = -y, -box.bottom, page.right - x
        href = _link_at(self._links, (x + box.right) / 2, y) if self._links else ""
        if not text.isascii():
            if _RIGHT_TO_LEFT.search(text) and font.turns == 0:
                boxes = [self._text.get_charbox(at, loose=True) for at in range(start, end + 1)]
                left, right = min(box[0] for box in boxes), max(box[2] for box in boxes)
                text = _RIGHT_TO_LEFT.sub(lambda run: self._logical(run, start), text)
            text = _LIGATURE.sub(lambda glyph: unicodedata.normalize("NFKC", glyph[0]), text)
        text = text if text.isprintable() else _UNMAPPED.sub("", text)
        return Word(text, left, right, baseline, font.size, font.is_bold, font.is_code, href)

    def _logical(self, run: re.Match[str], offset: int) -> str:
        """PDFium leaves some Arabic words as they are drawn, with the last letter first."""
        first, last = self._origin(offset + run.start()), self._origin(offset + run.end() - 1)
        return run[0][::-1] if first[0] < last[0] else run[0]

    def _origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._text.raw, index, self._x, self._y)
        return self._x.value, self._y.value

    def _font(self, index: int) -> _Font:
        text = self._text.raw
        address = bytes(raw.FPDFText_GetTextObject(text, index))
        if (font := self._fonts.get(address)) is None:
            name, matrix = ctypes.create_string_buffer(128), raw.FS_MATRIX()
            raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
            raw.FPDFText_GetMatrix(text, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
            angle = math.degrees(math.atan2(matrix.b, matrix.a))
            turns = round(angle / 90) % 4 if abs(math.remainder(angle, 90)) < _MAX_TILT else None
            font = self._fonts[address] = _Font(round(size, 1) or 1, *_style(name.value), turns)
        return font


def _is_quoted(word: str) -> bool:
    """Brackets and quotes are often in another font than what is between them."""
    return not (word[0].isalnum() or word[-1].isalnum())


@lru_cache(maxsize=1024)
def _style(font_name: bytes) -> tuple[bool, bool]:
    name = font_name.decode("latin-1").rpartition("+")[2]  # After the tag of a subset.
    return bool(_BOLD.search(name)), bool(_MONOSPACE.search(name))


def _links(page: pypdfium2.PdfPage) -> Iterator[_Area]:
    position, link, box = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if length := raw.FPDFAction_GetURIPath(page.pdf, action, None, 0):
            uri = ctypes.create_string_buffer(length)
            raw.FPDFAction_GetURIPath(page.pdf, action, uri, length)
            raw.FPDFLink_GetAnnotRect(link, box)
            bottom, top = sorted((box.bottom, box.top))
            yield _Area(box.left, bottom, box.right, top, uri.value.decode(errors="replace"))


def _link_at(links: list[_Area], x: float, baseline: float) -> str:
    for left, bottom, right, top, href in links:
        if bottom <= baseline + 2 <= top and left <= x <= right:
            return href
    return ""


def _vertical_rules(page: pypdfium2.PdfPage) -> Iterator[_Area]:
    """Thin shapes, and the sides of frames."""
    bounds, fill, is_stroked = [ctypes.c_float() for _ in range(4)], ctypes.c_int(), ctypes.c_int()
    for index in range(min(raw.FPDFPage_CountObjects(page), _MAX_DRAWINGS)):
        drawing = raw.FPDFPage_GetObject(page.raw, index)
        if raw.FPDFPath_GetDrawMode(drawing, fill, is_stroked):
            raw.FPDFPageObj_GetBounds(drawing, *bounds)
            left, bottom, right, top = (side.value for side in bounds)
            if top - bottom > _MAX_RULE_WIDTH and (is_stroked or right - left < _MAX_RULE_WIDTH):
                yield from (_Area(x, bottom, x, top) for x in (left, right))


def _on_one_baseline(words: Iterator[Word]) -> Iterator[list[Word]]:
    """A superscript is off the baseline by less than half the size of the text around it."""
    line: list[Word] = []
    baseline = size = 0.0
    for word in words:
        if line and abs(word.baseline - baseline) > max(size, word.size) / 2:
            yield line
            line = []
        if not line or word.size > size:
            baseline, size = word.baseline, word.size
        line.append(word)
    if line:
        yield line


def _is_right_to_left(word: Word) -> bool:
    return not word.text.isascii() and bool(_RIGHT_TO_LEFT.search(word.text))


def _put_in_reading_order(line: TextLine) -> None:
    """For a line with Arabic or Hebrew. A phrase in the other direction keeps its own."""
    step = -1 if 2 * sum(map(_is_right_to_left, line.words)) >= len(line.words) else 1
    cells = [cell.words for cell in line.cells()][::step]
    line.words = []
    for cell in cells:
        phrases = groupby(cell, _is_right_to_left)
        ordered = [list(phrase)[:: -1 if is_reversed else 1] for is_reversed, phrase in phrases]
        words = [word for phrase in ordered[::step] for word in phrase]
        for before, word in zip([None, *words], words, strict=False):
            word.starts_cell = before is None
            word.is_attached = before is not None and before.gap_to(word) < word.size / 10
        line.words += words


def _mark_cells(line: TextLine, rules: list[_Area], top: float) -> None:
    y = top - line.baseline + line.size / 3
    borders = [rule.left for rule in rules if rule.bottom < y < rule.top]
    for before, word in pairwise(line.words):
        word.starts_cell = before.gap_to(word) > _CELL_GAP * line.size or any(
            min(before.right, word.right) <= x <= max(before.left, word.left) for x in borders
        )
