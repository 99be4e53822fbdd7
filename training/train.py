"""Rebuild the model of main content from the pages of WCXB.

    python -m training.train FOLDER

FOLDER holds html/ID.html.gz and ground-truth/ID.json. The same pages give the same model.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from sitecomb.content.main_content.features import features_of
from sitecomb.content.main_content.model import ContentModel
from training.examples import Example, examples_of
from training.lexicon import fit_lexicon
from training.network import fit_network
from training.wcxb import folds_of, read_samples

SEED = 1
LEXICON_FOLDS = 5
FOREIGN_EVERY = 8
MODEL = Path(__file__).parents[1] / "src/sitecomb/content/main_content/model.json"
CREDIT = (
    "Learned from WCXB, the Web Content eXtraction Benchmark, by Murrough Foley (CC BY 4.0):"
    " https://github.com/Murrough-Foley/web-content-extraction-benchmark."
    " Its labels were drafted by a model and reviewed by people."
)


def fit(examples: Sequence[Example]) -> ContentModel:
    # The network must learn how far to trust the lexicon on a site that the lexicon has not
    # seen. So each page's scores come from one that was fitted without the page's domain.
    folds = folds_of([example.domain for example in examples], LEXICON_FOLDS, SEED)
    pairs = list(zip(examples, folds, strict=True))
    lexicons = {
        held_out: fit_lexicon([example for example, fold in pairs if fold != held_out])
        for held_out in set(folds)
    }
    term_scores = [lexicons[fold].term_scores(example.stats) for example, fold in pairs]
    # Nearly all the pages are English. Zeroing some pages' word scores imitates other languages.
    for foreign in term_scores[::FOREIGN_EVERY]:
        foreign.blocks[:] = 0
    features = list(map(features_of, (example.stats for example in examples), term_scores))
    network = fit_network(
        np.hstack(features).T,
        np.concatenate([example.targets for example in examples]),
        np.concatenate([example.weights for example in examples]),
        SEED,
    )
    return ContentModel(CREDIT, fit_lexicon(examples), network)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the model of main content.")
    parser.add_argument("folder", type=Path, help="holds html/ and ground-truth/")
    parser.add_argument("-o", "--output", type=Path, default=MODEL)
    arguments = parser.parse_args()
    examples = examples_of(read_samples(arguments.folder))
    size = arguments.output.write_bytes(msgspec.json.encode(fit(examples)) + b"\n")
    print(f"{arguments.output}: {size:,} bytes, from {len(examples):,} examples")


if __name__ == "__main__":
    main()
