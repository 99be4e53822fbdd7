"""Chooses the passages of pages that answer a query. This runs in a worker process."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sitecomb.content.filters.chunks import chunks_from_markdown
from sitecomb.content.sections import Section, link_to
from sitecomb.core.words import QueryTerms, fold
from sitecomb.mcp import budget
from sitecomb.mcp.ranking import scores
from sitecomb.mcp.sectioned_page import SectionedPage

# For the same size, many short passages held the answer more often than a few long ones.
_PASSAGE_LENGTH = 500
_MAX_HEADING_LENGTH = 120
_KEYS_ROOM = 90  # What a passage's keys and indentation take in a result.
_EXAMPLE_BONUS = 0.3  # Code shows how to do a thing, but has few of the words that ask for it.
_MIN_SHARE = 0.3
"""Of the best score, below which a passage is not worth its room."""

_HEADING_WEIGHT = 0.5
_MIN_SECTION_SHARE = 0.5
_WHOLE_SECTION_LENGTH = 4000
_PASSAGES_OF_A_SECTION = 4
_GAP = "[…]"

_LINK_TARGET = re.compile(r"(?<=\])\((?:https?|mailto):[^()\s]*\)")
_LINK = re.compile(rf"!?\[((?:[^\[\]\\]|\\.)*)\]{_LINK_TARGET.pattern}")
_CODE = re.compile(r"^ *(?:```|~~~)", re.MULTILINE)
_TABLE_HEADER = re.compile(r"\|.*\n\|[-:| ]+\n")
_FENCED = re.compile(r"( *(`{3,}|~{3,})[^`\n]*\n)(.*)(\n *\2)", re.DOTALL)
# A text that is too long is divided into lines, sentences, words or characters.
_ENDS = (r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )", r"(?<=.)")


class LinkedPassage(NamedTuple):
    """Consecutive blocks of one section."""

    section: int
    heading: str
    link: str
    markdown: str

    @property
    def words(self) -> str:
        """What a query is matched against."""
        return f"{self.heading}\n{_LINK_TARGET.sub('', self.markdown)}"


def best_passages(
    query: str, pages: Sequence[tuple[SectionedPage, float]], room: int, language: str
) -> list[list[LinkedPassage]]:
    """For each page, its best passage and then others, while they fit in the room that all share.

    A page comes with its own score, so that the better pages get more of the room.
    """
    found = [(at, each) for at, (page, _) in enumerate(pages) for each in _passages(page)]
    values = scores(query, [passage.words for _, passage in found], language)
    for number, (at, passage) in enumerate(found):
        if values[number] and _CODE.search(passage.markdown):
            values[number] += _EXAMPLE_BONUS
        values[number] *= pages[at][1]
    ranked = sorted(range(len(found)), key=lambda number: -values[number])
    firsts = {found[number][0]: number for number in reversed(ranked)}.values()
    floor = _MIN_SHARE * max(values, default=0)
    others = (number for number in ranked if values[number] > floor and number not in firsts)

    terms, chosen = QueryTerms(query, language), dict[int, LinkedPassage]()
    for number in itertools.chain(firsts, others):
        passage = found[number][1]
        passage = passage._replace(markdown=_with_matching_links(passage.markdown, terms))
        size = _KEYS_ROOM + budget.cost(passage.heading + passage.link + passage.markdown)
        if size <= room or number in firsts:
            chosen[number], room = passage, room - size
        elif room < _PASSAGE_LENGTH:
            break

    shown: list[list[LinkedPassage]] = [[] for _ in pages]
    runs = _adjoining(chosen, [(at, passage.section) for at, passage in found])
    for run in sorted(runs, key=lambda run: -max(values[number] for number in run)):
        markdown = "\n\n".join(chosen[number].markdown for number in run)
        shown[found[run[0]][0]].append(chosen[run[0]]._replace(markdown=markdown))
    return shown


def best_sections(query: str, page: SectionedPage, language: str) -> list[tuple[Section, str]]:
    """The sections that match, best first. Of a long one, only its heading and best passages."""
    passages = list(_passages(page))
    by_words = scores(query, [passage.words for passage in passages], language)
    by_heading = scores(query, [passage.heading for passage in passages], language)
    values = [a + _HEADING_WEIGHT * b for a, b in zip(by_words, by_heading, strict=True)]
    floor = _MIN_SECTION_SHARE * max(values, default=0)
    matching: dict[int, list[int]] = {}
    for number in sorted(range(len(passages)), key=lambda number: -values[number]):
        if values[number] > floor:
            matching.setdefault(passages[number].section, []).append(number)

    spans, found = list(page.spans()), []
    for at, best in matching.items():
        section, end = spans[at]
        text = page.text[section.start : end].rstrip()
        if len(text) > _WHOLE_SECTION_LENGTH:
            shown = best[:_PASSAGES_OF_A_SECTION]
            parts = (
                p.markdown if n in shown else _GAP
                for n, p in enumerate(passages)
                if p.section == at
            )
            heading = page.text[section.start : section.body]
            text = "\n\n".join([heading, *(part for part, _ in itertools.groupby(parts))]).lstrip()
        found.append((section, text))
    return found


def _with_matching_links(markdown: str, terms: QueryTerms) -> str:
    """URLs can be half of a manual's text, so only links with a word of the query keep theirs."""

    def shorten(link: re.Match[str]) -> str:
        return link[0] if any(terms.count_in(fold(link[1]))) else link[1]

    blocks = chunks_from_markdown(markdown)
    return "\n\n".join(
        block.source if _CODE.search(block.source) else _LINK.sub(shorten, block.source)
        for block in blocks
    )


def _adjoining(numbers: Iterable[int], places: Sequence[object]) -> list[list[int]]:
    """In runs of consecutive numbers that have the same place."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1 and places[number - 1] == places[number]:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def _passages(page: SectionedPage) -> Iterator[LinkedPassage]:
    terms: list[str] = []
    for number, (section, end) in enumerate(page.spans()):
        if page.is_bare_term(section, end):
            terms += section.headings[-1:]
            continue
        own = () if terms and section.body == section.start else section.headings[-1:]
        heading = budget.clip(", ".join([*terms, *own]), _MAX_HEADING_LENGTH)
        terms, link = [], link_to(page.url, section.anchor)
        blocks = chunks_from_markdown(page.text[section.body : end])
        for markdown in _runs((p for block in blocks for p in _pieces(block.source)), "\n\n"):
            yield LinkedPassage(number, heading, link, markdown)


def _pieces(block: str) -> list[str]:
    """Each piece of a long table has its header, and each piece of long code its fences."""
    if _length(block) <= _PASSAGE_LENGTH:
        return [block]
    opening, closing = "", ""
    if code := _FENCED.fullmatch(block):
        opening, _, block, closing = code.groups()
    elif header := _TABLE_HEADER.match(block):
        opening, block = header[0], block[header.end() :]
    return [opening + run.rstrip() + closing for run in _runs(_split(block), "")]


def _split(text: str, level: int = 0) -> Iterator[str]:
    for part in re.split(_ENDS[level], text):
        is_row = part.startswith("| ") and len(part) < _WHOLE_SECTION_LENGTH
        yield from [part] if is_row or _length(part) <= _PASSAGE_LENGTH else _split(part, level + 1)


def _runs(parts: Iterable[str], separator: str) -> Iterator[str]:
    run: list[str] = []
    size = 0
    for part in parts:
        if run and size + _length(part) > _PASSAGE_LENGTH:
            yield separator.join(run)
            run, size = [], 0
        run.append(part)
        size += _length(part)
    if run:
        yield separator.join(run)


def _length(markdown: str) -> int:
    return len(_LINK_TARGET.sub("", markdown))
