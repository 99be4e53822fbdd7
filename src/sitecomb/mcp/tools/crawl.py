"""crawl: a site's pages by its links, breadth first."""

import functools
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.core.host_map import HostMap
from sitecomb.core.urls import url_key, without_credentials
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.mcp.arguments import count, short_text, url_argument
from sitecomb.mcp.budget import Record
from sitecomb.mcp.caching import visit_and_keep
from sitecomb.mcp.page_list import PageList, PagesArguments
from sitecomb.mcp.pages import Reader, Visit, in_order, open_fetcher, too_slow
from sitecomb.mcp.patterns import Pattern
from sitecomb.mcp.reading import PageResult
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.tools.tool import tool
from sitecomb.options.fields import InvalidOption, option, several


@dataclass(frozen=True, kw_only=True)
class CrawlArguments(PagesArguments):
    url: str = url_argument("The page to start from.")
    max_depth: int = option(2, count(0), "Follow at most this many links in a row.")
    max_pages: int = option(20, count(1), "The most pages.")
    scope: str | None = option(
        None,
        short_text,
        "Follow only links that match this glob over the whole URL, such as"
        " https://example.com/docs/**. Default: the whole site.",
    )
    include_patterns: Sequence[str] = option(
        (), several(short_text), "Follow only links that match one of these globs."
    )
    exclude_patterns: Sequence[str] = option(
        (), several(short_text), "Follow no link that matches one of these globs."
    )


@tool(CrawlArguments, lenient=True)
async def crawl(arguments: CrawlArguments, call: ToolCall) -> Record:
    """Read a page and the pages of its site that it links to, nearest first. The pages share 50,000
    characters. Use it on a site that has no sitemap, or to see what surrounds a page. Do not use it
    where there is a sitemap (crawl_sitemap), or to answer a question (search_pages).
    """
    if arguments.lacks_query:
        raise InvalidOption("query", "is needed by the bm25 filter")
    pages, trail = PageList("crawl", arguments, call), LinkCrawl(arguments, call)
    end = arguments.offset + arguments.max_pages
    async with open_fetcher(call) as fetcher:
        reader = Reader(call, fetcher, arguments.recipe, arguments.engine, trail.on_redirect)
        async with aclosing(trail.follow(reader, end)) as visits:
            async for visit, depth in visits:
                await pages.add(visit, min(len(trail.urls), end) - arguments.offset, depth=depth)
                if pages.is_full:
                    break
    if not pages.records and arguments.offset < len(trail.urls):
        await pages.add(too_slow(trail.urls[arguments.offset]), 1)
    about = {"max_depth_reached": 0, "scope": arguments.scope or f"{trail.site.origin}/**"}
    result = pages.result(about, has_more=len(trail.urls) > arguments.offset + len(pages.records))
    depths = (page.get("depth", 0) for page in result["pages"])
    result["summary"]["max_depth_reached"] = max(depths, default=0)
    return result


class LinkCrawl:
    """Its order depends on the pages alone, so a later call can retrace it through the cache."""

    def __init__(self, arguments: CrawlArguments, call: ToolCall) -> None:
        start = SeedUrl.parse(arguments.url)
        self.site = Site(
            start.origin, start.target, HostMap(call.service.options.map_host), whole=True
        )
        self.urls = [arguments.url]
        """Those that have been found, in the order of their visits."""
        self._arguments = arguments
        self._scope = Scope(self.site, call.service.crawl_options())
        self._seen = {url_key(arguments.url)}
        self._visited = 0
        self._within = Pattern(arguments.scope or "**")
        self._included = [Pattern(glob) for glob in arguments.include_patterns or ["**"]]
        self._excluded = [Pattern(glob) for glob in arguments.exclude_patterns]

    def on_redirect(self, url: str) -> None:
        if self._visited:  # The first page may lead anywhere: that is where the site is.
            self._scope.require_on_site(url)

    async def follow(self, reader: Reader, end: int) -> AsyncGenerator[tuple[Visit, int]]:
        """The visits from the offset up to `end`, each with its depth."""
        asked, depth = self._arguments, 0
        while (level := self.urls[self._visited : end]) and not reader.call.is_out_of_time:
            retraced = set(self.urls[: asked.offset])
            visit = functools.partial(_visit, reader, retraced)
            async with aclosing(in_order(reader.call, level, visit, asked.concurrency)) as visits:
                async for visited in visits:
                    if isinstance(visited.outcome, PageResult) and depth < asked.max_depth:
                        self._take_links(visited.outcome)
                    self._visited += 1
                    if self._visited > asked.offset:
                        yield visited, depth
            depth += 1

    def _take_links(self, reading: PageResult) -> None:
        self.site.adopt(reading.final_url)
        self._seen.add(url_key(reading.final_url))
        for link in map(without_credentials, reading.links):
            if url_key(link) not in self._seen and self._wants(link):
                self.urls.append(link)
            self._seen.add(url_key(link))

    def _wants(self, link: str) -> bool:
        return (
            self._scope.wants_link(link)
            and self._within.matches(link)
            and any(pattern.matches(link) for pattern in self._included)
            and not any(pattern.matches(link) for pattern in self._excluded)
        )


async def _visit(reader: Reader, retraced: set[str], url: str) -> Visit:
    return await visit_and_keep(reader, url, reuse=url in retraced)
