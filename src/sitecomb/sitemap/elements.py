"""The small tree that one entry's markup makes."""

import re

import msgspec

from sitecomb.sitemap.references import PADDING, DamageHandler, unescape, with_plain_line_ends

_ATTRIBUTE = re.compile(r"""([^\s="']++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S++)))?""")
_BLANKS = str.maketrans("\t\r\n", "   ")
# Enough for markup that is known to be sound: a whole leaf, a start tag or an end tag.
_SOUND_TAG = re.compile(
    r"""<([\w:]+)((?:\s+[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*"""
    r"(?:(/)>|>(?:(?:\s*<!\[CDATA\[(.*?)\]\]>\s*|([^<]*))(</)\1>)?)|</",
    re.DOTALL,
)


class Element(msgspec.Struct):
    tag: str
    """In lower case, with the usual prefix of its namespace whatever the file used."""
    attributes: dict[str, str]
    text: str = ""
    children: list["Element"] = []
    intact: bool = True
    """False if the text may not be what the site meant, so that it must not serve as a URL."""

    def find(self, tag: str) -> "Element | None":
        return next((child for child in self.children if child.tag == tag), None)


def read_attributes(
    markup: str, on_damage: DamageHandler | None = None, *, dtd: bool = False
) -> dict[str, str]:
    """The attributes in the inside of a tag, however they are quoted."""
    if not markup.isprintable():
        markup = with_plain_line_ends(markup).translate(_BLANKS)
    return {
        name.lower(): unescape(double or single or bare, on_damage, dtd=dtd).strip(PADDING)
        for name, double, single, bare in _ATTRIBUTE.findall(markup)
    }


def read_sound_markup(markup: str) -> Element:
    """The tree of an entry's content that `regular` has proved to be sound."""
    stack = [Element("url", {})]
    for tag, attributes, empty, cdata, text, closed in _SOUND_TAG.findall(markup):
        if not tag:
            stack.pop()
            continue
        text = with_plain_line_ends(cdata) if cdata else unescape(text)
        element = Element(tag, read_attributes(attributes) if attributes else {})
        element.text = text.strip(PADDING)
        stack[-1].children.append(element)
        if not (empty or closed):
            stack.append(element)
    return stack[0]
