"""A page's markdown as chunks: a section each, or several for a section that is too long."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import msgpack

from sitecomb.content.chunking.lines import is_blank_or_rule
from sitecomb.content.chunking.splitter import split
from sitecomb.content.sections import Section, Written, link_to
from sitecomb.core.records import Chunk

__all__ = ["chunks_of", "split_page"]


def chunks_of(url: str, title: str, page: Written, max_chars: int) -> list[Chunk]:
    chunks, seen = [], Counter[tuple[tuple[str, ...], str]]()
    for section, text in split_page(page, max_chars):
        # A text that is repeated under the same headings needs an id for each time.
        seen[section.headings, text] += 1
        named = msgpack.encode((url, section.headings, text, seen[section.headings, text]))
        chunks.append(
            Chunk(
                id=hashlib.sha256(named).hexdigest()[:32],
                change="added",
                url=url,
                anchor=section.anchor,
                link=link_to(url, section.anchor),
                title=title,
                headings=list(section.headings),
                text=text,
            )
        )
    return chunks


def split_page(page: Written, max_chars: int) -> Iterator[tuple[Section, str]]:
    """The text of each chunk, with its section."""
    for group in _groups(page):
        starts = [section.start for section in group.sections]
        first = starts[0]
        headings = [(each.start - first, each.body - first) for each in group.sections]
        for start, end, text in split(page.text[first : group.end], headings, max_chars):
            covered = slice(
                bisect_right(starts, first + start) - 1, bisect_right(starts, first + end - 1)
            )
            sections = group.sections[covered]
            yield group.main if group.main and group.main in sections else sections[0], text


@dataclass
class _SectionGroup:
    """A section that has text, with the bare headings next to it."""

    sections: list[Section] = field(default_factory=list)
    main: Section | None = None
    end: int = 0


def _groups(page: Written) -> list[_SectionGroup]:
    """A bare heading joins the next section that has text, or else the last."""
    groups = [_SectionGroup()]
    for section, end in page.spans():
        group = groups[-1]
        group.sections.append(section)
        group.end = end
        if not all(map(is_blank_or_rule, page.text[section.body : end].split("\n"))):
            group.main = section
            groups.append(_SectionGroup())
    rest = groups.pop()
    if groups and rest.sections:
        groups[-1].sections += rest.sections
        groups[-1].end = rest.end
    elif len(rest.sections) > 1:  # An index of posts may be headings and nothing else.
        groups.append(rest)
    return groups
