"""Fit the lexicon: three linear models over the terms of boxes, blocks and pages."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, softmax

from sitecomb.content.main_content.block_stats import BlockStats
from sitecomb.content.main_content.model import FEW_TERMS, PAGE_TYPES, Lexicon
from sitecomb.content.main_content.regions import Floats
from sitecomb.content.main_content.wording import Terms
from training.examples import Example

MIN_DOMAINS = 5
"""A term must be used by this many domains, so that none stands for a site."""
BOX_PENALTY = 2.0
BLOCK_PENALTY = 0.3
PAGE_PENALTY = 0.1
STEPS = 40


def fit_lexicon(examples: Sequence[Example]) -> Lexicon:
    return Lexicon(_fit_boxes(examples), _fit_blocks(examples), _fit_page_types(examples))


def _fit_boxes(examples: Sequence[Example]) -> dict[str, float]:
    """A block's score is the sum of the weights of the terms of all the boxes around it."""
    terms, counts = _count(
        examples, lambda stats: [stats.name_terms[at] for at in stats.name_of_box]
    )
    starts, ends, offset = [], [], 0
    for example in examples:
        regions = example.stats.regions
        starts.append(regions.start[regions.of_box] + offset)
        ends.append(regions.end[regions.of_box] + offset)
        offset += len(example.targets)
    start, end = np.concatenate(starts), np.concatenate(ends)

    def scores(weights: Floats) -> Floats:
        own = counts @ weights
        steps = np.bincount(start, own, offset + 1) - np.bincount(end, own, offset + 1)
        return steps.cumsum()[:-1]

    def slopes(errors: Floats) -> Floats:
        before = np.concatenate(([0], errors.cumsum()))
        return counts.T @ (before[end] - before[start])

    return _fit_logistic(examples, terms, scores, slopes, BOX_PENALTY)


def _fit_blocks(examples: Sequence[Example]) -> dict[str, float]:
    terms, counts = _count(examples, lambda stats: stats.block_terms)
    return _fit_logistic(examples, terms, counts.dot, counts.T.dot, BLOCK_PENALTY)


def _fit_logistic(
    examples: Sequence[Example],
    terms: list[str],
    scores: Callable[[Floats], Floats],
    slopes: Callable[[Floats], Floats],
    penalty: float,
) -> dict[str, float]:
    targets = np.concatenate([example.targets for example in examples])
    costs = np.concatenate([example.weights for example in examples])

    def loss(weights: Floats) -> tuple[float, Floats]:
        score = scores(weights)
        misfit = costs @ (np.logaddexp(0, score) - targets * score)
        slope = slopes(costs * (expit(score) - targets))
        return misfit + penalty * (weights @ weights) / 2, slope + penalty * weights

    weights = _minimum(loss, len(terms))
    return {term: weight for term, weight in zip(terms, weights.tolist(), strict=True) if weight}


def _fit_page_types(examples: Sequence[Example]) -> dict[str, list[float]]:
    terms, counts = _count(examples, lambda stats: [tuple(stats.page_terms)])
    counts = sparse.diags_array((counts.sum(1) + FEW_TERMS) ** -0.5) @ counts
    targets = np.array([[e.page_type == name for name in PAGE_TYPES] for e in examples], float)

    def loss(weights: Floats) -> tuple[float, Floats]:
        probabilities = softmax(counts @ weights.reshape(len(terms), -1), axis=1)
        misfit = -(targets * np.log(probabilities)).sum()
        slope = (counts.T @ (probabilities - targets)).ravel()
        return misfit + PAGE_PENALTY * (weights @ weights) / 2, slope + PAGE_PENALTY * weights

    weights = _minimum(loss, len(terms) * len(PAGE_TYPES)).reshape(len(terms), -1)
    return dict(zip(terms, weights.tolist(), strict=True))


def _minimum(loss: Callable[[Floats], tuple[float, Floats]], size: int) -> Floats:
    found = minimize(loss, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": STEPS})
    return found.x.round(2)


def _count(
    examples: Sequence[Example], groups_of: Callable[[BlockStats], Iterable[Terms]]
) -> tuple[list[str], sparse.csr_array]:
    """The terms in wide use, and a row that counts them for each group of each example."""
    used = defaultdict(set)
    for example in examples:
        used[example.domain].update(*groups_of(example.stats))
    domains = Counter(chain.from_iterable(used.values()))
    terms = sorted(term for term, count in domains.items() if count >= MIN_DOMAINS)

    # The terms that were left out all go to one more column, which is then cut off.
    columns = defaultdict(lambda: len(terms), {term: at for at, term in enumerate(terms)})
    groups = [group for example in examples for group in groups_of(example.stats)]
    places = np.fromiter(map(columns.__getitem__, chain.from_iterable(groups)), np.intp)
    bounds = np.cumsum([0, *map(len, groups)])
    counts = sparse.csr_array((np.ones(len(places)), places, bounds), (len(groups), len(terms) + 1))
    return terms, counts[:, :-1]
