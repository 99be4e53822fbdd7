"""The fast path: a whole entry in one match.

It takes only what it can prove to be sound, with nothing to repair or report. All else is left
to the scanner and the tree builder, and the tests hold the two paths to the same entries.
"""

import re
from collections.abc import Iterator

from sitecomb.sitemap.elements import Element, read_sound_markup
from sitecomb.sitemap.entry import Entry, Rules, SitemapEntry, UrlEntry
from sitecomb.sitemap.namespaces import EXTENSIONS, NATIVE, Bindings
from sitecomb.sitemap.patterns import FLAT_ITEM, RICH_URL, plain_entries
from sitecomb.sitemap.references import PADDING, unescape, with_plain_line_ends
from sitecomb.sitemap.scanner import Scanner
from sitecomb.sitemap.settings import Settings
from sitecomb.sitemap.vocabulary import FEED, VOID

DEPTH = 4
"""How deep a regular entry can be, as in url > news > publication > name."""
_MAX_ENTRY = 32_768
_MAX_PREFIXES = 4  # Each costs a compilation.
_ENTRY_OR_ROOT = re.compile(
    r"</?(?:\w++:)?(?:url|sitemap|item|entry|rss|feed)[^<>]*+>", re.IGNORECASE | re.ASCII
)
_OTHER_TAG = re.compile(r"\s*+<(?!(?:\w++:)?(?:url|sitemap|item|entry)>)[^<>]*+>")
_EXTENSION_TAG = re.compile(r"<[a-z]++:")
_ANY_CDATA = re.compile(r"<!\[CDATA\[.*?\]\]>", re.DOTALL)
_DOUBTFUL_REFERENCE = re.compile(
    r"&(?!(?:amp|lt|gt|quot|apos|#0?[1-9][0-9]{1,3}|#x[1-9A-Ca-c][0-9A-Fa-f]{1,3});)"
)
_CONTROLS = bytes(range(0x20)).translate(None, b"\t\r\n")


class RegularReader:
    def __init__(self, scanner: Scanner, settings: Settings) -> None:
        self.starved = False
        """Whether the last run ended for want of input, and not at something irregular."""
        self._scanner = scanner
        self._sitemap = settings.base_url
        self._rules = Rules(settings.scope)
        self._max_url_length = settings.max_url_length
        self._prefixes: tuple[str, ...] = ("",)

    def may_go_on(self) -> bool:
        """False if what comes next is surely no entry, which is much quicker to tell."""
        return not _OTHER_TAG.match(self._scanner.buffer, self._scanner.index)

    def entries(self, prefix: str, tag: str, bindings: Bindings) -> Iterator[Entry]:
        """Take entries from the scanner's text for as long as they are regular."""
        scanner, sitemap, rules = self._scanner, self._sitemap, self._rules
        max_length, pages = self._max_url_length, tag == "url"
        may_be_rich = pages and not prefix
        if (
            prefix not in self._prefixes
            and len(self._prefixes) < _MAX_PREFIXES
            and re.fullmatch(r"[a-z][a-z0-9]{0,15}:", prefix)
        ):
            self._prefixes += (prefix,)
        self.starved = False
        while prefix in self._prefixes and (end := self._await_entry(prefix + tag)):
            start = scanner.index
            for pattern in plain_entries(prefix, tag):
                for found in _matches(pattern, scanner.buffer, scanner.index, end):
                    loc, unusual, lastmod, changefreq, priority = found.groups()
                    if unusual:
                        loc = self._finish_loc(loc, unusual)
                    if loc is None or len(loc) > max_length:
                        break
                    if pages:
                        yield UrlEntry(loc, loc, lastmod, sitemap, rules, changefreq, priority)
                    else:
                        yield SitemapEntry(loc, loc, lastmod, sitemap, rules)
                scanner.index = found.start()
                del found  # It would keep the buffer alive through the next refill.
                if scanner.index == end:
                    break
            while scanner.index < end and may_be_rich and (entry := self._rich_entry(bindings)):
                yield entry
            if scanner.index == start:
                return

    def items(self, tag: str, bindings: Bindings) -> Iterator[tuple[Element, int, int]]:
        """Take a feed's items for as long as they are flat, each with its start and its end."""
        scanner, pattern, self.starved = self._scanner, re.compile(FLAT_ITEM), False
        while end := self._await_entry(tag):
            while found := pattern.match(scanner.buffer, scanner.index, end):
                if not self._has_sound_characters(markup := found[3]) or _has_controls(markup):
                    return
                item = Element(found[2], {}, children=read_sound_markup(markup).children)
                if not all(_rename(child, bindings) for child in item.children):
                    return
                scanner.pass_element(found.end())
                yield item, scanner.position - len(found[1]), scanner.position
            if scanner.index < end:
                return

    def _await_entry(self, tag: str) -> int | None:
        """Where the last whole entry in hand ends. If one is on its way, wait for it."""
        scanner, end_tag = self._scanner, f"</{tag}>"
        while True:
            start = scanner.index
            if (last := scanner.buffer.rfind(end_tag, start, start + _MAX_ENTRY)) >= 0:
                return last + len(end_tag)
            if scanner.final or len(scanner.buffer) - start >= _MAX_ENTRY:
                return None
            if not _is_one_open_entry(scanner.buffer[start:], tag):
                return None
            if not scanner.refill():
                self.starved = True
                return None

    def _finish_loc(self, ordinary: str, unusual: str) -> str | None:
        if not self._has_sound_characters(unusual):
            return None
        return (ordinary + unescape(unusual)).rstrip(PADDING)

    def _has_sound_characters(self, markup: str) -> bool:
        if "\ufffd" in markup:
            return False
        if "&" not in markup or markup.count("&") == markup.count("&amp;"):
            return True
        return not _DOUBTFUL_REFERENCE.search(_ANY_CDATA.sub("<>", markup))

    def _rich_entry(self, bindings: Bindings) -> UrlEntry | None:
        scanner = self._scanner
        found = RICH_URL.match(scanner.buffer, scanner.index, scanner.index + _MAX_ENTRY)
        if found is None:
            return None
        markup = found[1]
        loc, lastmod, changefreq, priority = map(_text_of, found.group(2, 3, 4, 5))
        extended = _EXTENSION_TAG.search(markup)
        if not (
            loc
            and loc.startswith(("https://", "http://"))
            and len(loc) <= self._max_url_length
            and self._has_sound_characters(markup)
            and not _has_controls(markup)
            and (not extended or _has_usual_prefixes(markup, bindings))
        ):
            return None
        scanner.index = found.end()
        sitemap, extensions = self._sitemap, markup if extended else None
        return UrlEntry(loc, loc, lastmod, sitemap, self._rules, changefreq, priority, extensions)


def _matches(pattern: re.Pattern[str], text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """Matches that follow each other with no gap, by the means that `re.Scanner` uses.

    Each call of `finditer` leaves a string in CPython's method cache, which adds up to 200 KB.
    """
    return iter(pattern.scanner(text, start, end).match, None)  # type: ignore[attr-defined]


def _rename(child: Element, bindings: Bindings) -> bool:
    """Give the child of an item our name for it. False if it is for the general path to read."""
    prefix, _, local = child.tag.lower().rpartition(":")
    ours = bindings.get(prefix)
    child.tag = local if ours in (NATIVE, "rss") else f"{ours}:{local}"
    return ours is not None and local not in FEED.entries and local not in VOID


def _is_one_open_entry(text: str, tag: str) -> bool:
    text, opening = text.lstrip(), f"<{tag}>"
    if text.startswith(opening):
        return not _ENTRY_OR_ROOT.search(text, 1)
    return opening.startswith(text)


def _text_of(value: str | None) -> str | None:
    if value is None:
        return None
    if "<" in value:
        value = with_plain_line_ends(value.strip()[len("<![CDATA[") : -len("]]>")])
    elif "&" in value or "\r" in value:
        value = unescape(value)
    return value.strip(PADDING)


def _has_controls(markup: str) -> bool:
    encoded = markup.encode()  # Several times as quick as a pattern.
    return len(encoded.translate(None, _CONTROLS)) < len(encoded)


def _has_usual_prefixes(markup: str, bindings: Bindings) -> bool:
    return not any(
        f"<{prefix}:" in markup for prefix in EXTENSIONS if bindings.get(prefix) != prefix
    )
