"""What a traversal tells its observer about each sitemap."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from sitecomb.core.errors import FetchError
from sitecomb.core.problems import Problem
from sitecomb.sitemap import AnyEntry, UrlEntry
from sitecomb.sitemap.limits import Format

SORT_KEY_BYTES = 4
OPENING_BYTES = 16 * 1024


class Sitemap(msgspec.Struct):
    """A sitemap in the queue of a traversal."""

    url: str
    root: str
    parent: str | None
    sort_key: bytes
    """Its parent's key and then its own number, which sorts depth first."""
    obey_robots: bool
    included: bool
    page: UrlEntry | None = None
    """For one that was listed as a page: what to give if it is a page after all."""

    @property
    def depth(self) -> int:
        """How many indexes lie above it."""
        return len(self.sort_key) // SORT_KEY_BYTES - 1


@dataclass
class SitemapResult:
    """The result of reading one sitemap, filled in as it is read."""

    sitemap: Sitemap
    final_url: str
    format: Format | None = None
    size: int = 0
    """In bytes, after decompression."""
    opening: bytes = b""
    """Its first bytes, as they came."""
    problems: list[Problem] = field(default_factory=list)
    """What the parser reported."""
    error: FetchError | None = None
    is_page: bool = False
    """Whether it was listed as a page, and is one."""


class SitemapBody(Protocol):
    """A sitemap's bytes as they arrive, from a server or a file."""

    final_url: str
    charset: str | None

    @property
    def head(self) -> bytes: ...

    async def begun(self) -> None: ...

    def chunks(self) -> AsyncIterator[bytes]: ...

    def keep_copy(self) -> None: ...

    async def aclose(self) -> None: ...


class Observer:
    """Follows a traversal, sitemap by sitemap. This base class does nothing."""

    def begin(self, result: SitemapResult) -> None:
        """Called again if the download restarts, which cancels the entries that it had given."""

    def on_bytes(self, chunk: bytes) -> None:
        """The sitemap's next bytes as they came, unless they have passed a limit."""

    def on_entries(self, pages: Sequence[UrlEntry], children: Sequence[AnyEntry]) -> None:
        pass

    def end(self, result: SitemapResult) -> None:
        pass
