"""Open elements: what a start tag means, and the text that gathers in it until it ends."""

import re

import msgspec

from sitecomb.sitemap import namespaces
from sitecomb.sitemap.elements import Element, read_attributes
from sitecomb.sitemap.locs import rebased
from sitecomb.sitemap.namespaces import NATIVE, Bindings
from sitecomb.sitemap.references import PADDING, unescape, with_plain_line_ends
from sitecomb.sitemap.reporting import Reporter, quote
from sitecomb.sitemap.scanner import Start, Text
from sitecomb.sitemap.settings import Settings
from sitecomb.sitemap.vocabulary import FORMAT_OF_ROOT

_MAX_TEXT = 65_536
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CHARACTER_FAULTS = {
    "raw-ampersand": "an '&' is not escaped",
    "html-entity": "an HTML entity is not defined in XML",
    "dtd-entity": "an entity of the DTD was not expanded",
    "bad-reference": "a reference names no character",
    "forbidden-character": "XML does not allow a character",
}


class Node(msgspec.Struct):
    """An element whose end tag has not come yet."""

    name: str
    element: Element
    bindings: Bindings
    base: str | None
    holds_fields: bool = False
    parts: list[str] = []
    size: int = 0

    def implied(self, name: str, tag: str) -> "Node":
        """A node for a start tag that the document left out."""
        return Node(name, Element(tag, {}), self.bindings, self.base)

    def text(self) -> str:
        return "".join(self.parts).strip(PADDING)


class NodeReader:
    def __init__(self, settings: Settings, reporter: Reporter, *, feed: bool, dtd: bool) -> None:
        self.position = 0
        self._max_text = _MAX_TEXT + settings.max_url_length
        self._reporter = reporter
        self._feed = feed
        self._dtd = dtd
        self._native_uri = ""
        self._doubtful = False

    def open(self, token: Start, parent: Node) -> Node:
        """Work out a tag's attributes, its namespace and its base URL."""
        bindings, base, attributes = parent.bindings, parent.base, {}
        prefix, _, local = token.name.rpartition(":")
        is_root = local in FORMAT_OF_ROOT and not parent.name
        self._doubtful = False
        if token.attributes:
            attributes = read_attributes(token.attributes, self._note_fault, dtd=self._dtd)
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
        return Node(token.name, Element(tag, attributes, intact=not self._doubtful), bindings, base)

    def add_text(self, node: Node, token: Text) -> None:
        text = token.text
        if not text.isprintable() and (control := _CONTROL.search(text.strip(PADDING))):
            self._note_fault("forbidden-character", control[0])
        if token.literal:
            text = with_plain_line_ends(text)
        elif "&" in text or "\r" in text:
            self._doubtful = False
            text = unescape(text, self._note_fault, dtd=self._dtd)
            node.element.intact &= not self._doubtful
        self.append(node, text)

    def append(self, node: Node, text: str) -> None:
        if node.size > self._max_text:
            node.element.intact &= not text.strip(PADDING)
        elif text:
            node.parts.append(text)
            node.size += len(text)

    def _adopt(self, uri: str) -> None:
        """Take a namespace as the document's own, whatever it is."""
        if uri != self._native_uri and namespaces.identify(uri) != NATIVE:
            self._native_uri = uri
            if not self._feed:
                message = f"{quote(uri)} is not the sitemap namespace"
                self._reporter.repair("unknown-namespace", message, self.position)

    def _note_fault(self, code: str, text: str) -> None:
        self._doubtful |= code in ("dtd-entity", "bad-reference")
        self._reporter.repair(code, f"{_CHARACTER_FAULTS[code]}: {quote(text)}", self.position)
