"""Running headers and footers: the lines at a page's edge that nearby pages repeat."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sitecomb.content.files.pdf.lines import BodyText, TextLine

_MAX_ROWS = 3
_MAX_MARGIN = 0.2  # Of the page's height. LaTeX leaves nearly that much.
_MIN_GAP = 1.3  # Between a header and the body, as a multiple of the usual spacing.
_NEARBY = (-2, -1, 1, 2)  # Left and right pages often differ.
# At either end of the text, or as in "Page 3 of 12".
_NUMBER = re.compile(r"(?:^\W*|(?<![\d.,])(?=\d+(?:\W*$| ?(?:/|\w+) ?\d+$)))(\d{1,5})(?![.,]?\d)")
_PAGE_NUMBER = re.compile(r"^(?:\d+|[ivxlc]+)(?!\S)|(?<!\S)(?:\d+|[ivxlc]+)$")


class _Margin(NamedTuple):
    """The text on one baseline at the top or the bottom of a page."""

    lines: list[TextLine]
    text: str
    lead: str
    """What stays the same in a header that goes on to name the section, or else the text."""
    offsets: set[int]
    """From the page's position in the file to each number that may be the page's."""


def without_margins(pages: list[list[TextLine]], heights: list[float]) -> list[list[TextLine]]:
    if not any(pages):
        return pages
    body = BodyText.of(pages)
    margins = [dict(_margins(lines, at, heights[at], body)) for at, lines in enumerate(pages)]
    repeated = {
        (at, baseline)
        for at, rows in enumerate(margins)
        for baseline, row in rows.items()
        if sum(len(each.lines) for each in rows.values()) < len(pages[at])
        and any(_is_alike(row, other) for other in _neighbours(margins, at, baseline))
    }
    # Two pages may start alike by chance, so most text at that height must be repeated.
    used = Counter(baseline for rows in margins for baseline in rows)
    repeats = Counter(baseline for _, baseline in repeated)
    running = {baseline for baseline, count in repeats.items() if 2 * count > used[baseline]}
    running -= {baseline for baseline, count in repeats.items() if 10 * count < len(pages)}
    texts = {margins[at][baseline].text for at, baseline in repeated}
    dropped = {
        id(line)
        for at, rows in enumerate(margins)
        for baseline, row in rows.items()
        if not running.isdisjoint((baseline - 1, baseline, baseline + 1))
        and ((at, baseline) in repeated or row.text in texts or _looks_like_margin(row))
        for line in row.lines
    }
    return [[line for line in lines if id(line) not in dropped] for lines in pages]


def _margins(
    lines: list[TextLine], page: int, height: float, body: BodyText
) -> Iterator[tuple[int, _Margin]]:
    """The outermost rows, as far as a gap sets them apart from the rest."""
    rows: dict[int, list[TextLine]] = {}
    for line in lines:
        rows.setdefault(round(line.baseline), []).append(line)
    for edge, baselines in ((0, sorted(rows)), (height, sorted(rows, reverse=True))):
        for count, outer in enumerate(baselines[:_MAX_ROWS], 1):
            if abs(outer - edge) > _MAX_MARGIN * height or any(
                map(body.is_smaller_than, rows[outer])
            ):
                break
            if count == len(rows) or abs(baselines[count] - outer) > _MIN_GAP * body.spacing:
                for baseline in baselines[:count]:
                    yield baseline, _margin(rows[baseline], page)
                break


def _margin(lines: list[TextLine], page: int) -> _Margin:
    cells = [cell.text for line in lines for cell in line.cells()]
    text = " ".join(cells)
    lead = " ".join(text.split()[:3]) if len(cells) > 1 or text.isupper() else text
    offsets = {int(number) - page for cell in cells for number in _NUMBER.findall(cell)}
    return _Margin(lines, text, lead, offsets)


def _neighbours(margins: list[dict[int, _Margin]], page: int, baseline: int) -> Iterator[_Margin]:
    for step in _NEARBY:
        if 0 <= page + step < len(margins) and baseline in margins[page + step]:
            yield margins[page + step][baseline]


def _looks_like_margin(row: _Margin) -> bool:
    return row.lead != row.text or bool(_PAGE_NUMBER.search(row.text))


def _is_alike(row: _Margin, other: _Margin) -> bool:
    return row.lead == other.lead or not row.offsets.isdisjoint(other.offsets)
