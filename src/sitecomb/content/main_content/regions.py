"""The boxes around a list of blocks, as arrays.

A region is a box, together with the wrappers that hold just the same blocks. Each is a range of
the blocks, so a sum over every region is one subtraction of running totals.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sitecomb.content.html.blocks import Block, Box

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Regions:
    """Region 0 holds all the blocks, and is its own parent. The rest are in document order."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.boxes, parents, starts, owners = _enclosing_boxes(blocks)
        ends = [0] * len(starts)
        for after, owner in enumerate(owners, 1):
            ends[owner] = after
        for at in range(len(ends) - 1, 0, -1):
            if ends[at] > ends[parents[at]]:
                ends[parents[at]] = ends[at]
        start, end, parent = np.array((starts, ends, parents))

        is_outermost = np.ones(len(start), bool)
        is_outermost[1:] = (start[1:] != start[:-1]) | (end[1:] != end[:-1])
        self.of_box: Indices = is_outermost.cumsum() - 1
        self.outermost_box: Indices = is_outermost.nonzero()[0]
        self.box_of_block: Indices = np.array(owners)
        self.of_block: Indices = self.of_box[self.box_of_block]
        self.start: Indices = start[is_outermost]
        self.end: Indices = end[is_outermost]
        self.parent: Indices = self.of_box[parent[is_outermost]]
        self.size: Indices = self.end - self.start

    def __len__(self) -> int:
        return len(self.start)

    def totals(self, values: Floats) -> Floats:
        """The sum of the blocks' values in each region. Each row of a matrix is summed alone."""
        before = running_totals(values)
        return before.take(self.end, -1) - before.take(self.start, -1)

    def inherited(self, values: Floats | Mask) -> Floats:
        """For each block, the sum of the values of the regions that it lies in."""
        size = self.end[0] + 1
        steps = np.bincount(self.start, values, size) - np.bincount(self.end, values, size)
        return steps.cumsum()[:-1]

    def innermost(self, qualifies: Mask) -> Indices:
        """For each region, the nearest that qualifies of itself and its ancestors, or else 0."""
        found = np.where(qualifies, np.arange(len(self)), self.parent)
        while ((further := found[found]) != found).any():  # Each round doubles the reach.
            found = further
        return found


def running_totals(values: Floats) -> Floats:
    """The sums before each index of the last axis, and then the sum of all."""
    before = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(-1, out=before[..., 1:])
    return before


def group_sums(groups: Indices, values: Floats, count: int = 0) -> Floats:
    """The sum of the values in each group, for `count` groups at least."""
    return np.bincount(groups, values, count).astype(float, copy=False)


def group_means(groups: Indices, values: Floats, weights: Floats) -> Floats:
    """For each value, the weighted mean of those in its group."""
    return group_sums(groups, values * weights)[groups] / group_sums(groups, weights)[groups]


def _enclosing_boxes(blocks: Sequence[Block]) -> tuple[list[Box], list[int], list[int], list[int]]:
    """The boxes in order, the parent and the first block of each, and each block's own box."""
    places: dict[Box, int] = {}
    parents: list[int] = []
    starts: list[int] = []
    owners: list[int] = []
    for at, block in enumerate(blocks):
        unseen = []
        box: Box | None = block.box
        while box is not None and box not in places:
            unseen.append(box)
            box = box.parent
        place = 0 if box is None else places[box]
        for box in reversed(unseen):
            parents.append(place)
            starts.append(at)
            place = places[box] = len(places)
        owners.append(place)
    return list(places), parents, starts, owners
