"""Telling endless sitemap indexes from a site that is only large.

A large site gives new pages in nearly every sitemap. An endless one names sitemap after sitemap and
gives none, or the same ones again, or its indexes widen at every level.
"""

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.discovery.observer import SORT_KEY_BYTES, Sitemap
from sitecomb.options.runs import SelectionOptions
from sitecomb.sitemap.limits import MAX_ENTRIES

_REMEMBERED = 10_000
_DEEPEST_IN_PRACTICE = 3
# No index is cut off below this many children: twice what the protocol allows.
MIN_CHILD_LIMIT = 2 * MAX_ENTRIES
# An empty sitemap counts this many times under indexes that no real site has.
_IMPLAUSIBLE_WEIGHT = 20


class IndexLoopGuard:
    """Is told what each sitemap of a traversal gave, and says when to stop reading a branch."""

    def __init__(self, options: SelectionOptions) -> None:
        self._options = options
        self._empty = self._suspicion = 0
        """How many sitemaps in a row have given no new page, and their weighted count."""
        self._times_stopped = 0
        self._ends: set[int] = set()
        self._widths: list[int] = []
        """How many children each index has, from the root down to the last one that was read."""

    def record_pages(self, sitemap: Sitemap, first: str, last: str) -> None:
        """Sitemaps that begin and end alike count as copies."""
        if (ends := hash((first, last))) in self._ends:
            self.record_empty(sitemap)
            return
        if len(self._ends) >= _REMEMBERED:
            self._ends.clear()
        self._ends.add(ends)
        self._empty = self._suspicion = 0

    def record_empty(self, sitemap: Sitemap, *, is_empty: bool = False) -> None:
        """It gave no new page. `is_empty` means that it named no sitemap either."""
        is_implausible = self.is_implausible(sitemap)
        # Sites that split their sitemaps by day or by id have long runs of empty ones.
        if is_implausible or not (is_empty and sitemap.depth <= 1):
            self._empty += 1
            self._suspicion += _IMPLAUSIBLE_WEIGHT if is_implausible else 1

    def record_children(self, index: Sitemap, children: int) -> None:
        self._widths[index.depth :] = [children]

    def is_implausible(self, sitemap: Sitemap) -> bool:
        """Whether the indexes above it are deeper or wider than a real site's."""
        widest = max(self._widths[: sitemap.depth], default=0)
        return sitemap.depth > _DEEPEST_IN_PRACTICE or widest > MAX_ENTRIES

    def check_width(self, children: int) -> FetchError | None:
        """Why no more of an index with that many children should be read, if it should not."""
        if children <= max(MIN_CHILD_LIMIT, self._options.max_sitemaps // 10):
            return None
        message = Message(
            "the index seems endless: reading stopped once it had named {:,} sitemaps",
            children,
            hint=", over a tenth of {max_sitemaps}",
        )
        return FetchError(Reason.ENDLESS_INDEX, message)

    def check_next(self, sitemap: Sitemap) -> FetchError | None:
        """Why the traversal should not go on to `sitemap`, if it should not."""
        if sitemap.depth > (deepest := self._options.max_index_depth):
            message = Message(
                "it lies more than {:,} indexes deep", deepest, hint=" ({max_index_depth})"
            )
            return FetchError(Reason.INDEX_TOO_DEEP, message)
        if self._suspicion >= self._options.max_barren_sitemaps:
            message = Message(
                "the indexes seem endless: {:,} sitemaps in a row gave no new page",
                self._empty,
                hint=" ({max_barren_sitemaps})",
            )
            return FetchError(Reason.ENDLESS_INDEX, message)
        # Two levels of indexes have room for any site, so a third is never wide as well.
        widths = self._widths[: sitemap.depth]
        if len(widths) > 2 and sum(widths) > self._options.max_sitemaps // 10:
            message = Message(
                "the indexes seem endless: the {} that lead to it name {:,} sitemaps",
                len(widths),
                sum(widths),
                hint=", over a tenth of {max_sitemaps}",
            )
            return FetchError(Reason.ENDLESS_INDEX, message)
        return None

    def give_up(self, sitemap: Sitemap) -> bytes:
        """The branch to leave unread: a root's child, the next time the root, and then all."""
        levels = max(0, min(2 - self._times_stopped, sitemap.depth))
        self._empty = self._suspicion = 0
        self._times_stopped += 1
        return sitemap.sort_key[: levels * SORT_KEY_BYTES]
