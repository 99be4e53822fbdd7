"""XML to entries: by the fast path where it can, and token by token where it cannot."""

from collections.abc import Iterable, Iterator

from sitecomb.sitemap import regular
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.entry import Entry
from sitecomb.sitemap.namespaces import Bindings
from sitecomb.sitemap.preamble import Preamble
from sitecomb.sitemap.progress import Progress
from sitecomb.sitemap.reporting import Halt, Reporter
from sitecomb.sitemap.scanner import Scanner, Start, Text
from sitecomb.sitemap.settings import Format, Settings
from sitecomb.sitemap.tree import TreeBuilder
from sitecomb.sitemap.vocabulary import ENTRY_OF_ROOT


class XmlReader:
    def __init__(
        self, decoder: Decoder, head: str, position: int, settings: Settings, reporter: Reporter
    ) -> None:
        self.format: Format | None = None
        self.ended = False
        self._settings = settings
        self._reporter = reporter
        self._progress = Progress(reporter)
        self._scanner = Scanner(decoder, head, position, reporter, self._progress)
        self._preamble = Preamble(reporter)
        self._regular = regular.RegularReader(self._scanner, settings)
        self._may_hurry = settings.max_depth > regular.DEPTH
        self._tree: TreeBuilder | None = None

    def runs(self) -> Iterator[Iterable[Entry]]:
        """Read as far as the input goes for now. Each run must be used up before the next."""
        try:
            tree = self._tree = self._tree or self._find_root()
            while tree:
                start = self._scanner.position
                if self._may_hurry and (place := tree.between_entries()):
                    yield self._regular.entries(*place)
                    if self._scanner.position > start:
                        self._progress.note_entries(start, self._scanner.position)
                elif self._may_hurry and (feed_place := tree.between_items()):
                    yield from self._items(tree, *feed_place)
                if self._regular.starved:
                    return
                if not self._step(tree):
                    break
                yield tree.take_entries()
            self.ended = self._scanner.final
        except Halt:
            self.ended = True
        if self.ended and (tree := self._tree) and tree.depth:
            message = "the file is cut short: it ends before its root does"
            self._reporter.cut("cut-short", message, self._scanner.position)
            tree.abandon()
            yield tree.take_entries()

    def _items(self, tree: TreeBuilder, tag: str, bindings: Bindings) -> Iterator[list[Entry]]:
        for item, start, end in self._regular.items(tag, bindings):
            self._progress.check(start, 1 + len(item.children))
            if entry := tree.harvest(item, start, end, tree.base):
                yield [entry]

    def _step(self, tree: TreeBuilder) -> bool:
        """Read up to the next entry that is ready or that may start. False if input ran out."""
        scanner = self._scanner
        while True:
            position = scanner.position
            if token := scanner.next():
                tree.read(token, position, scanner.position)
                if tree.ready:
                    return True
                # After mere text, the fast path would only refuse the same entry again.
                if not (tree.entry or isinstance(token, Text)) and self._regular.may_go_on():
                    return True
            elif not scanner.refill():
                return False

    def _find_root(self) -> TreeBuilder | None:
        scanner, preamble = self._scanner, self._preamble
        while True:
            position = scanner.position
            if token := scanner.next():
                if known := preamble.read(token, position):
                    self.format, scanner.quiet = known, False
                    tree = TreeBuilder(
                        known, self._settings, self._reporter, self._progress, preamble.has_dtd
                    )
                    if isinstance(token, Start) and token.name == "loc":
                        tree.read(Start(ENTRY_OF_ROOT[known], "", empty=False), position, position)
                    tree.read(token, position, scanner.position)
                    return tree
            elif not scanner.refill():
                break
        # What was cut before its root may yet have been a sitemap.
        if scanner.final and (preamble.is_page or not self._reporter.was_cut):
            raise preamble.refusal()
        return None
