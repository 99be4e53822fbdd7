"""The general path: tokens to entries, mending the nesting on the way.

Only the open elements and the current entry are held. As in HTML, a tag that cannot stand
where it is shows that an end tag was left out.
"""

import re

import msgspec

from sitecomb.sitemap import namespaces
from sitecomb.sitemap.elements import Element, read_attributes
from sitecomb.sitemap.entry import Entry
from sitecomb.sitemap.harvest import Harvester, rebased
from sitecomb.sitemap.namespaces import NATIVE, Bindings
from sitecomb.sitemap.preamble import ROOTS
from sitecomb.sitemap.references import PADDING, unescape, with_plain_line_ends
from sitecomb.sitemap.reporting import Halt, Reporter, quote
from sitecomb.sitemap.scanner import End, Start, Text, Token
from sitecomb.sitemap.settings import Format, Settings

_SITEMAP_ENTRIES = frozenset(("url", "sitemap"))
_SITEMAP_FIELDS = frozenset(("loc", "lastmod", "changefreq", "priority"))
_FEED_ENTRIES = frozenset(("item", "entry"))
_FEED_FIELDS = frozenset(("link", "guid", "pubdate", "updated", "published", "description"))
_BLOCKS = frozenset(("image:image", "video:video", "news:news", "xhtml:link"))
_GROUPS = {("video:video", "video:tvshow"), ("news:news", "news:publication")}

# One entry may hold this many characters, with each element counted as `_ELEMENT_COST`.
_ENTRY_ROOM = 4_000_000
_ELEMENT_COST = 100
_MAX_TEXT = 65_536
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_REFERENCE_FAULTS = {
    "raw-ampersand": "an '&' is not escaped",
    "html-entity": "an HTML entity is not defined in XML",
    "dtd-entity": "an entity of the DTD was not expanded",
    "bad-reference": "a reference names no character",
    "forbidden-character": "XML does not allow a character",
}


class _Open(msgspec.Struct):
    """An element whose end tag has not come yet."""

    name: str
    element: Element
    bindings: Bindings
    base: str | None
    holds_fields: bool = False
    parts: list[str] = []
    size: int = 0


class TreeBuilder:
    def __init__(self, format: Format, settings: Settings, reporter: Reporter, dtd: bool) -> None:
        self.ready: list[Entry] = []
        self._feed = format in ("rss", "atom")
        self._entry_tags = _FEED_ENTRIES if self._feed else _SITEMAP_ENTRIES
        self._fields = _FEED_FIELDS if self._feed else _SITEMAP_FIELDS
        self._max_depth = settings.max_depth
        self._max_text = _MAX_TEXT + settings.max_url_length
        self._reporter = reporter
        self._harvester = Harvester(settings, reporter)
        self._dtd = dtd
        self._native_uri = ""
        # The first element stands for the document, and is never closed.
        self._stack = [_Open("", Element("", {}), {"": NATIVE}, settings.base_url)]
        self._names = [""]
        self._entry: _Open | None = None
        self._entry_depth = 0
        self._entry_position = 0
        self._room = 0
        self._position = 0
        self._doubtful = False
        self._trailing_junk = False

    @property
    def depth(self) -> int:
        return len(self._stack) - 1

    @property
    def between_entries(self) -> tuple[str, Bindings] | None:
        """The root's tag and bindings, when the next token is a child of the root."""
        top = self._stack[-1]
        return (top.element.tag, top.bindings) if not self._entry and self.depth else None

    def read(self, token: Token, position: int) -> None:
        self._position = position
        if isinstance(token, Text):
            self._text(token)
        elif isinstance(token, End):
            self._end(token.name)
        elif isinstance(token, Start):
            self._start(token)
        elif not token.harmless:
            self._stack[-1].element.intact = False

    def abandon(self) -> None:
        """Take what is whole of an entry that breaks off."""
        if self._entry is None:
            return
        while not self._stack[-1].holds_fields:
            cut = self._stack.pop()
            self._names.pop()
            if cut.element.tag in ("loc", "link") and self._stack[-1] is self._entry:
                cut.element.text, cut.element.intact = "".join(cut.parts).strip(PADDING), False
                self._entry.element.children.append(cut.element)
        self._entry.element.intact = False
        while self._entry:
            self._close()

    def _repair(self, code: str, message: str) -> None:
        self._reporter.repair(code, message, self._position)

    def _note_reference(self, code: str, text: str) -> None:
        self._doubtful |= code in ("dtd-entity", "bad-reference")
        self._repair(code, f"{_REFERENCE_FAULTS[code]}: {quote(text)}")

    def _start(self, token: Start) -> None:
        opened = self._identify(token)
        tag = opened.element.tag
        if tag in ROOTS:
            self._start_root(opened)
        elif self._entry:
            self._make_way_for(opened)
        elif tag in self._entry_tags:
            self._start_entry(opened)
        elif not self.depth:
            self._note_trailing_junk()
            return
        else:
            if tag == "loc" and not self._feed and ":" not in (inside := self._top_tag()):
                self._start_bare_loc(inside)
            self._push(opened)
        if token.empty:
            self._close()

    def _top_tag(self) -> str:
        return self._stack[-1].element.tag

    def _identify(self, token: Start) -> _Open:
        """Work out a tag's attributes, its namespace and its base URL."""
        parent = self._stack[-1]
        bindings, base, attributes = parent.bindings, parent.base, {}
        prefix, _, local = token.name.rpartition(":")
        self._doubtful = False
        if token.attributes:
            attributes = read_attributes(token.attributes, self._note_reference, dtd=self._dtd)
            base = rebased(base, attributes)
            if uris := namespaces.declared(attributes):
                is_root = local in ROOTS and not self.depth
                if prefix in uris and (is_root or (token.name == "url" and not self._entry)):
                    self._adopt(uris[prefix])
                bindings = namespaces.bind(bindings, uris, self._native_uri)
        if prefix not in bindings:
            self._repair("undeclared-prefix", f"the prefix of <{token.name[:80]}> is not declared")
            bindings = namespaces.guess(bindings, prefix, is_root=not self.depth)
        ours = bindings[prefix]
        if self._feed and ours == "rss":
            ours = NATIVE
        element = Element(f"{ours}:{local}" if ours else local, attributes)
        element.intact = not self._doubtful
        return _Open(token.name, element, bindings, base)

    def _adopt(self, uri: str) -> None:
        """Take a namespace as the document's own, whatever it is."""
        if uri != self._native_uri and namespaces.identify(uri) != NATIVE:
            self._native_uri = uri
            if not self._feed:
                self._repair("unknown-namespace", f"{quote(uri)} is not the sitemap namespace")

    def _start_root(self, opened: _Open) -> None:
        if self._entry and self._feed and opened.element.tag != self._stack[1].element.tag:
            self._push(opened)
            return
        if self._entry:
            self._reporter.loss("cut-short", "a new document starts in an entry", self._position)
            self.abandon()
        elif self.depth or len(self._stack[0].bindings) > 1 or self._stack[0].size:
            self._repair("extra-root", f"read on into another <{opened.element.tag}>")
        # Roots do not nest, so that a file that was appended to daily stays within the depth.
        self._stack[0].size += 1
        del self._stack[1:], self._names[1:]
        self._push(opened)
        self._stack[0].bindings = opened.bindings

    def _start_entry(self, opened: _Open) -> None:
        tag = opened.element.tag
        root = self._stack[1].element.tag if self.depth else ""
        if not root or (root, tag) in (("urlset", "sitemap"), ("sitemapindex", "url")):
            where = f"in <{root}>" if root else "after the root"
            self._repair("misplaced-tag", f"read a <{tag}> that stands {where}")
        while self.depth > 1 and not self._feed and ":" not in self._top_tag() and self._in_junk():
            self._close()
        opened.holds_fields = True
        self._push(opened)
        self._entry, self._entry_depth = opened, self.depth
        self._entry_position, self._room = self._position, _ENTRY_ROOM

    def _in_junk(self) -> bool:
        return self._top_tag() in ("br", "hr", "p")

    def _start_bare_loc(self, inside: str) -> None:
        if inside != "image":
            tag = "sitemap" if self._stack[1].element.tag == "sitemapindex" else "url"
            self._repair("misplaced-tag", f"read a <loc> that has no <{tag}> around it")
            top = self._stack[-1]
            self._start_entry(_Open(tag, Element(tag, {}), top.bindings, top.base))

    def _make_way_for(self, opened: _Open) -> None:
        """Open a tag inside an entry, having closed whatever it cannot stand in."""
        entry, top, tag = self._entry, self._stack[-1], opened.element.tag
        assert entry is not None
        if tag in self._entry_tags and (top is entry or self._feed):
            self._start_next_entry(opened)
            return
        if tag == "loc" and top is not entry and top.element.tag in self._entry_tags:
            # Only now is it sure that this was the next entry, and no extension's own <url>.
            self._names.pop()
            self._start_next_entry(self._stack.pop())
        elif tag in _BLOCKS and not self._feed:
            self._close_down_to(self._entry_depth)
        elif not top.holds_fields and self._ends(top, tag):
            self._close_down_to(self.depth - 1)
        top = self._stack[-1]
        if tag == "loc" and top is self._entry and top.element.find("loc"):
            self._repair("several-locs", f"one <{top.element.tag}> has more than one <loc>")
            self._close()
            self._start_entry(_Open(top.name, Element(top.element.tag, {}), top.bindings, top.base))
        opened.holds_fields = (tag in _BLOCKS and tag != "xhtml:link" and top is self._entry) or (
            top.holds_fields and (top.element.tag, tag) in _GROUPS
        )
        self._push(opened)

    def _ends(self, leaf: _Open, tag: str) -> bool:
        """Whether a tag shows that the element before it was left open."""
        if tag in self._fields:
            inside = leaf.element.tag
            if self._feed:
                return bool(leaf.parts) and inside in ("title", "link", "guid", "pubdate")
            return inside in self._fields or inside == "xhtml:link" or bool(leaf.parts)
        return bool(leaf.parts) and tag.startswith(("image:", "video:", "news:"))

    def _start_next_entry(self, opened: _Open) -> None:
        self._repair("unclosed-tag", f"<{self._names[self._entry_depth]}> is never closed")
        self.abandon()
        self._start_entry(opened)

    def _push(self, opened: _Open) -> None:
        if len(self._stack) > self._max_depth:
            message = f"stopped at the limit of {self._max_depth:,} nested elements"
            raise Halt("too-deep", message, self._position)
        self._stack.append(opened)
        self._names.append(opened.name)

    def _end(self, name: str) -> None:
        names = self._names
        if name == names[-1]:
            self._close()
        elif name in names:
            self._close_down_to(len(names) - 1 - names[::-1].index(name))
            self._close()
        elif self.depth:
            self._repair("stray-end-tag", f"</{name[:80]}> closes nothing")
            if self._entry and self._top_tag() in self._fields:  # It is misspelt.
                self._close_down_to(self.depth - 1)
        elif name not in ROOTS:
            self._note_trailing_junk()

    def _close_down_to(self, depth: int) -> None:
        while self.depth > depth:
            top = self._stack[-1]
            self._repair("unclosed-tag", f"<{top.name[:80]}> is never closed")
            # With no end tag to mark it, the end of a URL must be beyond doubt.
            if re.search(r"[\s<>]", "".join(top.parts).strip(PADDING)):
                top.element.intact = False
            self._close()
            if self._entry and top.holds_fields:
                self._reclaim_fields(top.element, self._entry.element)

    def _reclaim_fields(self, unclosed: Element, entry: Element) -> None:
        """Give the entry those of its own fields that fell into an unclosed block."""
        for tag in self._fields:
            if (field := unclosed.find(tag)) and not entry.find(tag):
                unclosed.children.remove(field)
                entry.children.append(field)

    def _close(self) -> None:
        closed = self._stack.pop()
        self._names.pop()
        if self._entry is None:
            return
        element, parent, text = closed.element, self._stack[-1], "".join(closed.parts)
        element.text = text.strip(PADDING)
        if closed is self._entry:
            self._entry = None
            if entry := self._harvester.entry_of(element, closed.base, self._entry_position):
                self.ready.append(entry)
        elif not parent.holds_fields:
            # Markup inside a value: harmless in a title, but the end of a URL.
            parent.element.intact = False
            self._append(parent, text)
        elif self._has_room(closed):
            parent.element.children.append(element)

    def _has_room(self, closed: _Open) -> bool:
        if self._room < 0:
            # The page's own fields are still wanted, once each.
            tag, siblings = closed.element.tag, self._stack[-1].element.children
            return tag in self._fields and all(tag != other.tag for other in siblings[-8:])
        attributes = closed.element.attributes
        self._room -= _ELEMENT_COST * (1 + len(attributes)) + closed.size
        self._room -= sum(map(len, attributes.values()))
        if self._room < 0:
            self._repair("entry-too-large", "ignored the rest of an entry's extensions")
        return True

    def _text(self, token: Text) -> None:
        top, text = self._stack[-1], token.text
        if not top.parts and not text.strip(PADDING):
            return
        if self._entry is None:
            self._stray_text(text.strip(PADDING))
            return
        if control := _CONTROL.search(text):
            self._note_reference("forbidden-character", control[0])
        if token.literal:
            text = with_plain_line_ends(text)
        else:
            self._doubtful = False
            text = unescape(text, self._note_reference, dtd=self._dtd)
            top.element.intact &= not self._doubtful
        self._append(top, text)

    def _append(self, opened: _Open, text: str) -> None:
        if opened.size > self._max_text:
            opened.element.intact &= not text.strip(PADDING)
        elif text:
            opened.parts.append(text)
            opened.size += len(text)

    def _stray_text(self, text: str) -> None:
        if not self.depth:
            self._note_trailing_junk()
        elif not self._feed and ":" not in self._top_tag():
            lossy = bool(re.search(r"(?:^|>)\s*https?://", text))
            message = f"skipped text outside any entry: {quote(text)}"
            self._reporter.report("stray-text", message, self._position, lossy=lossy)

    def _note_trailing_junk(self) -> None:
        if not self._trailing_junk:
            self._trailing_junk = True
            self._repair("junk-after-root", "ignored what follows the root")
