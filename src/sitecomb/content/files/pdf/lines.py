"""Words and lines with their places on a page, in points from the left and the top."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Self

from msgspec import Struct

HYPHEN = "\x02"
"""PDFium's mark for a hyphen at the end of a line."""

BULLET = re.compile(r"[•◦▪■□●○◆‣⁃∙·・▶►▸✓✔➢➤\ue000-\uf8ff]")
_LARGE = 1.12


class Word(Struct, gc=False):
    """A word, or the part of one that is in one font."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    is_code: bool
    href: str
    is_attached: bool = False
    """No space comes before it."""
    starts_cell: bool = False
    """A wide gap or a rule comes before it."""

    def gap_to(self, other: Self) -> float:
        return max(other.left - self.right, self.left - other.right)


class TextLine(Struct, gc=False):
    """Words on one baseline."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float

    @classmethod
    def of(cls, words: list[Word]) -> Self:
        longest = max(words, key=lambda word: len(word.text))
        left, right = min(word.left for word in words), max(word.right for word in words)
        return cls(words, left, right, longest.baseline, longest.size)

    @property
    def text(self) -> str:
        return "".join([w.text if w.is_attached else f" {w.text}" for w in self.words]).lstrip()

    @property
    def is_bold(self) -> bool:
        return all(word.is_bold for word in self.words if word.text[0].isalnum())

    @property
    def is_code(self) -> bool:
        """A listing may have a few words in another font, such as a placeholder."""
        lengths = [len(word.text) * (1 if word.is_code else -2) for word in self.words]
        return self.words[0].is_code and sum(lengths) > 0

    def cells(self) -> list[Self]:
        starts = [at for at, word in enumerate(self.words) if word.starts_cell or not at]
        if len(starts) == 1:
            return [self]
        ends = [*starts[1:], len(self.words)]
        return [self.of(self.words[start:end]) for start, end in zip(starts, ends, strict=True)]

    def is_above(self, other: Self, leading: float) -> bool:
        """Whether `other` may be the next line of the same text, at most `leading` ems lower."""
        return (
            abs(self.size - other.size) < self.size / 12
            and 0 < other.baseline - self.baseline <= leading * self.size
            and self.left < other.right
            and other.left < self.right + 2 * self.size
        )


class BodyText(Struct):
    """How most of a document's text is set."""

    size: float
    leading: float
    """The most that the lines of one paragraph are apart, in ems."""
    spacing: int
    """The most common distance between two lines, be they rows of a table or whole paragraphs."""

    @classmethod
    def of(cls, pages: Iterable[list[TextLine]]) -> Self:
        sizes, leadings, spacings = Counter[float](), Counter[float](), Counter[int]()
        for lines in pages:
            for before, line in zip([None, *lines], lines, strict=False):
                sizes[line.size] += sum([len(word.text) for word in line.words])
                if before and before.is_above(line, 3):
                    spacing = line.baseline - before.baseline
                    spacings[round(spacing)] += 1
                    if _is_wrapped(before, line):
                        leadings[round(spacing / line.size, 1)] += 1
        size = max(sizes, key=sizes.__getitem__)
        leading = max(leadings, key=leadings.__getitem__, default=1.3)
        spacing = max(spacings, key=spacings.__getitem__, default=round(size * leading))
        return cls(size, max(leading, 1.2) * 1.15, spacing)

    def is_smaller_than(self, line: TextLine) -> bool:
        return line.size >= self.size * _LARGE


def _is_wrapped(before: TextLine, line: TextLine) -> bool:
    first = line.words[0].text[0]
    is_long = before.right - before.left > 15 * before.size
    return (
        is_long and before.words[-1].text[-1].isalpha() and first.isalpha() and not first.isupper()
    )
