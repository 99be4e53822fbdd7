"""A network with one hidden layer, from a block's features to the chance that it is main text."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from sitecomb.content.chooser.regions import Floats

_BATCH = 12
"""Blocks in one product. BLAS wakes its threads for a larger one, and workers have a core each."""


class Network(Struct, dict=True):
    hidden: list[list[float]]
    """For each feature, its weight in each hidden unit."""
    hidden_bias: list[float]
    output: list[float]
    output_bias: float

    def chances(self, features: Floats) -> Floats:
        """`features` has a row for each feature and a column for each block."""
        size, count = features.shape
        rows = np.zeros((count + -count % _BATCH, size))
        rows[:count] = features.T
        hidden, hidden_bias, output = self._arrays
        units = np.maximum(rows.reshape(-1, _BATCH, size) @ hidden + hidden_bias, 0)
        scores: Floats = (units @ output).ravel()[:count] + self.output_bias
        return 0.5 + 0.5 * np.tanh(scores / 2)  # The logistic function, which cannot overflow.

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        return np.array(self.hidden), np.array(self.hidden_bias), np.array(self.output)
