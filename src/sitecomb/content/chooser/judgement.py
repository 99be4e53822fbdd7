"""The model's choice among the blocks that the landmarks left."""

from itertools import compress

import numpy as np

from sitecomb.content.blocks import Block
from sitecomb.content.chooser import model
from sitecomb.content.chooser.coherence import coherent, with_wordless
from sitecomb.content.chooser.features import features_of
from sitecomb.content.chooser.landmarks import SCANT
from sitecomb.content.chooser.lexicon import Hints
from sitecomb.content.chooser.regions import Mask
from sitecomb.content.chooser.survey import Survey
from sitecomb.content.metadata import Head

_FORUM = 0.4
_MAYBE_FORUM = 0.2
_MANUAL = 0.2
"""With this chance of being documentation, a page is kept whole."""
_MANUAL_TEXT = 0.85
"""But only if this share of its blocks are in the elements of running text."""
_MENU = 0.2
_SHORT = 1000
"""Characters. A page or a <main> this short has no room for anything but what it has to say."""
_CORE = 0.9
"""The share of a short page that a container must hold to be all of its content."""


def judge(blocks: list[Block], head: Head) -> list[Block]:
    learned = model.shipped()
    survey = Survey([block for block in blocks if block.text], head)
    hints = learned.lexicon.hints(survey)

    comments = _comments(survey)
    if comments.any() and not _are_replies(comments, survey, hints):
        # Look again without them, so that a new comment cannot change what is made of the rest.
        survey = Survey(list(compress(survey.blocks, ~comments)), head)
        hints = learned.lexicon.hints(survey)

    if survey.length.sum() < _SHORT:
        return with_wordless(blocks, survey, _core(survey))
    kept = coherent(survey, learned.network.chances(features_of(survey, hints)))
    if survey.length[survey.in_main].sum() < _SHORT:
        kept |= survey.in_main
    # A manual has no teasers or promotions to lose, and its lists of links are content.
    if hints.page_type["documentation"] > _MANUAL and survey.is_text.mean() > _MANUAL_TEXT:
        kept |= survey.within["form"] == 0
    return with_wordless(blocks, survey, _without_menu(survey, kept))


def _without_menu(survey: Survey, kept: Mask) -> Mask:
    """Links above the title are a menu or a trail, unless they are much of what is kept."""
    is_menu = kept & (np.arange(len(kept)) < survey.title) & (survey.link_share > 0.5)
    return (
        kept & ~is_menu
        if survey.length[is_menu].sum() < _MENU * survey.length[kept].sum()
        else kept
    )


def _core(survey: Survey) -> Mask:
    """<main>, or else the container of nearly all the text, with the title and without forms."""
    regions = survey.regions
    core = survey.in_main.copy()
    if 2 * survey.length[core].sum() < survey.length.sum():
        holds_most = regions.totals(survey.length) > _CORE * survey.length.sum()
        depth = regions.inherited(holds_most & (regions.size > 1))
        core |= depth == depth.max()
    core |= survey.heading == 1
    outside_forms: Mask = core & (survey.within["form"] == 0)
    return outside_forms if 2 * survey.length[outside_forms].sum() > survey.length.sum() else core


def _are_replies(comments: Mask, survey: Survey, hints: Hints) -> bool:
    """Whether the comments are a forum's content. When they are most of a page, less will do."""
    are_most = survey.prose[comments].sum() > survey.prose[~comments].sum()
    return hints.page_type["forum"] > (_MAYBE_FORUM if are_most else _FORUM)


def _comments(survey: Survey) -> Mask:
    """The blocks in boxes named as comments, provided that the page has other things to say."""
    # What lies round the title too, such as `comments-open`, is the article.
    depth = survey.within["comments"]
    comments: Mask = depth > (depth[survey.title] if survey.heading[survey.title] else 0)
    return comments if survey.prose[~comments].sum() > SCANT else np.zeros_like(comments)
