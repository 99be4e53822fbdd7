"""The trained model: a lexicon of weighted terms, and a small neural network.

`training/train.py` writes it to model.json.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import chain, repeat

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.regions import Floats, group_sums
from sitecomb.content.main_content.wording import Terms

PAGE_TYPES = (
    "article",
    "collection",
    "documentation",
    "forum",
    "listing",
    "news",
    "product",
    "service",
)
_NEWS = 0.4
_MAYBE_LIST = 0.15
FEW_TERMS = 20
"""Damps the guess at the type of a page that has about this few terms."""


class TermScores(Struct):
    """What a page's terms suggest. Above zero is for main content, and below is against."""

    boxes: Floats
    blocks: Floats
    page_type: dict[str, float]
    """The probability of each type."""
    is_news: bool
    may_be_list: bool


class Lexicon(Struct):
    """Weights of the words in class names and at the start of blocks. Unknown words weigh 0."""

    boxes: dict[str, float]
    blocks: dict[str, float]
    page_types: dict[str, list[float]]
    """For each term, its weight towards each type of page."""

    def term_scores(self, stats: BlockStats) -> TermScores:
        # Every page has the term <body>, so there is always a row.
        known = np.array(list(filter(None, map(self.page_types.get, stats.page_terms))))
        odds = np.exp(known.sum(0) / (len(known) + FEW_TERMS) ** 0.5)
        page_type = dict(zip(PAGE_TYPES, (odds / odds.sum()).tolist(), strict=True))
        is_sure = len(known) > FEW_TERMS
        is_news = (is_sure and page_type["news"] > _NEWS) or "@newsarticle" in stats.page_terms
        is_list = is_sure and page_type["collection"] + page_type["listing"] > _MAYBE_LIST
        return TermScores(
            _sums(self.boxes, stats.name_terms)[stats.name_of_box],
            _sums(self.blocks, stats.block_terms),
            page_type,
            is_news,
            is_list and not is_news,
        )


def _sums(weights: dict[str, float], groups: Sequence[Terms]) -> Floats:
    found = np.fromiter(map(weights.get, chain.from_iterable(groups), repeat(0.0)), float)
    owners = np.arange(len(groups)).repeat(np.fromiter(map(len, groups), np.intp))
    return group_sums(owners, found, len(groups))


_BATCH = 12
"""Blocks in one matrix product. BLAS uses threads for more, but each worker has only one core."""


class NeuralNet(Struct, dict=True):
    """One hidden layer, from a passage's features to the logit that it is main content."""

    hidden: list[list[float]]
    """For each feature, its weight in each hidden unit."""
    hidden_bias: list[float]
    output: list[float]
    output_bias: float

    def scores(self, features: Floats) -> Floats:
        """`features` has a row for each feature and a column for each block."""
        size, count = features.shape
        rows = np.zeros((count + -count % _BATCH, size), np.float32)
        rows[:count] = features.T
        hidden, hidden_bias, output = self._arrays
        units = np.maximum(rows.reshape(-1, _BATCH, size) @ hidden + hidden_bias, 0)
        scores: Floats = (units @ output).ravel()[:count].astype(float) + self.output_bias
        return scores

    @cached_property
    def _arrays(self) -> list[NDArray[np.float32]]:
        return [np.array(part, np.float32) for part in (self.hidden, self.hidden_bias, self.output)]


class ContentModel(msgspec.Struct):
    """What model.json holds."""

    credit: str
    lexicon: Lexicon
    network: NeuralNet


@cache
def load_model() -> ContentModel:
    return msgspec.json.decode((files(__package__) / "model.json").read_bytes(), type=ContentModel)
