"""The stages joined up, from bytes to the entries that were asked for."""

from collections.abc import Iterator
from itertools import chain

from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.compression import Unpacker
from sitecomb.sitemap.entry import Entry
from sitecomb.sitemap.progress import Progress
from sitecomb.sitemap.references import PADDING
from sitecomb.sitemap.reporting import Halt, Reporter
from sitecomb.sitemap.settings import Format, Settings
from sitecomb.sitemap.sniffing import Sniffer, not_a_sitemap
from sitecomb.sitemap.sources import Inlet
from sitecomb.sitemap.textlist import TextReader
from sitecomb.sitemap.xmlreader import XmlReader


class Pipeline:
    def __init__(self, inlet: Inlet, settings: Settings, reporter: Reporter) -> None:
        self.done = False
        self._inlet = inlet
        self._settings = settings
        self._reporter = reporter
        self.unpacker = Unpacker(inlet, settings.max_bytes, reporter)
        self._decoder = Decoder(self.unpacker, inlet, reporter)
        self._reader: TextReader | XmlReader | None = None
        self._sniffer = Sniffer(settings.base_url)
        self._head = ""  # Held until it shows which reader is needed.
        self._position = 0
        self._room = settings.max_entries

    @property
    def format(self) -> Format | None:
        return self._reader.format if self._reader else None

    def entries(self) -> Iterator[Entry]:
        """Read as far as the inlet goes for now."""
        try:
            reader = self._reader = self._reader or self._choose_reader()
            if reader is None:
                return
            found: Iterator[Entry] = chain.from_iterable(reader.runs())
            if only := self._settings.only:
                found = (entry for entry in found if entry.kind == only)
            room = self._room
            for entry in found:
                if (room := room - 1) < 0:
                    message = f"stopped at the limit of {self._settings.max_entries:,} entries"
                    self._reporter.loss("too-many-entries", message)
                    break
                yield entry
        finally:
            self._inlet.close()
        self._room, self.done = room, reader.ended or room < 0
        if self.done:
            self._reporter.sum_up()

    def _choose_reader(self) -> TextReader | XmlReader | None:
        decoder, settings = self._decoder, self._settings
        while (text := decoder.read()) or (decoder.ended and self._head):
            head = (self._head + text).lstrip(PADDING)
            self._position += len(self._head) + len(text) - len(head)
            self._head = head
            try:
                Progress(self._reporter).check(self._position)
            except Halt:
                self.done = True
                return None
            if head and (kind := self._sniffer.sniff(head, final=decoder.ended)):
                self._head = ""
                reader = TextReader if kind == "text" else XmlReader
                return reader(decoder, head, self._position, settings, self._reporter)
        self.done = decoder.ended
        if self.done and not self._reporter.was_cut:
            raise not_a_sitemap("empty")
        return None
