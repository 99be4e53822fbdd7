"""XML to entries: by the fast path where it can, and token by token where it cannot."""

from collections.abc import Iterator

from sitecomb.sitemap import regular
from sitecomb.sitemap.entry import Entry
from sitecomb.sitemap.preamble import Preamble
from sitecomb.sitemap.reporting import Reporter
from sitecomb.sitemap.scanner import Scanner, Token
from sitecomb.sitemap.settings import Format, Settings
from sitecomb.sitemap.tree import TreeBuilder


class XmlReader:
    def __init__(self, settings: Settings, reporter: Reporter, position: int) -> None:
        self.format: Format | None = None
        self._settings = settings
        self._reporter = reporter
        self._scanner = Scanner(reporter, position)
        self._preamble = Preamble(reporter)
        self._regular = regular.RegularReader(self._scanner, settings)
        self._tree: TreeBuilder | None = None

    def feed(self, text: str) -> Iterator[Entry]:
        scanner = self._scanner
        if not scanner.add(text):
            return
        tree = self._tree or self._find_root()
        while tree:
            if (place := tree.between_entries) and self._may_hurry(tree):
                yield from self._regular.run(*place)
                if self._regular.stalled:
                    break
            position = scanner.position
            if (token := scanner.next()) is None:
                break
            tree.read(token, position)
            while tree.ready:
                yield tree.ready.pop(0)
        scanner.release()

    def close(self, *, cut: bool) -> Iterator[Entry]:
        """Read what was held back. `cut` says that the end was already reported as too early."""
        self._scanner.final = True
        yield from self.feed("")
        tree = self._tree
        if tree is None:
            if not cut or self._preamble.is_page:
                raise self._preamble.refusal()
        elif tree.depth:
            if not cut:
                message = "the file is cut short: it ends before its root does"
                self._reporter.loss("cut-short", message, self._scanner.position)
            yield from self.abandon()

    def abandon(self) -> Iterator[Entry]:
        if self._tree:
            self._tree.abandon()
            yield from self._tree.ready

    def _may_hurry(self, tree: TreeBuilder) -> bool:
        return not self._reporter.garbled and tree.depth + regular.DEPTH <= self._settings.max_depth

    def _find_root(self) -> TreeBuilder | None:
        scanner = self._scanner
        position = scanner.position
        token: Token | None
        while (token := scanner.next()) is not None:
            if known := self._preamble.read(token, position):
                self.format, scanner.quiet = known, False
                dtd = self._preamble.has_dtd
                self._tree = TreeBuilder(known, self._settings, self._reporter, dtd)
                self._tree.read(token, position)
                break
            position = scanner.position
        return self._tree
