"""The fast path: a whole entry in one match.

A pattern here matches only what it proves to be sound, with nothing to repair or report. All else
is left to the scanner and the tree builder, and the tests hold the two paths to the same entries.
"""

import re
from collections.abc import Iterator
from itertools import starmap

from sitecomb.sitemap.entry import Entry, Rules, SitemapEntry, UrlEntry
from sitecomb.sitemap.namespaces import EXTENSIONS, Bindings
from sitecomb.sitemap.references import PADDING, unescape, with_plain_line_ends
from sitecomb.sitemap.reporting import Reporter
from sitecomb.sitemap.scanner import Scanner
from sitecomb.sitemap.settings import Settings

DEPTH = 4
"""How deep a regular entry can be, as in url > news > publication > name."""
_MAX_ENTRY = 32_768

_S = r"[ \t\r\n]*+"


def _plain(tag: str, gap: str) -> re.Pattern[str]:
    """An entry with the protocol's fields in the protocol's order, and nothing else.

    Failing that it matches nothing, with no groups, so that `finditer` never skips ahead.
    """
    # An empty branch is quicker than `?`, for which the engine sets up a repeat.
    loc = rf"<loc>{gap}(http(?:s|)://{_ORDINARY}*+)(?:</loc>|({_UNUSUAL}*+){_S}</loc>){gap}"
    others = "".join(
        rf"(?:<{name}>({characters}*+)</{name}>{gap}|)" for name, characters in _PLAIN_FIELDS
    )
    return re.compile(rf"{_S}<{tag}>{gap}{loc}{others}</{tag}>|")


_ORDINARY = "[!-%'-;=-~]"  # Visible ASCII, less `&` and `<`.
_UNUSUAL = r"[^<\x00-\x1f]"
_PLAIN_FIELDS = (("lastmod", "[0-9:.TZ+-]"), ("changefreq", "[a-z]"), ("priority", "[0-9.]"))
# Allowing for white space between the tags costs a third more, so it is tried second.
_PLAIN_URLS = (_plain("url", ""), _plain("url", _S))
_PLAIN_SITEMAPS = (_plain("sitemap", _S),)

# A rich entry has its fields in any order, CDATA, and extensions under their usual prefixes.
_CDATA = r"<!\[CDATA\[[^\]<]*+(?>(?:\](?!\]>)|<(?!!))[^\]<]*+)*\]\]>"
_VALUE = rf"(?:[^<]*+(?=</)|{_S}{_CDATA}{_S})"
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
    # The two commonest extensions are spelt out, which is much quicker than the general forms.
    rf'xhtml:link rel="alternate" hreflang="[^<"]*+" href="[^<"]*+"{_S}/>',
    rf"image:image>{_S}<image:loc>[^<]*+</image:loc>{_S}"
    rf"(?:<image:title>[^<]*+</image:title>{_S}|)</image:image>",
    rf"(?:xhtml:link|mobile:mobile){_ATTRIBUTES}/>",
    rf"(?P<block>image:image|video:video|news:news)>"
    rf"(?>{_S}(?:{_leaf('leaf')}|{_GROUP}))*{_S}</(?P=block)>",
)
_RICH_URL = re.compile(rf"{_S}<url>((?>{_S}<(?:{'|'.join(_CHILDREN)}))*){_S}</url>")
_ENTRY_OR_ROOT = re.compile(r"</?(?:[uU][rR][lL]|[sS]itemap)[^<>]*+>")
_EXTENSION_TAG = re.compile(r"<[a-z]++:")
_ANY_CDATA = re.compile(r"<!\[CDATA\[.*?\]\]>", re.DOTALL)
_DOUBTFUL_REFERENCE = re.compile(
    r"&(?!(?:amp|lt|gt|quot|apos|#0?[1-9][0-9]{1,3}|#x[1-9A-Ca-c][0-9A-Fa-f]{1,3});)"
)
_CONTROLS = bytes(range(0x20)).translate(None, b"\t\r\n")


class RegularReader:
    def __init__(self, scanner: Scanner, settings: Settings, reporter: Reporter) -> None:
        self.starved = False
        """Whether the last run ended for want of input, and not at something irregular."""
        self._scanner = scanner
        self._reporter = reporter
        self._sitemap = settings.base_url
        self._rules = Rules(settings.scope)
        self._max_url_length = settings.max_url_length

    def entries(self, tag: str, bindings: Bindings) -> Iterator[Entry]:
        """Take entries from the scanner's text for as long as they are regular."""
        scanner, sitemap, rules = self._scanner, self._sitemap, self._rules
        max_length, pages = self._max_url_length, tag == "url"
        while end := self._await_entry(tag):
            start = scanner.index
            for pattern in _PLAIN_URLS if pages else _PLAIN_SITEMAPS:
                for found in pattern.finditer(scanner.buffer, scanner.index, end):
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
            while scanner.index < end and pages and (entry := self._rich_entry(bindings)):
                yield entry
            if scanner.index == start:
                return

    def _await_entry(self, tag: str) -> int | None:
        """Where the last whole entry in hand ends. If one is on its way, wait for it."""
        scanner, end_tag, self.starved = self._scanner, f"</{tag}>", False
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
        if self._reporter.garbled and "\ufffd" in markup:
            return False
        if "&" not in markup or markup.count("&") == markup.count("&amp;"):
            return True
        return not _DOUBTFUL_REFERENCE.search(_ANY_CDATA.sub("<>", markup))

    def _rich_entry(self, bindings: Bindings) -> UrlEntry | None:
        scanner = self._scanner
        found = _RICH_URL.match(scanner.buffer, scanner.index, scanner.index + _MAX_ENTRY)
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
