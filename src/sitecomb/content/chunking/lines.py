"""The lines of a section, each with what a chunk needs in order to start or end there."""

import enum
import re
from dataclasses import dataclass

from sitecomb.content.markdown_syntax import closes_fence, fence_opened_by, heading_level

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)?")
_MARGIN = re.compile(r"(?:[ \t>]|([-+*] |\d{1,9}[.)] )){0,100}")
_MARKER = re.compile(r"[^\t>]")
_RULE = re.compile(r"\s*+(?:-{3,}|_{3,}|\*{3,})?\s*")
_TABLE_DELIMITER = re.compile(r"(?=.*\|)[|: ]*+-[-:| ]*")


class LineKind(enum.Enum):
    PROSE = enum.auto()
    HEADING = enum.auto()
    """Or a rule. Neither says anything without the text that follows."""
    OPENING = enum.auto()
    """The fence before code, or a line of a table's header."""
    CODE = enum.auto()
    CLOSING = enum.auto()
    ROW = enum.auto()


@dataclass(slots=True)
class MarkdownLine:
    start: int
    text_start: int
    """After the marks of its lists and quotes."""
    end: int
    kind: LineKind
    margin: str
    """What starts a line that carries this one on, within its lists and quotes."""
    is_in_list: bool
    starts_item: bool = False
    follows_blank: bool = False
    head: str = ""
    """The lines that opened its code or table."""
    tail: str = ""
    """The line that closes its code."""


def is_blank_or_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None


def lines_of(markdown: str, headings: list[tuple[int, int]]) -> list[MarkdownLine]:
    """Those that are not blank. `headings` are spans, as a term does not look like a heading."""
    lines: list[MarkdownLine] = []
    heading_ends, heading_end = dict(headings), 0
    fence, follows_blank = "", True
    for match in _LINE.finditer(markdown):
        text, start = match[0].rstrip("\r\n"), match.start()
        heading_end = heading_ends.get(start, heading_end)
        # In a quote, a blank line has the quote's marks.
        if not (text.removeprefix(lines[-1].margin.rstrip()) if lines else text).strip():
            follows_blank = True
            continue
        if fence:
            line = _in_fence(text, start, lines[-1], fence)
            fence = "" if line.kind == LineKind.CLOSING else fence
        else:
            line = _outside_fence(text, start, lines[-1] if lines else None)
            if start < heading_end:
                line.kind = LineKind.HEADING
            elif fence := fence_opened_by(text):
                line.kind = LineKind.OPENING
                line.head = f"{line.margin}{markdown[line.text_start : line.end]}\n"
                line.tail = f"\n{line.margin}{fence}"
            elif line.kind == LineKind.PROSE and not follows_blank:
                _join_table(markdown, lines[-1], line)
        line.follows_blank, follows_blank = follows_blank, False
        lines.append(line)
    return lines


def _in_fence(text: str, start: int, above: MarkdownLine, fence: str) -> MarkdownLine:
    return MarkdownLine(
        start=start,
        text_start=start + (len(above.margin) if text.startswith(above.margin) else 0),
        end=start + len(text),
        kind=LineKind.CLOSING if closes_fence(text, fence) else LineKind.CODE,
        margin=above.margin,
        is_in_list=above.is_in_list,
        head=above.head,
        tail=above.tail,
    )


def _outside_fence(text: str, start: int, above: MarkdownLine | None) -> MarkdownLine:
    text = text.rstrip()
    margin = _MARGIN.match(text)
    assert margin is not None
    rest, starts_item = text[margin.end() :], margin[1] is not None
    is_heading = heading_level(rest) or is_blank_or_rule(rest)
    return MarkdownLine(
        start=start,
        text_start=start + margin.end(),
        end=start + len(text),
        kind=LineKind.HEADING if is_heading else LineKind.PROSE,
        margin=_MARKER.sub(" ", margin[0]),
        is_in_list=starts_item or bool(above and above.is_in_list and text.startswith(" ")),
        starts_item=starts_item,
    )


def _join_table(markdown: str, above: MarkdownLine, line: MarkdownLine) -> None:
    """Make `line` a part of a table, if it carries one on or makes `above` a header."""
    if above.head and not above.tail and not line.starts_item:
        line.kind, line.head = LineKind.ROW, above.head
    elif above.kind == LineKind.PROSE and _TABLE_DELIMITER.fullmatch(
        markdown[line.text_start : line.end]
    ):
        above.kind = line.kind = LineKind.OPENING
        line.head = f"{above.margin}{markdown[above.text_start : line.end]}\n"
