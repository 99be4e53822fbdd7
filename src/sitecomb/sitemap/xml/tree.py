"""The general path: tokens to entries, repairing wrong nesting.

Only the open elements and the current entry are held. As in HTML, a tag that is not allowed
where it appears implies a missing end tag.
"""

import re
from typing import NamedTuple

from sitecomb.sitemap.elements import PADDING, Element
from sitecomb.sitemap.entry import AnyEntry
from sitecomb.sitemap.limits import Format, ParserSettings, WorkBudget
from sitecomb.sitemap.reporting import Reporter, StopReading, quote
from sitecomb.sitemap.xml.builder import ElementBuilder, EntryBuilder, OpenElement
from sitecomb.sitemap.xml.namespaces import (
    ENTRY_OF_ROOT,
    FEED,
    ITEM_OF_PARENT,
    NATIVE,
    SITEMAP,
    VOID,
    Bindings,
)
from sitecomb.sitemap.xml.tokenizer import EndTag, LeafElement, StartTag, TextToken, Token

# Characters in one entry, counting `_OVERHEAD` for each element or attribute. This bounds memory,
# and leaves room for the 1,000 images that Google reads.
_MAX_ENTRY_SIZE = 4_000_000
_OVERHEAD = 100
_TOKENS_PER_DROPPED_ENTRY = 2
AMBIGUOUS_END = re.compile(r"[\s<>]")
_STRAY_URL = re.compile(r"(?:^|>)\s*+https?://")


class Place(NamedTuple):
    """Where a sitemap's entry may come next: in which root, and with which prefix and tag."""

    root: str
    prefix: str
    tag: str
    bindings: Bindings


class TreeBuilder:
    """Keeps the stack of open elements, and builds an entry each time one is closed."""

    def __init__(
        self,
        format: Format,
        settings: ParserSettings,
        reporter: Reporter,
        budget: WorkBudget,
        dtd: bool,
        bindings: Bindings | None = None,
    ) -> None:
        self.has_dtd = dtd
        self.ready: list[AnyEntry] = []
        self.entry: OpenElement | None = None
        self._feed = format in ("rss", "atom")
        self._tags = FEED if self._feed else SITEMAP
        self._max_depth = settings.max_depth
        self._reporter = reporter
        self._budget = budget
        self._elements = ElementBuilder(settings, reporter, feed=self._feed, dtd=dtd)
        self._builder = EntryBuilder(settings, reporter)
        # The first node stands for the document, and is never closed.
        document = OpenElement("", Element("", {}), bindings or {"": NATIVE}, settings.base_url)
        self._stack = [document]
        self._names = [""]
        self._root = ""
        self._entry_depth = 0
        self._entry_position = 0
        self._read_to = 0  # An entry that the next tag closes has ended before that tag.
        self._entry_fields: set[str] = set()
        self._entry_remaining = 0
        self._saw_trailing_junk = False

    @property
    def depth(self) -> int:
        return len(self._stack) - 1

    @property
    def base(self) -> str | None:
        return self._stack[-1].base

    def between_entries(self) -> Place | None:
        top = self._stack[-1]
        tag, prefix = ENTRY_OF_ROOT.get(top.element.tag), top.name.rpartition(":")[0]
        if tag and not self._feed and top.bindings.get(prefix) == NATIVE:
            return Place(top.element.tag, prefix and f"{prefix}:", tag, top.bindings)
        return None

    def between_items(self) -> tuple[str, Bindings] | None:
        """The tag that items have here and its bindings, if a feed's item may come next."""
        top = self._stack[-1]
        tag = ITEM_OF_PARENT.get(top.element.tag)
        is_usual = self._feed and not self.entry and 0 < self.depth <= 2
        return (tag, top.bindings) if tag and is_usual and top.bindings[""] == NATIVE else None

    def build_entry(
        self, element: Element, start: int, end: int, base: str | None
    ) -> AnyEntry | None:
        if entry := self._builder.build(element, base, start, end):
            self._budget.record_entries(start, end)
        else:
            self._budget.add(_TOKENS_PER_DROPPED_ENTRY)
        return entry

    def read(self, token: Token, position: int, end: int) -> None:
        self._elements.position = position
        if isinstance(token, LeafElement):
            self._leaf(token, end)
        elif isinstance(token, TextToken):
            self._text(token)
        elif isinstance(token, EndTag):
            self._end(token.name)
        elif isinstance(token, StartTag):
            self._start(self._elements.open(token, self._stack[-1]), empty=token.empty)
        elif not token.harmless:
            self._stack[-1].element.intact = False
        self._read_to = end

    def take_entries(self) -> list[AnyEntry]:
        taken, self.ready = self.ready, []
        return taken

    def close_truncated(self) -> None:
        """Keep the complete fields of a truncated entry."""
        while entry := self.entry:
            top = self._stack[-1]
            top.element.intact = False
            # A partial date is dropped. A partial URL is passed on, to be reported as lost.
            if top.holds_fields or (
                top.element.tag in ("loc", "link") and self._stack[-2] is entry
            ):
                self._close()
            else:
                del self._stack[-1], self._names[-1]

    def _repair(self, code: str, message: str) -> None:
        self._reporter.repair(code, message, self._elements.position)

    def _leaf(self, token: LeafElement, end: int) -> None:
        top, tags = self._stack[-1], self._tags
        node = self._elements.open(token.start, top)
        tag = node.element.tag
        is_new_field = top is self.entry and tag in tags.fields and tag not in self._entry_fields
        if is_new_field and len(self._stack) <= self._max_depth:
            # There is nothing to repair, so the stack can be skipped.
            self._elements.add_text(node, token.text)
            node.element.text = node.text()
            self._keep(node, top)
        else:
            self._start(node, empty=False)
            self._text(token.text)
            self._read_to = end
            self._end(node.name)

    def _start(self, node: OpenElement, *, empty: bool) -> None:
        tag = node.element.tag
        if tag in self._tags.roots and not (self._feed and self.entry):
            self._start_root(node)
        elif self.entry:
            self._start_in_entry(node, self.entry)
        elif tag in self._tags.entries:
            self._start_entry(node)
        elif self.depth:
            self._start_between_entries(node)
        else:
            self._report_trailing_junk()
            return
        if empty or tag in VOID:
            self._close()

    def _start_root(self, node: OpenElement) -> None:
        if self.entry:
            message = "a new document starts in the middle of an entry"
            self._reporter.loss("cut-short", message, self._elements.position)
            self.close_truncated()
        elif self._root:
            self._repair("extra-root", f"continued into another <{node.element.tag}>")
        # Roots do not nest, so that a file that is appended to every day stays within the depth.
        del self._stack[1:], self._names[1:]
        node.element.attributes.clear()  # They are in its bindings, and would take memory for good.
        self._push(node)
        self._root, self._stack[0].bindings = node.element.tag, node.bindings

    def _start_between_entries(self, node: OpenElement) -> None:
        top, tag = self._stack[-1], ENTRY_OF_ROOT.get(self._root)
        is_extension = ":" in top.element.tag or top.element.tag == "image"
        if node.element.tag == "loc" and tag and not is_extension:
            self._repair("misplaced-tag", f"read a <loc> that has no <{tag}> around it")
            self._start_entry(top.implied(tag, tag))
        self._push(node)

    def _start_entry(self, node: OpenElement) -> None:
        tag = node.element.tag
        if not self.depth:
            self._repair("misplaced-tag", f"read a <{tag}> that is outside any root")
        elif ENTRY_OF_ROOT.get(self._root, tag) != tag:
            self._repair("misplaced-tag", f"read a <{tag}> that is inside a <{self._root}>")
        node.holds_fields = True
        self._push(node)
        self.entry, self._entry_depth, self._entry_position = (
            node,
            self.depth,
            self._elements.position,
        )
        self._entry_fields, self._entry_remaining = set(), _MAX_ENTRY_SIZE

    def _start_next_entry(self, node: OpenElement) -> None:
        self._repair("unclosed-tag", f"{quote(self._names[self._entry_depth])} is never closed")
        self.close_truncated()
        self._start_entry(node)

    def _start_in_entry(self, node: OpenElement, entry: OpenElement) -> None:
        top, tag, tags = self._stack[-1], node.element.tag, self._tags
        if tag in tags.entries and (top is entry or self._feed):
            self._start_next_entry(node)
            return
        if tag == "loc" and top is not entry and top.element.tag in tags.entries:
            # Only now is it clear that this was the next entry, not an extension's own <url>.
            del self._stack[-1], self._names[-1]
            self._start_next_entry(top)
        elif tag in tags.blocks:
            self._close_down_to(self._entry_depth)
        elif not top.holds_fields and self._was_left_open(top, tag):
            self._close_down_to(self.depth - 1)
        top = self._stack[-1]
        if tag == "loc" and top is self.entry and tag in self._entry_fields:
            self._repair("several-locs", f"one <{top.element.tag}> has more than one <loc>")
            self._close()
            self._start_entry(top.implied(top.name, top.element.tag))
        node.holds_fields = top.holds_fields and (top.element.tag, tag) in tags.groups
        self._push(node)

    def _was_left_open(self, node: OpenElement, next_tag: str) -> bool:
        """Whether an element that holds a value must have ended before this tag."""
        tag, fields = node.element.tag, self._tags.fields
        holds_only_text = bool(node.parts) and node.element.intact and not self._feed
        if next_tag in fields or (self._feed and next_tag == "description"):
            return tag in fields or tag == "xhtml:link" or holds_only_text
        return holds_only_text and next_tag.startswith(("image:", "video:", "news:"))

    def _push(self, node: OpenElement) -> None:
        if len(self._stack) > self._max_depth:
            message = f"stopped at the limit of {self._max_depth:,} nested elements"
            self._reporter.truncate("too-deep", message, self._elements.position)
            raise StopReading
        self._stack.append(node)
        self._names.append(node.name)

    def _end(self, name: str) -> None:
        names = self._names
        if name == names[-1]:
            self._close()
        elif name in names:
            self._close_down_to(len(names) - 1 - names[::-1].index(name))
            self._close()
        elif self.depth and name not in VOID:
            self._repair("stray-end-tag", f"the end tag of {quote(name)} closes nothing")
            if self.entry and self._stack[-1].element.tag in self._tags.fields:  # It is misspelt.
                self._close_down_to(self.depth - 1)
        elif not self.depth and name != self._root:
            self._report_trailing_junk()

    def _close_down_to(self, depth: int) -> None:
        while self.depth > depth:
            top = self._stack[-1]
            self._repair("unclosed-tag", f"{quote(top.name)} is never closed")
            # Without an end tag, a URL is kept only if its end is unambiguous.
            if AMBIGUOUS_END.search(top.text()):
                top.element.intact = False
            self._close()
            if self.entry and top.holds_fields:
                self._reclaim_fields(top.element, self.entry.element)

    def _reclaim_fields(self, unclosed: Element, entry: Element) -> None:
        """Move the entry's own fields out of an unclosed extension."""
        for tag in self._tags.fields - self._entry_fields:
            if field := unclosed.find(tag):
                unclosed.children.remove(field)
                entry.children.append(field)
                self._entry_fields.add(tag)

    def _close(self) -> None:
        node = self._stack.pop()
        self._names.pop()
        if self.entry is None:
            return
        parent = self._stack[-1]
        node.element.text = node.text()
        if node is self.entry:
            self.entry = None
            start, end = self._entry_position, self._read_to
            if entry := self.build_entry(node.element, start, end, node.base):
                self.ready.append(entry)
        elif parent.holds_fields:
            self._keep(node, parent)
        else:
            # Markup inside a value does no harm to a title, but it spoils a URL.
            parent.element.intact = False
            self._elements.append(parent, "".join(node.parts))

    def _keep(self, node: OpenElement, parent: OpenElement) -> None:
        element = node.element
        is_field = parent is self.entry and element.tag in self._tags.fields
        if is_field and element.tag not in self._entry_fields:
            self._entry_fields.add(element.tag)
        elif self._entry_remaining < 0:
            return
        else:
            self._entry_remaining -= _OVERHEAD + len(element.tag) + node.size
            for name, value in element.attributes.items():
                self._entry_remaining -= _OVERHEAD + len(name) + len(value)
            if self._entry_remaining < 0:
                self._repair("entry-too-large", "ignored the rest of an entry's extensions")
        parent.element.children.append(element)

    def _text(self, token: TextToken) -> None:
        top = self._stack[-1]
        if not top.parts and not token.text.strip(PADDING):
            return
        if self.entry:
            self._elements.add_text(top, token)
        elif not self.depth:
            self._report_trailing_junk()
        elif not self._feed and ":" not in top.element.tag:
            message = f"skipped text outside any entry: {quote(token.text.strip(PADDING))}"
            lossy = bool(_STRAY_URL.search(token.text))
            self._reporter.report("stray-text", message, self._elements.position, lossy=lossy)

    def _report_trailing_junk(self) -> None:
        if not self._saw_trailing_junk:
            self._saw_trailing_junk = True
            self._repair("junk-after-root", "ignored what follows the root")
