"""Rebuild the model of main content from labelled pages.

    python -m training.train WCXB WORLD

Each folder holds html/ID.html.gz and ground-truth/ID.json. The same pages give the same model.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from sitecomb.content.main_content.features import features_of
from sitecomb.content.main_content.model import ContentModel, Lexicon
from sitecomb.content.main_content.regions import Floats
from training.examples import Example, examples_of
from training.lexicon import fit_lexicon
from training.network import fit_network
from training.samples import folds_of, read_samples

SEED = 1
LEXICON_FOLDS = 5
FOREIGN_EVERY = 8
MAX_PAIRS = 100
COST_OF_LOSS = {
    "collection": 5,
    "listing": 5,
    "service": 2.7,
    "documentation": 2,
    "product": 1.5,
    "forum": 1.3,
}
"""The lower the F1 that a type of page can expect, the more it gains from a doubtful passage."""
MODEL = Path(__file__).parents[1] / "src/sitecomb/content/main_content/model.json"
CREDIT = (
    "Learned from WCXB, the Web Content eXtraction Benchmark, by Murrough Foley (CC BY 4.0):"
    " https://github.com/Murrough-Foley/web-content-extraction-benchmark."
    " Its labels were drafted by a model and reviewed by people."
    " Also learned from the test data of Fundus (MIT), https://github.com/flairNLP/fundus, and the"
    " benchmark of magic-html (Apache 2.0), https://github.com/opendatalab/magic-html."
)


def fit(examples: Sequence[Example]) -> ContentModel:
    # The network must learn how far to trust the lexicon on a site that the lexicon has not
    # seen. So each page's scores come from one that was fitted without the page's domain.
    folds = folds_of([example.domain for example in examples], LEXICON_FOLDS, SEED)
    folded = list(zip(examples, folds, strict=True))
    lexicons = {
        held_out: fit_lexicon([example for example, fold in folded if fold != held_out])
        for held_out in set(folds)
    }
    term_scores = [lexicons[fold].term_scores(example.stats) for example, fold in folded]
    pairs = np.concatenate(
        [_edit_pairs(example, lexicons[fold]) for example, fold in folded], axis=1
    )
    # Most pages are English. Zeroing some pages' word scores imitates other languages.
    for foreign in term_scores[::FOREIGN_EVERY]:
        foreign.blocks[:] = 0
    features = list(map(features_of, (example.stats for example in examples), term_scores))
    targets, weights = np.hstack(list(map(_leaning_to_keep, examples)))
    network = fit_network(
        np.vstack([columns.T for columns in features]),
        targets,
        weights,
        pairs,
        SEED,
    )
    return ContentModel(CREDIT, fit_lexicon(examples), network)


def _leaning_to_keep(example: Example) -> Floats:
    """Its targets and weights, with a lost passage costing more than a needless one."""
    cost = COST_OF_LOSS.get(example.page_type, 1)
    total = example.targets * cost + 1 - example.targets
    return np.array((example.targets * cost / total, example.weights * total / cost**0.5))


def _edit_pairs(example: Example, lexicon: Lexicon) -> Floats:
    """The features of some passages before and after the edit. Most edits change none but one."""
    edit = example.edit
    before, after = (
        features_of(stats, lexicon.term_scores(stats)).T[places]
        for stats, places in ((example.stats, edit.before), (edit.stats, edit.after))
    )
    is_felt = (before != after).any(1).sum() > 1
    drawn = np.random.default_rng(SEED).permutation(len(before))[: MAX_PAIRS * is_felt]
    return np.array((before[drawn], after[drawn]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the model of main content.")
    parser.add_argument("folders", type=Path, nargs="+", help="each holds html/ and ground-truth/")
    parser.add_argument("-o", "--output", type=Path, default=MODEL)
    arguments = parser.parse_args()
    examples = examples_of([s for folder in arguments.folders for s in read_samples(folder)])
    size = arguments.output.write_bytes(msgspec.json.encode(fit(examples)) + b"\n")
    print(f"{arguments.output}: {size:,} bytes, from {len(examples):,} examples")


if __name__ == "__main__":
    main()
