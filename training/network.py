"""Fit the network: several small ones side by side, each with its own errors to learn from."""

import numpy as np
from scipy.special import expit

from sitecomb.content.main_content.model import NeuralNet
from sitecomb.content.main_content.regions import Floats

MEMBERS = 4
UNITS = 24
STEPS = 2000
BATCH = 256
RATE = 0.003
DECAY = 0.7
DROPOUT = 0.2
STEADINESS = 5.0
"""The penalty on how far a probability moves when a sentence is added to the page."""
PAIRS = 64


def fit_network(
    features: Floats, targets: Floats, weights: Floats, pairs: Floats, seed: int
) -> NeuralNet:
    """`features` has a row for each passage, and `pairs` such rows before and after an edit."""
    shares = weights / weights.sum()
    rng = np.random.default_rng(seed)
    batches = rng.choice(len(shares), (STEPS, BATCH), p=shares)
    drawn = features[batches[:200].ravel()]
    mean, spread = drawn.mean(0), drawn.std(0) + 0.05
    size, width = features.shape[1], MEMBERS * UNITS
    masks = (rng.random((64 * BATCH, size), np.float32) > DROPOUT) / ((1 - DROPOUT) * spread)

    start = (
        rng.normal(0, 0.05, (size, width)),
        [0] * width,
        rng.normal(0, 0.05, width),
        [0] * MEMBERS,
    )
    parameters = [np.array(values, np.float32) for values in start]
    hidden, hidden_bias, output, output_bias = parameters
    members = np.eye(MEMBERS, dtype=np.float32).repeat(UNITS, 0)
    optimizer = _AdamW(parameters)
    for batch in batches:
        at = rng.integers(len(masks) - BATCH)
        edited = pairs[:, rng.integers(pairs.shape[1], size=PAIRS)].reshape(-1, size)
        rows = np.vstack(
            ((features[batch] - mean) * masks[at : at + BATCH], (edited - mean) / spread)
        )
        units = np.maximum(rows @ hidden + hidden_bias, 0)
        scores = units @ (members * output[:, None]) + output_bias
        errors = np.empty_like(scores)
        errors[:BATCH] = (expit(scores[:BATCH]) - targets[batch, None]) / BATCH
        errors[BATCH:] = _drift_slopes(scores[BATCH:].mean(1))[:, None]
        own_errors = errors @ members.T
        unit_errors = own_errors * output * (units > 0)
        optimizer.step(
            rows.T @ unit_errors,
            unit_errors.sum(0),
            (own_errors * units).sum(0),
            errors.sum(0),
        )

    scaled = (
        (hidden / spread[:, None]).astype(float).round(4)
    )  # It takes the features as they come.
    return NeuralNet(
        hidden=scaled.tolist(),
        hidden_bias=(hidden_bias - mean @ scaled).round(4).tolist(),
        output=(output.astype(float) / MEMBERS).round(5).tolist(),
        output_bias=round(float(output_bias.mean()), 4),
    )


def _drift_slopes(scores: np.ndarray) -> np.ndarray:
    """Pulls each pair of scores together, the harder the nearer they are to the threshold."""
    before, after = scores.reshape(2, -1)
    doubt = expit((before + after) / 2)
    pull = STEADINESS / PAIRS * np.tanh((before - after) / 0.01) * doubt * (1 - doubt)
    return np.concatenate((pull, -pull))


class _AdamW:
    """Updates the parameters in place, at a rate that falls to 0 over the steps."""

    def __init__(self, parameters: list[np.ndarray]) -> None:
        self._parameters = parameters
        self._moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in parameters]
        self._steps = 0

    def step(self, *slopes: np.ndarray) -> None:
        self._steps += 1
        rate = RATE * (1 - self._steps / STEPS)
        for parameter, slope, (mean_slope, mean_square) in zip(
            self._parameters, slopes, self._moments, strict=True
        ):
            mean_slope += 0.1 * (slope - mean_slope)
            mean_square += 0.01 * (slope * slope - mean_square)
            scale = np.sqrt(mean_square / (1 - 0.99**self._steps)) + 1e-8
            parameter -= rate * (mean_slope / scale + DECAY * parameter)
