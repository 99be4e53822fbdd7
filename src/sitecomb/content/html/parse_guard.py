"""Refuses pages that would keep the HTML parser busy for minutes.

Lexbor cannot be interrupted, and takes quadratic time in a page's depth and in a tag's attributes.
This is an estimate that an ordinary page is spared. What gets past it is stopped by the
worker's limits on time and memory.
"""

import re

from sitecomb.core.errors import ExtractError

MAX_BYTES = 64 * 2**20
"""A page takes many times its size in memory once it is parsed."""
MAX_TAGS = 1_000_000
"""Start tags, or end tags. This many take seconds and about a gigabyte to convert."""
MAX_ATTRIBUTES = 10_000
"""In one tag. The parser compares each attribute with those before it."""
MAX_ALL_ATTRIBUTES = 2_000_000
"""In a page. Each takes about as much memory as an element."""
MAX_COPIES = 2_000_000
"""The parser copies each <b> or <font> that is left open into every later paragraph."""
MAX_STEPS = 32_000**2 // 2
"""A few seconds. At most tags the parser searches all open elements: this allows 32,000 deep."""

# However this many tags nest, they are within MAX_STEPS.
_FEW_TAGS, _FEW_BYTES = 20_000, 2**21
_LONG_TAG = 2 * MAX_ATTRIBUTES  # An attribute takes at least two bytes.

VOID = frozenset(b"area base br col embed frame hr img input link meta source track wbr".split())
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
# A formatting tag with attributes that the next tag does not close.
_LEFT_OPEN = re.compile(rb"<(?:%b) [^<]*+(?!</)" % b"|".join(_FORMATTING))
_ITEMS = frozenset(b"dd dt li tbody td tfoot th thead tr".split())
_OPTIONAL_END = _ITEMS | set(b"a optgroup option p rp rt".split())
_ENDS_ALL_INSIDE = _ITEMS | set(b"dl ol ul table article section".split())
_TAG = re.compile(
    rb"""<(?:!--.*?(?:-->|\Z)|(script|style)[\s>](?:[^<]++|<(?!/\1))*+
    |(/?)([a-z][^\s/>]*+)([^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|)[^>=]*+)*+))""",
    re.I | re.S | re.X,
)
_ATTRIBUTE = re.compile(rb"""[^\s/][^\s/=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?+()""")


def check_size(page: bytes | str) -> None:
    if len(page) > MAX_BYTES:
        raise ExtractError(f"the page is larger than {MAX_BYTES // 2**20} MiB")


def check_tags(page: bytes) -> None:
    count = page.count(b"<")
    if count > MAX_TAGS and max(ends := page.count(b"</"), count - ends) > MAX_TAGS:
        raise ExtractError(f"the page has more than {MAX_TAGS:,} tags")
    # At worst, half of the tags are left open and the other half are paragraphs.
    may_copy = (count // 2) ** 2 > MAX_COPIES and count * len(_LEFT_OPEN.findall(page)) > MAX_COPIES
    if count > _FEW_TAGS or len(page) > _FEW_BYTES or may_copy or _has_long_tag(page):
        _scan(page)


def _has_long_tag(page: bytes) -> bool:
    """One with very many spaces. Steps from `>` to `>`, in strides as long as such a tag."""
    at = 0
    while at + _LONG_TAG < len(page):
        end = page.rfind(b">", at, at + _LONG_TAG)
        if end < 0:
            if (end := page.find(b">", at)) < 0:
                end = len(page)
            start = page.find(b"<", at, end)
            if start >= 0 and page.count(b" ", start, end) > MAX_ATTRIBUTES:
                return True
        at = end + 1
    return False


def _scan(page: bytes) -> None:
    """Follow the open elements. Each is one byte of `stack`, which makes it quick to search."""
    table, div, foreign, heading, lists = range(5)
    codes = {b"table": table, b"div": div, b"svg": foreign, b"math": foreign}
    codes |= dict.fromkeys([b"ul", b"ol", b"dl"], lists)
    codes |= {b"h%d" % level: heading for level in range(1, 7)}
    stack, steps, copies, all_attributes = bytearray(), 0, 0, 0
    left_open: dict[bytes, None] = {}
    may_have_too_many = len(page) > 2 * MAX_ALL_ATTRIBUTES
    for _, is_end, name, attributes in map(re.Match.groups, _TAG.finditer(page)):
        if name is None:
            continue
        is_counted = may_have_too_many or len(attributes) >= _LONG_TAG
        count = len(_ATTRIBUTE.findall(attributes)) if is_counted else 0
        if count > MAX_ATTRIBUTES:
            raise ExtractError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")
        if (all_attributes := all_attributes + count) > MAX_ALL_ATTRIBUTES:
            raise ExtractError(f"the page has more than {MAX_ALL_ATTRIBUTES:,} attributes")
        name = name.lower()
        if (code := codes.get(name)) is None:
            code = codes[name] = min(len(codes), 255)
        at = stack.rfind(code) if is_end or name in _OPTIONAL_END else -1
        # No tag closes a table that is open inside its element, no item a list, and few a <div>.
        is_outer_item = name in (b"li", b"dd", b"dt") and stack.find(lists, at + 1) >= 0
        if at >= 0 and stack.find(table, at + 1) < 0 and not is_outer_item:
            closes_all = stack.find(div, at + 1) < 0 or name in _ENDS_ALL_INSIDE
            del stack[at : None if closes_all else at + 1]
            copies += 0 if name in _FORMATTING else len(left_open)
        if name in _FORMATTING and not is_end:
            left_open[name + attributes] = None
        elif name in _FORMATTING and left_open:
            left_open.popitem()
        elif name in (b"td", b"th"):  # What is left open in a cell ends with it.
            left_open.clear()
        if copies > MAX_COPIES:
            raise ExtractError(f"tags left open would be copied more than {MAX_COPIES:,} times")
        closes_itself = attributes.endswith(b"/") and (code == foreign or foreign in stack)
        if not (is_end or closes_itself or name in VOID):
            stack.append(code)
        if (steps := steps + len(stack)) > MAX_STEPS:
            raise ExtractError(f"the page is nested too deeply ({len(stack):,} elements)")
