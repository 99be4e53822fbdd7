"""The parser's interfaces: `entries` reads from a source, and `SitemapParser` is fed bytes."""

from collections.abc import Iterator
from itertools import chain, islice

from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.elements import PADDING
from sitecomb.sitemap.entry import AnyEntry
from sitecomb.sitemap.limits import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_ENTRIES,
    MAX_URL_LENGTH,
    Format,
    Kind,
    ParserSettings,
    WorkBudget,
)
from sitecomb.sitemap.llms_txt import LlmsTxtReader
from sitecomb.sitemap.reporting import ProblemHandler, Reporter, StopReading, not_a_sitemap
from sitecomb.sitemap.sources import ByteSource, Gunzip, SitemapSource, open_source
from sitecomb.sitemap.url_list import FormatSniffer, UrlListReader
from sitecomb.sitemap.xml.reader import XmlReader

_BATCH = 1000
_READERS: dict[str, type[UrlListReader | XmlReader]] = {
    "text": UrlListReader,
    "llms": LlmsTxtReader,
    "xml": XmlReader,
}


def entries(
    source: SitemapSource,
    *,
    base_url: str | None = None,
    scope: str | None = None,
    only: Kind | None = None,
    strict: bool = False,
    on_problem: ProblemHandler | None = None,
    max_bytes: int = MAX_BYTES,
    max_entries: int = MAX_ENTRIES,
    max_url_length: int = MAX_URL_LENGTH,
    max_depth: int = MAX_DEPTH,
) -> Iterator[AnyEntry]:
    """Read the entries of a sitemap, a sitemap index, a URL list, an llms.txt or a feed.

    Args:
        source: The document as `bytes` or `str`, a path object, or anything with `read`.
        base_url: Where the document came from. Relative locs are resolved against it.
        scope: The directory, or the sitemap's URL, under which a loc must lie to be valid.
        only: `"url"` for pages alone, or `"sitemap"` for child sitemaps alone.
        strict: Raise `SitemapError` at the first problem, instead of reading on.
        on_problem: Called with each `Problem`. Without it, a lossy one is a `SitemapWarning`.
        max_bytes: Stop after this many bytes, counted after decompression.
        max_entries: Stop after this many entries.
        max_url_length: Drop an entry whose URL has more characters than this.
        max_depth: Stop where elements are nested deeper than this.

    Raises:
        OptionsError: An argument cannot be used. This is raised at the call.
        NotASitemap: The document is something else.
    """
    settings = ParserSettings(
        base_url, scope, only, max_bytes, max_entries, max_url_length, max_depth
    )
    return Pipeline(open_source(source), settings, Reporter(base_url, on_problem, strict)).entries()


class SitemapParser:
    """Parses a document that arrives in pieces. It does no I/O.

    The keywords are those of `entries`, and `charset`: the one in the HTTP header, which is
    used as a hint.
    """

    def __init__(
        self,
        *,
        base_url: str | None = None,
        scope: str | None = None,
        only: Kind | None = None,
        strict: bool = False,
        on_problem: ProblemHandler | None = None,
        max_bytes: int = MAX_BYTES,
        max_entries: int = MAX_ENTRIES,
        max_url_length: int = MAX_URL_LENGTH,
        max_depth: int = MAX_DEPTH,
        charset: str | None = None,
    ) -> None:
        if charset is not None and not isinstance(charset, str):
            raise OptionsError(f"charset must be a string, not {charset!r}")
        self._source = ByteSource(charset)
        self._pipeline = Pipeline(
            self._source,
            ParserSettings(
                base_url, scope, only, max_bytes, max_entries, max_url_length, max_depth
            ),
            Reporter(base_url, on_problem, strict),
        )
        self._error: SitecombError | None = None

    @property
    def done(self) -> bool:
        """Whether reading has ended, so that more bytes would be ignored. Still call `close`."""
        return self._pipeline.done or self._error is not None

    @property
    def format(self) -> Format | None:
        """What the document is, once that is known."""
        return self._pipeline.format

    @property
    def bytes_read(self) -> int:
        """How many bytes have been read so far, counted after decompression."""
        return self._pipeline.gunzip.bytes_read

    def feed(self, data: bytes | bytearray | memoryview) -> list[AnyEntry]:
        """Take the next bytes, and return the entries that they complete.

        If an error follows some entries, they are returned, and the next call raises it.
        """
        if not isinstance(data, bytes | bytearray | memoryview):
            raise OptionsError(f"feed() takes bytes, not {type(data).__name__}")
        found = self._read(data, last=False)
        if self._error and not found:
            raise self._error
        return found

    def close(self) -> list[AnyEntry]:
        """End the document, and return its last entries."""
        found = self._read(b"", last=True)
        if self._error:
            raise self._error
        return found

    def _read(self, data: bytes | bytearray | memoryview, *, last: bool) -> list[AnyEntry]:
        found: list[AnyEntry] = []
        if not self.done:
            self._source.put(data, last=last)
            found += self._until_error()
        return found

    def _until_error(self) -> Iterator[AnyEntry]:
        try:
            yield from self._pipeline.entries()
        except SitecombError as error:
            self._error = error


class BatchParser(SitemapParser):
    """For untrusted input, where a few kilobytes of gzip can hold too many entries for memory."""

    def batches(self, data: bytes) -> Iterator[list[AnyEntry]]:
        """Like `feed`, but in small batches. Consume them all before feeding more."""
        if self.done:
            return
        self._source.put(data)
        found = self._until_error()
        while batch := list(islice(found, _BATCH)):
            yield batch
        if self._error:
            raise self._error


class Pipeline:
    """Connects the stages from bytes to entries, and applies `only` and `max_entries`."""

    def __init__(self, source: ByteSource, settings: ParserSettings, reporter: Reporter) -> None:
        self.done = False
        self._source = source
        self._settings = settings
        self._reporter = reporter
        self.gunzip = Gunzip(source, settings.max_bytes, reporter)
        self._decoder = Decoder(self.gunzip, source, reporter)
        self._reader: UrlListReader | XmlReader | None = None
        self._sniffer: FormatSniffer | None = None
        self._head = ""  # Held until it shows which reader is needed.
        self._position = 0
        self._remaining = settings.max_entries

    @property
    def format(self) -> Format | None:
        return self._reader.format if self._reader else None

    def entries(self) -> Iterator[AnyEntry]:
        """Read the input that is available."""
        try:
            reader = self._reader = self._reader or self._choose_reader()
            if reader is None:
                return
            found: Iterator[AnyEntry] = chain.from_iterable(reader.runs())
            if only := self._settings.only:
                found = (entry for entry in found if entry.kind == only)
            remaining = self._remaining
            for entry in found:
                if (remaining := remaining - 1) < 0:
                    message = f"stopped at the limit of {self._settings.max_entries:,} entries"
                    self._reporter.loss("too-many-entries", message)
                    break
                yield entry
        finally:
            self._source.close()
        self._remaining, self.done = remaining, reader.ended or remaining < 0
        if self.done:
            self._reporter.report_totals()

    def _choose_reader(self) -> UrlListReader | XmlReader | None:
        decoder, settings = self._decoder, self._settings
        sniffer = self._sniffer = self._sniffer or FormatSniffer(settings.base_url)
        while (text := decoder.read()) or (decoder.ended and self._head):
            head = (self._head + text).lstrip(PADDING)
            self._position += len(self._head) + len(text) - len(head)
            self._head = head
            try:
                WorkBudget(self._reporter).check(self._position)
            except StopReading:
                self.done = True
                return None
            if head and (kind := sniffer.sniff(head, final=decoder.ended)):
                self._head, self._sniffer = "", None
                return _READERS[kind](decoder, head, self._position, settings, self._reporter)
        self.done = decoder.ended
        if self.done and not self._reporter.truncated:
            raise not_a_sitemap("empty")
        return None
