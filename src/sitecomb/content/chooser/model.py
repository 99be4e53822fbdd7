"""The learned part of the chooser. `training/train.py` writes it to model.json."""

from functools import cache
from importlib.resources import files

import msgspec

from sitecomb.content.chooser.lexicon import Lexicon
from sitecomb.content.chooser.network import Network


class Model(msgspec.Struct):
    credit: str
    lexicon: Lexicon
    network: Network


@cache
def shipped() -> Model:
    return msgspec.json.decode((files(__package__) / "model.json").read_bytes(), type=Model)
