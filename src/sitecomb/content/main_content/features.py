"""The network's input: a row for each feature, and a column for each block.

Nothing loops over blocks here. Any change to these rows needs the model to be trained again.
"""

from collections.abc import Iterator

import numpy as np

from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.model import TermScores
from sitecomb.content.main_content.regions import (
    Floats,
    Indices,
    group_means,
    group_sums,
    running_totals,
)

Rows = Iterator[Floats | Indices]

_SECTION_SHARES = (0.1, 0.4)
"""A section is a child of the innermost region with more than this share of the prose."""
_CORE_SHARES = (0.5, 0.8)
_WINDOWS = (3, 12)


def features_of(stats: BlockStats, term_scores: TermScores) -> Floats:
    page = _FeatureBuilder(stats, term_scores)
    groups = (page.own(), page.position(), page.ancestors(), page.context(), page.whole())
    # Counts and lengths have long tails. This is their logarithm, and leaves shares nearly alone.
    return np.arcsinh(2 * np.vstack([rows for group in groups for rows in group]))


class _FeatureBuilder:
    """Computes the features, one group of rows in each method."""

    def __init__(self, stats: BlockStats, term_scores: TermScores) -> None:
        self.stats, self.term_scores = stats, term_scores
        self.regions = regions = stats.regions
        self.places = np.arange(len(stats.blocks))
        self.prose = stats.prose.sum() + 1
        self.last_heading = np.maximum.accumulate(self.places * (stats.heading > 0))

        # For each region:
        self.region_length = regions.totals(stats.length)
        self.prose_share = regions.totals(stats.prose) / self.prose
        self.region_hint = group_sums(regions.of_box, term_scores.boxes)
        style, styles = stats.styles[regions.outermost_box], len(stats.styles)
        family = _ranks(regions.parent * styles + style)
        self.similar_siblings = np.bincount(family)[family] * (regions.size > 1)
        """How many siblings are styled as it is, as posts and cards are."""

        path = (style[regions.parent] * styles + style)[regions.of_block]
        self.kind = _ranks(path * styles + stats.styles[regions.box_of_block])
        """For each block, a number that it shares with those styled alike anywhere in the page."""
        self.levels = self._levels()

    def _levels(self) -> Indices:
        """For each block, the three nearest regions that it shares, and its two sections."""
        regions = self.regions
        first = regions.innermost(regions.size > 1)[regions.of_block]
        second = regions.parent[first]
        sections = (
            regions.innermost(self.prose_share[regions.parent] > share)[regions.of_block]
            for share in _SECTION_SHARES
        )
        return np.array((first, second, regions.parent[second], *sections))

    def own(self) -> Rows:
        """The block, its two neighbours, and the blocks of its kind."""
        stats, kind = self.stats, self.kind
        basics = np.array((stats.length, stats.heading))
        yield from (basics, _shifted(basics, 1), _shifted(basics, -1))
        yield from (stats.characters.shares, stats.characters.endings, stats.markup)
        yield np.array((stats.copies, stats.is_repeat, stats.in_title, stats.in_summary))
        yield np.array((stats.is_text, *stats.within.values()))
        count, total = np.bincount(kind)[kind], np.bincount(kind, stats.length)[kind]
        yield from (count, total / count, total / stats.length.sum())
        yield group_means(kind, np.sign(stats.copies - 1), stats.length)

    def position(self) -> Rows:
        """Where it is: in the page, from the title, and from the bulk of the prose."""
        stats, regions, places = self.stats, self.regions, self.places
        before = stats.prose.cumsum() - stats.prose
        yield from (places / len(places), len(places) - places)
        yield from (before / self.prose, self.prose - before - stats.prose)
        yield from (places - self.last_heading, stats.heading[self.last_heading])

        holds_title = (regions.start <= stats.title) & (stats.title < regions.end)
        yield from (places - stats.title, before - before[stats.title])
        yield self.prose_share[regions.innermost(holds_title)[regions.of_block]]
        for spine in (holds_title, *(self.prose_share > share for share in _CORE_SHARES)):
            yield regions.inherited(spine) - spine.sum()  # How far up it branches off.

        depth = regions.inherited(regions.size > 0)
        yield depth - (depth * stats.prose).sum() / self.prose
        yield regions.inherited(self.similar_siblings > 2)

        # The region whose own paragraphs hold the most prose is where an article would be.
        direct = np.bincount(self.levels[0], stats.prose, len(regions))
        densest = direct.argmax()
        yield direct[self.levels[:2]] / (direct[densest] + 1)
        yield places - np.minimum(
            np.maximum(places, regions.start[densest]), regions.end[densest] - 1
        )
        yield np.full(len(places), direct[densest] / self.prose)

    def ancestors(self) -> Rows:
        """The shape of the regions around it."""
        stats, regions = self.stats, self.regions
        size = regions.size
        marks = np.array((stats.heading > 0, stats.copies > 1, stats.in_summary), float)
        headings, copies, summaries = regions.totals(marks)
        shapes = (size, self.prose_share, self.region_length / size, headings / size, copies / size)
        yield self._at_levels(
            np.array((*shapes, summaries, self.similar_siblings, self.region_hint))
        )
        yield (self.places - regions.start[self.levels]) / size[self.levels]
        yield self.region_hint[regions.of_block]

    def context(self) -> Rows:
        """Four signs of main text, and their means over its ancestors, kind and neighbours."""
        stats, length = self.stats, self.stats.length
        named = self.regions.inherited(self.region_hint)
        yield from (named - named.max(), named - (named * stats.prose).sum() / self.prose)

        signs = np.array(
            (named, self.term_scores.blocks, stats.link_share, stats.characters.ends_sentence)
        )
        yield from (signs, _shifted(signs, 1), _shifted(signs, -1), signs[:, self.last_heading])
        yield self._at_levels(self.regions.totals(signs * length) / self.region_length)
        yield from (group_means(self.kind, sign, length) for sign in signs)
        before = running_totals(np.vstack((signs * length, length)))
        for reach in _WINDOWS:
            behind = before[:, :-1] - before.take(self.places - reach, 1, mode="clip")
            ahead = before.take(self.places + reach + 1, 1, mode="clip") - before[:, 1:]
            yield from (behind[:-1] / (behind[-1] + 1), ahead[:-1] / (ahead[-1] + 1))

    def whole(self) -> Rows:
        """The page, the same for every block."""
        count, length = len(self.places), self.stats.length.sum()
        facts = (count, self.prose, self.prose / length, self.prose / count)
        yield np.array((*facts, *self.term_scores.page_type.values()))[:, None].repeat(count, 1)

    def _at_levels(self, of_regions: Floats) -> Floats:
        return of_regions.take(self.levels, 1).reshape(-1, len(self.places))


def _ranks(keys: Indices) -> Indices:
    """Small numbers that are equal where the keys are."""
    return np.sort(keys).searchsorted(keys)


def _shifted(rows: Floats, by: int) -> Floats:
    return rows.take(np.arange(by, rows.shape[1] + by), 1, mode="clip")
