"""Okapi BM25, over any texts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sitecomb.content.filters.words import Query, fold, length

K1 = 1.2
B = 0.75


class Score(NamedTuple):
    value: float
    """Zero for a text with no term of the query."""
    coverage: float
    """The share that it has of the terms which occur in any of the texts."""


def score(query: str, texts: Sequence[str], language: str = "") -> list[Score]:
    """A score for each text, with the texts as the corpus. `language` is a tag such as `de-AT`."""
    terms = Query(query, language)
    folded = [fold(text) for text in texts]
    counts = [terms.count_in(text) for text in folded]
    lengths = [length(text) for text in folded]
    holders = [sum(map(bool, column)) for column in zip(*counts, strict=True)]
    if not any(holders):
        return [Score(0.0, 0.0)] * len(texts)
    rarities = [math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for n in holders]
    mean_length = max(sum(lengths), 1) / len(texts)
    occurring = sum(map(bool, holders))

    def score_of(row: list[int], words: int) -> Score:
        damping = K1 * (1 - B + B * words / mean_length)
        parts = (r * n * (K1 + 1) / (n + damping) for r, n in zip(rarities, row, strict=True))
        return Score(sum(parts), sum(map(bool, row)) / occurring)

    return list(map(score_of, counts, lengths))
