"""Where a page's markdown divides into sections, and the anchor that leads to each."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct, msgpack
from msgspec.structs import replace

from sitecomb.content.html.anchors import anchors_of
from sitecomb.content.html.blocks import Block, Box
from sitecomb.content.markdown_syntax import heading_level, heading_text, split_blocks
from sitecomb.content.writers.outline import Part, TableGroup
from sitecomb.core.compression import compress, decompress
from sitecomb.core.urls import route_of, without_fragment

PAGE_ATTRIBUTE = "data-page"
"""Of the box around each page of a PDF: its number."""

_TERM_LEVEL = 7


class Section(Struct, frozen=True, array_like=True):
    """A stretch of a page's markdown, which ends where the next one starts."""

    start: int
    body: int
    """Where its heading ends. That is `start` if it only carries on under earlier headings."""
    headings: tuple[str, ...]
    """Its own heading and those above it, from the outermost."""
    anchors: tuple[str, ...] = ()
    """The fragments that lead to it in the page itself. The best one is first."""

    @property
    def anchor(self) -> str | None:
        return self.anchors[0] if self.anchors else None


class Written(NamedTuple):
    """A page's content. The sections cover all of it, if it is markdown."""

    text: str
    sections: list[Section]

    def spans(self) -> Iterator[tuple[Section, int]]:
        """Each section, with where it ends."""
        ends = (*(each.start for each in self.sections[1:]), len(self.text))
        return zip(self.sections, ends, strict=False)


def pack_sections(sections: list[Section]) -> bytes:
    return compress(msgpack.encode(sections))


def unpack_sections(packed: bytes) -> list[Section]:
    return msgpack.decode(decompress(packed), type=list[Section])


def link_to(url: str, anchor: str | None) -> str:
    """A URL whose fragment is a route has no room for an anchor."""
    if route_of(url):
        return url
    page = without_fragment(url)
    return page if anchor is None else f"{page}#{quote(anchor, safe='!$&*+,/:;=?@')}"


class _Title(NamedTuple):
    level: int
    text: str
    anchors: tuple[str, ...] = ()
    within: Box | None = None
    """A term heads nothing beyond its own list."""


class _SectionList:
    """Collects sections, and knows which titles are open."""

    def __init__(self) -> None:
        self.sections = [Section(0, 0, ())]
        self.titles: list[_Title] = []
        self.page: tuple[str, ...] = ()

    def turn_to_page(self, number: str, start: int) -> None:
        """Each page of a PDF starts a section, and is the only anchor that viewers know."""
        if self.page != (page := (f"page={number}",)):
            self.page = page
            self._add(start, start)

    def open(self, title: _Title, start: int, body: int) -> None:
        while self.titles and self.titles[-1].level >= title.level:
            self.titles.pop()
        self.titles.append(title)
        self._add(start, body)

    def close_terms_outside(self, box: Box, start: int) -> None:
        while self.titles and (terms := self.titles[-1].within):
            if terms.index <= box.index < terms.after:
                break
            self.titles.pop()
            self._add(start, start)

    def _add(self, start: int, body: int) -> None:
        if self.sections[-1].start == start:
            self.sections.pop()
        anchors = self.page or (self.titles[-1].anchors if self.titles else ())
        self.sections.append(Section(start, body, tuple(t.text for t in self.titles), anchors))


def join_parts(parts: Iterable[tuple[Part, str]], *, is_paged: bool = False) -> Written:
    """From the parts of a page, each with its markdown."""
    found, texts, start = _SectionList(), [], 0
    for part, text in parts:
        box = next(iter(part.cells)) if isinstance(part, TableGroup) else part.box
        found.close_terms_outside(box, start)
        if is_paged:
            found.turn_to_page("".join(each.get(PAGE_ATTRIBUTE) for each in box.chain()), start)
        if isinstance(part, Block) and (title := _title_of(part)):
            found.open(title, start, start + len(text))
        texts.append(text)
        start += len(text) + 2
    return Written("\n\n".join(texts), found.sections if texts else [])


def _title_of(block: Block) -> _Title | None:
    """A heading, or a term with an anchor, such as an entry of an API."""
    box = block.box
    if block.kind == "heading":
        while box.parent and box.parent.heading:
            box = box.parent
        return _Title(block.box.heading, block.text.replace("\n", " "), anchors_of(box))
    if box.tag == "dt" and block.text and (anchors := anchors_of(box)):
        lists = [each for each in box.chain() if each.tag == "dl"] or [box.parent or box]
        return _Title(_TERM_LEVEL + len(lists), block.text.replace("\n", " "), anchors, lists[0])
    return None


def sections_of_markdown(markdown: str) -> list[Section]:
    """For a page that came as markdown or text, and so has no anchors."""
    found, end = _SectionList(), 0
    for block, is_fenced in split_blocks(markdown):
        lines = block.split("\n")
        start = markdown.index(lines[0], end)
        for line in lines:  # One by one, as the markdown may have other line ends.
            end = markdown.index(line, end) + len(line)
        if not is_fenced and (level := heading_level(block)):
            found.open(_Title(level, heading_text(block)), start, end)
    return found.sections if markdown else []


def with_anchors_of(model: list[Section], sections: list[Section]) -> list[Section]:
    """Give sections the anchors of those with their headings in another conversion of the page."""
    model = [each for each in model if each.body > each.start]
    a, b = ([each.headings[-1:] for each in side] for side in (model, sections))
    found = list(sections)
    for theirs, ours, size in SequenceMatcher(a=a, b=b).get_matching_blocks():
        for step in range(size):
            found[ours + step] = replace(found[ours + step], anchors=model[theirs + step].anchors)
    return found
