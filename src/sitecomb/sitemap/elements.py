"""The element tree of one entry, and the decoding of its text and attributes."""

import re
from collections.abc import Callable
from functools import cache

import msgspec

# Trimmed from each value: white space, and the invisible characters that come with pasted text.
PADDING = " \n\t\r\v\f\0\x85\xa0\u2002\u2003\u2009\u200b\u2028\u2029\u202f\u3000\ufeff"

_CONTROLS = bytes(range(0x20)).translate(None, b"\t\r\n")
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_NUMBER = r"#(?:0*[0-9]{1,8}|[xX]0*[0-9A-Fa-f]{1,8});"
# Numeric references are taken in runs, as an emoji is often written as two surrogates.
# Only a semicolon makes a reference: `&copy=1` is a query parameter.
_REFERENCE = re.compile(rf"&(?:({_NUMBER}(?:&{_NUMBER}){{0,63}})|([A-Za-z_][\w.-]{{0,63}});|)")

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
    if "\r" in text:
        text = normalize_newlines(text)
    if "&" not in text:
        return text
    if "&amp;" in text and text.count("&") == text.count("&amp;"):
        return text.replace("&amp;", "&")
    pieces: list[str] = []
    done = 0
    while found := _REFERENCE.search(text, done):
        meant, code = _meaning(found, dtd)
        start, end = found.span()
        if code and on_damage:
            on_damage(code, text[start : start + 30])
        pieces += text[done:start], meant
        done = end
    return "".join(pieces) + text[done:]


def _meaning(reference: re.Match[str], dtd: bool) -> tuple[str, str | None]:
    """What a reference stands for, and its problem code if it is invalid."""
    numbers, name = reference.groups()
    if numbers:
        return _characters(numbers)
    if name in _PREDEFINED:
        return _PREDEFINED[name], None
    if name and dtd:
        return reference[0], "dtd-entity"
    if name and (character := _html_entities().get(name + ";")):
        return character, "html-entity"
    return reference[0], "raw-ampersand"


def text_of(value: str, on_damage: DamageHandler | None = None, *, dtd: bool = False) -> str:
    """The text of an element that holds one CDATA section, or no markup at all."""
    if "<" in value:
        value = normalize_newlines(value.strip()[len("<![CDATA[") : -len("]]>")])
    elif "&" in value or "\r" in value:
        value = unescape(value, on_damage, dtd=dtd)
    return value.strip(PADDING)


def has_controls(markup: str) -> bool:
    encoded = markup.encode()  # Several times as fast as a pattern.
    return len(encoded.translate(None, _CONTROLS)) < len(encoded)


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _characters(numbers: str) -> tuple[str, str | None]:
    """What a run of numeric references means, and its problem code if it is invalid."""
    points = [
        int(number[1:], 16) if number[0] in "xX" else int(number.lstrip("0") or 0)
        for number in numbers[1:-1].split(";&#")
    ]
    written = "".join(chr(point) if 0 < point <= 0x10FFFF else "\udc00" for point in points)
    meant = written.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if meant.count("\ufffd") > written.count("\ufffd"):
        return meant, "bad-reference"
    return meant, None if meant == written else "forbidden-character"


@cache
def _html_entities() -> dict[str, str]:
    from html.entities import html5  # A large table that valid files never need.

    return html5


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
        for child in self.children:
            if child.tag == tag:
                return child
        return None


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
