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
    groups = (
        page.own(),
        page.position(),
        page.ancestors(),
        page.context(),
        page.whole(),
        page.bulk(),
    )
    rows = [rows for group in groups for rows in group]
    features = np.concatenate(rows, axis=None, dtype=np.float32).reshape(-1, len(stats.blocks))
    # Counts and lengths have long tails. This is their logarithm, and leaves shares nearly alone.
    return np.arcsinh(2 * features)


class _FeatureBuilder:
    """Computes the features, one group of rows in each method."""

    def __init__(self, stats: BlockStats, term_scores: TermScores) -> None:
        self.stats, self.term_scores = stats, term_scores
        self.regions = regions = stats.regions
        self.places = np.arange(len(stats.blocks))
        self.links = stats.link_share * (1 - stats.is_plain)
        self.text = stats.weight * (1 - self.links)
        self.prose = self.text.sum() + 1
        self.last_heading = np.maximum.accumulate(self.places * (stats.heading > 0))

        # For each region:
        self.region_length = regions.totals(stats.weight)
        self.prose_share = regions.totals(self.text) / self.prose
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
        basics = np.array((stats.weight, stats.heading))
        yield from (basics, _shifted(basics, 1), _shifted(basics, -1))
        yield from (stats.length, stats.characters.length, stats.link_share)
        yield from (stats.characters.shares, stats.characters.endings, stats.markup)
        yield np.array((stats.copies, stats.is_repeat, stats.in_title, stats.in_summary))
        yield np.array((stats.is_text, stats.after_image, stats.is_plain, *stats.within.values()))
        is_cued = stats.has_cue.astype(float)
        yield from (
            stats.cues,
            is_cued[self.last_heading],
            group_means(kind, is_cued, stats.weight),
        )
        yield group_means(kind, stats.after_image * 1.0, stats.weight)
        count, total = np.bincount(kind)[kind], np.bincount(kind, stats.weight)[kind]
        yield from (count, total / count, total / stats.weight.sum())
        yield group_means(kind, np.sign(stats.copies - 1), stats.weight)

    def position(self) -> Rows:
        """Where it is: in the page, from the title, and from the bulk of the prose."""
        stats, regions, places = self.stats, self.regions, self.places
        before = self.text.cumsum() - self.text
        yield from (places / len(places), len(places) - places)
        yield from (before / self.prose, self.prose - before - self.text)
        yield from (places - self.last_heading, stats.heading[self.last_heading])

        holds_title = (regions.start <= stats.title) & (stats.title < regions.end)
        yield from (places - stats.title, before - before[stats.title])
        yield np.full(len(places), stats.has_title)
        yield self.prose_share[regions.innermost(holds_title)[regions.of_block]]
        for spine in (holds_title, *(self.prose_share > share for share in _CORE_SHARES)):
            yield regions.inherited(spine) - spine.sum()  # How far up it branches off.

        depth = regions.inherited(regions.size > 0)
        yield depth - (depth * self.text).sum() / self.prose
        yield regions.inherited(self.similar_siblings > 2)

        # The region whose own paragraphs hold the most prose is where an article would be.
        direct = np.bincount(self.levels[0], self.text, len(regions))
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
        marks = (stats.heading > 0, stats.copies > 1, stats.after_image, stats.has_cue)
        shares = regions.totals(np.array(marks, float)) / size
        summaries = regions.totals(stats.in_summary)
        shapes = (size, self.prose_share, self.region_length / size, *shares, summaries)
        yield self._at_levels(np.array((*shapes, self.similar_siblings, self.region_hint)))
        yield (self.places - regions.start[self.levels]) / size[self.levels]
        yield self.region_hint[regions.of_block]

    def context(self) -> Rows:
        """Four signs of main text, and their means over its ancestors, kind and neighbours."""
        stats, length = self.stats, self.stats.weight
        named = self.regions.inherited(self.region_hint)
        yield from (named - named.max(), named - (named * self.text).sum() / self.prose)

        signs = np.array((named, self.term_scores.blocks, self.links, stats.is_plain))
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
        count, length = len(self.places), self.stats.weight.sum()
        facts = (count, self.prose, self.prose / length, self.prose / count)
        yield np.array((*facts, *self.term_scores.page_type.values()))[:, None].repeat(count, 1)

    def bulk(self) -> Rows:
        """In an article, where it is from the region whose own paragraphs hold the most prose.

        On other pages no region stands out, and one more sentence would often choose another.
        """
        regions, page_type = self.regions, self.term_scores.page_type
        is_article = page_type["article"] + page_type["news"] > 0.5
        prose = self.stats.prose
        direct = np.bincount(self.levels[0], prose, len(regions))
        densest = direct.argmax()
        start, end = regions.start[densest], regions.end[densest]
        spine = (regions.start <= start) & (end <= regions.end)
        yield is_article * np.array(
            (
                np.ones(len(self.places)),
                regions.inherited(spine) - spine.sum(),
                self.places - np.minimum(np.maximum(self.places, start), end - 1),
                self.kind == self.kind[start + prose[start:end].argmax()],
            )
        )
        # News has the most teasers around the least text, and needs the true lengths.
        shares = np.vstack((regions.totals(prose)[self.levels], prose.cumsum())) / (prose.sum() + 1)
        rows = (shares, direct[self.levels[:2]] / (direct[densest] + 1), np.ones(len(prose)))
        yield self.term_scores.is_news * np.vstack(rows)

    def _at_levels(self, of_regions: Floats) -> Floats:
        return of_regions.take(self.levels, 1).reshape(-1, len(self.places))


def _ranks(keys: Indices) -> Indices:
    """Small numbers that are equal where the keys are."""
    return np.sort(keys).searchsorted(keys)


def _shifted(rows: Floats, by: int) -> Floats:
    return rows.take(np.arange(by, rows.shape[1] + by), 1, mode="clip")
