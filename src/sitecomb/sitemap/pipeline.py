"""The stages joined up, from bytes to the entries that were asked for."""

from collections.abc import Iterator

from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.compression import Unpacker
from sitecomb.sitemap.entry import Entry
from sitecomb.sitemap.references import PADDING
from sitecomb.sitemap.reporting import Halt, Reporter
from sitecomb.sitemap.settings import Format, Settings
from sitecomb.sitemap.sniffing import not_a_sitemap, sniff
from sitecomb.sitemap.textlist import TextReader
from sitecomb.sitemap.xmlreader import XmlReader


class Pipeline:
    def __init__(self, settings: Settings, reporter: Reporter, charset: str | None = None) -> None:
        self.done = False
        self.decoder = Decoder(charset, reporter)
        self._settings = settings
        self._reporter = reporter
        self._unpacker = Unpacker(settings.max_bytes, reporter)
        self._reader: TextReader | XmlReader | None = None
        self._head = ""  # Held until it shows which reader is needed.
        self._skipped = 0
        self._room = settings.max_entries

    @property
    def format(self) -> Format | None:
        return self._reader.format if self._reader else None

    def feed(self, data: bytes, final: bool = False) -> Iterator[Entry]:
        only = self._settings.only
        try:
            for batch in self._batches(data, final):
                for entry in batch:
                    if only and entry.kind != only:
                        continue
                    if not self._room:
                        limit = self._settings.max_entries
                        raise Halt("too-many-entries", f"stopped at the limit of {limit:,} entries")
                    self._room -= 1
                    yield entry
        except Halt as halt:
            self._stop(halt)
        if final or self.done:
            self.done = True
            self._reporter.sum_up()

    def _stop(self, halt: Halt) -> None:
        self.done = True
        self._reporter.loss(halt.code, str(halt), halt.position)

    def _batches(self, data: bytes, final: bool) -> Iterator[Iterator[Entry]]:
        """What each piece of text yields. Entries pass through fewer generators this way."""
        cut = False
        try:
            for piece in self._unpacker.feed(data, final):
                for text in self.decoder.feed(piece):
                    yield self._read(text)
        except Halt as halt:
            self._stop(halt)
            cut = True
        if final and not cut:
            for text in self.decoder.feed(b"", final=True):
                yield self._read(text)
        if final or cut:
            yield self._read("", final=True)
            if self._reader:
                yield self._reader.close(cut=cut)
            elif not cut:
                raise not_a_sitemap("empty")

    def _read(self, text: str, final: bool = False) -> Iterator[Entry]:
        if self._reader is None:
            head = self._head + text
            text = self._head = head.lstrip(PADDING)
            self._skipped += len(head) - len(text)
            kind = sniff(text, self._settings.base_url, final=final) if text else None
            if kind is None:
                return iter(())
            reader = TextReader if kind == "text" else XmlReader
            self._reader, self._head = reader(self._settings, self._reporter, self._skipped), ""
        return self._reader.feed(text)
