"""Tells a tick from a cross by its outline, for an SVG icon that has no name at all."""

import re
from collections.abc import Iterator
from itertools import pairwise

from selectolax.lexbor import LexborNode

Stroke = list[complex]
"""The points that a subpath goes through, as x + yj."""

_COMMAND = re.compile(r"([a-df-z])([^a-df-z]*)", re.I)
_NUMBER = r"[\s,]*+([-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d\d?)?+)"
_FLAG = r"[\s,]*+[01]"  # An arc's flags need nothing between them.
_ARGUMENTS = {
    **dict.fromkeys("hv", re.compile(_NUMBER)),
    **dict.fromkeys("mlt", re.compile(_NUMBER * 2)),
    **dict.fromkeys("sq", re.compile(_NUMBER * 4)),
    "c": re.compile(_NUMBER * 6),
    "a": re.compile(_NUMBER * 3 + _FLAG * 2 + _NUMBER * 2),
}
_MAX_PATH_LENGTH = 2000

# The strokes of each mark in a unit square, and how far an outline may stray from them.
_MARKS = {
    "check": [(0.55j, 0.35 + 1j), (0.35 + 1j, 1 + 0j)],
    "cross": [(0j, 1 + 1j), (1j, 1 + 0j)],
}
_TOLERANCE = 0.24


def shape_of(svg: LexborNode) -> str:
    """`check`, `cross`, or an empty string."""
    if svg.tag != "svg":
        return ""
    strokes = [
        stroke
        for part in svg.css("path, polyline, polygon, line")
        for stroke in _strokes(_path_of(part))
        if len(stroke) > 1
    ]
    # The mark may be inside a ring or a box, which has an outer and an inner edge.
    strokes.sort(key=lambda stroke: -abs(_bounds(stroke)[1]))
    for frames in range(min(len(strokes), 4)):
        if name := _mark_of(strokes[frames:]):
            return name
        if not _surrounds(strokes[frames], strokes[frames + 1 :]):
            break
    return ""


def _path_of(part: LexborNode) -> str:
    get = part.attrs.sget
    if part.tag == "line":
        return f"M{get('x1')} {get('y1')} {get('x2')} {get('y2')}"
    return (get("d") or f"M{get('points')}")[:_MAX_PATH_LENGTH]


def _strokes(path: str) -> Iterator[Stroke]:
    stroke, at = [0j], 0j
    for command, arguments in _COMMAND.findall(path):
        kind = command.lower()
        if kind not in _ARGUMENTS:
            stroke.append(at := stroke[0])
            continue
        for match in _ARGUMENTS[kind].finditer(arguments):
            *_, x, y = 0.0, *map(float, match.groups())
            origin = at if command.islower() else 0j
            if kind == "h":
                at = complex(origin.real + y, at.imag)
            elif kind == "v":
                at = complex(at.real, origin.imag + y)
            else:
                at = origin + complex(x, y)
            if kind == "m" and match.start() == 0:
                yield stroke
                stroke = []
            stroke.append(at)
    yield stroke


def _bounds(points: Stroke) -> tuple[complex, complex]:
    """The top left corner, and the size."""
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(min(xs), min(ys)), complex(max(xs) - min(xs), max(ys) - min(ys))


def _surrounds(frame: Stroke, strokes: list[Stroke]) -> bool:
    """A ring may be two arcs, whose ends show only its middle and its width."""
    corner, size = _bounds(frame)
    middle, reach = corner + size / 2, abs(size) / 2
    return all(abs(point - middle) <= reach * 1.05 for stroke in strokes for point in stroke)


def _mark_of(strokes: list[Stroke]) -> str:
    """The mark that the outline keeps close to, and whose ends it all reaches."""
    points = [
        start + (end - start) * share
        for stroke in strokes
        for start, end in pairwise(stroke)
        for share in (0, 0.5, 1)
    ]
    corner, size = _bounds(points)
    if len(strokes) > 2 or not 0 < size.imag * 0.7 < size.real < 2 * size.imag:
        return ""
    moved = (point - corner for point in points)
    unit = [complex(point.real / size.real, point.imag / size.imag) for point in moved]
    for name, lines in _MARKS.items():
        stays_near = all(min(_distance(p, *line) for line in lines) < _TOLERANCE for p in unit)
        stops = (stop for start, end in lines for stop in (start, (start + end) / 2, end))
        if stays_near and all(min(abs(p - stop) for p in unit) < _TOLERANCE for stop in stops):
            return name
    return ""


def _distance(point: complex, start: complex, end: complex) -> float:
    along = min(1.0, max(0.0, ((point - start) / (end - start)).real))
    return abs(point - start - along * (end - start))
