"""A page as the chooser sees it, with the answers."""

from dataclasses import dataclass

import numpy as np

from sitecomb.content.charset import to_utf8
from sitecomb.content.chooser.landmarks import candidates
from sitecomb.content.chooser.regions import Floats
from sitecomb.content.chooser.survey import Survey
from sitecomb.content.metadata import read_head
from sitecomb.content.tabs import label_panes
from sitecomb.content.tree import parse
from sitecomb.content.walk import cut
from training.labels import matched_words
from training.wcxb import Sample, words_of


@dataclass(frozen=True)
class Example:
    domain: str
    page_type: str
    survey: Survey
    targets: Floats
    """The share of each block's words that are main text."""
    weights: Floats
    """What it would cost the page's F1 to misjudge each block."""


def example_of(sample: Sample) -> Example | None:
    """None for a page that has nothing to teach, as its label is not to be found in it."""
    tree = parse(to_utf8(sample.html))
    head = read_head(tree)
    label_panes(tree)
    blocks = [block for block in candidates(cut(tree)) if block.text]
    if not blocks:
        return None
    matched, words = np.array(matched_words([b.text for b in blocks], sample.main_text)).T
    expected = len(words_of(sample.main_text))
    if matched.sum() <= 0.3 * expected:
        return None
    # Short blocks count for a little more than their words: a lost heading is a visible hole.
    weights = 1.5 * (words + 2 * (words > 0)) / (expected + 0.6 * words.sum())
    targets = matched / words.clip(1)
    return Example(sample.domain, sample.page_type, Survey(blocks, head), targets, weights)
