"""What a page's blocks are like, as arrays. Nothing here depends on what was learned."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from sitecomb.content import jsonld
from sitecomb.content.blocks import STRONG, Block
from sitecomb.content.chooser.characters import characters_of
from sitecomb.content.chooser.regions import Floats, Indices, Mask, Regions, group_sums
from sitecomb.content.chooser.terms import box_terms, declared_types, opening_words
from sitecomb.content.habits import is_main, names
from sitecomb.content.metadata import Head

_RUNNING_TEXT = names(
    """p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table caption thead tbody tfoot tr th td blockquote
    pre figure figcaption details summary"""
)
_SURROUNDINGS = {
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
_SURROUNDING_OF = {
    term: at for at, terms in enumerate(_SURROUNDINGS.values()) for term in terms.split()
}


class Survey:
    """Of one or more blocks, all with text. An array has a value for each, unless it says not."""

    def __init__(self, blocks: Sequence[Block], head: Head) -> None:
        self.blocks = blocks
        self.regions = Regions(blocks)
        self._read_texts(head)
        self._read_boxes()
        self.page_terms = sorted(set(declared_types(head)).union(*self.box_terms))

    def _read_texts(self, head: Head) -> None:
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
        self.is_echo: Mask = np.diff(np.maximum.accumulate(numbers), prepend=-1) == 0
        """An earlier block has the same text."""
        self.title = int(((self.heading == 1) * 2 + self.in_title).argmax())
        """The place of the block that is most like the page's title."""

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
        self.within = dict(zip(_SURROUNDINGS, self._surroundings(), strict=True))
        """For each kind of surroundings, how many boxes of that kind it lies in."""

    def _surroundings(self) -> Indices:
        regions = self.regions
        marks = [
            (box, _SURROUNDING_OF[term])
            for box, terms in enumerate(self.box_terms[1:], 1)  # <body> is named for the page.
            for term in terms
            if term in _SURROUNDING_OF
        ]
        boxes, kinds = np.array(marks, np.intp).reshape(-1, 2).T
        marked, width = regions.of_box[boxes], len(self.blocks) + 1
        size = len(_SURROUNDINGS) * width
        steps = np.bincount(kinds * width + regions.start[marked], minlength=size)
        steps -= np.bincount(kinds * width + regions.end[marked], minlength=size)
        return steps.reshape(-1, width).cumsum(1)[:, :-1]


def _markup(block: Block) -> tuple[int, int, int, bool]:
    """Its lines, the runs in the first, and whether it opens in bold or with a link in the page."""
    if not block.lines:
        return 0, 0, 0, False
    line = block.lines[0]
    return len(block.lines), len(line), line[0].style & STRONG, line[0].href[:1] == "#"


def _summary(head: Head) -> str:
    """What the page says that it is about."""
    stated = [thing.get("description") for thing in jsonld.things(head.json_ld)]
    stated += [head.first("description"), head.first("og:description")]
    return " ".join(text for text in stated if isinstance(text, str))[:4000]


def _numbered(keys: Sequence[Hashable]) -> Indices:
    """A number for each key, counting from 0 as new ones come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
