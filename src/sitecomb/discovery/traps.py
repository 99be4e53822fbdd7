"""Crawler traps: calendars, and every combination of filters and sort orders.

The size of a site says nothing, so a trap is detected by its pages, which have no new words.
"""

import re
from collections import Counter
from typing import NamedTuple

from sitecomb.core.messages import Message
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import split

# One page in ten with words of its own keeps a family going.
_CREDIT = 10
# Where URLs look generated, a repeat counts this many times.
_GENERATED_WEIGHT = 10
_WORDINGS_KEPT = 50_000

_DATE = re.compile(r"(?<!\d)(?:\d{4}[-/_.]\d\d?|(?:19|20)\d{6})(?!\d)")
_NOT_WORDING = re.compile(r"\]\([^()\s]*|<[^<>]*>|[\da-f]{8,}")
_WORD = re.compile(r"[^\W\d]+")


class Family(NamedTuple):
    """URLs that one part of a site makes."""

    pattern: str
    looks_generated: bool

    @classmethod
    def from_url(cls, url: str) -> "Family":
        origin, target = split(url)
        path, mark, query = target.partition("?")
        segments = path.strip("/").split("/")
        top = re.sub(r"\d+", "*", segments[0]) if mark or len(segments) > 1 else "*"
        pattern = f"{origin}/{top}{'/**' * (len(segments) > 1)}{'?*' * bool(mark)}"
        repeats_itself = len(segments) - len(set(segments)) > 1
        return cls(pattern, repeats_itself or "&" in query or bool(_DATE.search(target)))


class Traps:
    """Stops following a family of links once its pages only repeat each other."""

    def __init__(self, limit: int, stats: RunStats) -> None:
        self._limit = limit
        self._stats = stats
        self._wordings: set[int] = set()
        self._scores = Counter[Family]()
        """Each family's repeats, less the credit for its other pages."""
        self._full_at: dict[Family, int] = {}
        self._reported: set[Family] = set()

    def record(self, url: str, text: str, depth: int) -> None:
        family = Family.from_url(url)
        wording = hash((family, frozenset(_WORD.findall(_NOT_WORDING.sub(" ", text)))))
        self._score(family, 1 if wording in self._wordings else -_CREDIT, depth)
        if len(self._wordings) >= _WORDINGS_KEPT:
            self._wordings.clear()
            self._scores = +self._scores
        self._wordings.add(wording)

    def record_copy(self, url: str, depth: int) -> None:
        """For a page that was skipped, as it has the very content of another."""
        self._score(Family.from_url(url), 1, depth)

    def _score(self, family: Family, repeats: int, depth: int) -> None:
        self._scores[family] += repeats * (_GENERATED_WEIGHT if family.looks_generated else 1)
        if self._scores[family] >= self._limit:
            self._full_at.setdefault(family, depth)
        else:
            self._full_at.pop(family, None)

    def stops(self, url: str, depth: int) -> bool:
        """Whether `url` is left out, which makes the run partial."""
        if not self._full_at or (family := Family.from_url(url)) not in self._full_at:
            return False
        # Finishing the depth makes each run crawl the same pages, unless that depth is vast too.
        if depth <= self._full_at[family] and self._scores[family] < 2 * self._limit:
            return False
        if family not in self._reported:
            self._reported.add(family)
            message = Message(
                "the links to {} seem endless, as the pages only repeat each other",
                family.pattern,
                hint="; use {exclude} to leave them out, or {max_similar_pages} to crawl more",
            )
            self._stats.warning("endless-links", message, url)
        return True
