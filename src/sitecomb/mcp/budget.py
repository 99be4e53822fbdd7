"""Keeping a result within what a client will take, with the room shared fairly."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

Record = dict[str, Any]

LIMIT = 50_000
"""In UTF-16 code units, which is how JavaScript clients count."""
TRUNCATED = "...[truncated]"

# For what is added to a result once its records are chosen: counts, and how to go on.
_SPARE = 800
_MIN_SHARE = 80
_LIST_INDENT = len("    ")

_FENCE = re.compile(r"^[ >]*(`{3,}|~{3,})[^`\n]*$", re.MULTILINE)
_BLOCK_END = re.compile(
    r"\n\n+|</(?:p|div|h[1-6]|li|[uod]l|tr|table|pre|section|article|blockquote|script)>(?!`)"
)
_WEAKER_ENDS = (re.compile(r"\n"), re.compile(r"[.!?] |[。！？]"), re.compile(r"\s"))


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def room_left(frame: Record) -> int:
    """What is left for a result's list, given all else that it holds."""
    return LIMIT - _SPARE - length(dump(frame))


def min_room(record: Record, texts: Sequence[str] = ()) -> int:
    """What a record takes in a list, with those of its `texts` cut as short as is any use."""
    present = [name for name in texts if name in record]
    shares = (min(_cost(record[name][:_MIN_SHARE]), _MIN_SHARE) for name in present)
    return _bare_room(record, present) + sum(shares)


def fit(records: Iterable[Record], room: int, texts: Sequence[str] = ()) -> list[Record]:
    """As many of the records as fit, with their `texts` cut to equal shares of what is left."""
    taken: list[Record] = []
    needed = 0
    for record in records:
        needed += min_room(record, texts)
        if needed > room:
            break
        taken.append(dict(record))
    room -= sum(_bare_room(record, texts) for record in taken)
    claims = [(record, name) for record in taken for name in texts if name in record]
    # The shortest come first, so that what they leave goes to the others.
    claims.sort(key=lambda claim: _cost(claim[0][claim[1]][:LIMIT]))
    for served, (record, name) in enumerate(claims):
        record[name] = cut(record[name], room // (len(claims) - served))
        room -= _cost(record[name])
    return taken


def cut(text: str, room: int) -> str:
    """All of the text if it fits, or else its first blocks and a mark."""
    if len(text) <= room and _cost(text) <= room:
        return text
    ending = f"\n\n{TRUNCATED}"
    head = text[: part_end(text, room - _cost(ending))]
    if fence := _open_fence(head):
        head = text[: part_end(text, room - _cost(f"\n{fence}{ending}"))]
        ending = f"\n{fence}{ending}" if _open_fence(head) == fence else ending
    return head.rstrip() + ending


def part_end(text: str, room: int) -> int:
    """Where to end a part of the text: after a block, unless that wastes most of the room."""
    head = text[: max(room, 0)]
    while head and (cost := _cost(head)) > room:
        head = head[: len(head) * room // cost]
    if head == text:
        return len(text)
    lesser = ((match.end() for match in ends.finditer(head)) for ends in _WEAKER_ENDS)
    for ends in (_block_ends(head), *lesser):
        if (end := max(ends, default=0)) > len(head) // 4:
            return end
    return len(head)


def _block_ends(text: str) -> Iterator[int]:
    """Blank lines inside fenced code end nothing."""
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


def _bare_room(record: Record, texts: Sequence[str]) -> int:
    bare = dump(record | {name: "" for name in texts if name in record})
    return length(bare) + _LIST_INDENT * (bare.count("\n") + 1) + len(",\n")


def _cost(text: str) -> int:
    return length(dump(text)) - len('""')
