"""Loads pages for a tool call through `PageLoader`, and caches them for later calls."""

import asyncio
import collections
import hashlib
import itertools
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import Self

import msgspec

from sitecomb.content import EXTRACTOR_VERSION
from sitecomb.content.document import Document, Extra
from sitecomb.content.sections import Section
from sitecomb.core.compression import compress, decompress
from sitecomb.core.errors import ExtractError
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import origin_of
from sitecomb.core.usage import Usage
from sitecomb.mcp.sanitize import sanitize, visible, visible_sections
from sitecomb.mcp.sectioned_page import SectionedPage
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.stored import HeldPage
from sitecomb.mcp.tool import FormatArguments, OutputFormat
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response
from sitecomb.options.content import ContentOptions
from sitecomb.options.network import Engine
from sitecomb.pages.loader import Failure, OnRedirect, PageLoader
from sitecomb.store.cache import CacheEntry

_MAX_AHEAD = 24  # Pages that may be loaded, and held in memory, while an earlier one is awaited.


class ContentSpec(msgspec.Struct, frozen=True):
    """How pages are converted. The defaults give the same content as `sitecomb.crawl`."""

    format: OutputFormat = "markdown-clean"
    main_content: bool = True
    links: bool = True
    drop: tuple[str, ...] = ()

    @classmethod
    def from_arguments(cls, arguments: FormatArguments, drop: tuple[str, ...] = ()) -> Self:
        """Like the other settings, `drop` applies only to markdown-clean."""
        if arguments.output_format != "markdown-clean":
            return cls(arguments.output_format, main_content=False, links=False)
        return cls("markdown-clean", arguments.onlyMainContent, arguments.includeLinks, drop)

    def content_options(self) -> ContentOptions:
        return ContentOptions(
            format="text" if self.format == "text" else "markdown",
            main_content=self.main_content,
            links=self.links,
            drop=self.drop,
        )


class PageResult(msgspec.Struct):
    """A page as it is cached, neither sanitized nor filtered; or the failure to load it."""

    url: str
    failure: Failure | None = None
    final_url: str = ""
    title: str = ""
    content: str = ""
    sections: list[Section] = []
    language: str = ""
    usage: Usage = {}
    link_count: int = 0
    link_texts: dict[str, list[str]] | None = None
    """The links that a crawler may follow, with their texts. None if they are not known."""
    has_credential_input: bool = False
    engine: str = "static"
    render_reason: Reason | None = None
    stored_at: float | None = None
    """When it was last downloaded, if it is from the operator's store."""

    @classmethod
    def from_document(cls, url: str, document: Document, *, as_html: bool = False) -> Self:
        as_html &= document.scripts is not None
        return cls(
            url,
            title=document.title,
            content=document.body_html if as_html else document.content,
            sections=[] if as_html else document.sections,
            language=document.language,
            usage=document.metadata.get("usage", {}),
            link_count=document.link_count,
            link_texts=document.link_texts,
            has_credential_input=document.has_credential_input,
        )

    @classmethod
    def from_store(cls, held: HeldPage, parsed: Self | None = None) -> Self:
        """`parsed` is what its body gave. The stored markdown comes before that, if it was read."""
        state, version = held.page.state, held.page.version
        assert version is not None
        page = parsed or cls(state.url, language=version.metadata.get("language", ""))
        if held.markdown:
            page.title, (page.content, page.sections) = version.title, held.markdown
        page.final_url, page.engine = state.final_url or state.url, state.engine or "static"
        page.usage = page.usage | version.metadata.get("usage", {})
        page.stored_at = state.fetched_at or 0
        return page

    @classmethod
    def timed_out(cls, url: str) -> Self:
        return cls(url, Failure(Reason.TIMEOUT, "it did not load within the call's time limit"))

    def sanitized(self) -> tuple[SectionedPage, str]:
        """Its text as a model may see it, and the warning that goes with any part of that."""
        title, text = sanitize(self.title, self.content)
        sections = visible_sections(self.content, self.sections)
        return SectionedPage(self.url, title, text.body, sections), text.warning


class PageSource:
    """Loads the pages of one call, all with the same engine and conversion."""

    def __init__(
        self,
        call: ToolCall,
        fetcher: Fetcher,
        spec: ContentSpec,
        engine: Engine,
        on_redirect: OnRedirect | None = None,
        *,
        wants_links: bool = True,
    ) -> None:
        """Raises FetchError if the engine is `cdp` and there is no browser."""
        if engine == "cdp":
            call.service.network.chrome.require()
        self.spec, self.engine = spec, engine
        self._call = call
        self._secrets = fetcher.url_secrets
        self._on_redirect = on_redirect
        self._wants_links = wants_links
        self._extras = Extra.LINK_TEXTS | Extra.CREDENTIAL_INPUT
        if spec.format == "structured":
            self._extras |= Extra.BODY_HTML
        workers = call.service.workers
        self._loader = PageLoader(fetcher, workers, engine, spec.content_options(), self._extras)

    def with_keys(self, url: str) -> str:
        """For a cache key, so that a caller without the URL's key does not get its page."""
        return self._secrets.reveal(url, origin_of(url))

    async def load(self, url: str, *, accept_short: bool = True) -> PageResult:
        return await self._from_store(url) or await self._fetch(url, accept_short=accept_short)

    async def _fetch(
        self, url: str, prefetched: Response | None = None, *, accept_short: bool = True
    ) -> PageResult:
        loaded = await self._loader.load(
            url, on_redirect=self._on_redirect, prefetched=prefetched, accept_short=accept_short
        )
        if (document := loaded.document) is None:
            return PageResult(url, loaded.failure)
        page = PageResult.from_document(url, document, as_html=self.spec.format == "structured")
        page.final_url, page.engine = loaded.final_url, loaded.engine
        page.render_reason = loaded.render_reason
        return page

    async def _from_store(self, url: str) -> PageResult | None:
        """By default the content is the crawl's own. Anything else is read from the stored body."""
        service, is_default = self._call.service, self.spec == ContentSpec()
        if service.store is None:
            return None
        needs_body = self._wants_links or not is_default
        for held in await service.store.pages([url], markdown=is_default, body=needs_body):
            self._call.note("Pages that the server's store holds were not requested.")
            if not needs_body:
                return PageResult.from_store(held)
            options = None if is_default else self.spec.content_options()
            try:
                document = await service.compute(held.parse, options, self._extras)
            except ExtractError as error:
                return PageResult(url, Failure.from_error(error))
            parsed = PageResult.from_document(
                url, document, as_html=self.spec.format == "structured"
            )
            return PageResult.from_store(held, parsed)
        return None

    async def load_and_cache(
        self, url: str, *, reuse: bool = False, prefetched: Response | None = None
    ) -> PageResult:
        """Cache the page for `search_pages`, and for a call that continues this one to `reuse`."""
        if stored := await self._from_store(url):
            return stored
        key = cache_key(self.with_keys(url), self.spec, self.engine)
        if reuse and (cached := await read_cache(self._call, key)):
            return cached[0]
        page = await self._fetch(url, prefetched)
        if not page.failure:
            # A search must find only what it would have got by loading the page itself.
            is_searchable = self.spec == ContentSpec() and _site(url) == _site(page.final_url)
            is_searchable &= url == self.with_keys(url)
            index = search_index(url, self.engine) if is_searchable else None
            await write_cache(self._call, key, page, index)
        return page


async def load_in_order(
    call: ToolCall,
    urls: Iterable[str],
    load: Callable[[str], Awaitable[PageResult]],
    concurrency: int,
) -> AsyncGenerator[PageResult]:
    """Load several pages at once, and yield them in order until the call's time is up."""
    slots = asyncio.Semaphore(concurrency)

    async def load_one(url: str) -> PageResult:
        async with slots:
            return await load(url)

    waiting = ((url, asyncio.create_task(load_one(url))) for url in urls)
    ahead = collections.deque(itertools.islice(waiting, _MAX_AHEAD))
    try:
        while ahead:
            async with call.time_limit():
                await asyncio.wait([ahead[0][1]])
            if not ahead[0][1].done():
                break
            yield ahead.popleft()[1].result()
            ahead.extend(itertools.islice(waiting, 1))
        # Time is up. Fail the slow pages that come before finished ones, so that those are kept.
        last_done = max((n for n, (_, task) in enumerate(ahead) if task.done()), default=-1)
        for url, task in list(ahead)[: last_done + 1]:
            yield task.result() if task.done() else PageResult.timed_out(url)
    finally:
        for _, task in ahead:
            task.cancel()
        await asyncio.gather(*(task for _, task in ahead), return_exceptions=True)


def cache_key(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode([EXTRACTOR_VERSION, *parts])).hexdigest()


def search_index(url: str, engine: Engine) -> str:
    """Each site has two, as rendering changes even a page that does not need it."""
    return f"{_site(url)} cdp" if engine == "cdp" else _site(url)


def cache_entry(key: str, page: PageResult, index: str | None) -> CacheEntry:
    packed = compress(msgspec.msgpack.encode(page))
    if index is None:
        return CacheEntry(key, page.url, packed)
    return CacheEntry(key, page.url, packed, index, visible(page.title), visible(page.content))


async def read_cache(call: ToolCall, key: str) -> tuple[PageResult, float] | None:
    """A cached page, and when it was stored."""
    if found := await call.use_cache(lambda cache: cache.get(key)):
        return msgspec.msgpack.decode(decompress(found[0]), type=PageResult), found[1]
    return None


async def write_cache(call: ToolCall, key: str, page: PageResult, index: str | None = None) -> bool:
    """Returns whether the page was stored."""
    return bool(await call.use_cache(lambda cache: cache.put([cache_entry(key, page, index)])))


def _site(url: str) -> str:
    origin = origin_of(url)
    return origin.site if origin else ""
