"""A segmented page: a flat list of text blocks, and the tree of boxes that hold them."""

from collections.abc import Iterator
from typing import Final, Literal

from msgspec import Struct

Attributes = dict[str, str | None]
Kind = Literal["paragraph", "heading", "code", "maths", "rule"]

# The bits of a run's style. They are plain ints because an enum.Flag is thirty times slower.
STRONG: Final = 1
EMPHASIS: Final = 2
STRUCK: Final = 4
CODE: Final = 8
MATHS: Final = 16
IMAGE: Final = 32
PLAYER: Final = 64
"""With IMAGE: an embedded film or recording, which is written as a link."""


class TextRun(Struct, gc=False):
    """A stretch of a line in one style. An image's `text` is its alt text."""

    text: str
    style: int = 0
    href: str = ""
    src: str = ""


Line = list[TextRun]


class Box(Struct, eq=False, gc=False):
    """An element that starts and ends blocks: a <div>, a <p>, an <li>, a cell and so on."""

    tag: str
    attributes: Attributes
    parent: "Box | None"
    index: int
    """Its index in `SegmentedPage.boxes`."""
    start: int
    """It holds `SegmentedPage.blocks[start:end]`."""
    hidden: bool = False
    """It or an ancestor is hidden when the page loads."""
    heading: int = 0
    """The level of the heading that it is or is inside, or 0."""
    is_main: bool = False
    """By its tag or its role."""
    end: int = 0
    after: int = 0
    """Its descendants are `SegmentedPage.boxes[index + 1 : after]`."""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def chain(self) -> Iterator["Box"]:
        """This box and its ancestors, from the inside out."""
        box: Box | None = self
        while box is not None:
            yield box
            box = box.parent


class Block(Struct, eq=False, gc=False):
    """A paragraph, or anything else that is kept or dropped as a whole."""

    kind: Kind
    box: Box
    text: str
    """What a reader sees: empty for an image or a rule, exact for code."""
    link_length: int = 0
    lines: list[Line] = []
    """The runs of a paragraph or heading, with whitespace and URLs still as in the page."""
    language: str = ""

    @property
    def link_share(self) -> float:
        return self.link_length / len(self.text) if self.text else 0.0


class SegmentedPage(Struct):
    """A page's blocks and boxes, both in document order, so a box comes after its ancestors."""

    blocks: list[Block]
    boxes: list[Box]

    def within(self, box: Box) -> Iterator[Block]:
        return map(self.blocks.__getitem__, range(box.start, box.end))
