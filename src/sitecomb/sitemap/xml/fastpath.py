"""The fast path: one regular expression match per entry.

It accepts only well-formed entries with nothing to repair or report. The rest go to the tokenizer
and the tree builder, and the tests check that both paths give the same entries.

Repeats are possessive or atomic, so that a match that fails does so in linear time.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap

from sitecomb.sitemap.elements import (
    PADDING,
    Element,
    has_controls,
    parse_well_formed,
    text_of,
    unescape,
)
from sitecomb.sitemap.entry import AnyEntry, EntryRules, SitemapEntry, UrlEntry
from sitecomb.sitemap.limits import ParserSettings
from sitecomb.sitemap.xml.namespaces import EXTENSIONS, FEED, NATIVE, VOID, Bindings
from sitecomb.sitemap.xml.tokenizer import Tokenizer

_S = r"[ \t\r\n]*+"
_ORDINARY = "[!-%'-;=-~]"  # Visible ASCII, less `&` and `<`.
_UNUSUAL = r"[^<\x00-\x1f]"
_PLAIN_FIELDS = (("lastmod", "[0-9:.TZ+-]"), ("changefreq", "[a-z]"), ("priority", "[0-9.]"))


def _plain(prefix: str, tag: str, gap: str) -> re.Pattern[str]:
    """An entry with the protocol's fields in the protocol's order, and nothing else.

    The groups are the loc up to its first unusual character, the rest of the loc, and the other
    three fields. Otherwise it matches the empty string, which marks the end of a run.
    """
    # An empty branch is faster than `?`, for which the engine sets up a repeat.
    end = f"</{prefix}loc>"
    loc = rf"<{prefix}loc>{gap}(http(?:s|)://{_ORDINARY}*+)(?:{end}|({_UNUSUAL}*+){_S}{end}){gap}"
    others = "".join(
        rf"(?:<{prefix}{name}>({characters}*+)</{prefix}{name}>{gap}|)"
        for name, characters in _PLAIN_FIELDS
    )
    return re.compile(rf"{_S}<{prefix}{tag}>{gap}{loc}{others}</{prefix}{tag}>|")


@lru_cache(maxsize=16)
def plain_entries(prefix: str, tag: str) -> tuple[re.Pattern[str], ...]:
    """Allowing for white space between the tags costs a third more, so it comes second."""
    return _plain(prefix, tag, ""), _plain(prefix, tag, _S)


plain_entries("", "url")  # Compiled now, so that reading a sitemap takes no memory for it.

# A rich entry has its fields in any order, CDATA, and extensions under their usual prefixes.
CDATA = r"<!\[CDATA\[[^\]<]*+(?>(?:\](?!\]>)|<(?!!))[^\]<]*+)*\]\]>"
_VALUE = rf"(?:[^<]*+(?=</)|{_S}{CDATA}{_S})"
_COMMENT = r"!--[^<>&-]*+(?:-(?!-)[^<>&-]*+)*+-->"
_ATTRIBUTES = rf"""(?>[ \t\r\n]++(?!xml)[a-z_]++=(?:"[^<"]*+"|'[^<']*+'))*{_S}"""


def _leaf(label: str) -> str:
    name = r"(?:image|video|news):(?!image|video\b|news)[a-z_]++"
    return rf"<(?P<{label}>{name})(?:>|{_ATTRIBUTES}>){_VALUE}</(?P={label})>"


def _once(number: int, name: str) -> str:
    """A field as the group of that number, unless the group has been matched before."""
    return rf"{name}>(?({number})(?!))({_VALUE})</{name}>"


_GROUP = rf"<(?P<group>news:publication|video:tvshow)>(?>{_S}{_leaf('inner')})*{_S}</(?P=group)>"
_CHILDREN = (
    *starmap(_once, enumerate(("loc", "lastmod", "changefreq", "priority"), start=2)),
    # The two most common extensions are written out, which is much faster than the general forms.
    rf'xhtml:link rel="alternate" hreflang="[^<"]*+" href="[^<"]*+"{_S}/>',
    rf"image:image>{_S}<image:loc>[^<]*+</image:loc>{_S}"
    rf"(?:<image:title>[^<]*+</image:title>{_S}|)</image:image>",
    rf"(?:xhtml:link|mobile:mobile){_ATTRIBUTES}/>",
    rf"(?P<block>image:image|video:video|news:news)>"
    rf"(?>{_S}(?:{_leaf('leaf')}|{_GROUP}))*{_S}</(?P=block)>",
    _COMMENT,
)
# The groups are the whole content, and then the four fields as markup.
RICH_URL = re.compile(rf"{_S}<url>((?>{_S}<(?:{'|'.join(_CHILDREN)}))*){_S}</url>")


def _feed_leaf(label: str, name: str) -> str:
    attributes = _ATTRIBUTES.replace("[a-z_]", "[A-Za-z_]")
    return rf"{_S}<(?P<{label}>{name}){attributes}(?:/>|>{_VALUE}</(?P={label})>)"


# A flat item of a feed: values with no markup in them, and Atom's author. The groups are
# the element, its tag and its content. Feeds are rare, so `re` compiles it on first use.
_AUTHOR = rf"{_S}<author>(?>{_feed_leaf('part', 'name|email|uri')})+{_S}</author>"
_FEED_FIELD = _feed_leaf("field", "(?:[a-z]++:|)[A-Za-z_]++")
FLAT_ITEM = rf"{_S}(<(item|entry)>((?>{_FEED_FIELD}|{_AUTHOR})*){_S}</\2>)"


DEPTH = 4
"""The deepest entry that the fast path reads, as in url > news > publication > name."""
_MAX_ENTRY = 32_768  # A longer entry goes to the general path.
_MAX_PREFIXES = 4  # Each costs a compilation.
_ENTRY_OR_ROOT = re.compile(r"</?+(?:\w++:|)(?i:url|sitemap|item|entry|rss|feed)[^<>]*+>", re.ASCII)
_OTHER_TAG = re.compile(r"\s*+<(?!(?:\w++:)?(?:url|sitemap|item|entry)>)[^<>]*+>")
_EXTENSION_TAG = re.compile(r"<[a-z]++:")
_ANY_CDATA = re.compile(r"<!\[CDATA\[.*?\]\]>", re.DOTALL)
_UNUSUAL_REFERENCE = re.compile(
    r"&(?!(?:amp|lt|gt|quot|apos|#0?[1-9][0-9]{1,3}|#x[1-9A-Ca-c][0-9A-Fa-f]{1,3});)"
)


class FastPath:
    """Reads runs of well-formed entries straight from the tokenizer's buffer."""

    def __init__(self, tokenizer: Tokenizer, settings: ParserSettings) -> None:
        self.needs_input = False
        """Whether the last run ended because the input ran out."""
        self._tokenizer = tokenizer
        self._sitemap = settings.base_url
        self._rules = EntryRules(settings.scope)
        self._max_url_length = settings.max_url_length
        self._prefixes: tuple[str, ...] = ("",)

    def may_be_at_entry(self) -> bool:
        """A cheap check. False if the next tag certainly does not start an entry."""
        return not _OTHER_TAG.match(self._tokenizer.buffer, self._tokenizer.index)

    def entries(self, prefix: str, tag: str, bindings: Bindings) -> Iterator[AnyEntry]:
        """Yield entries until one needs the general path."""
        tokenizer, sitemap, rules = self._tokenizer, self._sitemap, self._rules
        max_length, pages = self._max_url_length, tag == "url"
        may_be_rich = pages and not prefix
        if (
            prefix not in self._prefixes
            and len(self._prefixes) < _MAX_PREFIXES
            and re.fullmatch(r"[a-z][a-z0-9]{0,15}:", prefix)
        ):
            self._prefixes += (prefix,)
        self.needs_input = False
        if prefix not in self._prefixes:
            return
        patterns = plain_entries(prefix, tag)
        while end := self._await_entry(prefix + tag):
            start = tokenizer.index
            is_compact = tokenizer.buffer.endswith(f"></{prefix}{tag}>", start, end)
            for pattern in patterns if is_compact else patterns[1:]:
                for found in _matches(pattern, tokenizer.buffer, tokenizer.index, end):
                    loc, unusual, lastmod, changefreq, priority = found.groups()
                    if unusual:
                        loc = self._finish_loc(loc, unusual)
                    if loc is None or len(loc) > max_length:
                        break
                    if pages:
                        yield UrlEntry(loc, loc, lastmod, sitemap, rules, changefreq, priority)
                    else:
                        yield SitemapEntry(loc, loc, lastmod, sitemap, rules)
                tokenizer.index = found.start()
                del found  # It would keep the buffer alive through the next refill.
                if tokenizer.index == end:
                    break
            while tokenizer.index < end and may_be_rich and (entry := self._rich_entry(bindings)):
                yield entry
            if tokenizer.index == start:
                return

    def items(self, tag: str, bindings: Bindings) -> Iterator[tuple[Element, int, int]]:
        """Yield a feed's items, with their start and end, until one needs the general path."""
        tokenizer, pattern, self.needs_input = self._tokenizer, re.compile(FLAT_ITEM), False
        while end := self._await_entry(tag):
            while found := pattern.match(tokenizer.buffer, tokenizer.index, end):
                if not self._has_valid_characters(markup := found[3]) or has_controls(markup):
                    return
                item = Element(found[2], {}, children=parse_well_formed(markup).children)
                if not all(_rename(child, bindings) for child in item.children):
                    return
                tokenizer.skip_element(found.end())
                yield item, tokenizer.position - len(found[1]), tokenizer.position
            if tokenizer.index < end:
                return

    def _await_entry(self, tag: str) -> int | None:
        """The end of the last whole entry in the buffer, which is refilled if one is incomplete."""
        tokenizer, end_tag = self._tokenizer, f"</{tag}>"
        while True:
            start = tokenizer.index
            if (last := tokenizer.buffer.rfind(end_tag, start, start + _MAX_ENTRY)) >= 0:
                return last + len(end_tag)
            if tokenizer.final or len(tokenizer.buffer) - start >= _MAX_ENTRY:
                return None
            if not _is_one_open_entry(tokenizer.buffer[start:], tag):
                return None
            if not tokenizer.refill():
                self.needs_input = True
                return None

    def _finish_loc(self, ordinary: str, unusual: str) -> str | None:
        if not self._has_valid_characters(unusual):
            return None
        return (ordinary + unescape(unusual)).rstrip(PADDING)

    def _has_valid_characters(self, markup: str) -> bool:
        if "\ufffd" in markup:
            return False
        if "&" not in markup or markup.count("&") == markup.count("&amp;"):
            return True
        return not _UNUSUAL_REFERENCE.search(_ANY_CDATA.sub("<>", markup))

    def _rich_entry(self, bindings: Bindings) -> UrlEntry | None:
        tokenizer = self._tokenizer
        found = RICH_URL.match(tokenizer.buffer, tokenizer.index, tokenizer.index + _MAX_ENTRY)
        if found is None:
            return None
        markup = found[1]
        loc, lastmod, changefreq, priority = [v and text_of(v) for v in found.group(2, 3, 4, 5)]
        extended = _EXTENSION_TAG.search(markup)
        if not (
            loc
            and loc.startswith(("https://", "http://"))
            and len(loc) <= self._max_url_length
            and self._has_valid_characters(markup)
            and not has_controls(markup)
            and (not extended or _has_usual_prefixes(markup, bindings))
        ):
            return None
        tokenizer.index = found.end()
        sitemap, extensions = self._sitemap, markup if extended else None
        return UrlEntry(loc, loc, lastmod, sitemap, self._rules, changefreq, priority, extensions)


def _matches(pattern: re.Pattern[str], text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Matches that follow each other with no gap, found as `re.Scanner` finds them.

    Each call of `finditer` leaves a string in CPython's method cache, which adds up to 200 KB.
    """
    return iter(pattern.scanner(text, start, end).match, None)  # type: ignore[attr-defined]


def _rename(child: Element, bindings: Bindings) -> bool:
    """Normalise the tag of an item's child. False if it needs the general path."""
    prefix, _, local = child.tag.lower().rpartition(":")
    ours = bindings.get(prefix)
    child.tag = local if ours in (NATIVE, "rss") else f"{ours}:{local}"
    return ours is not None and local not in FEED.entries and local not in VOID


def _is_one_open_entry(text: str, tag: str) -> bool:
    text, opening = text.lstrip(), f"<{tag}>"
    if text.startswith(opening):
        return not _ENTRY_OR_ROOT.search(text, 1)
    return opening.startswith(text)


def _has_usual_prefixes(markup: str, bindings: Bindings) -> bool:
    return not any(
        f"<{prefix}:" in markup for prefix in EXTENSIONS if bindings.get(prefix) != prefix
    )
