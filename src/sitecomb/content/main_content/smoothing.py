"""Turns the passages' scores into a choice that reads as a whole.

Scores are logits, less the threshold. Nothing here depends on the length of a long paragraph, so
an edit to one does not move other text in or out.
"""

from collections.abc import Sequence

import numpy as np

from sitecomb.content.html.blocks import Block, Box
from sitecomb.content.html.class_hints import names
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.passages import FULL_LENGTH
from sitecomb.content.main_content.regions import Floats, Mask, group_sums

_SPLIT = 0.2
"""The evidence that a region needs to be decided otherwise than the region around it."""
_SPLIT_PART = 1.0
"""The same for a part of a list or a table, in which a hole would mislead."""
_PARTS = names("li dt dd thead tbody tr th td")
_CELLS = 0.7
"""A table is data, and not layout, if this share of its text lies directly in cells."""
_UNLIKELY = -1.4
"""A probability of 0.2. No gap is filled with a passage under it."""


def smooth(stats: BlockStats, scores: Floats) -> Mask:
    kept = _by_region(stats, scores)
    if stats.within["table"].any():
        kept |= _tables(stats, kept)

    # Fill the gaps that hold only running text.
    is_filler = stats.is_text & ((scores > _UNLIKELY) | (stats.within["reference"] > 0))
    is_filler &= ~stats.has_cue & (stats.within["caption"] == 0)
    kept |= gaps_of(is_filler, kept)

    is_subheading = (stats.heading > 0) & (stats.link_share < 0.5) & ~stats.has_cue
    kept[:-1] |= is_subheading[:-1] & kept[1:]
    return kept


def gaps_of(is_filler: Mask, kept: Mask) -> Mask:
    """The gaps between kept passages that hold nothing but filler."""
    gaps = kept.cumsum()
    found: Mask = _between(kept) & ~kept & (np.bincount(gaps, ~kept & ~is_filler)[gaps] == 0)
    return found


def _tables(stats: BlockStats, kept: Mask) -> Mask:
    """Each table of data that is partly kept, or stands between kept passages."""
    regions = stats.regions
    tags = np.array([block.box.tag for block in stats.blocks])
    headers, cells, links, chosen = regions.totals(
        np.array((tags == "th", tags == "td", stats.link_share, kept))
    )
    is_table = np.zeros(len(regions), bool)
    is_table[regions.of_box[[box.tag == "table" for box in regions.boxes]]] = True
    is_data = is_table & (headers > 0) & (headers + cells > _CELLS * regions.size)
    is_wanted = (chosen > 0) | _between(kept)[regions.start]
    found: Mask = regions.inherited(is_data & is_wanted & (2 * links < regions.size)) > 0
    return found


def _by_region(stats: BlockStats, scores: Floats) -> Mask:
    """The choice with the best total score, less a cost for each region that splits off."""
    regions = stats.regions
    evidence = scores * np.sqrt(stats.weight / FULL_LENGTH) * (1 + stats.is_plain)
    totals = group_sums(regions.of_block, evidence, len(regions)).tolist()
    parents = regions.parent.tolist()
    outermost = map(regions.boxes.__getitem__, regions.outermost_box.tolist())
    costs = [_SPLIT_PART if box.tag in _PARTS else _SPLIT for box in outermost]
    for at in range(len(totals) - 1, 0, -1):
        total, cost = totals[at], costs[at]
        totals[parents[at]] += cost if total > cost else -cost if total < -cost else total
    chosen = [totals[0] > 0]
    for total, cost, parent in zip(totals[1:], costs[1:], parents[1:], strict=True):
        chosen.append(total > (-cost if chosen[parent] else cost))
    # Text that lies loose in a region, beside other text, can split off too.
    is_loose = regions.size[regions.of_block] > 1
    kept: Mask = np.array(chosen)[regions.of_block]
    return np.where(is_loose & (np.abs(evidence) > _SPLIT), evidence > 0, kept)


def kept_blocks(blocks: Sequence[Block], stats: BlockStats, kept: Mask) -> list[Block]:
    """The blocks of the kept passages, and the images and rules whose nearest text is kept."""
    chosen: set[Block] = set()
    keeps = kept.tolist()
    for passage, is_kept, is_next_kept in zip(
        stats.passages, keeps, [*keeps[1:], False], strict=True
    ):
        if is_kept:
            chosen.update(passage.blocks)
        if passage.remark and (is_kept or is_next_kept):
            chosen.add(passage.remark)

    # A picture stays with the text around it, even if its caption does not.
    regions = stats.regions
    is_caption = stats.within["figure"] + stats.within["caption"] > 0
    votes = np.where(kept, stats.votes, -stats.weight * ~is_caption)
    totals = regions.totals(votes.round())
    is_kept = (totals > 0)[regions.innermost(totals != 0)]
    decisions = dict(zip(regions.boxes, is_kept[regions.of_box].tolist(), strict=True))

    def decide(box: Box) -> bool:
        undecided = []
        while box not in decisions and box.parent is not None:
            undecided.append(box)
            box = box.parent
        decisions.update(dict.fromkeys(undecided, decisions[box]))
        return bool(decisions[box])

    return [b for b in blocks if (b in chosen if b.text else decide(b.box))]


def _between(kept: Mask) -> Mask:
    """From the first kept passage to the last."""
    return np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
