"""The terms that the lexicon knows a box, a block and a page by."""

import re
from functools import lru_cache

from sitecomb.content import jsonld
from sitecomb.content.blocks import Box
from sitecomb.content.chooser.landmarks import identifier_of
from sitecomb.content.metadata import Head

Terms = tuple[str, ...]

# Shorter runs of letters are mostly chance, in the names that build tools make up.
_NAME = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_LONGEST_LABEL = 300
_OPENING = 64
_SPELLING = bytes(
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
    return _named(box.tag, label[:_LONGEST_LABEL])


def opening_words(text: str) -> Terms:
    """The first few words in ASCII, with every digit as 0. The very first also comes as `^word`."""
    words = text[:_OPENING].encode().translate(_SPELLING).decode().split()
    return (f"^{words[0]}", *words) if words else ()


def declared_types(head: Head) -> list[str]:
    """What Open Graph and JSON-LD call the page, as `@article`."""
    types = [head.first("og:type")]
    for thing in jsonld.things(head.json_ld):
        types += [name for name in jsonld.listed(thing.get("@type")) if isinstance(name, str)]
    return [f"@{name.lower()}" for name in types]


@lru_cache(maxsize=4096)
def _named(tag: str, label: str) -> Terms:
    return (f"<{tag}>", *dict.fromkeys(map(str.lower, _NAME.findall(label))))
