"""What a page keeps although labelled pages often leave it out: its lead, callouts and captions."""

import re

import numpy as np

from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.regions import Mask, group_sums
from sitecomb.content.main_content.smoothing import gaps_of

_MAX_LEAD = 30
_MAX_CALLOUT = 30
_MIN_FACTS = 3
_MAX_LINKS = 0.3
_CREDIT = re.compile(r"[©/|]|\b(?:photo|foto|image|credit|courtesy|source)", re.I)
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[pst]|epub|csv|zip)(?:$|[?#])", re.I)


def lead(stats: BlockStats, kept: Mask, *, is_news: bool) -> Mask:
    """The heading, and the introduction, key facts and picture between it and the text."""
    found = np.zeros_like(kept)
    if not stats.has_title:
        return found
    found[stats.title] = True
    below = slice(stats.title + 1, stats.title + 1 + _MAX_LEAD)
    # An introduction is a single paragraph, so the text starts with the first longer passage.
    prose = (kept & (stats.is_plain > 0))[below].nonzero()[0].tolist()
    if not prose:
        return found
    is_introduction = len(stats.passages[below.start + prose[0]].blocks) == 1 and len(prose) > 1
    in_lead = np.zeros_like(kept)
    in_lead[below.start : below.start + prose[is_introduction]] = True

    within = stats.within
    is_apart = within["byline"] + within["form"] + within["button"] + within["overlay"]
    is_own = in_lead & (is_apart <= is_apart[stats.title]) & ~stats.has_cue
    is_caption = within["figure"] + within["caption"] > 0
    is_prose = (stats.is_plain > 0) | (within["lead"] > within["lead"][stats.title])
    is_sentence = (stats.characters.ends_sentence > 0) & (stats.link_share < _MAX_LINKS)
    wanted = is_prose & is_sentence & ~is_caption
    wanted[below.start + prose[0] :] = False
    if not is_news:  # There, captions are mostly credits, and lists are bylines.
        wanted |= (is_caption & (stats.link_share < _MAX_LINKS)) | _facts(stats, in_lead)
    found |= is_own & wanted
    return found


def _facts(stats: BlockStats, in_lead: Mask) -> Mask:
    """A table, a list of definitions, or several short items with neither links nor a byline."""
    within, regions = stats.within, stats.regions
    tabular = within["reference"] + within["table"]
    is_item = in_lead & (stats.link_share == 0) & ~stats.has_cue & (stats.heading == 0)
    is_list = (regions.totals(is_item * 1.0) == regions.size) & (regions.size >= _MIN_FACTS)
    facts: Mask = (tabular > tabular[stats.title]) | (regions.inherited(is_list) > 0)
    return facts


def captions(stats: BlockStats, kept: Mask) -> Mask:
    """The captions between kept passages, unless they credit a picture or link to a page."""
    is_caption = (stats.within["caption"] > 0) & (stats.within["figure"] > 0)
    found: Mask = gaps_of(is_caption, kept) & ~stats.has_cue & (stats.link_share < _MAX_LINKS)
    for at in found.nonzero()[0].tolist():
        found[at] = not _CREDIT.search(stats.blocks[at].text)
    return found


def downloads(stats: BlockStats, kept: Mask) -> Mask:
    """The links to files between kept passages, which an editor sets in boxes of their own."""
    is_file = np.zeros_like(kept)
    for at in gaps_of(stats.link_share > _MAX_LINKS, kept).nonzero()[0].tolist():
        runs = (run for line in stats.blocks[at].lines for run in line)
        is_file[at] = any(_FILE.search(run.href) for run in runs)
    return is_file


def callouts(stats: BlockStats, kept: Mask) -> Mask:
    """Notes, tips and boxes of facts that stand next to kept text, with its links or without."""
    if not stats.callouts:
        return np.zeros_like(kept)
    regions = stats.regions
    is_named = group_sums(
        regions.of_box[stats.callouts], np.ones(len(stats.callouts)), len(regions)
    )
    beside = np.concatenate(([False], kept, [False]))
    weight, links, cues = regions.totals(
        np.array((stats.weight, stats.weight * stats.link_share, stats.has_cue))
    )
    is_callout = (is_named > 0) & (regions.size <= _MAX_CALLOUT) & (links < _MAX_LINKS * weight)
    is_callout &= (cues == 0) & (beside[regions.start] | beside[regions.end + 1])
    is_control = stats.within["form"] + stats.within["button"] > 0
    found: Mask = (regions.inherited(is_callout) > 0) & ~is_control
    return found
