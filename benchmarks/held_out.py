"""Models that have not seen the pages that they are scored on.

The shipped model has seen all the labelled pages. So their domains are split into folds, and for
each fold a whole model is trained on the others.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from unittest.mock import patch

import msgspec

from sitecomb.content.main_content import model
from training.examples import examples_of
from training.samples import Sample, folds_of
from training.train import fit

FOLDS = 5


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    for name in ("wcxb", "world"):
        parser.add_argument(name, type=Path, help="holds html/ and ground-truth/")
    parser.add_argument("--models", type=Path, help="a folder that keeps the models between runs")
    return parser


def held_out(samples: Sequence[Sample], models: Path | None) -> Iterator[Sample]:
    """Each page. Until the next is taken, `extract` uses a model that never saw its domain."""
    examples = cache(lambda: examples_of(samples))
    folds = folds_of([sample.domain for sample in samples], FOLDS, seed=0)
    for fold in range(FOLDS):
        unseen = [sample for sample, at in zip(samples, folds, strict=True) if at == fold]
        domains = {sample.domain for sample in unseen}
        path = models and models / f"{fold}.json"
        if path and path.exists():
            trained = msgspec.json.decode(path.read_bytes(), type=model.ContentModel)
        else:
            trained = fit([example for example in examples() if example.domain not in domains])
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(msgspec.json.encode(trained))
        with patch.object(model, "load_model", return_value=trained):
            yield from unseen
