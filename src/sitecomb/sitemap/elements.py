"""The element tree of one entry, and the decoding of its text and attributes."""

import re
from collections.abc import Callable

import msgspec

# Trimmed from each value: white space, and the invisible characters that come with pasted text.
PADDING = " \n\t\r\v\f\0\x85\xa0\u2002\u2003\u2009\u200b\u2028\u2029\u202f\u3000\ufeff"

_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_NUMBER = r"#(?:0*[0-9]{1,8}|[xX]0*[0-9A-Fa-f]{1,8});"
# Numeric references are taken in runs, as an emoji is often written as two surrogates.
# Only a semicolon makes a reference: `&copy=1` is a query parameter.
_REFERENCE = re.compile(rf"((?:&{_NUMBER}){{1,64}})|&([A-Za-z_][\w.-]{{0,63}});|&")

DamageHandler = Callable[[str, str], None]


_ATTRIBUTE = re.compile(r"""([^\s="']++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S++)))?""")
_BLANKS = str.maketrans("\t\r\n", "   ")
# A whole leaf, a start tag or an end tag, in markup that is known to be well-formed.
_WELL_FORMED_TAG = re.compile(
    r"""<([\w:]+)((?:\s+[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*"""
    r"(?:(/)>|>(?:(?:\s*<!\[CDATA\[(.*?)\]\]>\s*|([^<]*))(</)\1>)?)|</",
    re.DOTALL,
)


def unescape(text: str, on_damage: DamageHandler | None = None, *, dtd: bool = False) -> str:
    """Decode each reference once. Anything else stays as written.

    `on_damage` gets a problem code and the bad text. With a `dtd`, any unknown name may be one of
    its entities, and those are never expanded.
    """
    text = normalize_newlines(text)
    if "&" not in text:
        return text
    if text.count("&") == text.count("&amp;"):
        return text.replace("&amp;", "&")

    def replace(found: re.Match[str]) -> str:
        written, numbers, name = found.group(0, 1, 2)
        if name in _PREDEFINED:
            return _PREDEFINED[name]
        if numbers:
            meant, code = _characters(numbers)
        elif name and dtd:
            meant, code = written, "dtd-entity"
        elif name and (character := _html_entity(name)):
            meant, code = character, "html-entity"
        else:
            meant, code = written, "raw-ampersand"
        if code and on_damage:
            on_damage(code, text[found.start() : found.start() + 30])
        return meant

    return _REFERENCE.sub(replace, text)


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _characters(numbers: str) -> tuple[str, str | None]:
    """What a run of numeric references means, and its problem code if it is invalid."""
    points = [
        int(number[1:], 16) if number[0] in "xX" else int(number.lstrip("0") or 0)
        for number in numbers[2:-1].split(";&#")
    ]
    written = "".join(chr(point) if 0 < point <= 0x10FFFF else "\udc00" for point in points)
    meant = written.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if meant.count("\ufffd") > written.count("\ufffd"):
        return meant, "bad-reference"
    return meant, None if meant == written else "forbidden-character"


def _html_entity(name: str) -> str | None:
    from html.entities import html5  # A large table that valid files never need.

    return html5.get(name + ";")


class Element(msgspec.Struct):
    """An XML element inside an entry, or the entry itself."""

    tag: str
    """In lower case, with the usual prefix of its namespace whatever the file used."""
    attributes: dict[str, str]
    text: str = ""
    children: list["Element"] = []
    intact: bool = True
    """False if the text may not be what the site meant, so it must not be used as a URL."""

    def find(self, tag: str) -> "Element | None":
        return next((child for child in self.children if child.tag == tag), None)


def read_attributes(
    markup: str, on_damage: DamageHandler | None = None, *, dtd: bool = False
) -> dict[str, str]:
    """The attributes of a tag, however they are quoted."""
    if not markup.isprintable():
        markup = normalize_newlines(markup).translate(_BLANKS)
    return {
        name.lower(): unescape(double or single or bare, on_damage, dtd=dtd).strip(PADDING)
        for name, double, single, bare in _ATTRIBUTE.findall(markup)
    }


def parse_well_formed(markup: str) -> Element:
    """The tree of an entry's content, which the fast path has checked to be well-formed."""
    stack = [Element("url", {})]
    for tag, attributes, empty, cdata, text, closed in _WELL_FORMED_TAG.findall(markup):
        if not tag:
            stack.pop()
            continue
        text = normalize_newlines(cdata) if cdata else unescape(text)
        element = Element(tag, read_attributes(attributes) if attributes else {})
        element.text = text.strip(PADDING)
        stack[-1].children.append(element)
        if not (empty or closed):
            stack.append(element)
    return stack[0]
