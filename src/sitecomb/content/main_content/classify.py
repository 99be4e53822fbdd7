"""Applies the model, and a few rules by type of page, to the blocks that `landmarks` left."""

from itertools import compress, islice

import numpy as np

from sitecomb.content.html.blocks import Block
from sitecomb.content.html.class_hints import names
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.main_content import model
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.essentials import callouts, captions, downloads, lead
from sitecomb.content.main_content.features import features_of
from sitecomb.content.main_content.landmarks import MIN_CONTENT
from sitecomb.content.main_content.model import TermScores
from sitecomb.content.main_content.regions import Floats, Mask, group_sums
from sitecomb.content.main_content.smoothing import kept_blocks, smooth
from sitecomb.content.main_content.wording import POINTER

_MISSED = 100
"""Characters of prose. If the model keeps less, it has missed the text."""
_SURE = 2
"""A score with a probability of nearly 0.9."""
_TEASER = 1.5
_STRICTNESS = {"article": 0.5, "news": 0.3, "listing": -0.3, "product": -0.4, "documentation": -0.5}
"""What each type of page adds to the threshold, in proportion to its probability."""
_FORUM = 0.4
"""With this probability of being a forum, a page keeps its comments."""
_MAYBE_FORUM = 0.2
_MANUAL = 0.2
"""With this probability of being documentation, a page is kept whole."""
_MANUAL_TEXT = 0.85
"""But only if this share of its blocks are in the elements of running text."""
_GENERATED = names("documentwrapper toctree docutils titlepage typeset")
"""Words of the class names that Sphinx, DocBook and MkDocs Material give a manual."""
_MENU = 0.2
_SHORT = 1000
"""Characters. A page or a <main> this short is kept whole."""
_CORE = 0.9
"""The share of a short page that a container must hold to be all of its content."""


def classify(blocks: list[Block], head: PageHead, title: Block | None) -> list[Block]:
    learned = model.load_model()
    stats = BlockStats(blocks, head, title)
    term_scores = learned.lexicon.term_scores(stats)

    comments = _comments(stats)
    if comments.any() and not _are_replies(comments, stats, term_scores):
        # Start again without them, so that a new comment cannot change the choice of the rest.
        blocks = _without(comments, stats, blocks)
        stats = BlockStats(blocks, head, title)
        term_scores = learned.lexicon.term_scores(stats)

    scores = learned.network.scores(features_of(stats, term_scores))
    return kept_blocks(blocks, stats, _choose(stats, scores, term_scores))


def _without(passages: Mask, stats: BlockStats, blocks: list[Block]) -> list[Block]:
    """The blocks less those passages, and less the pictures among them, such as avatars."""
    regions = stats.regions
    dropped = {b for p in compress(stats.passages, passages) for b in (*p.blocks, p.remark)}
    is_dropped = regions.totals(passages.astype(float)) == regions.size
    boxes = set(compress(regions.boxes, is_dropped[regions.of_box]))
    return [
        block
        for block in blocks
        if (block not in dropped if block.text else boxes.isdisjoint(islice(block.box.chain(), 10)))
    ]


def _choose(stats: BlockStats, scores: Floats, term_scores: TermScores) -> Mask:
    page_type, is_news = term_scores.page_type, term_scores.is_news
    # The model knows short news and short threads, but few other short pages.
    is_known = is_news or page_type["forum"] > _FORUM
    if not is_known and stats.length.sum() < _SHORT:
        kept: Mask = _core(stats) | ((stats.is_plain > 0) & (scores > _SURE))
        return kept | lead(stats, kept, is_news=False)
    if not (stats.is_plain.any() or stats.link_share.any()):  # Bare data, which it has never seen.
        return np.ones(len(scores), bool)
    if not term_scores.may_be_list:
        scores = scores - _TEASER * _teasers(stats)
    kept = smooth(stats, scores - _threshold(stats, scores, term_scores))
    kept |= _bulk(stats, kept)
    if not is_known and stats.length[stats.in_main].sum() < _SHORT:
        kept |= stats.in_main
    # A manual has no teasers or promotions to lose, and its lists of links are content.
    is_manual = page_type["documentation"] > _MANUAL or not _GENERATED.isdisjoint(stats.page_terms)
    if is_manual and _is_running_text(stats):
        in_article = stats.within["article"] >= stats.within["article"][stats.title]
        kept |= (stats.within["form"] == 0) & (in_article | (stats.link_share < 0.5))
    kept = _without_menu(stats, kept)
    if not is_news:
        kept |= captions(stats, kept)
    kept |= downloads(stats, kept)
    return kept | callouts(stats, kept) | lead(stats, kept, is_news=is_news)


def _threshold(stats: BlockStats, scores: Floats, term_scores: TermScores) -> float:
    """About even odds. It is higher for an article, whose text the model is surest of."""
    threshold = 0.0
    if term_scores.may_be_list:  # There the model often doubts all the items.
        threshold = min(threshold, _best_threshold(stats, scores))
    threshold += sum(term_scores.page_type[name] * shift for name, shift in _STRICTNESS.items())
    return min(threshold, float(scores.max()) - 1)  # The best passage is always kept.


def _best_threshold(stats: BlockStats, scores: Floats) -> float:
    # An edit changes the score of its paragraph, and must not move the threshold by that.
    is_prose = (stats.is_plain > 0) & (scores > 0)
    probabilities = np.where(is_prose, 0.95, 0.5 + 0.5 * np.tanh(scores / 2)).clip(0.001, 0.999)
    # A passage raises the expected F1 if its probability is over half of that F1.
    order = np.argsort(-probabilities, kind="stable")
    right = (probabilities * stats.votes)[order].cumsum()
    half_f1 = (right / (stats.votes[order].cumsum() + right[-1])).max()
    return float(np.log(half_f1 / (1 - half_f1)))


def _teasers(stats: BlockStats) -> Mask:
    """Links after "Read also" or the like, and headings that are links and head no paragraph."""
    is_pointer = (stats.cues[POINTER] > 0) & (stats.link_share > 0.3)
    heads_text = np.append(stats.is_plain[1:] > 0, False)
    teasers: Mask = is_pointer | ((stats.heading > 1) & (stats.link_share > 0.8) & ~heads_text)
    return teasers


def _bulk(stats: BlockStats, kept: Mask) -> Mask:
    """The paragraphs of the container with most of the prose, if the model kept hardly any."""
    prose = stats.prose * stats.is_plain
    flows = group_sums(stats.flows, prose)
    is_missed = 2 * flows.max() > stats.prose.sum() and prose[kept].sum() < _MISSED
    bulk: Mask = (stats.flows == flows.argmax()) & (stats.is_plain + stats.heading > 0) & is_missed
    return bulk


def _is_running_text(stats: BlockStats) -> bool:
    return bool(np.average(stats.is_text, weights=stats.block_counts) > _MANUAL_TEXT)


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
        depth = regions.inherited(holds_most & (regions.totals(stats.block_counts) > 1))
        core |= depth == depth.max()
    if stats.has_title:
        introduction = slice(stats.title, int(core.argmax()))
        core[introduction] |= stats.link_share[introduction] < 0.5
        core[stats.title] = True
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
    comments: Mask = depth > (depth[stats.title] if stats.has_title else 0)
    # So is the only such box, if most of the prose lies directly in it.
    if (
        depth.max() == 1
        and 2 * group_sums(stats.flows, stats.prose * comments).max() > stats.prose.sum()
    ):
        is_single = len(set(stats.flows[comments].tolist())) == 1
        comments &= not is_single or stats.within["item"][comments].any()
    return comments if stats.prose[~comments].sum() > MIN_CONTENT else np.zeros_like(comments)
