"""HTML in; main content, markdown, metadata and links out. Nothing here does I/O.

    bytes -> charset -> tree -> walk -> chooser ---> outline -------> writers
             UTF-8      Lexbor  blocks  the main     their lists,     markdown,
                                        content      quotes, tables   text, html

`extraction` runs those steps. On request, `data` reads columns from the tree, `selection` cuts the
tree down before the walk, and `filters` thin out the chosen blocks.
"""

from sitecomb.content.extraction import EXTRACTOR_VERSION, Conversion, Extraction, convert, extract
from sitecomb.content.media import is_text

__all__ = ["EXTRACTOR_VERSION", "Conversion", "Extraction", "convert", "extract", "is_text"]
