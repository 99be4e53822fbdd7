"""A page's bytes to a `Document`. Nothing here does I/O.

    bytes -> media -> html -----------> main_content -> writers
                      decode, parse,    choose the      markdown,
                      split into blocks blocks          text, html

`document` parses once, and reads `links`, `robots` and `js_detection` from that tree before
`conversion` converts it. On request, `data` fills columns and `filters` thin out the content.
"""

EXTRACTOR_VERSION = 5
"""Raise this whenever the same input gives another output."""
