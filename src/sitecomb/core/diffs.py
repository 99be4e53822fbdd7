"""Unified diffs and the words that changed in them, in close to linear time.

difflib takes quadratic time when many lines change, as they do in a price list.
"""

import bisect
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex
from rapidfuzz.distance import LCSseq

from sitecomb.core.records import Page

_CONTEXT = 3
_MAX_CELLS = 2**27
"""An exact comparison needs a bit for each pair of items, so longer ones are split first."""

# A number, a word, a stretch of spaces, or else one character as a reader sees it. The line
# breaking classes are those of the scripts that have no spaces, such as Chinese and Thai.
_TOKEN = regex.compile(
    r"\d+(?:[.,]\d+)+|[\w--[\p{lb=ID}\p{lb=CJ}\p{lb=SA}]]+|\n|[^\S\n]+|\X", flags=regex.V1
)


class _Edit(NamedTuple):
    """The old items from `old_start` to `old_end` became the new ones in the other span."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class DiffLine(NamedTuple):
    """A line of a diff, split at its changed words."""

    sign: str
    """`-`, `+`, a space, or `@` for the heading of a hunk."""
    pieces: list[str]
    """The rest of the line. Every second piece is changed words."""


def page_diff(page: Page, old_content: str | None) -> str:
    """The change of a page's title, data and content, and of any other field that has changed."""
    previous = page.previous or {}
    others = [name for name in page.changed_fields if name in previous]
    now = {**page.metadata, "title": page.title, "data": page.data}

    def lines(fields: dict[str, Any], content: str | None) -> list[str]:
        if content is None:
            return []
        shown = {name: fields.get(name) for name in ["title", *others]} | fields["data"]
        named = (f"{name}: {value}" for name, value in shown.items())
        return "\n".join([*named, "", content]).split("\n")

    return unified_diff(lines(previous, old_content), lines(now, page.content), page.url)


def unified_diff(old: Sequence[str], new: Sequence[str], name: str) -> str:
    """The lines have no line breaks. The result is empty if they are the same."""
    hunks: list[list[_Edit]] = []
    for edit in _edits(old, new):
        if not hunks or edit.old_start - hunks[-1][-1].old_end > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(edit)
    lines = [line for hunk in hunks for line in _hunk_lines(hunk, old, new)]
    return "\n".join([f"--- {name}", f"+++ {name}", *lines]) if lines else ""


def marked_lines(diff: str) -> Iterator[DiffLine]:
    """The lines of a unified diff after its header. Only lines that replace others have marks."""
    for is_edit, group in itertools.groupby(diff.split("\n")[2:], lambda line: line[0] in "-+"):
        lines = list(group)
        old, new = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
        if is_edit and old and new:
            yield from _marked(old, new)
        else:
            yield from (DiffLine(line[0], [line[1:]]) for line in lines)


def _hunk_lines(hunk: list[_Edit], old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    first, last = hunk[0], hunk[-1]
    before, after = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
    position = first.old_start - before
    old_range = _range(position, last.old_end + after)
    yield f"@@ -{old_range} +{_range(first.new_start - before, last.new_end + after)} @@"
    for edit in hunk:
        yield from (f" {line}" for line in old[position : edit.old_start])
        yield from (f"-{line}" for line in old[edit.old_start : edit.old_end])
        yield from (f"+{line}" for line in new[edit.new_start : edit.new_end])
        position = edit.old_end
    yield from (f" {line}" for line in old[position : position + after])


def _range(start: int, end: int) -> str:
    """Lines count from 1, and an empty range names the line before it."""
    return str(end) if end - start == 1 else f"{min(start + 1, end)},{end - start}"


def _marked(old_lines: list[str], new_lines: list[str]) -> Iterator[DiffLine]:
    old, new = (_TOKEN.findall("\n".join(lines)) for lines in (old_lines, new_lines))
    edits = list(_edits(old, new))
    yield from _split("-", old, [(edit.old_start, edit.old_end) for edit in edits])
    yield from _split("+", new, [(edit.new_start, edit.new_end) for edit in edits])


def _split(sign: str, tokens: list[str], spans: list[tuple[int, int]]) -> Iterator[DiffLine]:
    edges = [0, *itertools.chain.from_iterable(spans), len(tokens)]
    pieces = [""]
    for number, (start, end) in enumerate(itertools.pairwise(edges)):
        is_changed = number % 2 == 1
        for line, text in enumerate("".join(tokens[start:end]).split("\n")):
            if line:
                yield DiffLine(sign, pieces)
                pieces = [""]
            if not is_changed:
                pieces[-1] += text
            elif text and len(pieces) > 1 and pieces[-1] in ("", " "):  # One mark for a phrase.
                pieces[-2:] = ["".join([*pieces[-2:], text]), ""]
            elif text:
                pieces += [text, ""]
    yield DiffLine(sign, pieces)


def _edits(old: Sequence[str], new: Sequence[str]) -> Iterator[_Edit]:
    """What differs between two lists of lines or words, in order."""
    # An item that only one side has cannot match, which leaves little to compare in most cases.
    # Blank ones are so common that they would pair up unrelated paragraphs.
    shared = {item: number for number, item in enumerate(set(old) & set(new)) if item.strip()}
    old_at, new_at = ([i for i, item in enumerate(side) if item in shared] for side in (old, new))
    matches = _matches([shared[old[i]] for i in old_at], [shared[new[j]] for j in new_at])
    pairs = itertools.chain(((old_at[i], new_at[j]) for i, j in matches), [(len(old), len(new))])
    old_start = new_start = 0
    for old_end, new_end in pairs:
        if old[old_start:old_end] != new[new_start:new_end]:
            yield from _narrowed(_Edit(old_start, old_end, new_start, new_end), old, new)
        old_start, new_start = old_end + 1, new_end + 1


def _narrowed(gap: _Edit, old: Sequence[str], new: Sequence[str]) -> Iterator[_Edit]:
    """The gap between two matches, less its blank items that are where they were."""
    i, old_end, j, new_end = gap
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    if old_end - i != new_end - j:
        yield _Edit(i, old_end, j, new_end)
        return
    for is_same, run in itertools.groupby(map(str.__eq__, old[i:old_end], new[j:new_end])):
        size = len(list(run))
        if not is_same:
            yield _Edit(i, i + size, j, j + size)
        i, j = i + size, j + size


def _matches(old: list[int], new: list[int], i: int = 0, j: int = 0) -> Iterator[tuple[int, int]]:
    """The places of a common subsequence, counted from `i` and `j`: the longest, if it is short."""
    if old == new:
        yield from zip(range(i, i + len(old)), itertools.count(j))
    elif len(old) * len(new) <= _MAX_CELLS:
        for a, b, size in LCSseq.editops(old, new).as_matching_blocks():
            yield from zip(range(i + a, i + a + size), itertools.count(j + b))
    else:
        a, b = _middle(old, new)
        yield from _matches(old[:a], new[:b], i, j)
        yield from _matches(old[a:], new[b:], i + a, j + b)


def _middle(old: list[int], new: list[int]) -> tuple[int, int]:
    """Where to split both lists: as patience diff does, at something that each has only once."""
    for size in (1, 32):  # Where every item repeats, a row of them may not.
        in_old, in_new = _unique_rows(old, size), _unique_rows(new, size)
        anchors = _in_order([(i, in_new[row]) for row, i in in_old.items() if row in in_new])
        # One near the ends would leave nearly the same work to do again.
        total = len(old) + len(new)
        if central := [pair for pair in anchors if total / 10 < sum(pair) < total * 9 / 10]:
            return central[len(central) // 2]
    return len(old) // 2, len(new) // 2


def _unique_rows(items: list[int], size: int) -> dict[int, int]:
    """By its hash, the place of each row of `size` items that occurs once."""
    rows = list(map(hash, zip(*(items[n:] for n in range(size)), strict=False)))
    counts = Counter(rows)
    return {row: place for place, row in enumerate(rows) if counts[row] == 1}


def _in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose second members rise."""
    tops: list[int] = []
    piles = []
    for _, place in pairs:
        piles.append(pile := bisect.bisect(tops, place))
        tops[pile : pile + 1] = [place]
    chain: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]
