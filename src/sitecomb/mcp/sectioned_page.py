"""A page's markdown with its sections: finding one by its anchor, and outlining them all."""

import difflib
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from sitecomb.content.sections import Section, Written, link_to
from sitecomb.core.urls import route_of
from sitecomb.core.words import fold
from sitecomb.mcp import budget

_MAX_ENTRY_LENGTH = 80  # The heading of an API entry is its whole signature.
_PDF_PAGE = re.compile(r"page=\d+")


def split_anchor(url: str) -> tuple[str, str]:
    """The URL of the page, and the anchor in it, which is empty for the whole page."""
    address, _, fragment = url.partition("#")
    fragment = fragment.partition(":~:")[0]  # What follows is text for a browser to highlight.
    if fragment.startswith(("/", "!")):
        route = route_of(f"{address}#{fragment}")
        ids = [] if "id=" in route else parse_qs(fragment.partition("?")[2]).get("id", [])
        return address + route, "".join(ids[:1])
    if number := _PDF_PAGE.match(fragment):  # A zoom may follow.
        return address, number[0]
    return address, "" if fragment.lower() == "top" else unquote(fragment)


class SectionedPage(NamedTuple):
    """A page or a section of it. Only markdown has `sections`."""

    url: str
    title: str
    text: str
    sections: list[Section]

    def spans(self) -> Iterator[tuple[Section, int]]:
        """Each section, with its end. A text with no sections is one."""
        return Written(self.text, self.sections or [Section(0, 0, ())]).spans()

    def find(self, anchor: str) -> int | None:
        """The number of the section with that anchor, or else with it or its heading misspelt."""
        numbered = list(enumerate(self.sections))
        exact = (at for at, each in numbered if anchor in each.anchors)
        wanted = _letters(anchor)
        loose = (at for at, each in numbered if wanted and wanted in map(_letters, _names(each)))
        return next(itertools.chain(exact, loose), None)

    def similar_anchors(self, anchor: str) -> list[str]:
        anchors = {_letters(name): name for each in self.sections for name in each.anchors}
        close = difflib.get_close_matches(_letters(anchor), anchors)
        return [anchors[letters] for letters in close]

    def section(self, first: int, anchor: str) -> "SectionedPage":
        """The section of that number with its subsections, or the page of a PDF that it opens."""
        spans = list(self.spans())[first:]
        head, end = spans[0]
        start, sections = head.start, [head]
        for each, its_end in spans[1:]:
            if _PDF_PAGE.fullmatch(anchor):
                is_inside = anchor in each.anchors
            elif not (is_inside := _is_under(each, head)) and self.is_bare_term(head, end):
                is_inside = each.body == each.start or not self.text.startswith("#", each.start)
                head = each
            if not is_inside:
                break
            sections.append(each)
            end = its_end
        moved = [Section(s.start - start, s.body - start, s.headings, s.anchors) for s in sections]
        return self._replace(text=self.text[start:end].rstrip(), sections=moved)

    def outline(self, room: int) -> tuple[str, int]:
        """The headings as a markdown list, and how many were left out, the deepest first."""
        headed = [each for each in self.sections if each.body > each.start]
        top = min((len(each.headings) for each in headed), default=0)
        lines: dict[int, str] = {}
        for each in sorted(headed, key=lambda section: len(section.headings)):
            line = f"{'  ' * (len(each.headings) - top)}- {self._entry(each)}\n"
            if (room := room - budget.cost(line)) < 0:
                break
            lines[each.start] = line
        return "".join(lines[start] for start in sorted(lines)).rstrip(), len(headed) - len(lines)

    def _entry(self, section: Section) -> str:
        heading = budget.clip(section.headings[-1], _MAX_ENTRY_LENGTH)
        if fragment := link_to(self.url, section.anchor).removeprefix(link_to(self.url, None)):
            return f"[{heading}]({fragment})"
        return f"{heading} (offset {section.start})"

    def is_bare_term(self, section: Section, end: int) -> bool:
        """Its definition is that of the next term, or the text that follows its list."""
        return not (
            self.text.startswith("#", section.start) or self.text[section.body : end].strip()
        )


def _is_under(section: Section, head: Section) -> bool:
    is_sibling = section.body > section.start and len(section.headings) == len(head.headings)
    return not is_sibling and section.headings[: len(head.headings)] == head.headings


def _names(section: Section) -> tuple[str, ...]:
    return section.anchors + section.headings[-1:]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))
