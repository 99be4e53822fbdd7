"""The two ways in: `entries` pulls from a source, and `SitemapParser` is pushed bytes."""

from collections.abc import Iterator
from itertools import islice

from sitecomb.core.errors import OptionsError, SitecombError
from sitecomb.sitemap.entry import Entry
from sitecomb.sitemap.pipeline import Pipeline
from sitecomb.sitemap.reporting import ProblemHandler, Reporter
from sitecomb.sitemap.settings import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_ENTRIES,
    MAX_URL_LENGTH,
    Format,
    Kind,
    Settings,
)
from sitecomb.sitemap.sources import Inlet, Source, inlet_for

_BATCH = 1000


def entries(
    source: Source,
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
) -> Iterator[Entry]:
    """Read the entries of a sitemap, a sitemap index, a URL list or a feed, lazily.

    Args:
        source: The document as `bytes` or `str`, a path object, or anything with `read`.
        base_url: Where the document came from. Relative locs are resolved against it.
        scope: The directory, or the sitemap's URL, under which a loc must lie to be valid.
        only: `"url"` for pages alone, or `"sitemap"` for child sitemaps alone.
        strict: Raise `SitemapError` at the first problem, instead of reading on.
        on_problem: Is given each `Problem`. Without it, a lossy one is a `SitemapWarning`.
        max_bytes: Stop after this many bytes, counted after decompression.
        max_entries: Stop after this many entries.
        max_url_length: Drop an entry whose URL has more characters than this.
        max_depth: Stop where elements are nested deeper than this.

    Raises:
        OptionsError: An argument cannot be used. This is raised at the call.
        NotASitemap: The document is something else.
    """
    settings = Settings(base_url, scope, only, max_bytes, max_entries, max_url_length, max_depth)
    return Pipeline(inlet_for(source), settings, Reporter(base_url, on_problem, strict)).entries()


class SitemapParser:
    """Parses a document that arrives in pieces. It does no I/O.

    The keywords are those of `entries`, and `charset`: the one that the HTTP header named, which
    is taken as a hint.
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
        self._inlet = Inlet(charset)
        self._pipeline = Pipeline(
            self._inlet,
            Settings(base_url, scope, only, max_bytes, max_entries, max_url_length, max_depth),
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
        return self._pipeline.unpacker.bytes_read

    def feed(self, data: bytes | bytearray | memoryview) -> list[Entry]:
        """Take the next bytes, and return the entries that they complete.

        If an error follows some entries, they are returned, and the next call raises it.
        """
        if not isinstance(data, bytes | bytearray | memoryview):
            raise OptionsError(f"feed() takes bytes, not {type(data).__name__}")
        found = self._read(data, last=False)
        if self._error and not found:
            raise self._error
        return found

    def close(self) -> list[Entry]:
        """End the document, and return its last entries."""
        found = self._read(b"", last=True)
        if self._error:
            raise self._error
        return found

    def _read(self, data: bytes | bytearray | memoryview, *, last: bool) -> list[Entry]:
        found: list[Entry] = []
        if not self.done:
            self._inlet.put(data, last=last)
            found += self._until_error()
        return found

    def _until_error(self) -> Iterator[Entry]:
        try:
            yield from self._pipeline.entries()
        except SitecombError as error:
            self._error = error


class BatchParser(SitemapParser):
    """For bytes from anyone: a few kilobytes of gzip may hold more entries than fit in memory."""

    def batches(self, data: bytes) -> Iterator[list[Entry]]:
        """As `feed`, a few entries at a time. Use them up before feeding more."""
        if self.done:
            return
        self._inlet.put(data)
        found = self._until_error()
        while batch := list(islice(found, _BATCH)):
            yield batch
        if self._error:
            raise self._error
