"""Training examples: the blocks that the model would see of a page, with their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

import numpy as np

from sitecomb.content.html.blocks import SegmentedPage
from sitecomb.content.html.charset import to_utf8
from sitecomb.content.html.metadata import PageHead, read_head
from sitecomb.content.html.preprocess import prepare
from sitecomb.content.html.segment import segment
from sitecomb.content.html.tree import parse
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.landmarks import candidates
from sitecomb.content.main_content.regions import Floats
from training.labels import matched_words
from training.wcxb import Sample, words_of

ANONYMIZE_EVERY = 5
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


def examples_of(samples: Sequence[Sample]) -> list[Example]:
    """One for each usable page, and for some pages a second, anonymized one."""
    plain = (_example(sample, anonymized=False) for sample in samples)
    anonymized = (_example(sample, anonymized=True) for sample in samples[::ANONYMIZE_EVERY])
    return list(filter(None, chain(plain, anonymized)))


def _example(sample: Sample, *, anonymized: bool) -> Example | None:
    # WCXB saved its pages as UTF-8, whatever their <meta> says.
    tree = parse(to_utf8(sample.html, "text/html; charset=utf-8"))
    head = read_head(tree)
    prepare(tree)
    page = segment(tree, keep_boilerplate=anonymized)
    if anonymized:
        _anonymize(page)
        head = PageHead(head.title)
    blocks = [block for block in candidates(page) if block.text]
    if not blocks:
        return None
    matched, words = np.array(matched_words([b.text for b in blocks], sample.main_text)).T
    expected = len(words_of(sample.main_text))
    if matched.sum() <= 0.3 * expected:  # The label was made from some other state of the page.
        return None
    # Short blocks count for a little more than their words: a lost heading is a visible hole.
    weights = 1.5 * (words + 2 * (words > 0)) / (expected + 0.6 * words.sum())
    targets = matched / words.clip(1)
    return Example(sample.domain, sample.page_type, BlockStats(blocks, head), targets, weights)


def _anonymize(page: SegmentedPage) -> None:
    """Remove the landmarks, and replace class names by their hashes.

    WCXB's pages are so well marked that few menus or footers would ever reach the model. Old
    sites, and those that name things in another language, are not.
    """
    for box in page.boxes:
        box.attributes = {"class": str(crc32(box.get("class").encode()))}
        if box.tag in _LANDMARKS:
            box.tag = "div"
