"""Normalises a line's runs, and nests them into links and emphasis."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Final

from msgspec import Struct

from sitecomb.content.html.blocks import EMPHASIS, IMAGE, MATHS, STRONG, STRUCK, Line, TextRun
from sitecomb.content.html.nodes import one_line
from sitecomb.core.resolver import Resolver

LINK: Final = 128
_NESTING = (LINK, STRUCK, STRONG, EMPHASIS)
EMPHASES: Final = STRUCK | STRONG | EMPHASIS


class StyleSpan(Struct):
    """Runs that share one style bit, or one link."""

    style: int
    runs: Line


def tidy(line: Line, resolver: Resolver, links: bool) -> Line:
    """Collapse whitespace as a browser does, resolve references, and join runs that look alike."""
    runs: Line = []
    after_space, can_merge = True, False
    for run in line:
        href = resolver.target(run.href) if links and run.href else ""
        style = run.style | LINK if href else run.style
        text = one_line(run.text)
        if style & (IMAGE | MATHS):
            src = resolver.target(run.src) if run.src else ""
            if src or style & MATHS:
                runs.append(TextRun(text, style, href, src))
                after_space = False
            continue
        if run.text[:1].isspace() and not after_space:
            text = " " + text
        if run.text[-1:].isspace() and text not in ("", " "):
            text += " "
        if not text:
            continue
        after_space = text[-1] == " "
        can_merge = can_merge or bool(runs and runs[-1].style == style and runs[-1].href == href)
        runs.append(TextRun(text, style, href))
    if runs and after_space:
        runs[-1].text = runs[-1].text[:-1]
        if not runs[-1].text:
            runs.pop()
    return list(_joined(runs)) if can_merge else runs


def _joined(runs: Line) -> Iterator[TextRun]:
    for (style, href), alike in groupby(runs, attrgetter("style", "href")):
        if style & (IMAGE | MATHS):
            yield from alike
        else:
            yield TextRun("".join(run.text for run in alike), style, href)


def nest(runs: Line, applied: int) -> Iterator[TextRun | StyleSpan]:
    """Group runs by the styles not yet `applied`. The one that reaches furthest goes outside."""
    at = 0
    while at < len(runs):
        run = runs[at]
        pending = run.style & ~applied & (EMPHASES | LINK)
        if not pending:
            yield run
            at += 1
            continue
        outer, end = 0, at
        for style in _NESTING:
            if pending & style and (reach := _reach(runs, at, style)) > end:
                outer, end = style, reach
        yield StyleSpan(outer, runs[at:end])
        at = end


def _reach(runs: Line, start: int, style: int) -> int:
    end, href = start + 1, runs[start].href
    while end < len(runs) and runs[end].style & style and (style != LINK or runs[end].href == href):
        end += 1
    return end
