"""Building elements from tokens, and entries from elements."""

import re

import msgspec

from sitecomb.sitemap.elements import (
    PADDING,
    Element,
    normalize_newlines,
    read_attributes,
    unescape,
)
from sitecomb.sitemap.entry import AnyEntry, EntryRules, SitemapEntry, UrlEntry
from sitecomb.sitemap.extensions import read_extensions
from sitecomb.sitemap.limits import ParserSettings
from sitecomb.sitemap.locs import LocReader, is_valid_url, rebased
from sitecomb.sitemap.reporting import Reporter, quote
from sitecomb.sitemap.xml import namespaces
from sitecomb.sitemap.xml.namespaces import FORMAT_OF_ROOT, NATIVE, Bindings
from sitecomb.sitemap.xml.tokenizer import StartTag, TextToken

_MAX_TEXT = 65_536  # Per value, in addition to the longest URL. This bounds memory.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CHARACTER_PROBLEMS = {
    "raw-ampersand": "an '&' is not escaped",
    "html-entity": "an HTML entity is not defined in XML",
    "dtd-entity": "an entity of the DTD was not expanded",
    "bad-reference": "a reference names no character",
    "forbidden-character": "XML does not allow a character",
}


# In order of preference. A feed's date of publication is the last resort.
_FEED_DATES = ("updated", "atom:updated", "modified", "pubdate", "dc:date", "published", "issued")


class OpenElement(msgspec.Struct):
    """An element whose end tag has not been read yet."""

    name: str
    element: Element
    bindings: Bindings
    base: str | None
    holds_fields: bool = False
    parts: list[str] = []
    size: int = 0

    def implied(self, name: str, tag: str) -> "OpenElement":
        """An element for a start tag that the document left out."""
        return OpenElement(name, Element(tag, {}), self.bindings, self.base)

    def text(self) -> str:
        return "".join(self.parts).strip(PADDING)


class ElementBuilder:
    """Opens an element for each start tag, and collects its decoded text."""

    def __init__(
        self, settings: ParserSettings, reporter: Reporter, *, feed: bool, dtd: bool
    ) -> None:
        self.position = 0
        self._max_text = _MAX_TEXT + settings.max_url_length
        self._reporter = reporter
        self._feed = feed
        self._dtd = dtd
        self._native_uri = ""
        self._unreliable = False

    def open(self, token: StartTag, parent: OpenElement) -> OpenElement:
        """Work out a tag's attributes, its namespace and its base URL."""
        bindings, base, attributes = parent.bindings, parent.base, {}
        prefix, _, local = token.name.rpartition(":")
        is_root = local in FORMAT_OF_ROOT and not parent.name
        self._unreliable = False
        if token.attributes:
            attributes = read_attributes(token.attributes, self._report_character, dtd=self._dtd)
            base = rebased(base, attributes)
            if uris := namespaces.declared(attributes):
                is_entry = token.name == "url" and parent.element.tag == "urlset"
                if prefix in uris and (is_root or is_entry):
                    self._adopt(uris[prefix])
                bindings = namespaces.bind(bindings, uris, self._native_uri)
        if prefix not in bindings:
            message = f"the prefix of {quote(token.name)} is not declared"
            self._reporter.repair("undeclared-prefix", message, self.position)
            bindings = namespaces.guess(bindings, prefix, is_root=is_root)
        ours = bindings[prefix]
        tag = local if ours == NATIVE or (ours == "rss" and self._feed) else f"{ours}:{local}"
        return OpenElement(
            token.name, Element(tag, attributes, intact=not self._unreliable), bindings, base
        )

    def add_text(self, node: OpenElement, token: TextToken) -> None:
        text = token.text
        if not text.isprintable() and (control := _CONTROL.search(text.strip(PADDING))):
            self._report_character("forbidden-character", control[0])
        if token.literal:
            text = normalize_newlines(text)
        elif "&" in text or "\r" in text:
            self._unreliable = False
            text = unescape(text, self._report_character, dtd=self._dtd)
            node.element.intact &= not self._unreliable
        self.append(node, text)

    def append(self, node: OpenElement, text: str) -> None:
        if node.size > self._max_text:
            node.element.intact &= not text.strip(PADDING)
        elif text:
            node.parts.append(text)
            node.size += len(text)

    def _adopt(self, uri: str) -> None:
        """Treat this namespace as the document's own, even if it is unknown."""
        if uri != self._native_uri and namespaces.identify(uri) != NATIVE:
            self._native_uri = uri
            if not self._feed:
                message = f"{quote(uri)} is not the sitemap namespace"
                self._reporter.repair("unknown-namespace", message, self.position)

    def _report_character(self, code: str, text: str) -> None:
        self._unreliable |= code in ("dtd-entity", "bad-reference")
        self._reporter.repair(code, f"{_CHARACTER_PROBLEMS[code]}: {quote(text)}", self.position)


class EntryBuilder:
    """Turns a finished <url>, <sitemap>, <item> or <entry> into an entry."""

    def __init__(self, settings: ParserSettings, reporter: Reporter) -> None:
        self._sitemap = settings.base_url
        self._sitemap_rules = EntryRules(settings.scope)
        self._feed_rules = EntryRules(settings.scope, feed=True)
        self._reporter = reporter
        self._locs = LocReader(settings.max_url_length, reporter)

    def build(self, element: Element, base: str | None, position: int, end: int) -> AnyEntry | None:
        feed = element.tag in ("item", "entry")
        link = _feed_link(element) if feed else self._sitemap_link(element, position)
        if link is None or (link.intact and not link.text):
            self._report_no_loc(element, position)
            return None
        if not link.intact:
            self._locs.drop_damaged(link.text, position)
            return None
        if link.attributes:
            base = rebased(base, link.attributes)
        loc = self._locs.read(link.text, base, position, end, may_be_relative=feed)
        if loc is None:
            return None
        texts = {child.tag: child.text for child in reversed(element.children)}
        if feed:
            lastmod = next(filter(None, map(texts.get, _FEED_DATES)), None)
            return UrlEntry(loc, link.text, lastmod, self._sitemap, self._feed_rules)
        lastmod, sitemap, rules = texts.get("lastmod"), self._sitemap, self._sitemap_rules
        if element.tag == "sitemap":
            return SitemapEntry(loc, link.text, lastmod, sitemap, rules)
        extensions = read_extensions(element, loc) if ":" in "".join(texts) else None
        changefreq, priority = texts.get("changefreq"), texts.get("priority")
        return UrlEntry(loc, link.text, lastmod, sitemap, rules, changefreq, priority, extensions)

    def _sitemap_link(self, element: Element, position: int) -> Element | None:
        loc = element.find("loc")
        if loc is None and element.intact and is_valid_url(element.text):
            message = f"a <{element.tag}> holds its URL with no <loc> around it"
            self._reporter.repair("misplaced-tag", message, position)
            return element
        return loc

    def _report_no_loc(self, element: Element, position: int) -> None:
        # A URL under a misspelt tag is a page that was lost. An empty entry is not.
        suspects = [element, *element.children] if element.tag in ("url", "sitemap") else []
        lossy = any("://" in suspect.text for suspect in suspects)
        message = f"skipped a <{element.tag}> that has no URL where one belongs"
        self._reporter.report("missing-loc", message, position, lossy=lossy)


def _feed_link(item: Element) -> Element | None:
    """The child that names an item's page: a link, or else a permanent identifier."""
    links = [
        Element("link", link.attributes, link.attributes.get("href", link.text), intact=link.intact)
        for tag in ("link", "atom:link")
        for link in item.children
        if link.tag == tag and link.attributes.get("rel", "alternate").lower() == "alternate"
    ]
    links.sort(key=lambda link: "html" not in link.attributes.get("type", "html"))
    if link := next((link for link in links if link.text or not link.intact), None):
        return link
    guid = item.find("guid")
    if guid is None:
        guid = Element("guid", {}, item.attributes.get("rdf:about", ""))
    is_permalink = guid.attributes.get("ispermalink", "true").lower() != "false"
    return guid if is_permalink and guid.text.lower().startswith(("http://", "https://")) else None
