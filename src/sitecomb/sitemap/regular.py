"""The fast path: a whole entry in one match.

A pattern here matches only what it proves to be sound, with nothing to repair or report. All else
is left to the scanner and the tree builder, and the tests hold the two paths to the same entries.
"""

import re
from collections.abc import Iterator

from sitecomb.sitemap.entry import Entry, Rules, SitemapEntry, UrlEntry
from sitecomb.sitemap.namespaces import EXTENSIONS, NATIVE, Bindings
from sitecomb.sitemap.references import PADDING, unescape, with_plain_line_ends
from sitecomb.sitemap.scanner import Scanner
from sitecomb.sitemap.settings import Settings

DEPTH = 4
"""How deep a regular entry can be, as in url > news > publication > name."""
_MAX_ENTRY = 32_768

_S = r"[ \t\r\n]*+"


def _optional(name: str, value: str) -> str:
    # An empty branch is quicker than `?`, for which the engine sets up a repeat.
    return rf"(?:<{name}>({value})</{name}>{_S}|)"


# Plain entries have the protocol's fields in the protocol's order, and nothing else.
_LOC = rf"<loc>{_S}(https?://[^<\x00-\x20]*+)(?<![{PADDING}]){_S}</loc>{_S}"
_LASTMOD = _optional("lastmod", "[0-9:.TZ+-]*+")
_HINTS = _optional("changefreq", "[a-z]*+") + _optional("priority", "[0-9.]*+")
_PLAIN_URL = re.compile(rf"{_S}<url>{_S}{_LOC}{_LASTMOD}{_HINTS}</url>")
_PLAIN_SITEMAP = re.compile(rf"{_S}<sitemap>{_S}{_LOC}{_LASTMOD}()()</sitemap>")

# Rich entries have their fields in any order, CDATA, and extensions under their usual prefixes.
_VALUE = rf"(?:[^<]*+(?=</)|{_S}<!\[CDATA\[[^\]<]*+(?>(?:\](?!\]>)|<(?!!))[^\]<]*+)*\]\]>{_S})"
_ATTRIBUTES = rf"""(?>[ \t\r\n]++(?!xml)[a-z_]++=(?:"[^<"]*+"|'[^<']*+'))*{_S}"""


def _leaf(label: str) -> str:
    name = r"(?:image|video|news):(?!(?:image|video|news)\b)[a-z_]++"
    return rf"<(?P<{label}>{name})(?:>|{_ATTRIBUTES}>){_VALUE}</(?P={label})>"


_GROUP = rf"<(?P<group>news:publication|video:tvshow)>(?>{_S}{_leaf('inner')})*{_S}</(?P=group)>"
_BLOCK = (
    rf"<(?P<block>image:image|video:video|news:news)>"
    rf"(?>{_S}(?:{_leaf('leaf')}|{_GROUP}))*{_S}</(?P=block)>"
)
_EMPTY = rf"<(?P<empty>xhtml:link|mobile:mobile){_ATTRIBUTES}/>"
_FIELD = rf"<(?P<field>loc|lastmod|changefreq|priority)>(?P<value>{_VALUE})</(?P=field)>"
_RICH_CHILD = re.compile(rf"{_S}(?:{_FIELD}|{_EMPTY}|{_BLOCK})")
_RICH_START = re.compile(rf"{_S}<url>")
_RICH_END = re.compile(rf"{_S}</url>")
_BOUNDARY = re.compile(r"</?url(?:set)?>")
_DOUBTFUL_REFERENCE = re.compile(
    r"&(?!(?:amp|lt|gt|quot|apos|#0?[1-9][0-9]{1,3}|#x[1-9A-Ca-c][0-9A-Fa-f]{1,3});)"
)
_CONTROLS = bytes(range(0x20)).translate(None, b"\t\r\n")


class RegularReader:
    def __init__(self, scanner: Scanner, settings: Settings) -> None:
        self.stalled = False
        """Whether the last run ended at an entry that may prove regular once it is whole."""
        self._scanner = scanner
        self._sitemap = settings.base_url
        self._rules = Rules(settings.scope)
        self._max_url_length = settings.max_url_length

    def run(self, root: str, bindings: Bindings) -> Iterator[Entry]:
        """Take entries from the scanner's buffer for as long as they are regular."""
        self.stalled = False
        if root not in ("urlset", "sitemapindex") or bindings[""] != NATIVE:
            return
        pages = root == "urlset"
        scanner, sitemap, rules = self._scanner, self._sitemap, self._rules
        match_plain = (_PLAIN_URL if pages else _PLAIN_SITEMAP).match
        buffer, max_length = scanner.buffer, self._max_url_length
        while True:
            while found := match_plain(buffer, scanner.index):
                loc, lastmod, changefreq, priority = found.groups()
                if "&" in loc:
                    if loc.count("&") != loc.count("&amp;"):
                        break
                    loc = loc.replace("&amp;", "&")
                if len(loc) > max_length:
                    break
                scanner.index = found.end()
                if pages:
                    yield UrlEntry(loc, loc, lastmod, sitemap, rules, changefreq, priority)
                else:
                    yield SitemapEntry(loc, loc, lastmod, sitemap, rules)
            if not pages or not (entry := self._rich_entry(bindings)):
                return
            yield entry

    def _rich_entry(self, bindings: Bindings) -> UrlEntry | None:
        scanner, buffer = self._scanner, self._scanner.buffer
        opening = _RICH_START.match(buffer, scanner.index)
        if opening is None:
            return None
        start = index = opening.end()
        boundary = _BOUNDARY.search(buffer, start, start + _MAX_ENTRY)
        if boundary is None:
            self.stalled = not scanner.final and len(buffer) - scanner.index < _MAX_ENTRY
            return None
        fields: dict[str, str] = {}
        extended = False
        while child := _RICH_CHILD.match(buffer, index, boundary.start()):
            index = child.end()
            name, value = child.group("field", "value")
            if name is None:
                extended = True
            elif name in fields:
                return None
            else:
                fields[name] = _text_of(value)
        closing, markup = _RICH_END.match(buffer, index), buffer[start:index]
        loc = fields.get("loc", "")
        if not (
            closing
            and loc.startswith(("https://", "http://"))
            and len(loc) <= self._max_url_length
            and _has_sound_characters(markup)
            and (not extended or _has_usual_prefixes(markup, bindings))
        ):
            return None
        scanner.index = closing.end()
        get = fields.get
        return UrlEntry(
            *(loc, loc, get("lastmod"), self._sitemap, self._rules),
            *(get("changefreq"), get("priority"), markup if extended else None),
        )


def _text_of(value: str) -> str:
    if "<" in value:
        return with_plain_line_ends(value.strip()[len("<![CDATA[") : -len("]]>")]).strip(PADDING)
    return unescape(value).strip(PADDING)


def _has_sound_characters(markup: str) -> bool:
    encoded = markup.encode()
    if len(encoded.translate(None, _CONTROLS)) < len(encoded):
        return False
    if "&" not in markup:
        return True
    return not _DOUBTFUL_REFERENCE.search(re.sub(r"(?s)<!\[CDATA\[.*?\]\]>", "", markup))


def _has_usual_prefixes(markup: str, bindings: Bindings) -> bool:
    return all(
        bindings.get(prefix) == prefix or f"<{prefix}:" not in markup for prefix in EXTENSIONS
    )
