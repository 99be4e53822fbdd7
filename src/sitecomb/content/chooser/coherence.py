"""From a chance for each block to a choice that reads as a whole.

Taken one by one, blocks flicker: a short paragraph or a row of a table falls just under the bar.
"""

from collections.abc import Sequence

import numpy as np

from sitecomb.content.blocks import Block, Box
from sitecomb.content.chooser.regions import Floats, Mask, group_means, group_sums
from sitecomb.content.chooser.survey import Survey

_BULK = 0.9
"""A container with this share of the kept text is the text, however low its chances."""


def coherent(survey: Survey, chances: Floats) -> Mask:
    """Which blocks to keep. There is always one."""
    bar = _bar(chances, survey.length)
    kept = chances >= bar

    # Running text that shares a container is kept together, but for links at the very ends.
    in_good_flow = group_means(survey.flows, chances, survey.length) >= bar
    kept_length = survey.length * kept
    in_good_flow |= group_sums(survey.flows, kept_length)[survey.flows] > _BULK * kept_length.sum()
    kept |= survey.is_text & in_good_flow & (_between(kept) | (survey.link_share <= 0.5))

    # A gap with nothing but running text in it is a hole.
    gaps = kept.cumsum()
    kept |= _between(kept) & (np.bincount(gaps, ~kept & ~survey.is_text)[gaps] == 0)

    kept[:-1] |= (survey.heading[:-1] > 0) & kept[1:]
    is_titled = survey.heading[survey.title] == 1 or survey.in_title[survey.title]
    if is_titled and survey.heading[survey.title] and not kept[survey.heading == 1].any():
        kept[survey.title] = True
    return kept


def with_wordless(blocks: Sequence[Block], survey: Survey, kept: Mask) -> list[Block]:
    """The kept blocks, and those images and rules whose nearest text is mostly kept."""
    chosen = {block for block, keep in zip(survey.blocks, kept.tolist(), strict=True) if keep}
    regions = survey.regions
    is_kept = regions.totals(np.where(kept, survey.length, -survey.length)) > 0
    verdicts = dict(zip(regions.boxes, is_kept[regions.of_box].tolist(), strict=True))

    def verdict_on(box: Box) -> bool:
        unjudged = []
        while box not in verdicts and box.parent is not None:
            unjudged.append(box)
            box = box.parent
        verdicts.update(dict.fromkeys(unjudged, verdicts[box]))
        return bool(verdicts[box])

    return [b for b in blocks if (b in chosen if b.text else verdict_on(b.box))]


def _bar(chances: Floats, lengths: Floats) -> float:
    """The chance above which a block raises the expected F1: half the best F1 to be had."""
    order = np.argsort(-chances, kind="stable")
    right = (chances * lengths)[order].cumsum()
    half_f1 = right / (lengths[order].cumsum() + right[-1])
    return float(min(half_f1.max(), chances.max()))


def _between(kept: Mask) -> Mask:
    """From the first kept block to the last."""
    return np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
