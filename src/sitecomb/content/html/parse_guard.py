"""Refuses pages that would cost the HTML parser minutes or gigabytes.

Lexbor cannot be interrupted, and is quadratic in the depth of a page, in the attributes of a tag,
and in formatting tags that are left open. This is an estimate from the tags alone, and markup that
is built to mislead it can get through. In a crawl, the worker's limits then stop the page.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from sitecomb.core.errors import ExtractError

MAX_BYTES = 64 * 2**20
"""A page takes many times its size in memory once it is parsed."""
MAX_TAGS = 1_000_000
"""Start tags, or end tags. This many take seconds and about a gigabyte to convert."""
MAX_ATTRIBUTES = 10_000
"""In one tag. The parser compares each attribute with those before it."""
MAX_ALL_ATTRIBUTES = 2_000_000
"""In a page. Each takes about as much memory as an element."""
MAX_COPIES = 1_000_000
"""The parser copies each <a>, <b> or <font> that was left open into every later paragraph."""
MAX_STEPS = 32_000**2 // 2
"""A few seconds. At most tags the parser searches all open elements: this allows 32,000 deep."""

_FEW_TAGS = 20_000  # However these nest, they are within MAX_STEPS.
_FEW_COPIES = 50_000
_FEW_LEFT_OPEN = 500  # The parser compares each formatting tag with all that are open.
_SHORT_TAG = 1000  # Bytes. It has too few attributes to be slow.


def _names(listing: bytes) -> frozenset[bytes]:
    return frozenset(listing.split())


VOID = _names(b"area base br col embed frame hr img input link meta source track wbr")
_FORMATTING = _names(b"a b big code em font i nobr s small strike strong tt u")
_HEADINGS = _names(b"h2 h3 h4 h5 h6")
_TABLE_PARTS = _names(b"caption colgroup tbody td tfoot th thead tr")
_OPTIONAL_END = _TABLE_PARTS | _names(b"a dd dt li optgroup option p rp rt")
_CONTAINERS = _names(
    b"""article aside blockquote button center div dl figure footer form h1 header main
    math nav ol pre section select svg table ul"""
)
# The open elements are kept as one byte each, which makes searching them fast.
_CODES = {name: code for code, name in enumerate([*_CONTAINERS, *(_FORMATTING | _OPTIONAL_END)])}
_ANY_CONTAINER = re.compile(rb"[\x00-\x%02x]" % (len(_CONTAINERS) - 1))

_NO_TAGS_INSIDE = rb"""!--(?:-?>|.*?(?:--!?>|\Z))
    |(?i:script[\s>][^<]*+(?:<(?!/script[\s>])[^<]*+)*+|style[\s>][^<]*+(?:<(?!/style[\s>])[^<]*+)*+)"""
_INSIDE_TAG = rb"""/?[a-zA-Z][^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|)[^>=]*+)*+"""
# Both patterns capture a tag without its brackets, or else nothing.
_TAG = re.compile(rb"<(?:%b|(%b))" % (_NO_TAGS_INSIDE, _INSIDE_TAG), re.S | re.X)
# This one skips end tags, short links and common tags with few attributes, at twice the speed.
_UNUSUAL_TAG = re.compile(
    rb"""(?:[^<]*+<(?:/|%b|a(?:\ [^>=]{1,30}+="[^"]{0,170}+"){0,6}+>
        |(?:[dglopv]|span|img|input|ul|t[dr]|h\d|meta|br|button)
         [^>=]{0,40}+(?:="[^"]*+"[^>=]{0,40}+){0,20}+>
    ))*+[^<]*+(?:<(%b|)|\Z)"""
    % (_NO_TAGS_INSIDE, _INSIDE_TAG),
    re.S | re.X,
)
_SHORT_LINK_WEIGHT = 20
_ATTRIBUTE = re.compile(rb"""[^\s/][^\s/=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?+()""")
_FORMATTING_TAG = re.compile(rb"(?:%b)(?![^\s/])" % b"|".join(sorted(_FORMATTING - {b"a"})), re.I)
_LINK_TAG = re.compile(rb"a[\s/]", re.I)
_ROOT_TAG = re.compile(rb"(?:html|body)[\s/]", re.I)


def check_size(page: bytes | str) -> None:
    if len(page) > MAX_BYTES:
        raise ExtractError(f"the page is larger than {MAX_BYTES // 2**20} MiB")


def guard(page: bytes) -> bytes:
    """Return the page to parse, or raise ExtractError.

    Formatting tags that would be copied very often lose their attributes, since the parser keeps
    only three open that are alike.
    """
    count = page.count(b"<")
    if count > MAX_TAGS and max(ends := page.count(b"</"), count - ends) > MAX_TAGS:
        raise ExtractError(f"the page has more than {MAX_TAGS:,} tags")
    is_small = count <= _FEW_TAGS and len(page) < 2 * MAX_ALL_ATTRIBUTES
    tags = Counter((_UNUSUAL_TAG if is_small else _TAG).findall(page))
    _check_attributes(tags, _SHORT_TAG if is_small else 0)
    if is_small and count * _worst_weight(tags) <= MAX_COPIES:
        return page

    in_order: list[bytes] = _TAG.findall(page)
    copies, left_open = _check_nesting(in_order)
    if copies > _FEW_COPIES or len(left_open) > _FEW_LEFT_OPEN:
        bare = {tag: _name(tag) for tag in left_open if _FORMATTING_TAG.match(tag)}
        if copies > MAX_COPIES and _check_nesting(bare.get(t, t) for t in in_order)[0] > MAX_COPIES:
            raise ExtractError(f"tags left open would be copied more than {MAX_COPIES:,} times")
        return _TAG.sub(lambda tag: b"<" + bare[tag[1]] if tag[1] in bare else tag[0], page)
    return page


def _worst_weight(tags: Counter[bytes]) -> int:
    """If three of each formatting tag were left open, and the longest link."""
    link = max([_SHORT_LINK_WEIGHT, *map(_weight, filter(_LINK_TAG.match, tags))])
    return link + 3 * sum(map(_weight, filter(_FORMATTING_TAG.match, tags)))


def _check_attributes(tags: Counter[bytes], skipped_length: int) -> None:
    counted = {tag: repeats for tag, repeats in tags.items() if len(tag) > skipped_length}
    # The parser adds the attributes of each further <html> or <body> to the first.
    counted[b" ".join(filter(_ROOT_TAG.match, tags))] = 1
    total = steps = 0
    for tag, repeats in counted.items():
        count = max(0, len(_ATTRIBUTE.findall(tag)) - 1)
        if count > MAX_ATTRIBUTES:
            raise ExtractError(f"a tag has more than {MAX_ATTRIBUTES:,} attributes")
        total += repeats * count
        steps += repeats * count * count // 2
    if total > MAX_ALL_ATTRIBUTES:
        raise ExtractError(f"the page has more than {MAX_ALL_ATTRIBUTES:,} attributes")
    if steps > MAX_STEPS:
        raise ExtractError("too many tags have thousands of attributes")


def _check_nesting(tags: Iterable[bytes]) -> tuple[int, set[bytes]]:
    """Check the depth. Return the copies of formatting tags, and those that are never closed."""
    codes = _CODES.copy()
    table, svg, math = codes[b"table"], codes[b"svg"], codes[b"math"]
    stack, formatting = bytearray(), _OpenFormatting()
    steps = copies = 0
    for tag in filter(None, tags):
        name, is_end = _name(tag), tag.startswith(b"/")
        if name in _TABLE_PARTS and table not in stack:
            continue
        code = codes.setdefault(name, min(len(codes), 255))
        if name in _FORMATTING and (is_end or name == b"a"):
            formatting.close(code)
        at = stack.rfind(code) if is_end or name in _OPTIONAL_END else -1
        if at >= 0 and stack.find(table, at + 1) < 0:  # No tag ends an element outside its table.
            if name in _TABLE_PARTS or code == table:
                for inner in stack[at:]:
                    formatting.close(inner)
            elif name not in _FORMATTING:
                copies += formatting.weight
            del stack[at : None if _ends_all_inside(name, is_end, stack, at) else at + 1]
        is_empty = tag.endswith(b"/") and (code in (svg, math) or svg in stack or math in stack)
        if not (is_end or is_empty or name in VOID):
            stack.append(code)
            if name in _FORMATTING:
                formatting.open(code, tag)
        steps += len(stack)
        if steps > MAX_STEPS:
            raise ExtractError(f"the page is nested too deeply ({len(stack):,} elements)")
    return copies, set(+formatting.counts)


def _ends_all_inside(name: bytes, is_end: bool, stack: bytearray, at: int) -> bool:
    if name in _TABLE_PARTS or (is_end and (name in _CONTAINERS or name in (b"li", b"dd"))):
        return True
    return name not in _FORMATTING and not _ANY_CONTAINER.search(stack, at)


class _OpenFormatting:
    """The formatting tags that have had no end tag yet, and what one copy of them all weighs."""

    def __init__(self) -> None:
        self.weight = 0
        self.counts: Counter[bytes] = Counter()
        self._by_name: defaultdict[int, list[bytes]] = defaultdict(list)

    def open(self, name: int, tag: bytes) -> None:
        self._by_name[name].append(tag)
        self.counts[tag] += 1
        self.weight += _weight(tag) if self.counts[tag] <= 3 else 0

    def close(self, name: int) -> None:
        if self._by_name.get(name):
            tag = self._by_name[name].pop()
            self.weight -= _weight(tag) if self.counts[tag] <= 3 else 0
            self.counts[tag] -= 1


def _name(tag: bytes) -> bytes:
    name = tag[:32].replace(b"/", b" ").split(None, 1)[0].lower()
    return b"h1" if name in _HEADINGS else name  # Any heading's end tag ends any other.


def _weight(tag: bytes) -> int:
    """About how many bare elements take as much memory as this one."""
    return 1 + len(tag) // 64
