"""One sitemap's turn in a walk, and how an onlooker can follow it."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from sitecomb.core.errors import FetchError
from sitecomb.core.problems import Problem
from sitecomb.sitemap import AnyEntry, UrlEntry
from sitecomb.sitemap.limits import Format

PLACE_BYTES = 4
OPENING_BYTES = 16 * 1024


class Sitemap(msgspec.Struct):
    """One that has been named."""

    url: str
    root: str
    parent: str | None
    place: bytes
    """Its parent's place and then its own number, which sorts depth first."""
    obey_robots: bool
    included: bool
    page: UrlEntry | None = None
    """For one that was listed as a page: what to give if it is a page after all."""

    @property
    def depth(self) -> int:
        """How many indexes lie above it."""
        return len(self.place) // PLACE_BYTES - 1


@dataclass
class SitemapResult:
    """What came of a sitemap. It fills as the sitemap is read."""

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


class Body(Protocol):
    """A sitemap's bytes on their way, as `Download` gives them."""

    final_url: str
    charset: str | None

    @property
    def head(self) -> bytes: ...

    async def begun(self) -> None: ...

    def chunks(self) -> AsyncIterator[bytes]: ...

    def keep_copy(self) -> None: ...

    async def aclose(self) -> None: ...


class Observer:
    """Is told of every sitemap in turn. This one does nothing."""

    def begin(self, reading: SitemapResult) -> None:
        """Called again if the body starts afresh, which voids the entries that it had given."""

    def on_bytes(self, chunk: bytes) -> None:
        """The sitemap's next bytes as they came, unless they have passed a limit."""

    def see(self, pages: Sequence[UrlEntry], children: Sequence[AnyEntry]) -> None:
        pass

    def end(self, reading: SitemapResult) -> None:
        pass
