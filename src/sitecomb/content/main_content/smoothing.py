"""Turns the blocks' probabilities into a choice that reads as a whole.

A threshold alone leaves gaps, where a short paragraph or a table row falls just under it.
"""

from collections.abc import Sequence

import numpy as np

from sitecomb.content.html.blocks import Block, Box
from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.regions import Floats, Mask, group_means, group_sums

_BULK = 0.9
"""A container with this share of the kept text is kept, however low its probabilities."""


def smooth(stats: BlockStats, probabilities: Floats) -> Mask:
    """Which blocks to keep. There is always one."""
    threshold = _threshold(probabilities, stats.length)
    kept = probabilities >= threshold

    # Running text that shares a container is kept together, except for links at the ends.
    in_good_flow = group_means(stats.flows, probabilities, stats.length) >= threshold
    kept_length = stats.length * kept
    in_good_flow |= group_sums(stats.flows, kept_length)[stats.flows] > _BULK * kept_length.sum()
    kept |= stats.is_text & in_good_flow & (_between(kept) | (stats.link_share <= 0.5))

    # Fill the gaps that hold only running text.
    gaps = kept.cumsum()
    kept |= _between(kept) & (np.bincount(gaps, ~kept & ~stats.is_text)[gaps] == 0)

    kept[:-1] |= (stats.heading[:-1] > 0) & kept[1:]
    is_titled = stats.heading[stats.title] == 1 or stats.in_title[stats.title]
    if is_titled and stats.heading[stats.title] and not kept[stats.heading == 1].any():
        kept[stats.title] = True
    return kept


def with_textless(blocks: Sequence[Block], stats: BlockStats, kept: Mask) -> list[Block]:
    """The kept blocks, and those images and rules whose nearest text is mostly kept."""
    chosen = {block for block, keep in zip(stats.blocks, kept.tolist(), strict=True) if keep}
    regions = stats.regions
    is_kept = regions.totals(np.where(kept, stats.length, -stats.length)) > 0
    decisions = dict(zip(regions.boxes, is_kept[regions.of_box].tolist(), strict=True))

    def decide(box: Box) -> bool:
        undecided = []
        while box not in decisions and box.parent is not None:
            undecided.append(box)
            box = box.parent
        decisions.update(dict.fromkeys(undecided, decisions[box]))
        return bool(decisions[box])

    return [b for b in blocks if (b in chosen if b.text else decide(b.box))]


def _threshold(probabilities: Floats, lengths: Floats) -> float:
    """The probability above which a block raises the expected F1: half the best F1."""
    order = np.argsort(-probabilities, kind="stable")
    right = (probabilities * lengths)[order].cumsum()
    half_f1 = right / (lengths[order].cumsum() + right[-1])
    return float(min(half_f1.max(), probabilities.max()))


def _between(kept: Mask) -> Mask:
    """From the first kept block to the last."""
    return np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
