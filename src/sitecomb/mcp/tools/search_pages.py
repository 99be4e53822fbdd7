"""search_pages: the passages of a site that answer a question."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from sitecomb.core.usage import with_robots_txt
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp import budget
from sitecomb.mcp.budget import MAX_TITLE_LENGTH, Record, Text, clip
from sitecomb.mcp.pages import PageResult
from sitecomb.mcp.passages import LinkedPassage, best_passages
from sitecomb.mcp.ranking import rank_pages
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.site_search import SiteSearch
from sitecomb.mcp.sitemaps import open_discovery
from sitecomb.mcp.stored import StoredSection, iso_time
from sitecomb.mcp.tool import REQUIRED, EngineArguments, count, offset_argument, short_text, tool
from sitecomb.options.fields import option

# What the passages of one result share, in bytes.
_ROOM = 3400
_ROOM_PER_PAGE = 800
_STORED_PER_PAGE = 2  # Of `max_pages`. The store's index ranks whole pages, and only roughly.


def _question(value: object) -> str:
    if not re.search(r"[^\W_]", question := short_text(value)):
        raise ValueError("is required, and must contain a word")
    return question


@dataclass(frozen=True, kw_only=True)
class SearchPagesArguments(EngineArguments):
    query: str = option(REQUIRED, _question, "A question or keywords, in the site's own terms.")
    max_pages: int = option(15, count(1, 100), "How many of the likeliest pages to read.")
    limit: int = option(5, count(1), "Maximum pages to return.")
    offset: int = offset_argument()


@tool(SearchPagesArguments)
async def search_pages(arguments: SearchPagesArguments, call: ToolCall) -> Record:
    """Find the passages of a site that answer a question, with no crawl first. It reads the pages
    whose URLs and link texts match best, and also searches the site's cached pages. Use it first
    for any question about a site; read_page gives the whole section at a passage's link. Do not use
    it to search the web, or to prove that a site lacks something, as it seldom reads every page.
    """
    seed = SeedUrl.parse(arguments.url)
    if stored := await call.stored_section(seed):
        found = await _from_store(stored, arguments)
    else:
        found = await _from_site(seed, arguments, call)
    # Two URLs with the same content, such as / and /index.html, count as the first read.
    distinct: dict[str, PageResult] = {}
    for page in found.pages:
        distinct.setdefault(page.content, page)
    texts, warnings = {}, {}
    for page in distinct.values():
        texts[page.url], warnings[page.url] = page.sanitized()
    language = next((page.language for page in found.pages if page.language), "")
    matches = await call.service.compute(rank_pages, arguments.query, [*texts.values()], language)

    result: Record = {"summary": found.coverage | {"matching_pages": len(matches)}}
    chosen = [(texts[url], score) for url, score in matches[arguments.offset :][: arguments.limit]]
    usages = {page.url: page.usage for page in found.pages}
    about = {page.url: call.usage_of(page.url, usages[page.url]) for page, _ in chosen}
    room = min(_ROOM + _ROOM_PER_PAGE * len(chosen), call.room_left(result) // 2)
    passages = await call.service.compute(best_passages, arguments.query, chosen, room, language)
    records = (
        {
            "url": page.url,
            "title": clip(page.title, MAX_TITLE_LENGTH),
            "score": round(score, 3),
            "fetched_at": iso_time(found.fetched_at[page.url]),
            **about[page.url],
            "passages": [_record(each, warnings[page.url], room) for each in of_page],
        }
        for (page, score), of_page in zip(chosen, passages, strict=True)
    )
    result["results"] = budget.fit(records, call.room_left(result))
    if (end := arguments.offset + len(result["results"])) < len(matches):
        result["next_offset"] = end
        call.note(f"For weaker matches, repeat the call with offset={end}.")
    return result | call.notes()


class _Candidates(NamedTuple):
    """The pages to rank, when each was downloaded, and how much of the site they stand for."""

    pages: list[PageResult]
    fetched_at: dict[str, float]
    coverage: Record


async def _from_site(seed: SeedUrl, arguments: SearchPagesArguments, call: ToolCall) -> _Candidates:
    async with open_discovery(call, seed) as discovery:
        search = SiteSearch(call, discovery, arguments.query, arguments.max_pages, arguments.engine)
        await search.list_pages()
        await search.read_likeliest()
        await search.add_cached_matches()
        coverage = search.coverage()
        for page in search.pages.values():  # Some are from the cache.
            stated = discovery.fetcher.stated_usage(page.final_url or page.url)
            page.usage = with_robots_txt(page.usage, stated)
    if not search.pages and search.failure:
        raise search.failure.as_error()
    if coverage["pages_searched"] < coverage["pages_known"]:
        call.note(
            f"{coverage['pages_searched']:,} of {coverage['pages_known']:,} pages were searched."
            " If the answer is missing, try other words, a section as url, or a higher max_pages."
        )
    if call.is_out_of_time:
        call.note("Time ran out: repeat the call to search more pages.")
    fetched_at = {url: search.fetched_at(url) for url in search.pages}
    return _Candidates(list(search.pages.values()), fetched_at, coverage)


async def _from_store(stored: StoredSection, arguments: SearchPagesArguments) -> _Candidates:
    urls = await stored.matching(arguments.query, _STORED_PER_PAGE * arguments.max_pages)
    held = await stored.store.pages(urls, markdown=True, body=False)
    pages = list(map(PageResult.from_store, held))
    coverage = {"pages_known": stored.size, "pages_searched": stored.size, "pages_fetched": 0}
    return _Candidates(pages, {page.url: page.stored_at or 0 for page in pages}, coverage)


def _record(passage: LinkedPassage, warning: str, room: int) -> Record:
    text = budget.cut(Text(passage.markdown, warning), room)
    return {"heading": passage.heading, "link": passage.link, "text": text}
