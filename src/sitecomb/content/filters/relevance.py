"""`bm25`: which passages answer a query."""

from itertools import pairwise
from typing import TypeVar

from sitecomb.content.filters.bm25 import score
from sitecomb.content.filters.passages import Passage

T = TypeVar("T")

_FAINT = 0.2
"""A passage with only part of the query, and less than this share of the best score, is noise."""


def matching(passages: list[Passage[T]], query: str, language: str) -> list[Passage[T]]:
    scores = score(query, [passage.text for passage in passages], language)
    floor = _FAINT * max((value for value, _ in scores), default=0)
    matches = {
        passage
        for passage, (value, coverage) in zip(passages, scores, strict=True)
        if value and (value >= floor or coverage == 1)
    }
    # A heading alone answers nothing. The title is not a heading in this sense: it heads it all.
    answered = {passage.under for passage in matches}
    bare = {passage for passage in matches if passage.level > 1} - answered
    # Nor does "To install it, run:" without what it leads to.
    introduced = {
        following
        for passage, following in pairwise(passages)
        if passage in matches and following.kind == "exhibit" and passage.text.endswith((":", "："))
    }
    return [p for p in passages if p in matches or p in introduced or p.under in bare]
