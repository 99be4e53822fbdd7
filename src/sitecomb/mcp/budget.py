"""Keeps a result within the size that clients accept, sharing the room fairly among its texts.

Room is in bytes of UTF-8. Clients limit tokens, which follow bytes far better than characters.
"""

import bisect
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Record = dict[str, Any]

TRUNCATED = "...[truncated]"

# Only page text is cut to fit, so these keep the other fields from filling a result.
MAX_URL_LENGTH = 4096
MAX_TITLE_LENGTH = 300

_RESERVE = 800  # For the counts and notes that are added after the records have been chosen.
_MIN_SHARE = 80  # A shorter text is of no use, so its record is left for the next call.
_LIST_INDENT = len("    ")

_FENCE = re.compile(r"^[ >]*(`{3,}|~{3,})[^`\n]*$", re.MULTILINE)
_BLOCK_END = re.compile(
    r"\n\n+|</(?:p|div|h[1-6]|li|[uod]l|tr|table|pre|section|article|blockquote|script)>(?!`)"
)
_WEAKER_ENDS = (re.compile(r"\n"), re.compile(r"[.!?] |[。！？]"), re.compile(r"\s"))


@dataclass(frozen=True)
class Text:
    """A value that may be cut to fit. Its `warning` follows whatever is left of its `body`."""

    body: str
    warning: str = ""

    def __str__(self) -> str:
        return self.body + self.warning


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def js_length(text: str) -> int:
    """In UTF-16 code units, as OpenChrome reports lengths."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def clip(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def room_left(limit: int, rest: Record) -> int:
    """The room for a result's list or text, given the rest of the result."""
    return limit - _RESERVE - size(dump(rest))


def min_room(record: Record) -> int:
    """The room that a record needs in a list, with each `Text` cut to the shortest useful size."""
    return _fixed_room(record) + sum(
        min(cost(text.body[:_MIN_SHARE]), _MIN_SHARE) for text in _texts(record).values()
    )


def fit(records: Iterable[Record], room: int) -> list[Record]:
    """As many records as fit. Each `Text` becomes a string, cut to an equal share of the room.

    The first is always taken, as a caller who got none would never get past it.
    """
    taken: list[Record] = []
    needed = 0
    for record in records:
        needed += min_room(record)
        if taken and needed > room:
            break
        taken.append(dict(record))
    room = max(room - sum(map(_fixed_room, taken)), 0)
    texts = [(record, name, text) for record in taken for name, text in _texts(record).items()]
    # The shortest come first, so that the room they do not use goes to the others.
    texts.sort(key=lambda item: cost(item[2].body[:room]))
    for done, (record, name, text) in enumerate(texts):
        record[name] = cut(text, room // (len(texts) - done))
        room -= cost(record[name]) - cost(text.warning)
    return taken


def was_cut(original: Record, fitted: Record) -> bool:
    return any(fitted[name] != str(text) for name, text in _texts(original).items())


def cut(text: Text, room: int) -> str:
    """The whole text, or else its first blocks and `TRUNCATED`. The warning takes no `room`."""
    body = text.body
    if len(body) <= room and cost(body) <= room:
        return str(text)
    marker, closing = f"\n\n{TRUNCATED}", ""
    head = body[: part_end(body, room - cost(marker))]
    if fence := _open_fence(head):
        head = body[: part_end(body, room - cost(f"\n{fence}{marker}"))]
        closing = f"\n{fence}" if _open_fence(head) == fence else ""
    return head.rstrip() + closing + text.warning + marker


def part_end(text: str, room: int) -> int:
    """Where to end a part of the text: after a block, unless that wastes most of the room."""
    head = start_of(text, room) or text[:1]
    if head == text:
        return len(text)
    weaker = ((match.end() for match in ends.finditer(head)) for ends in _WEAKER_ENDS)
    for ends in (_block_ends(head), *weaker):
        if (end := max(ends, default=0)) > len(head) // 4:
            return end
    return len(head)


def start_of(text: str, room: int) -> str:
    """As many of its first characters as fit."""
    ends = range(1, min(len(text), room) + 1)
    return text[: bisect.bisect_right(ends, room, key=lambda end: cost(text[:end]))]


def _block_ends(text: str) -> Iterator[int]:
    """A blank line inside fenced code does not end a block."""
    start = 0
    for opens, closes, _ in [*_fenced(text), (len(text), len(text), "")]:
        yield from (match.end() for match in _BLOCK_END.finditer(text, start, opens))
        start = closes


def _open_fence(text: str) -> str:
    return "".join(fence for _, closes, fence in _fenced(text) if closes > len(text))


def _fenced(text: str) -> Iterator[tuple[int, int, str]]:
    """Where each code block opens and closes, and its fence. An open one closes beyond the end."""
    opening = None
    for line in _FENCE.finditer(text):
        if opening is None:
            opening = line
        elif line[1].startswith(opening[1]):
            yield opening.start(), line.end(), opening[1]
            opening = None
    if opening:
        yield opening.start(), len(text) + 1, opening[1]


def _texts(record: Record) -> dict[str, Text]:
    return {name: value for name, value in record.items() if isinstance(value, Text)}


def _fixed_room(record: Record) -> int:
    """The room for the parts of a record that are never cut."""
    fixed = dump(record | {name: text.warning for name, text in _texts(record).items()})
    return size(fixed) + _LIST_INDENT * (fixed.count("\n") + 1) + len(",\n")


def cost(text: str) -> int:
    """Its size as a JSON string."""
    return size(dump(text)) - len('""')
