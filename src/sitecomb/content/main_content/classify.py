"""Applies the model, and a few rules by type of page, to the blocks that `landmarks` left."""

from itertools import compress

import numpy as np

from sitecomb.content.html.blocks import Block
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.main_content import model
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.features import features_of
from sitecomb.content.main_content.landmarks import MIN_CONTENT
from sitecomb.content.main_content.model import TermScores
from sitecomb.content.main_content.regions import Mask
from sitecomb.content.main_content.smoothing import smooth, with_textless

_FORUM = 0.4
"""With this probability of being a forum, a page keeps its comments."""
_MAYBE_FORUM = 0.2
_MANUAL = 0.2
"""With this probability of being documentation, a page is kept whole."""
_MANUAL_TEXT = 0.85
"""But only if this share of its blocks are in the elements of running text."""
_MENU = 0.2
_SHORT = 1000
"""Characters. A page or a <main> this short is kept whole."""
_CORE = 0.9
"""The share of a short page that a container must hold to be all of its content."""


def classify(blocks: list[Block], head: PageHead) -> list[Block]:
    learned = model.load_model()
    stats = BlockStats([block for block in blocks if block.text], head)
    term_scores = learned.lexicon.term_scores(stats)

    comments = _comments(stats)
    if comments.any() and not _are_replies(comments, stats, term_scores):
        # Start again without them, so that a new comment cannot change the choice of the rest.
        stats = BlockStats(list(compress(stats.blocks, ~comments)), head)
        term_scores = learned.lexicon.term_scores(stats)

    if stats.length.sum() < _SHORT:
        return with_textless(blocks, stats, _core(stats))
    kept = smooth(stats, learned.network.probabilities(features_of(stats, term_scores)))
    if stats.length[stats.in_main].sum() < _SHORT:
        kept |= stats.in_main
    # A manual has no teasers or promotions to lose, and its lists of links are content.
    if term_scores.page_type["documentation"] > _MANUAL and stats.is_text.mean() > _MANUAL_TEXT:
        kept |= stats.within["form"] == 0
    return with_textless(blocks, stats, _without_menu(stats, kept))


def _without_menu(stats: BlockStats, kept: Mask) -> Mask:
    """Links above the title are a menu or breadcrumbs, unless they are much of what is kept."""
    is_menu = kept & (np.arange(len(kept)) < stats.title) & (stats.link_share > 0.5)
    return (
        kept & ~is_menu if stats.length[is_menu].sum() < _MENU * stats.length[kept].sum() else kept
    )


def _core(stats: BlockStats) -> Mask:
    """<main>, or else the container of nearly all the text, with the title and without forms."""
    regions = stats.regions
    core = stats.in_main.copy()
    if 2 * stats.length[core].sum() < stats.length.sum():
        holds_most = regions.totals(stats.length) > _CORE * stats.length.sum()
        depth = regions.inherited(holds_most & (regions.size > 1))
        core |= depth == depth.max()
    core |= stats.heading == 1
    outside_forms: Mask = core & (stats.within["form"] == 0)
    return outside_forms if 2 * stats.length[outside_forms].sum() > stats.length.sum() else core


def _are_replies(comments: Mask, stats: BlockStats, term_scores: TermScores) -> bool:
    """Whether the comments are a forum's content. The threshold is lower if they dominate."""
    are_most = stats.prose[comments].sum() > stats.prose[~comments].sum()
    return term_scores.page_type["forum"] > (_MAYBE_FORUM if are_most else _FORUM)


def _comments(stats: BlockStats) -> Mask:
    """The blocks in boxes named as comments, provided that the page has other content."""
    # A box that also holds the title, such as `comments-open`, is the article.
    depth = stats.within["comments"]
    comments: Mask = depth > (depth[stats.title] if stats.heading[stats.title] else 0)
    return comments if stats.prose[~comments].sum() > MIN_CONTENT else np.zeros_like(comments)
