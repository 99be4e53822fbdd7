"""Training examples: the blocks that the model would see of a page, with their labels."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

import numpy as np
from msgspec.structs import replace

from sitecomb.content.html.blocks import Block, Box, SegmentedPage, TextRun
from sitecomb.content.html.charset import to_utf8
from sitecomb.content.html.metadata import PageHead, read_head
from sitecomb.content.html.preprocess import prepare
from sitecomb.content.html.segment import segment
from sitecomb.content.html.tree import parse
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.landmarks import candidates
from sitecomb.content.main_content.regions import Floats, Indices
from sitecomb.content.main_content.title import find_titles
from sitecomb.content.metadata.headline import find_headline
from sitecomb.content.metadata.stated import Statements
from training.labels import matched_words
from training.samples import Sample, words_of

ANONYMIZE_EVERY = 5
SENTENCE = "We changed the details last week, after several people wrote to ask about them."
_LANDMARKS = ("main", "article", "section", "nav", "header", "footer", "aside", "search")


@dataclass(frozen=True)
class Example:
    """The blocks of one page, with a target and a weight for each."""

    domain: str
    page_type: str
    stats: BlockStats
    targets: Floats
    """The share of each block's words that are main text."""
    weights: Floats
    """How much the page's F1 would fall if each block were misclassified."""
    edit: "Edit"


@dataclass(frozen=True)
class Edit:
    """The page with one more sentence in its main text."""

    stats: BlockStats
    before: Indices
    after: Indices
    """Where the same passages are, before and after the edit."""


def examples_of(samples: Sequence[Sample]) -> list[Example]:
    """One for each usable page, and for some pages a second, anonymized one."""
    plain = (example_of(sample, *_segmented(sample, anonymized=False)) for sample in samples)
    anonymized = (
        example_of(sample, *_segmented(sample, anonymized=True))
        for sample in samples[::ANONYMIZE_EVERY]
    )
    return list(filter(None, chain(plain, anonymized)))


def _segmented(sample: Sample, *, anonymized: bool) -> tuple[SegmentedPage, PageHead, str]:
    # The pages were saved as UTF-8, whatever their <meta> says.
    tree = parse(to_utf8(sample.html, "text/html; charset=utf-8"))
    head = read_head(tree)
    headline = find_headline(tree, Statements(tree, head, sample.url or "")).text
    prepare(tree)
    page = segment(tree, keep_boilerplate=anonymized)
    if anonymized:
        _anonymize(page)
        head = PageHead(head.title)
    return page, head, headline


def example_of(
    sample: Sample, page: SegmentedPage, head: PageHead, headline: str
) -> Example | None:
    titles = find_titles(page.blocks, head, headline)
    blocks = candidates(page, titles)
    texts = [block.text for block in blocks if block.text]
    if not texts:
        return None
    matched, words = np.array(matched_words(texts, sample.main_text)).T
    expected = len(words_of(sample.main_text))
    if matched.sum() <= 0.3 * expected:  # The label was made from some other state of the page.
        return None
    stats = BlockStats(blocks, head, titles.own)
    place = _places(stats)
    is_scored = [block in place for block in blocks if block.text]
    matched, words = matched[is_scored], words[is_scored]
    main = [
        block for block, found, size in zip(place, matched, words, strict=True) if 2 * found > size
    ]
    matched, words = (np.bincount(list(place.values()), counts) for counts in (matched, words))
    # Short blocks count for a little more than their words: a lost heading is a visible hole.
    weights = 1.5 * (words + 2 * (words > 0)) / (expected + 0.6 * words.sum())
    if stats.has_title:
        weights[stats.title] = 0  # A rule keeps it, and the labels disagree.

    after = BlockStats(_with_sentence(blocks, main, random.Random(sample.name)), head, titles.own)
    pairs = {(place[block], at) for block, at in _places(after).items() if block in place}
    edit = Edit(after, *np.array(sorted(pairs), np.intp).reshape(-1, 2).T)
    return Example(sample.domain, sample.page_type, stats, matched / words.clip(1), weights, edit)


def _places(stats: BlockStats) -> dict[Block, int]:
    """The index of each block's passage."""
    return {block: at for at, passage in enumerate(stats.passages) for block in passage.blocks}


def _with_sentence(blocks: list[Block], main: list[Block], rng: random.Random) -> list[Block]:
    """Lengthens a paragraph of the main text, or puts a new one beside it."""
    paragraphs = [block for block in main if block.box.tag == "p" and len(block.text) >= 60]
    paragraphs = [block for block in paragraphs if block.link_share < 0.5]
    block = rng.choice(paragraphs or [max(main or blocks, key=lambda block: len(block.text))])
    at = blocks.index(block)
    box = Box("p", {}, block.box.parent if block.box.tag == "p" else block.box, 0, 0)
    added = Block("paragraph", box, SENTENCE, lines=[[TextRun(SENTENCE)]])
    longer = replace(block, text=f"{block.text} {SENTENCE}")
    new = rng.choice(([longer], [block, added], [added, block]))
    return [*blocks[:at], *new, *blocks[at + 1 :]]


def _anonymize(page: SegmentedPage) -> None:
    """Remove the landmarks, and replace class names by their hashes.

    WCXB's pages are so well marked that few menus or footers would ever reach the model. Old
    sites, and those that name things in another language, are not.
    """
    for box in page.boxes:
        box.attributes = {"class": str(crc32(box.get("class").encode()))}
        if box.tag in _LANDMARKS:
            box.tag = "div"
