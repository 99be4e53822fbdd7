"""Measurements of a page's blocks, as arrays. Nothing here depends on the trained model."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain, count

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sitecomb.content.html import jsonld
from sitecomb.content.html.blocks import EMPHASIS, STRONG, Block
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.main_content.box_names import CONTEXTS, BoxName, is_named_callout, name_of
from sitecomb.content.main_content.passages import FULL_LENGTH, passages_of
from sitecomb.content.main_content.product import declared_types
from sitecomb.content.main_content.regions import Floats, Indices, Mask, Regions, group_sums
from sitecomb.content.main_content.wording import CUE_COUNT, CUE_OF

_CLASSES = {
    "stop": ".!。！．।۔",
    "comma": ",;，、；،",
    "question": "?？؟",
    "colon": ":：",
    "trailer": "…›→>|·•",
    "digit": "0123456789０１２３４５６７８９",
    "currency": "$€£¥￥₹₩%",
    "capital": "".join(filter(str.isupper, map(chr, range(0x590)))),
    "quote": '"“”„«»「」',
    "bracket": "()[]（）【】",
    "credit": "©ⓒ/@",
}
_WIDE = len(_CLASSES)
_OTHER = _WIDE + 1
_WIDE_RANGES = ((0x3040, 0xA000), (0xAC00, 0xD7B0))
_WIDE_LENGTH = 3
"""A Chinese, Japanese or Korean character says about as much as this many Latin letters."""
_SAMPLE = 300
"""Of a longer text, only this many characters and the last are read."""


class CharacterStats(Struct):
    """The length and punctuation of texts: a column for each text, a row for each class."""

    length: Floats
    """In Latin letters."""
    shares: Floats
    endings: Floats
    """1 for the class of the last character."""

    @property
    def ends_sentence(self) -> Floats:
        stops: Floats = self.endings[0]
        return stops


def characters_of(texts: Sequence[str]) -> CharacterStats:
    samples = [text if len(text) <= _SAMPLE else text[:_SAMPLE] + text[-1] for text in texts]
    sizes = np.fromiter(map(len, samples), np.intp)
    points = np.frombuffer("".join(samples).encode("utf-32-le"), "<u4")
    classes = _CLASS_OF.take(points, mode="clip")
    slots = np.repeat(np.arange(len(texts)) * (_OTHER + 1), sizes) + classes
    counts = np.bincount(slots, minlength=len(texts) * (_OTHER + 1)).reshape(len(texts), -1).T
    widened = sizes + (_WIDE_LENGTH - 1) * counts[_WIDE]
    return CharacterStats(
        length=np.fromiter(map(len, texts), np.intp) * widened / sizes,
        shares=counts[:_WIDE] / widened,
        endings=_ONE_HOT[:, classes[sizes.cumsum() - 1]],
    )


def _class_table() -> NDArray[np.uint8]:
    table = np.full(0x10000, _OTHER, np.uint8)
    for start, end in _WIDE_RANGES:
        table[start:end] = _WIDE
    for number, characters in enumerate(_CLASSES.values()):
        table[list(map(ord, characters))] = number
    return table


_CLASS_OF = _class_table()
_ONE_HOT = np.eye(_WIDE, _OTHER + 1)


class BlockStats:
    """Measures the passages of a page, which must have text. Arrays have a value for each."""

    def __init__(self, blocks: Sequence[Block], head: PageHead, title: Block | None) -> None:
        self.passages = passages_of(blocks, title)
        self.blocks = [passage.blocks[0] for passage in self.passages]
        self.regions = Regions(self.blocks)
        self.has_title = title in self.blocks
        self.title = self.blocks.index(title) if title and self.has_title else 0
        """The index of the page's own heading, if it has one."""
        self._read_texts(head)
        self._read_boxes()
        self.page_terms = sorted(set(declared_types(head)).union(*self.name_terms))

    def _read_texts(self, head: PageHead) -> None:
        texts = [block.text for block in self.blocks]
        self.block_terms = [passage.terms for passage in self.passages]
        self.cues: Floats = np.zeros((CUE_COUNT, len(texts)))
        for at, passage in enumerate(self.passages):
            for term in passage.cues:
                self.cues[CUE_OF[term], at] = 1
        self.has_cue: Mask = self.cues.max(0) > 0
        self.characters = characters_of(texts)

        title, summary = f"{head.title} {head.first('og:title')}"[:1000], _summary(head)
        rows = [
            (
                passage.length / len(text),
                block.link_length / len(text),
                passage.is_plain,
                block.box.heading,
                length > 8 and text in title,
                length > 24 and text[:40] in summary,
                passage.after is not None and passage.after.kind != "rule",
                passage.after is not None and passage.after.kind == "rule",
                len(passage.blocks),
                *_markup(block),
            )
            for passage, block, text, length in zip(
                self.passages, self.blocks, texts, self.characters.length.tolist(), strict=True
            )
        ]
        facts: Floats = np.fromiter(chain.from_iterable(rows), float).reshape(len(rows), -1).T
        self.length: Floats = self.characters.length * facts[0]
        self.link_share, self.is_plain, self.heading = facts[1:4]
        self.in_title, self.in_summary, self.after_image = facts[4:7]
        self.markup, self.block_counts = facts[7:], facts[8]
        self.prose: Floats = self.length * (1 - self.link_share)
        self.weight: Floats = np.minimum(self.length, FULL_LENGTH)
        """What it counts for in the features of others. A longer paragraph counts no more."""
        self.votes: Floats = self.weight * (1 + 3 * self.is_plain)
        """A stand-in for its length that an edit does not change."""
        numbers = _numbered([text[:FULL_LENGTH] for text in texts])
        self.copies: Floats = np.bincount(numbers)[numbers].astype(float)
        self.is_repeat: Mask = np.diff(np.maximum.accumulate(numbers), prepend=-1) == 0
        """An earlier passage starts with the same text."""

    def _read_boxes(self) -> None:
        regions = self.regions
        names = list(map(name_of, regions.boxes))
        distinct = list(dict.fromkeys(names))
        self.name_terms = [name.terms for name in distinct]
        self.name_of_box = _numbered(names)
        """For each box, the index of its terms in `name_terms`."""
        self.styles = _numbered([(box.tag, box.attributes.get("class")) for box in regions.boxes])
        """For each box, a number that it shares with those of the same tag and classes."""

        is_layout = np.array([name.is_layout for name in distinct])[self.name_of_box]
        self.is_text: Mask = ~is_layout[regions.box_of_block]
        """It is in a paragraph, an item, a cell or the like, and not loose in a <div>."""
        is_container = (np.bincount(regions.of_box, is_layout) > 0) & (regions.size > 1)
        self.flows = regions.innermost(is_container)[regions.of_block]
        """The nearest <div>, <section> or the like that it shares with another block."""
        mains = group_sums(regions.of_box, np.array([box.is_main for box in regions.boxes], float))
        self.in_main: Mask = regions.inherited(mains) > 0
        self.callouts = [
            at
            for at, name in enumerate(names)
            if name.may_be_callout and is_named_callout(regions.boxes[at], name.terms)
        ]
        """The indexes of the boxes that are named as an author's notes."""
        self.within = dict(zip(CONTEXTS, self._contexts(names), strict=True))
        """For each kind of context, such as a form or comments, how many such boxes it is in."""

    def _contexts(self, names: list[BoxName]) -> Indices:
        regions = self.regions
        contexts = [name.contexts for name in names[1:]]  # <body> is named for the page.
        kinds = np.fromiter(chain.from_iterable(contexts), np.intp)
        marked = regions.of_box[1:].repeat(np.fromiter(map(len, contexts), np.intp))
        width = len(self.blocks) + 1
        size = len(CONTEXTS) * width
        steps = np.bincount(kinds * width + regions.start[marked], minlength=size)
        steps -= np.bincount(kinds * width + regions.end[marked], minlength=size)
        return steps.reshape(-1, width).cumsum(1)[:, :-1]


def _markup(block: Block) -> tuple[int, ...]:
    """Its lines, the runs in line one, and the style and link of its first and last run."""
    if not block.lines:
        return 0, 0, 0, 0, 0, 0, 0
    line = block.lines[0]
    first, last = line[0], block.lines[-1][-1]
    return (
        len(block.lines),
        len(line),
        first.style & STRONG,
        first.style & EMPHASIS,
        first.href[:1] == "#",
        bool(last.href),
        bool(first.src),
    )


def _summary(head: PageHead) -> str:
    """The page's descriptions of itself."""
    stated = [item.get("description") for item in jsonld.top_level_items(head.json_ld)]
    stated += [head.first("description"), head.first("og:description")]
    return " ".join(text for text in stated if isinstance(text, str))[:4000]


def _numbered(keys: Sequence[Hashable]) -> Indices:
    """A number for each key, counting from 0 as new ones come."""
    numbers = defaultdict[Hashable, int](count().__next__)
    return np.fromiter(map(numbers.__getitem__, keys), np.intp, len(keys))
