"""Learned weights for the words in class names and at the start of blocks."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
from msgspec import Struct

from sitecomb.content.chooser.regions import Floats, group_sums
from sitecomb.content.chooser.survey import Survey
from sitecomb.content.chooser.terms import Terms

PAGE_TYPES = ("article", "collection", "documentation", "forum", "listing", "product", "service")
FEW_TERMS = 20
"""A page with no more terms than this cannot be sure of its type."""


class Hints(Struct):
    """What a page's terms suggest. Above zero is for main content, and below is against."""

    boxes: Floats
    blocks: Floats
    page_type: dict[str, float]
    """The chance of each."""


class Lexicon(Struct):
    """A term that it does not know counts for nothing, as do all words of another script."""

    boxes: dict[str, float]
    blocks: dict[str, float]
    page_types: dict[str, list[float]]
    """For each term, its weight towards each type of page."""

    def hints(self, survey: Survey) -> Hints:
        # Every page has the term <body>, so there is always a row.
        known = np.array(list(filter(None, map(self.page_types.get, survey.page_terms))))
        odds = np.exp(known.sum(0) / (len(known) + FEW_TERMS) ** 0.5)
        return Hints(
            _sums(self.boxes, survey.box_terms),
            _sums(self.blocks, survey.block_terms),
            dict(zip(PAGE_TYPES, (odds / odds.sum()).tolist(), strict=True)),
        )


def _sums(weights: dict[str, float], groups: Sequence[Terms]) -> Floats:
    found = np.fromiter(map(weights.get, chain.from_iterable(groups), repeat(0.0)), float)
    owners = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    return group_sums(owners, found, len(groups))
