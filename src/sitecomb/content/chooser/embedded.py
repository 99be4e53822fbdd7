"""The text of a page that shows none until its scripts have run, but carries it as data."""

import re
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content import jsonld
from sitecomb.content.metadata import Head

_PARAGRAPH = re.compile(r"<p[ >]")


def embedded_html(tree: LexborHTMLParser, head: Head) -> bytes:
    """The body that JSON-LD states, or else the longest piece of HTML in preloaded JSON."""
    stated = [
        body
        for thing in jsonld.things(head.json_ld)
        for body in (thing.get("articleBody"), thing.get("text"))
        if isinstance(body, str)
    ]
    body = max(stated or filter(_PARAGRAPH.search, _preloaded(tree)), key=len, default="")
    if not _PARAGRAPH.search(body):
        body = "".join(f"<p>{escape(line)}" for line in body.splitlines())
    return body.encode()


def _preloaded(tree: LexborHTMLParser) -> Iterator[str]:
    scripts = tree.css('script[type="application/json"]')
    for block in jsonld.read_all(script.text() for script in scripts):
        yield from _strings(block)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
