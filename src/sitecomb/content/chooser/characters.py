"""How long texts are and how they are punctuated, in scripts with or without spaces."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sitecomb.content.chooser.regions import Floats

_CLASSES = {
    "stop": ".!。！．।۔",
    "comma": ",;，、；،",
    "question": "?？؟",
    "colon": ":：",
    "trailer": "…»›→>|·•",
    "digit": "0123456789０１２３４５６７８９",
    "currency": "$€£¥￥₹₩%",
    "capital": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
}
_WIDE = len(_CLASSES)
_OTHER = _WIDE + 1
_WIDE_RANGES = ((0x3040, 0xA000), (0xAC00, 0xD7B0))
_WIDE_LENGTH = 3
"""A Chinese, Japanese or Korean character says about as much as this many Latin letters."""
_SAMPLE = 300
"""Of a longer text, only this many characters and the last are read."""


class Characters(Struct):
    """Each array has a column for each text, and the matrices a row for each class."""

    length: Floats
    """In Latin letters."""
    shares: Floats
    endings: Floats
    """1 for the class of the last character."""

    @property
    def ends_sentence(self) -> Floats:
        stops: Floats = self.endings[0]
        return stops


def characters_of(texts: Sequence[str]) -> Characters:
    samples = [text if len(text) <= _SAMPLE else text[:_SAMPLE] + text[-1] for text in texts]
    sizes = np.array(list(map(len, samples)))
    points = np.frombuffer("".join(samples).encode("utf-32-le"), "<u4")
    classes = _CLASS_OF.take(points, mode="clip")
    slots = np.repeat(np.arange(len(texts)) * (_OTHER + 1), sizes) + classes
    counts = np.bincount(slots, minlength=len(texts) * (_OTHER + 1)).reshape(len(texts), -1).T
    widened = sizes + (_WIDE_LENGTH - 1) * counts[_WIDE]
    return Characters(
        length=np.array(list(map(len, texts))) * widened / sizes,
        shares=counts[:_WIDE] / widened,
        endings=np.eye(_OTHER + 1)[:_WIDE, classes[sizes.cumsum() - 1]],
    )


def _class_table() -> NDArray[np.uint8]:
    table = np.full(0x10000, _OTHER, np.uint8)
    for start, end in _WIDE_RANGES:
        table[start:end] = _WIDE
    for number, characters in enumerate(_CLASSES.values()):
        table[list(map(ord, characters))] = number
    return table


_CLASS_OF = _class_table()
