"""Finds the root, then reads entries by the fast path or, where that fails, token by token."""

from collections.abc import Iterable, Iterator
from itertools import islice

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.elements import PADDING, read_attributes
from sitecomb.sitemap.entry import AnyEntry
from sitecomb.sitemap.limits import Format, ParserSettings, WorkBudget
from sitecomb.sitemap.reporting import Reporter, StopReading, not_a_sitemap, quote
from sitecomb.sitemap.xml import fastpath, namespaces
from sitecomb.sitemap.xml.namespaces import ENTRY_OF_ROOT, FORMAT_OF_ROOT, Bindings
from sitecomb.sitemap.xml.templates import TemplateReader
from sitecomb.sitemap.xml.tokenizer import Comment, EndTag, StartTag, TextToken, Token, Tokenizer
from sitecomb.sitemap.xml.tree import Place, TreeBuilder

# A script may print a warning for every row before it prints the sitemap. A page that says it is
# HTML gets a lower limit, but not zero: frameworks wrap a sitemap in the site's layout.
_MAX_JUNK = 1_048_576
_MAX_HTML = 32_768
_PAGE_TAGS = frozenset(("html", "head", "body", "meta", "title", "script"))
_FRAGMENT_TAGS = frozenset(("br", "b", "div", "h1", "h2", "p", "pre", "span", "table", "center"))
# In an HTML page, a root inside one of these is only an example.
_QUOTING_TAGS = frozenset(("script", "style", "textarea", "pre", "code", "xmp", "template"))


class XmlReader:
    """Turns XML text into entries, switching between the fast path and the general one."""

    def __init__(
        self,
        decoder: Decoder,
        head: str,
        position: int,
        settings: ParserSettings,
        reporter: Reporter,
    ) -> None:
        self.format: Format | None = None
        self.ended = False
        self._settings = settings
        self._reporter = reporter
        self._budget = WorkBudget(reporter)
        self._tokenizer = Tokenizer(decoder, head, position, reporter, self._budget)
        self._root_finder = RootFinder(reporter)
        self._fast_path = fastpath.FastPath(self._tokenizer, settings)
        self._templates = TemplateReader(self._tokenizer, settings, reporter, self._budget)
        self._use_fast_path = settings.max_depth > fastpath.DEPTH
        self._tree: TreeBuilder | None = None

    def runs(self) -> Iterator[Iterable[AnyEntry]]:
        """Read the input that is available. Consume each run before asking for the next."""
        try:
            tree = self._tree = self._tree or self._find_root()
            while tree:
                if self._use_fast_path and (place := tree.between_entries()):
                    yield from self._entries(tree, place)
                elif self._use_fast_path and (feed_place := tree.between_items()):
                    yield from self._items(tree, *feed_place)
                if self._fast_path.needs_input:
                    return
                if not self._step(tree):
                    break
                yield tree.take_entries()
            self.ended = self._tokenizer.final
        except StopReading:
            self.ended = True
        if self.ended and (tree := self._tree) and tree.depth:
            message = "the file is cut short: it ends before its root does"
            self._reporter.truncate("cut-short", message, self._tokenizer.position)
            tree.close_truncated()
            yield tree.take_entries()

    def _entries(self, tree: TreeBuilder, place: Place) -> Iterator[Iterable[AnyEntry]]:
        tokenizer = self._tokenizer
        while True:
            start = tokenizer.position
            yield self._fast_path.entries(place.prefix, place.tag, place.bindings)
            if (stop := tokenizer.position) > start:
                self._budget.record_entries(start, stop)
            if self._fast_path.needs_input:
                return
            # After sound entries, the next but one is probably sound too.
            yield from islice(self._templates.runs(tree, place), 1 if stop > start else None)
            if tokenizer.position == stop:
                return

    def _items(self, tree: TreeBuilder, tag: str, bindings: Bindings) -> Iterator[list[AnyEntry]]:
        for item, start, end in self._fast_path.items(tag, bindings):
            self._budget.check(start, 1 + len(item.children))
            if entry := tree.build_entry(item, start, end, tree.base):
                yield [entry]

    def _step(self, tree: TreeBuilder) -> bool:
        """Read up to the next entry that is ready or that may start. False if input ran out."""
        tokenizer = self._tokenizer
        while True:
            position = tokenizer.position
            if token := tokenizer.next():
                tree.read(token, position, tokenizer.position)
                if tree.ready:
                    return True
                # After plain text, the fast path would reject the same entry again.
                if (
                    not (tree.entry or isinstance(token, TextToken))
                    and self._fast_path.may_be_at_entry()
                ):
                    return True
            elif not tokenizer.refill():
                return False

    def _find_root(self) -> TreeBuilder | None:
        tokenizer, finder = self._tokenizer, self._root_finder
        while True:
            position = tokenizer.position
            if token := tokenizer.next():
                if known := finder.read(token, position):
                    self.format, tokenizer.quiet = known, False
                    tree = TreeBuilder(
                        known, self._settings, self._reporter, self._budget, finder.has_dtd
                    )
                    if isinstance(token, StartTag) and token.name == "loc":
                        tree.read(
                            StartTag(ENTRY_OF_ROOT[known], "", empty=False), position, position
                        )
                    tree.read(token, position, tokenizer.position)
                    return tree
            elif not tokenizer.refill():
                break
        # A document that was truncated before its root may still be a sitemap.
        if tokenizer.final and (finder.is_page or not self._reporter.truncated):
            raise finder.error()
        return None


class RootFinder:
    """Skips declarations and junk before the root, and says what a document without one is."""

    def __init__(self, reporter: Reporter) -> None:
        self.has_dtd = False
        self._reporter = reporter
        self._junk_position: int | None = None
        self._first_tag = ""
        self._first_text = ""
        self.is_page = False
        self._quoted_by = ""
        self._last_tag = ""

    def read(self, token: Token, position: int) -> Format | None:
        """The document's format, if this token is its root or the loc of a rootless entry."""
        if isinstance(token, StartTag):
            if not self._quoted_by and (known := self._format_of(token)):
                if self._junk_position is not None:
                    message = f"skipped what comes before <{token.name}>"
                    self._reporter.repair("junk-before-root", message, self._junk_position)
                return known
            if known := self._format_without_root(token):
                return known
            self._note_tag(token)
            self._note_junk(position)
        elif isinstance(token, EndTag):
            if token.name == self._quoted_by:
                self._quoted_by = ""
            self._note_junk(position)
        elif isinstance(token, Comment):
            opening = token.opening.lower().split()
            self.is_page |= opening[0] == "<!doctype" and "html" in opening[-1]
            self.has_dtd |= opening[0] in ("<!doctype", "<!entity") and not self.is_page
        elif isinstance(token, TextToken) and (
            text := token.text.strip(PADDING + "]>" * self.has_dtd)
        ):
            self._first_text = self._first_text or text[:100]
            self._note_junk(position)
        return None

    def error(self) -> NotASitemap:
        """The error for a document that has no root."""
        if self.is_page or self._first_tag in _FRAGMENT_TAGS:
            return not_a_sitemap("an HTML page")
        if any(character < "\t" or "\r" < character < " " for character in self._first_text):
            return not_a_sitemap("binary data")
        if self._first_tag:
            return not_a_sitemap(f"XML whose root is {quote(self._first_tag)}")
        if self._first_text:
            return not_a_sitemap(f"text that is not a list of URLs: {quote(self._first_text)}")
        return not_a_sitemap("XML with no root element")

    def _format_of(self, tag: StartTag) -> Format | None:
        name = tag.name.rpartition(":")[2]
        known = FORMAT_OF_ROOT.get(name)
        if known in ("rss", "atom") and (name == "rdf" or self.is_page):
            # RDF has many uses, and a page may have a component called <feed>.
            attributes = read_attributes(tag.attributes)
            declared = map(namespaces.identify, namespaces.declared(attributes).values())
            if known not in declared and "version" not in attributes:
                return None
        return known

    def _format_without_root(self, tag: StartTag) -> Format | None:
        if tag.name == "loc" and not self.is_page:
            for root, entry in ENTRY_OF_ROOT.items():
                if self._last_tag == entry:
                    return FORMAT_OF_ROOT[root]
        return None

    def _note_tag(self, tag: StartTag) -> None:
        self._last_tag = tag.name
        self._first_tag = self._first_tag or tag.name
        self.is_page |= tag.name == "html" or self._first_tag in _PAGE_TAGS
        if self.is_page and tag.name in _QUOTING_TAGS and not tag.empty:
            self._quoted_by = self._quoted_by or tag.name

    def _note_junk(self, position: int) -> None:
        if self._junk_position is None:
            self._junk_position = position
        if position - self._junk_position > (_MAX_HTML if self.is_page else _MAX_JUNK):
            raise self.error()
