"""crawl: follows a site's links, breadth first."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.core.globs import Globs
from sitecomb.core.urls import without_credentials
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.mcp.budget import Record
from sitecomb.mcp.page_list import PageList, PageListArguments
from sitecomb.mcp.pages import ContentSpec, PageResult, PageSource, load_in_order
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.tool import count, short_text, tool, url_argument
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.fields import InvalidOption, option, several
from sitecomb.store.scratch.database import scratch_database
from sitecomb.store.scratch.frontier import Frontier, Stage


@dataclass(frozen=True, kw_only=True)
class CrawlArguments(PageListArguments):
    url: str = url_argument("The page to start from.")
    max_depth: int = option(2, count(0), "Maximum number of links to follow from the start page.")
    max_pages: int = option(20, count(1), "Maximum pages.")
    scope: str | None = option(
        None,
        short_text,
        "Follow only links that match this glob, such as /docs/** or https://example.com/docs/**."
        " * stops at /, ** does not. Default: the whole site.",
    )
    include_patterns: Sequence[str] = option(
        (), several(short_text), "Follow only links that match one of these globs."
    )
    exclude_patterns: Sequence[str] = option(
        (), several(short_text), "Skip links that match one of these globs."
    )


@tool(CrawlArguments)
async def crawl(arguments: CrawlArguments, call: ToolCall) -> Record:
    """Read a page and follow its links within the site, nearest pages first. The pages share one
    result's size limit. Use it on a site with no sitemap, or to read the pages around one page. Do
    not use it to survey a site that has a sitemap (crawl_sitemap), or to answer a question
    (search_pages).
    """
    if arguments.lacks_query:
        raise InvalidOption("query", "is needed by the bm25 filter")
    pages, offset = PageList("crawl", arguments, call), arguments.offset
    with scratch_database() as scratch:
        async with aclosing(call.new_fetcher()) as fetcher:
            links = LinkCrawl(arguments, call, fetcher, Frontier(scratch))
            async with aclosing(links.pages()) as found:
                async for page, depth in found:
                    expected = min(links.urls_found - offset, arguments.max_pages)
                    await pages.add(page, expected, depth=depth)
                    if pages.is_full:
                        break
    about = {"max_depth_reached": 0, "scope": arguments.scope or f"{links.site.origin}/**"}
    result = pages.result(about, has_more=links.urls_found > offset + len(pages))
    depths = (page["depth"] for page in result["pages"])
    result["summary"]["max_depth_reached"] = max(depths, default=0)
    return result


class LinkCrawl:
    """Its order depends only on the pages, so a later call can replay it from the cache."""

    def __init__(
        self, arguments: CrawlArguments, call: ToolCall, fetcher: Fetcher, frontier: Frontier
    ) -> None:
        seed = SeedUrl.parse(arguments.url)
        self.site = Site(seed.origin, seed.target, fetcher.host_map, whole=True)
        self.urls_found = frontier.add([fetcher.url_secrets.add(arguments.url)], depth=0)
        self._arguments = arguments
        self._call = call
        self._frontier = frontier
        self._scope = Scope(self.site, call.service.crawl_options())
        self._within = Globs([arguments.scope or "**"])
        self._include = Globs(arguments.include_patterns or ["**"])
        self._exclude = Globs(arguments.exclude_patterns)
        spec, engine = ContentSpec.from_arguments(arguments), arguments.engine or "auto"
        self._source = PageSource(call, fetcher, spec, engine, self._check_redirect)
        self._visited = 0
        self._replayed: set[str] = set()
        """The URLs before the offset, which an earlier call has cached."""

    async def pages(self) -> AsyncGenerator[tuple[PageResult, int]]:
        """The pages from the offset on, each with its depth."""
        arguments, call, offset = self._arguments, self._call, self._arguments.offset
        while not call.is_out_of_time and (depth := self._frontier.min_depth()) is not None:
            left = min(offset + arguments.max_pages, self.urls_found) - self._visited
            urls = [candidate.url for candidate in self._frontier.take(Stage.WAITING, depth, left)]
            if not urls:
                return
            to_replay = max(offset - self._visited, 0)
            self._replayed.update(urls[:to_replay])
            loading = load_in_order(call, urls, self._load, arguments.concurrency)
            async with aclosing(loading):
                async for page in loading:
                    if not page.failure and depth < arguments.max_depth:
                        self._add_links(page, depth)
                    self._visited += 1
                    if self._visited > offset:
                        yield page, depth
            if call.is_out_of_time and self._visited <= offset and urls[to_replay:]:
                # Otherwise the next call would wait for the same page.
                yield PageResult.timed_out(urls[to_replay]), depth

    async def _load(self, url: str) -> PageResult:
        return await self._source.load_and_cache(url, reuse=url in self._replayed)

    def _check_redirect(self, url: str) -> None:
        if self._visited:  # The start page may redirect anywhere, and the site is where it ends.
            self._scope.require_on_site(url)

    def _add_links(self, page: PageResult, depth: int) -> None:
        self.site.adopt(page.final_url)
        self._frontier.add([page.final_url], depth, Stage.ALIAS)
        links = filter(self._is_wanted, map(without_credentials, page.link_texts or ()))
        self.urls_found += self._frontier.add(links, depth + 1)

    def _is_wanted(self, link: str) -> bool:
        return (
            self._scope.wants_link(link)
            and self._within.match(link)
            and self._include.match(link)
            and not self._exclude.match(link)
        )
