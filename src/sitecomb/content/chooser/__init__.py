"""Which blocks of a page are its main content.

    landmarks -> survey -> lexicon -> features -> network -> coherence
    firm rules   arrays    weights    per block   chances    whole regions
                           of terms

The lexicon and the network are learned, and `model` holds them. `judgement` runs those steps.
"""

from sitecomb.content.blocks import Block, Page
from sitecomb.content.chooser.landmarks import SCANT, candidates, visible_blocks
from sitecomb.content.metadata import Head

__all__ = ["main_blocks", "visible_blocks"]

MAX_JUDGED = 20_000
"""Blocks. A longer page is a book or a table of data, and only loses its furniture."""


def main_blocks(page: Page, head: Head) -> list[Block]:
    """The main content, which has text whenever the page has."""
    blocks = candidates(page)
    if len(blocks) > MAX_JUDGED or sum([len(block.text.encode()) for block in blocks]) < SCANT:
        return blocks
    # NumPy is slow to import, and a process that only fetches has no use for it.
    from sitecomb.content.chooser.judgement import judge

    return judge(blocks, head)
