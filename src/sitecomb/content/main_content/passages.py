"""Groups plain paragraphs that follow each other into passages, which are kept or dropped whole.

So running text has no holes, and a page with one more sentence has the same passages.
"""

from collections.abc import Sequence

from msgspec import Struct

from sitecomb.content.html.blocks import EMPHASIS, STRONG, Block
from sitecomb.content.main_content.wording import CUE_TERMS, Terms, opening_words

FULL_LENGTH = 50
"""Characters. A paragraph this long is plain without a full stop."""
_SENTENCE_ENDS = frozenset(".!?。！？．।۔؟")
_CLOSING_MARKS = "\"'’”“»)」"
_ONE_SENTENCE = 130
_MAX_LINKS = 0.3
_PROSE = 200
"""With this much text outside links, a paragraph is plain however many it has."""


class Passage(Struct, eq=False, gc=False):
    """One or more blocks with text."""

    blocks: list[Block]
    terms: Terms
    """The opening words of the first block, which stands for them all."""
    cues: frozenset[str]
    """Those of them that mark boilerplate."""
    length: int
    is_plain: bool
    after: Block | None
    """The image or rule just before it."""
    remark: Block | None = None
    """A lone sentence after a passage that is not plain. It stays if either neighbour does."""


def passages_of(blocks: Sequence[Block], title: Block | None) -> list[Passage]:
    passages: list[Passage] = []
    textless = None
    for block in blocks:
        if not block.text:
            textless = block
            continue
        terms, length = opening_words(block.text), len(block.text)
        cues = CUE_TERMS.intersection(terms)
        is_plain = block is not title and not cues and _is_plain(block)
        last = passages[-1] if is_plain and passages and not textless else None
        if last and last.is_plain and _are_siblings(last.blocks[0], block):
            last.blocks.append(block)
            last.length += length
        elif last and _is_remark(block, last):
            last.remark = block
        else:
            passages.append(Passage([block], terms, cues, length, is_plain, textless))
        textless = None
    return passages


def _is_plain(block: Block) -> bool:
    """Credits, disclaimers and appeals stand out by their links or italics, if not by cues."""
    text, links = block.text, block.link_length
    if len(text) < FULL_LENGTH and text.rstrip(_CLOSING_MARKS)[-1:] not in _SENTENCE_ENDS:
        return False
    if block.kind != "paragraph" or (links > _MAX_LINKS * len(text) and len(text) - links < _PROSE):
        return False
    first = block.lines[0][0]
    return not (first.style & (EMPHASIS | STRONG) and len(first.text) > min(len(text) / 2, 40))


def _is_remark(block: Block, last: Passage) -> bool:
    box, before = block.box, last.blocks[0].box
    return (
        len(block.text) < _ONE_SENTENCE
        and box.tag == "p"
        and not (box.attributes or before.heading or last.remark)
        and box.parent in (before, before.parent)
    )


def _are_siblings(first: Block, second: Block) -> bool:
    one, other = first.box, second.box
    if one is other or (other.tag == "p" and other.parent is one and not other.attributes):
        return True
    if one.parent is not other.parent:
        return False
    classes = one.get("class"), other.get("class")
    if other.tag == "p" and not classes[1]:
        return one.tag == "p"
    return one.tag == other.tag and classes[0] == classes[1]
