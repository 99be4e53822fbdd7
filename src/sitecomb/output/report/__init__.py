"""The report of changes: one self-contained page of bounded size."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from sitecomb.content.data.differences import ValueChange, shown, value_changes
from sitecomb.core.diffs import DiffLine, marked_lines
from sitecomb.core.messages import clipped, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Difference, Page, Period
from sitecomb.core.urls import origin_of
from sitecomb.output.html import write_report

# A browser is slow with more. The rest are counted, and the other formats have them all.
MAX_ROWS = 20_000
MAX_DIFF_CHARACTERS = {"changed": 15_000_000, "added": 1_000_000}
MAX_DIFF_LINES = {"changed": 200, "added": 10}

_MAX_LINES_IN_A_ROW = 40
_MAX_LINE_LENGTH = 2000
_CONTEXT_LENGTH = 80
_MARKUP_LENGTH = 20
_MAX_LABELS = 6
_STEP = 25
"""How many rows of a section are shown at first."""


class ReportedPage(NamedTuple):
    """What the report shows of one page."""

    url: str
    title: str
    labels: list[tuple[str, str]]
    """The cells of its row in a list of URLs."""
    data: list[tuple[str, str]]
    final_url: str | None
    remark: str
    lines: list[DiffLine]


def write_changes_report(
    stream: BinaryIO, changes: Iterable[Page], failing: Iterable[Page], period: Period
) -> int:
    """Returns the number of changes, which should be `Difference`s."""
    counts, rows = Counter[str](), defaultdict[str, list[ReportedPage]](list)
    values: list[tuple[ValueChange, ReportedPage]] = []
    room = Counter(MAX_DIFF_CHARACTERS)
    for page in itertools.chain(changes, failing):
        is_moved = page.change == "removed" and page.reason == Reason.REDIRECT and page.final_url
        kind = "moved" if is_moved else page.change
        counts[kind] += 1
        row = _row(page)
        for change in value_changes(page):
            counts["values"] += 1
            values.append((change, row))
        if len(values) > 2 * MAX_ROWS:
            values = _largest(values)
        if len(rows[kind]) < MAX_ROWS:
            if isinstance(page, Difference) and room[kind] > 0:
                row.lines.extend(_diff_lines(page.diff, MAX_DIFF_LINES[kind]))
                room[kind] -= sum(
                    len(p) + _MARKUP_LENGTH for line in row.lines for p in line.pieces
                )
            elif kind == "changed":
                counts["without diff"] += 1
            rows[kind].append(row)
    page_values = {
        "step": _STEP,
        "counts": counts,
        "rows": rows,
        "values": _largest(values),
        "period": period,
    }
    home = origin_of(period.site) if period.sites == 1 else None
    write_report(stream, __name__, page_values | {"home": home}, home=home)
    return sum(counts[kind] for kind in ("added", "changed", "moved", "removed"))


def _largest(
    values: list[tuple[ValueChange, ReportedPage]],
) -> list[tuple[ValueChange, ReportedPage]]:
    return sorted(values, key=lambda pair: -pair[0].size)[:MAX_ROWS]


def _row(page: Page) -> ReportedPage:
    data = page.previous["data"] if page.change == "removed" and page.previous else page.data
    remark = page.error or page.reason or ", ".join(page.changed_fields)
    return ReportedPage(
        page.url,
        clipped(page.title or ""),
        _labels(page.input),
        _labels(data) if page.change in ("added", "removed") else [],
        page.final_url if page.final_url != page.url else None,
        clipped(remark),
        [],
    )


def _labels(cells: dict[str, Any]) -> list[tuple[str, str]]:
    filled = ((name, value) for name, value in cells.items() if value not in (None, ""))
    return [(n, clipped(shown(value), 60)) for n, value in itertools.islice(filled, _MAX_LABELS)]


def _diff_lines(diff: str, limit: int) -> Iterator[DiffLine]:
    """A long stretch of removed lines is cut, so that there is room for the added ones."""
    lines = (line for line in marked_lines(diff) if "".join(line.pieces).strip())
    for number, (sign, stretch) in enumerate(itertools.groupby(lines, lambda line: line.sign)):
        if limit <= 0:
            yield DiffLine("@", ["The rest of the diff is left out"])
            return
        if sign == "@":
            yield from [DiffLine(sign, ["⋯"])] if number else []
            continue
        for line in itertools.islice(stretch, min(limit, _MAX_LINES_IN_A_ROW)):
            limit -= 1
            yield DiffLine(sign, list(_shortened(line)))
        if rest := sum(1 for _ in stretch):
            yield DiffLine("@", [f"and {counted(rest, 'more line')}"])


def _shortened(line: DiffLine) -> Iterator[str]:
    """Its pieces, with only the ends of a long text that has not changed."""
    room = _CONTEXT_LENGTH if line.sign == " " else _MAX_LINE_LENGTH
    for number, piece in enumerate(line.pieces):
        if len(line.pieces) > 1 and number % 2 == 0 and len(piece) > 3 * _CONTEXT_LENGTH:
            piece = f"{piece[:_CONTEXT_LENGTH]} … {piece[-_CONTEXT_LENGTH:]}"
        yield clipped(piece, room).expandtabs(4)
        if (room := room - len(piece)) <= 0:
            return
