"""The store that the operator names with `--db`. What it holds is never requested."""

import asyncio
import dataclasses
import functools
from collections.abc import AsyncGenerator, Callable
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from sitecomb.api.markdown import MarkdownReader
from sitecomb.content.document import Document, Extra, parse_document
from sitecomb.content.sections import Written
from sitecomb.core.compression import decompress
from sitecomb.core.urls import path_of
from sitecomb.core.words import key_terms
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import section_of
from sitecomb.options.content import ContentOptions
from sitecomb.pages.workers import Workers
from sitecomb.sitemap import UrlEntry
from sitecomb.store import fulltext, lookup
from sitecomb.store.connect import ReadOnlyStore
from sitecomb.store.database import Connection
from sitecomb.store.pages import stored_body
from sitecomb.store.rows import StoredBody, StoredPage

T = TypeVar("T")

_LISTED_AT_ONCE = 20_000  # No index has the pages in the order of their URLs, so each batch sorts.


class HeldPage(NamedTuple):
    """A stored page, with the parts of it that were asked for."""

    page: StoredPage
    markdown: Written | None
    body: StoredBody | None

    def parse(self, options: ContentOptions | None, extras: Extra) -> Document:
        """Runs in a worker."""
        state, body = self.page.state, self.body
        assert body is not None
        return parse_document(
            decompress(body.packed),
            state.final_url or state.url,
            options,
            content_type=body.content_type,
            robots_headers=body.robots_tags,
            extras=extras,
            is_rendered=state.engine == "cdp",
        )


class OperatorStore:
    """Reads the store in a thread, and as it is at that moment, since a crawl may be running."""

    def __init__(self, db: str, workers: Workers) -> None:
        self._store = ReadOnlyStore(db)
        self._markdown = MarkdownReader(workers)

    def close(self) -> None:
        self._store.close()

    async def read(self, query: Callable[[Connection], T]) -> T:
        return await asyncio.to_thread(self._store.read, query)

    async def pages(self, urls: list[str], *, markdown: bool, body: bool) -> list[HeldPage]:
        """Those of them that it holds."""

        def query(connection: Connection) -> list[HeldPage]:
            found = list(filter(None, (lookup.page_at(connection, url) for url in urls)))
            texts = self._markdown.read(connection, found) if markdown else [None] * len(found)
            return [
                HeldPage(
                    page, text, stored_body(connection, site, page.state.key) if body else None
                )
                for (site, page), text in zip(found, texts, strict=True)
            ]

        return await self.read(query)

    async def section(self, seed: SeedUrl) -> "StoredSection | None":
        """None if it holds no page of the site or section that the URL stands for."""
        folder = section_of(path_of(seed.url))
        wanted = lookup.in_section(seed.origin, folder)
        size = await self.read(lambda connection: lookup.count_pages(connection, wanted))
        return StoredSection(self, seed, folder, size) if size else None


@dataclasses.dataclass
class StoredSection:
    """The stored pages of a site, or of a folder in it."""

    store: OperatorStore
    seed: SeedUrl
    folder: str
    size: int

    @property
    def note(self) -> str:
        return (
            f"This is from the server's store, which holds {self.size:,} pages here."
            " A page or section that it lacks is read from the site, if you give its url."
        )

    async def entries(self) -> AsyncGenerator[list[UrlEntry]]:
        wanted = lookup.in_section(self.seed.origin, self.folder)
        batch = functools.partial(lookup.list_pages, wanted=wanted, limit=_LISTED_AT_ONCE)
        after = ""
        while rows := await self.store.read(functools.partial(batch, after=after)):
            yield [
                UrlEntry(url, raw_lastmod=None if at is None else iso_time(at), sitemap=sitemap)
                for url, at, sitemap in rows
            ]
            after = rows[-1].url

    async def matching(self, query: str, limit: int) -> list[str]:
        """The URLs of the pages that the store's index ranks best for any word of the query."""
        words, ngrams = key_terms(query)
        wanted, terms = lookup.in_section(self.seed.origin, self.folder), [*words, *ngrams]
        return await self.store.read(lambda c: fulltext.best_urls(c, terms, wanted, limit))


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
