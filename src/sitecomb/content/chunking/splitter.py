"""Splits a section that is too long, at places that depend only on the text near them.

It is first cut until every piece fits: between blocks, and only where that is not enough between
lines, sentences, words and characters. The cuts are then taken out again, from the finest, wherever
the two sides fit together. Among equals, a hash of the text after each cut decides the order. To
fill chunks from the start instead would let one insertion move every later cut.
"""

import itertools
import re
import unicodedata
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sitecomb.content.chunking.lines import LineKind, MarkdownLine, lines_of

# Shares of `max_chars`. Together they are one chunk, so that the last resort always fits.
_MAX_HEAD = 0.7
_MAX_TAIL = 0.2
_LAST_RESORT = 0.1

# A cut drops what its pattern matches. A chunk that began with `#` would read as a heading.
_IN_LINE = {
    "cell": re.compile(r" (?=\| )|(?=<br>)"),
    "sentence": re.compile(
        r"(?:(?<=[.!?…؟۔।॥။។։።])|(?<=[.!?][\"'”’»)*_]))\s++(?![#a-z])"
        r"|(?<=[。！？｡])(?![。！？」』）”’#])\s*+|(?<=[。！？][」』）”’])\s*+"
    ),
    "clause": re.compile(r"(?<=[,;:،؛])\s++(?!#)|(?<=[，、；：])\s*+"),
    "word": re.compile(r"\s++(?!#)|(?<=\u200b)"),
    "character": re.compile(r"(?<![\\\u200d\u094d\u17d2\u1039\u0e40-\u0e44\u0ec0-\u0ec4])"),
}
_LEVELS = ("block", "line", *_IN_LINE)
_MIN_CUTS_APART = 1 / 64
# Besides combining marks: joiners, skin tones, tags, the jamo that end a syllable, and Thai's am.
_JOINS_LAST = re.compile(
    "[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f\u1160-\u11ff\u0e33\u0eb3\uff9e\uff9f]"
)
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_LINK_OR_CODE = re.compile(r"!?\[(?:\\.|[^\[\]\\\n])*+\]\((?:\\.|[^()\s])*+\)|`[^`\n]+`")
_PIPE = re.compile(r"(?<!\\)\|")
_NOT_SPACE = re.compile(r"\S|\Z")
_LEAD_IN_ENDS = (":", "：", "**")

# How firmly a place resists a cut. It is cut only when no weaker place will do.
_FREE, _MARKUP, _HEADING = range(3)
_STEPS = [*itertools.product((_FREE, _MARKUP, _HEADING), _LEVELS), (_HEADING, "anywhere")]


class _Cut(NamedTuple):
    """One chunk ends at `end` with `tail`, and the next has `head` and then starts at `start`."""

    end: int
    start: int
    tail: str = ""
    head: str = ""
    depth: int = 0
    """Within a level, the deeper cuts are taken out first."""
    step: int = 0


def split(
    markdown: str, headings: list[tuple[int, int]], max_chars: int
) -> list[tuple[int, int, str]]:
    """The start, end and text of each chunk. `headings` are the spans of its headings."""
    end = len(markdown.rstrip())
    start = markdown.rfind("\n", 0, len(markdown) - len(markdown.lstrip())) + 1
    if end - start <= max_chars:
        return [(start, end, markdown[start:end])] if end else []
    return _Splitter(markdown, headings, max_chars).chunks()


class _Splitter:
    """The cuts in one section."""

    def __init__(self, markdown: str, headings: list[tuple[int, int]], max_chars: int) -> None:
        self._text, self._max_chars = markdown, max_chars
        self._max_head = int(_MAX_HEAD * max_chars)
        self._lines = lines_of(markdown, headings)
        self._starts = [line.start for line in self._lines]
        self._pipes = [pipe.start() for pipe in _PIPE.finditer(markdown)]
        self._firmness = bytearray(len(markdown) + 1)
        """For a cut after which the next chunk starts at each place."""
        self._protect_markup()
        self._protect_headings()

    def chunks(self) -> list[tuple[int, int, str]]:
        if not self._lines:
            return []
        first, last = _Cut(0, self._lines[0].start), _Cut(self._lines[-1].end, len(self._text))
        cuts = self._merged([first, *self._divide(first, last, 0), last])
        return [
            (left.start, right.end, self._written(left, right))
            for left, right in itertools.pairwise(cuts)
            if self._text[left.start : right.end].strip()
        ]

    def _protect(self, start: int, end: int, firmness: int) -> None:
        """Keep the characters from `start` to `end`, both included, in one chunk."""
        if 0 < end - start <= self._max_head:
            self._firmness[start + 1 : end + 1] = bytes([firmness]) * (end - start)

    def _protect_markup(self) -> None:
        for match in _LINK_OR_CODE.finditer(self._text):
            self._protect(match.start(), match.end() - 1, _MARKUP)
        for match in _FLAG.finditer(self._text):
            self._protect(match.start(), match.end() - 1, _MARKUP)
        for above, line in itertools.pairwise(self._lines):
            if above.kind == LineKind.OPENING:
                self._protect(above.start, self._first_character(line), _MARKUP)
            if line.kind == LineKind.CLOSING:
                self._protect(above.end - 1, line.end - 1, _MARKUP)

    def _protect_headings(self) -> None:
        """Headings stay with the text after them, or at the section's end with that before."""
        lines, at = self._lines, 0
        for is_heading, run in itertools.groupby(lines, lambda line: line.kind == LineKind.HEADING):
            first, at = at, at + len(list(run))
            if is_heading and at < len(lines):
                end = self._first_character(lines[at])
                self._protect(max(lines[first].start, end - self._max_head), end, _HEADING)
            elif is_heading and first:
                self._protect(lines[first - 1].end - 1, lines[-1].end - 1, _HEADING)

    def _first_character(self, line: MarkdownLine) -> int:
        found = _NOT_SPACE.search(self._text, line.text_start, line.end)
        return found.start() if found else line.end

    def _fits(self, left: _Cut, right: _Cut) -> bool:
        return len(left.head) + right.end - left.start + len(right.tail) <= self._max_chars

    def _divide(self, left: _Cut, right: _Cut, step: int) -> Iterator[_Cut]:
        """The cuts that make everything between two others fit."""
        if self._fits(left, right):
            return
        for cut in self._cuts(left.start, right.end, *_STEPS[step]):
            cut = cut._replace(step=step)
            yield from self._divide(left, cut, step + 1)
            yield (left := cut)
        yield from self._divide(left, right, step + 1)

    def _cuts(self, start: int, end: int, firmness: int, level: str) -> Iterator[_Cut]:
        lines = self._lines[bisect_right(self._starts, start) - 1 : bisect_left(self._starts, end)]
        if level in ("block", "line"):
            for above, line in itertools.pairwise(lines):
                if self._firmness[line.start] <= firmness and (
                    level == "line" or _starts_block(above, line)
                ):
                    yield self._cut_between(above, line)
            return
        for line in lines:
            low, high = max(line.start, start), min(line.end, end)
            if level == "anywhere":
                stride = max(1, int(_LAST_RESORT * self._max_chars))
                gaps: Iterable[tuple[int, int]] = ((at, at) for at in range(low, high, stride)[1:])
            elif level != "cell" or line.kind == LineKind.ROW:
                gaps = self._thinned(self._gaps(max(low, line.text_start), high, firmness, level))
            else:
                continue
            yield from (self._cut_within(line, *gap) for gap in gaps)

    def _gaps(self, low: int, high: int, firmness: int, level: str) -> Iterator[tuple[int, int]]:
        for match in _IN_LINE[level].finditer(self._text, low, high):
            start = match.end()
            is_open = low < start < high and self._firmness[start] <= firmness
            if is_open and not _joins_last(self._text[start]):
                yield match.span()

    def _thinned(self, gaps: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Of gaps that are close together, the one with the least hash. It bounds the memory."""
        best, least = None, 0
        for gap in gaps:
            if best and gap[1] - best[1] > _MIN_CUTS_APART * self._max_chars:
                yield best
                best = None
            if (rank := self._hash(gap[1], 8)) < least or best is None:
                best, least = gap, rank
        if best:
            yield best

    def _cut_between(self, above: MarkdownLine, line: MarkdownLine) -> _Cut:
        written = self._text[line.start : line.end]
        indent = len(written) - len(written.lstrip(" \t>"))
        if line.kind in (LineKind.CODE, LineKind.CLOSING, LineKind.ROW):
            depth = 2 * indent + (not line.follows_blank)
            return self._cut(above.end, line.start, line.tail, line.head, depth)
        if line.starts_item and above.is_in_list:
            closeness = 2
        else:
            closeness = self._text.endswith(_LEAD_IN_ENDS, 0, above.end)
        return _Cut(above.end, line.start, depth=3 * min(indent, len(above.margin)) + closeness)

    def _cut_within(self, line: MarkdownLine, end: int, start: int) -> _Cut:
        if line.kind == LineKind.ROW:
            cells = bisect_left(self._pipes, start) - bisect_left(self._pipes, line.start)
            passed = "| " * min(cells, self._max_chars)
            return self._cut(end, start, " |", line.head + line.margin + passed)
        if line.kind == LineKind.CODE:
            return self._cut(end, start, line.tail, line.head + line.margin)
        return self._cut(end, start, "", line.margin)

    def _cut(self, end: int, start: int, tail: str, head: str, depth: int = 0) -> _Cut:
        """A header that would leave too little room is not repeated."""
        if len(head) > self._max_head or len(tail) > _MAX_TAIL * self._max_chars:
            head = tail = ""
        return _Cut(end, start, tail, head, depth)

    def _hash(self, start: int, length: int) -> int:
        return zlib.crc32(self._text[start : start + length].encode())

    def _merged(self, cuts: list[_Cut]) -> list[_Cut]:
        def order(at: int) -> tuple[int, ...]:
            # The first hash is of few characters, so that few edits change it.
            cut = cuts[at]
            return -cut.step, -cut.depth, self._hash(cut.start, 32), self._hash(cut.start, 256)

        before, after = list(range(-1, len(cuts))), list(range(1, len(cuts) + 1))
        taken_out = set()
        for at in sorted(range(1, len(cuts) - 1), key=order):
            left, right = before[at], after[at]
            if self._fits(cuts[left], cuts[right]):
                after[left], before[right] = right, left
                taken_out.add(at)
        return [cut for at, cut in enumerate(cuts) if at not in taken_out]

    def _written(self, left: _Cut, right: _Cut) -> str:
        text = left.head + self._text[left.start : right.end] + right.tail
        is_in_list = self._lines[bisect_right(self._starts, left.start) - 1].is_in_list
        return _outdented(text) if is_in_list else text


def _starts_block(above: MarkdownLine, line: MarkdownLine) -> bool:
    if line.kind in (LineKind.CODE, LineKind.CLOSING, LineKind.ROW):
        return False
    return line.follows_blank or line.starts_item or line.kind != above.kind


def _joins_last(character: str) -> bool:
    """Whether it is drawn as a part of the character before it."""
    return unicodedata.category(character)[0] == "M" or bool(_JOINS_LAST.match(character))


def _outdented(text: str) -> str:
    """The rest of a list's item would read as code if it kept its indent."""
    lines, indent = [], len(text)
    for line in text.split("\n"):
        if line.strip():
            indent = min(indent, len(line) - len(line.lstrip(" ")))
        lines.append(line[indent:])
    return "\n".join(lines)
