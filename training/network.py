"""Fit the network: several small ones, trained apart and then laid side by side."""

import numpy as np
from scipy.special import expit

from sitecomb.content.main_content.model import NeuralNet
from sitecomb.content.main_content.regions import Floats

MEMBERS = 4
UNITS = 24
STEPS = 1200
BATCH = 256
RATE = 0.003
DECAY = 0.7
DROPOUT = 0.2


def fit_network(features: Floats, targets: Floats, weights: Floats, seed: int) -> NeuralNet:
    """`features` has a row for each block."""
    rng = np.random.default_rng(seed)
    shares = weights / weights.sum()
    mean = shares @ features
    spread = np.sqrt(shares @ (features - mean) ** 2) + 0.05
    inputs, targets = ((features - mean) / spread).astype(np.float32), targets.astype(np.float32)
    members = [_fit_member(inputs, targets, shares, rng) for _ in range(MEMBERS)]

    hidden, hidden_bias, output, output_bias = (
        np.hstack(parts).astype(float) for parts in zip(*members, strict=True)
    )
    hidden = (hidden / spread[:, None]).round(4)  # So that it takes the features as they come.
    return NeuralNet(
        hidden=hidden.tolist(),
        hidden_bias=(hidden_bias - mean @ hidden).round(4).tolist(),
        output=(output / MEMBERS).round(5).tolist(),
        output_bias=round(float(output_bias.mean()), 4),
    )


def _fit_member(
    inputs: np.ndarray, targets: np.ndarray, shares: Floats, rng: np.random.Generator
) -> list[np.ndarray]:
    """AdamW on the cross-entropy, with blocks drawn by their weight."""
    size = inputs.shape[1]
    start = (rng.normal(0, 0.05, (size, UNITS)), [0] * UNITS, rng.normal(0, 0.05, UNITS), [0])
    parameters = [np.array(values, np.float32) for values in start]
    hidden, hidden_bias, output, output_bias = parameters
    moments = [np.zeros((2, *parameter.shape), np.float32) for parameter in parameters]

    for step, batch in enumerate(rng.choice(len(shares), (STEPS, BATCH), p=shares), 1):
        rows = inputs[batch] * (rng.random((BATCH, size), np.float32) > DROPOUT) / (1 - DROPOUT)
        units = np.maximum(rows @ hidden + hidden_bias, 0)
        errors = (expit(units @ output + output_bias) - targets[batch]) / BATCH
        unit_errors = np.outer(errors, output) * (units > 0)
        slopes = (
            rows.T @ unit_errors,
            unit_errors.sum(0),
            errors @ units,
            errors.sum(keepdims=True),
        )
        rate = RATE * (1 - step / STEPS)
        for parameter, slope, (mean_slope, mean_square) in zip(
            parameters, slopes, moments, strict=True
        ):
            mean_slope += 0.1 * (slope - mean_slope)
            mean_square += 0.01 * (slope * slope - mean_square)
            scale = np.sqrt(mean_square / (1 - 0.99**step)) + 1e-8
            parameter -= rate * (mean_slope / scale + DECAY * parameter)
    return parameters
