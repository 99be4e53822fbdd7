"""Measurements of a page's blocks, as arrays. Nothing here depends on the trained model."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sitecomb.content.html import jsonld
from sitecomb.content.html.blocks import STRONG, Block, Box
from sitecomb.content.html.class_hints import is_main, names
from sitecomb.content.html.metadata import PageHead
from sitecomb.content.main_content.landmarks import identifier_of
from sitecomb.content.main_content.regions import Floats, Indices, Mask, Regions, group_sums

Terms = tuple[str, ...]

# Shorter runs of letters are mostly random, in class names that build tools generate.
_NAME = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_MAX_LABEL_LENGTH = 300
_OPENING = 64
_TO_TERM_CHARACTERS = bytes(
    ord(c.lower() if c.isalpha() else "0" if c.isdigit() else c if c in "$%@" else " ")
    for c in map(chr, range(128))
).ljust(256)


def box_terms(box: Box) -> Terms:
    """Its tag, as `<div>`, and the words in its names."""
    attributes = box.attributes
    label = attributes.get("class") or ""
    if len(attributes) > bool(label):
        get = attributes.get
        others = (identifier_of(box), get("role"), get("itemprop"), get("data-testid"))
        label = " ".join(filter(None, (label, *others)))
    return _named(box.tag, label[:_MAX_LABEL_LENGTH])


def opening_words(text: str) -> Terms:
    """The first few words in ASCII, with every digit as 0. The very first also comes as `^word`."""
    words = text[:_OPENING].encode().translate(_TO_TERM_CHARACTERS).decode().split()
    return (f"^{words[0]}", *words) if words else ()


def declared_types(head: PageHead) -> list[str]:
    """What Open Graph and JSON-LD call the page, as `@article`."""
    types = [head.first("og:type")]
    for item in jsonld.top_level_items(head.json_ld):
        types += [name for name in jsonld.as_list(item.get("@type")) if isinstance(name, str)]
    return [f"@{name.lower()}" for name in types]


@lru_cache(maxsize=4096)
def _named(tag: str, label: str) -> Terms:
    return (f"<{tag}>", *dict.fromkeys(map(str.lower, _NAME.findall(label))))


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
    sizes = np.array(list(map(len, samples)))
    points = np.frombuffer("".join(samples).encode("utf-32-le"), "<u4")
    classes = _CLASS_OF.take(points, mode="clip")
    slots = np.repeat(np.arange(len(texts)) * (_OTHER + 1), sizes) + classes
    counts = np.bincount(slots, minlength=len(texts) * (_OTHER + 1)).reshape(len(texts), -1).T
    widened = sizes + (_WIDE_LENGTH - 1) * counts[_WIDE]
    return CharacterStats(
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


_RUNNING_TEXT = names(
    """p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table caption thead tbody tfoot tr th td blockquote
    pre figure figcaption details summary"""
)
_CONTEXTS = {
    "item": "<li>",
    "table": "<table>",
    "form": "<form> <fieldset>",
    "button": "<button>",
    "article": "<article>",
    "main": "<main> main",
    "header": "<header>",
    "figure": "<figure> <figcaption>",
    "quote": "<blockquote> quote",
    "reference": "<pre> <dl>",
    "paragraph": "<p>",
    "section": "<section>",
    "comments": "comment comments commentlist",
    "reviews": "review reviews testimonial testimonials rating",
    "overlay": "modal drawer overlay lightbox dropdown tooltip",
    "card": "card teaser tile carousel slider swiper slide",
    "prose": "description rte prose richtext wysiwyg markdown entry",
    "fold": "faq faqs accordion <details>",
    "byline": "author byline meta signature",
    "filters": "filter filters facet facets sort",
}
_CONTEXT_OF = {term: at for at, terms in enumerate(_CONTEXTS.values()) for term in terms.split()}


class BlockStats:
    """Measures one or more blocks, all with text. Arrays have a value for each block."""

    def __init__(self, blocks: Sequence[Block], head: PageHead) -> None:
        self.blocks = blocks
        self.regions = Regions(blocks)
        self._read_texts(head)
        self._read_boxes()
        self.page_terms = sorted(set(declared_types(head)).union(*self.box_terms))

    def _read_texts(self, head: PageHead) -> None:
        texts = [block.text for block in self.blocks]
        self.block_terms = list(map(opening_words, texts))
        self.characters = characters_of(texts)
        self.length = self.characters.length

        copies = Counter(texts)
        title, summary = f"{head.title} {head.first('og:title')}"[:1000], _summary(head)
        rows = [
            (
                block.link_length / len(block.text),
                block.box.heading,
                copies[block.text],
                length > 8 and block.text in title,
                length > 24 and block.text[:40] in summary,
                *_markup(block),
            )
            for block, length in zip(self.blocks, self.length.tolist(), strict=True)
        ]
        facts: Floats = np.array(rows, float).T
        self.link_share, self.heading, self.copies, self.in_title, self.in_summary = facts[:5]
        self.markup = facts[5:]
        self.prose: Floats = self.length * (1 - self.link_share)
        numbers = _numbered(texts)
        self.is_repeat: Mask = np.diff(np.maximum.accumulate(numbers), prepend=-1) == 0
        """An earlier block has the same text."""
        self.title = int(((self.heading == 1) * 2 + self.in_title).argmax())
        """The index of the block that is most like the page's title."""

    def _read_boxes(self) -> None:
        regions = self.regions
        self.box_terms = list(map(box_terms, regions.boxes))
        self.styles = _numbered([(box.tag, box.attributes.get("class")) for box in regions.boxes])
        """For each box, a number that it shares with those of the same tag and classes."""

        is_layout = np.array([box.tag not in _RUNNING_TEXT for box in regions.boxes])
        self.is_text: Mask = ~is_layout[regions.box_of_block]
        """It is in a paragraph, an item, a cell or the like, and not loose in a <div>."""
        is_container = (np.bincount(regions.of_box, is_layout) > 0) & (regions.size > 1)
        self.flows = regions.innermost(is_container)[regions.of_block]
        """The nearest <div>, <section> or the like that it shares with another block."""
        mains = group_sums(regions.of_box, np.array(list(map(is_main, regions.boxes)), float))
        self.in_main: Mask = regions.inherited(mains) > 0
        self.within = dict(zip(_CONTEXTS, self._contexts(), strict=True))
        """For each kind of context, such as a form or comments, how many such boxes it is in."""

    def _contexts(self) -> Indices:
        regions = self.regions
        marks = [
            (box, _CONTEXT_OF[term])
            for box, terms in enumerate(self.box_terms[1:], 1)  # <body> is named for the page.
            for term in terms
            if term in _CONTEXT_OF
        ]
        boxes, kinds = np.array(marks, np.intp).reshape(-1, 2).T
        marked, width = regions.of_box[boxes], len(self.blocks) + 1
        size = len(_CONTEXTS) * width
        steps = np.bincount(kinds * width + regions.start[marked], minlength=size)
        steps -= np.bincount(kinds * width + regions.end[marked], minlength=size)
        return steps.reshape(-1, width).cumsum(1)[:, :-1]


def _markup(block: Block) -> tuple[int, int, int, bool]:
    """Its line count, the runs in line one, and whether it starts bold or with a # link."""
    if not block.lines:
        return 0, 0, 0, False
    line = block.lines[0]
    return len(block.lines), len(line), line[0].style & STRONG, line[0].href[:1] == "#"


def _summary(head: PageHead) -> str:
    """The page's descriptions of itself."""
    stated = [item.get("description") for item in jsonld.top_level_items(head.json_ld)]
    stated += [head.first("description"), head.first("og:description")]
    return " ".join(text for text in stated if isinstance(text, str))[:4000]


def _numbered(keys: Sequence[Hashable]) -> Indices:
    """A number for each key, counting from 0 as new ones come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
