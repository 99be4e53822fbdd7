"""Okapi BM25 over any texts, and the `bm25` filter. MCP ranks with `score` too."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from sitecomb.content.filters.chunks import TextChunk
from sitecomb.core.words import QueryTerms, count_words, fold

K1 = 1.2
B = 0.75


class Bm25Score(NamedTuple):
    """How well one text matches a query."""

    value: float
    """Zero for a text with no term of the query."""
    coverage: float
    """Of the query's terms that occur in any text, the share that occur in this one."""


def score(query: str, texts: Sequence[str], language: str = "") -> list[Bm25Score]:
    """A score for each text, with the texts as the corpus. `language` is a tag such as `de-AT`."""
    terms = QueryTerms(query, language)
    folded = [fold(text) for text in texts]
    counts = [terms.count_in(text) for text in folded]
    lengths = [count_words(text) for text in folded]
    frequencies = [sum(map(bool, column)) for column in zip(*counts, strict=True)]
    if not any(frequencies):
        return [Bm25Score(0.0, 0.0)] * len(texts)
    idfs = [math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for n in frequencies]
    mean_length = max(sum(lengths), 1) / len(texts)
    occurring = sum(map(bool, frequencies))

    def score_of(row: list[int], words: int) -> Bm25Score:
        damping = K1 * (1 - B + B * words / mean_length)
        parts = (r * n * (K1 + 1) / (n + damping) for r, n in zip(idfs, row, strict=True))
        return Bm25Score(sum(parts), sum(map(bool, row)) / occurring)

    return list(map(score_of, counts, lengths))


T = TypeVar("T")

_MIN_SCORE_SHARE = 0.2
"""A chunk with only part of the query, and less than this share of the best score, is noise."""


def matching(chunks: list[TextChunk[T]], query: str, language: str) -> list[TextChunk[T]]:
    scores = score(query, [chunk.text for chunk in chunks], language)
    floor = _MIN_SCORE_SHARE * max((value for value, _ in scores), default=0)
    matches = {
        chunk
        for chunk, (value, coverage) in zip(chunks, scores, strict=True)
        if value and (value >= floor or coverage == 1)
    }
    # A matching heading with no match below it keeps its text. The title would keep everything.
    answered = {chunk.parent for chunk in matches}
    bare = {chunk for chunk in matches if chunk.level > 1} - answered
    # A match such as "To install it, run:" keeps the code or table that follows.
    introduced = {
        following
        for chunk, following in pairwise(chunks)
        if chunk in matches and following.kind == "verbatim" and chunk.text.endswith((":", "："))
    }
    return [p for p in chunks if p in matches or p in introduced or p.parent in bare]
