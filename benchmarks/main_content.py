"""Mean word F1 of `extract` on WCXB by page type, beside trafilatura.

    python -m benchmarks.main_content FOLDER

FOLDER holds html/ID.html.gz and ground-truth/ID.json. The shipped model has seen those pages, so
it is not used. The domains are split into folds; for each fold a whole model is trained on the
others, and `extract` converts the fold's pages with it. Exits with 1 when the mean is under 0.87
or trafilatura is ahead on a type of page.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import trafilatura

from sitecomb import extract
from sitecomb.content.main_content import model
from training.examples import examples_of
from training.train import fit
from training.wcxb import Sample, folds_of, read_samples, word_f1

GOAL = 0.87


def cross_validated(samples: Sequence[Sample], fold_count: int, seed: int) -> list[float]:
    examples = examples_of(samples)
    folds = folds_of([sample.domain for sample in samples], fold_count, seed)
    scores = [0.0] * len(samples)
    for held_out in range(fold_count):
        unseen = {s.domain for s, fold in zip(samples, folds, strict=True) if fold == held_out}
        trained = fit([example for example in examples if example.domain not in unseen])
        with patch.object(model, "load_model", return_value=trained):
            for at, sample in enumerate(samples):
                if sample.domain in unseen:
                    found = extract(sample.html, sample.url, format="text").content
                    scores[at] = word_f1(found, sample.main_text)
    return scores


def by_trafilatura(sample: Sample) -> float:
    return word_f1(trafilatura.extract(sample.html, sample.url) or "", sample.main_text)


def main() -> int:
    parser = argparse.ArgumentParser(description="Score the main content beside trafilatura's.")
    parser.add_argument("folder", type=Path, help="holds html/ and ground-truth/")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0, help="splits the domains into folds")
    arguments = parser.parse_args()
    samples = read_samples(arguments.folder)
    ours = cross_validated(samples, arguments.folds, arguments.seed)
    theirs = list(map(by_trafilatura, samples))

    print(f"| Page type | Pages | sitecomb | trafilatura {trafilatura.__version__} |")
    print("|---|---|---|---|")
    is_ahead = True
    for name in (*sorted({sample.page_type for sample in samples}), "all"):
        places = [at for at, sample in enumerate(samples) if name in (sample.page_type, "all")]
        our_mean, their_mean = (fmean(scores[at] for at in places) for scores in (ours, theirs))
        print(f"| {name} | {len(places):,} | {our_mean:.3f} | {their_mean:.3f} |")
        is_ahead &= our_mean > their_mean
    return 0 if is_ahead and fmean(ours) >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
