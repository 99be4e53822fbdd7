"""Telling indexes without end from a site that is only large.

A large site gives new pages at nearly every turn. An endless one names sitemap after sitemap and
gives none, or the same ones again, or its indexes widen at every level.
"""

from sitecomb.core.problems import Problem
from sitecomb.discovery.observer import PLACE_BYTES, Sitemap
from sitecomb.options.runs import SelectionOptions
from sitecomb.sitemap.limits import MAX_ENTRIES

_REMEMBERED = 10_000
_DEEPEST_IN_PRACTICE = 3
_WIDEST = 2 * MAX_ENTRIES
# Under indexes that no real site has, patience runs out that much sooner.
_UNREAL_WEIGHT = 20


class IndexLoopGuard:
    def __init__(self, options: SelectionOptions) -> None:
        self._options = options
        self._barren = self._suspicion = 0
        """How many sitemaps in a row have given no new page, and what they weigh."""
        self._times_lost = 0
        self._ends: set[int] = set()
        self._widths: list[int] = []
        """How many children each index has, from the root down to the last one that was read."""

    def record_pages(self, sitemap: Sitemap, first: str, last: str) -> None:
        """Sitemaps that begin and end alike are taken to be copies."""
        if (ends := hash((first, last))) in self._ends:
            self.record_empty(sitemap)
            return
        if len(self._ends) >= _REMEMBERED:
            self._ends.clear()
        self._ends.add(ends)
        self._barren = self._suspicion = 0

    def record_empty(self, sitemap: Sitemap, *, is_empty: bool = False) -> None:
        is_implausible = self.is_implausible(sitemap)
        # Sites that cut their sitemaps by day or by id have long runs of empty ones.
        if is_implausible or not (is_empty and sitemap.depth <= 1):
            self._barren += 1
            self._suspicion += _UNREAL_WEIGHT if is_implausible else 1

    def named(self, index: Sitemap, children: int) -> None:
        self._widths[index.depth :] = [children]

    def is_implausible(self, sitemap: Sitemap) -> bool:
        """Whether the indexes above it are deeper or wider than a real site's."""
        widest = max(self._widths[: sitemap.depth], default=0)
        return sitemap.depth > _DEEPEST_IN_PRACTICE or widest > MAX_ENTRIES

    def excess(self, index: Sitemap, children: int) -> Problem | None:
        """Why no more of `index` should be read, if it should not."""
        if children <= max(_WIDEST, self._options.max_sitemaps // 10):
            return None
        message = (
            f"the index seems endless: reading stopped once it had named {children:,} sitemaps,"
            " over a tenth of --max-sitemaps"
        )
        return Problem("endless-index", message, url=index.url)

    def complaint(self, sitemap: Sitemap) -> Problem | None:
        """Why the walk should not go on to `sitemap`, if it should not."""
        deepest, most = self._options.max_index_depth, self._options.max_barren_sitemaps
        if sitemap.depth > deepest:
            message = f"it lies more than {deepest:,} indexes deep (--max-index-depth)"
            return Problem("index-too-deep", message, url=sitemap.url)
        if self._suspicion >= most:
            message = (
                f"the indexes seem endless: {self._barren:,} sitemaps in a row gave no new page"
                " (--max-barren-sitemaps)"
            )
            return Problem("endless-index", message, url=sitemap.url)
        # Two levels of indexes have room for any site, so a third is never wide as well.
        widths = self._widths[: sitemap.depth]
        if len(widths) > 2 and sum(widths) > self._options.max_sitemaps // 10:
            message = (
                f"the indexes seem endless: the {len(widths)} that lead to it name"
                f" {sum(widths):,} sitemaps, over a tenth of --max-sitemaps"
            )
            return Problem("endless-index", message, url=sitemap.url)
        return None

    def give_up(self, sitemap: Sitemap) -> bytes:
        """The branch to leave unread: a root's child, the next time the root, and then all."""
        levels = max(0, min(2 - self._times_lost, sitemap.depth))
        self._barren = self._suspicion = 0
        self._times_lost += 1
        return sitemap.place[: levels * PLACE_BYTES]
