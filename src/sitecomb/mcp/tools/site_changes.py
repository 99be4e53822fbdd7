"""site_changes: crawls a site into a store of its own, and reports what changed.

No other tool writes to these stores, so none can record a change without reporting it. A site
that the operator's store holds is not crawled: its changes are read from there.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sitecomb.api import querying
from sitecomb.content.sections import unpack_sections
from sitecomb.core.errors import StoreError
from sitecomb.core.host_map import HostMap
from sitecomb.core.records import DIFFERENCES, Difference, Page
from sitecomb.crawler.job import Job
from sitecomb.crawler.run import crawl_sites
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site
from sitecomb.mcp import budget
from sitecomb.mcp.budget import MAX_TITLE_LENGTH, Record, clip
from sitecomb.mcp.pages import PageResult, cache_entry, cache_key, search_index
from sitecomb.mcp.sanitize import sanitize
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.stored import StoredSection, iso_time
from sitecomb.mcp.tool import EngineArguments, count, offset_argument, tool
from sitecomb.options.fields import InvalidOption, option
from sitecomb.options.network import Engine
from sitecomb.options.runs import ChangesOptions
from sitecomb.store.cache import CacheEntry, PageCache
from sitecomb.store.connect import open_store
from sitecomb.store.database import Connection
from sitecomb.store.directory import discard, last_finished_run
from sitecomb.store.lookup import finished_runs, sections_at
from sitecomb.store.sites import find_site

_KEPT_RUNS = 20  # Old versions of pages count towards the cache's size.
_MAX_CHANGES = 100  # With more in one result, each diff would be too short to use.
_FIRST_CRAWL = "This is the first crawl, so there is nothing to compare with yet."


@dataclass(frozen=True, kw_only=True)
class SiteChangesArguments(EngineArguments):
    after_run: int | None = option(
        None, count(0), "Compare with the `run` of an earlier result. Default: the last crawl."
    )
    offset: int = offset_argument()


@tool(SiteChangesArguments, read_only=False)
async def site_changes(arguments: SiteChangesArguments, call: ToolCall) -> Record:
    """Report the pages that were added, changed or removed since this tool last crawled the same
    url, with diffs. The first call only records the site, and a large site takes several calls. Use
    it to watch a site or a section over time. Do not use it to read a site (crawl_sitemap), or for
    changes before the first call (list_urls has the sitemap's dates).
    """
    if arguments.offset and arguments.after_run is None:
        raise InvalidOption("offset", "needs the after_run of the result that it continues")
    start = SeedUrl.parse(arguments.url)
    if stored := await call.stored_section(start):
        return await _stored_changes(stored, arguments, call)
    service = call.service
    db = service.stores.path_of("".join(start.place))
    async with service.stores_in_use.setdefault(db, asyncio.Lock()):
        previous = await asyncio.to_thread(last_finished_run, db)
        last = previous.number if previous else 0
        after_run = last if arguments.after_run is None else arguments.after_run
        _require_run(after_run, last)
        summary: Record = {"run": last, "after_run": after_run}
        if not arguments.offset:
            summary |= await _crawl(start, db, arguments.engine, call)
            if previous and after_run == last:
                summary["since"] = iso_time(previous.finished_at)
        if not previous and arguments.after_run is None:
            call.note(_FIRST_CRAWL)
            return {"summary": summary, "changes": []} | call.notes()
        # `after_run` covers only finished runs, so an unfinished one is read by its number.
        run = call.stats.summary.run if call.is_out_of_time else None
        changes = querying.changes(
            db, run=run, after_run=None if run else after_run, keep_undone=False, diff=True
        )
        counts, records = await asyncio.to_thread(_read_changes, changes, arguments.offset)
    return _result(summary, counts, records, arguments.offset, call)


async def _stored_changes(
    stored: StoredSection, arguments: SiteChangesArguments, call: ToolCall
) -> Record:
    """What the crawls of the operator's store found: by default, the last of them."""
    origin = stored.seed.origin
    runs = await stored.store.read(lambda connection: finished_runs(connection, origin, limit=2))
    (last, _), (previous, since) = [*runs, (0, 0.0), (0, 0.0)][:2]
    after_run = previous if arguments.after_run is None else arguments.after_run
    _require_run(after_run, last)
    summary: Record = {"run": last, "after_run": after_run}
    if not previous and arguments.after_run is None:
        call.note(_FIRST_CRAWL)
        return {"summary": summary, "changes": []} | call.notes()
    if previous and after_run == previous:
        summary["since"] = iso_time(since)
    options = ChangesOptions(after_run=after_run, keep_undone=False, diff=True)
    section = Site(origin, stored.seed.target, HostMap(()), whole=False)

    def read(connection: Connection) -> tuple[Counter[str], list[Record]]:
        changes = querying.changes_in(connection, find_site(connection, origin), options)
        return _read_changes((p for p in changes if section.in_section(p.url)), arguments.offset)

    return _result(summary, *await stored.store.read(read), arguments.offset, call)


def _require_run(after_run: int, last: int) -> None:
    if after_run > last:
        raise InvalidOption("after_run", f"must be at most {last}, the last run of this url")


def _result(
    summary: Record, counts: Counter[str], records: list[Record], offset: int, call: ToolCall
) -> Record:
    result: Record = {"summary": summary | {change: counts[change] for change in DIFFERENCES}}
    for record in records:
        call.usage_of(record["url"], record.get("usage", {}))
    result["changes"] = budget.fit(records, call.room_left(result))
    if any(map(budget.was_cut, records, result["changes"])):
        call.note(
            f"Long diffs were cut at {budget.TRUNCATED}; read_page gives a page as it is now."
        )
    end = offset + len(result["changes"])
    if end < counts.total() and not call.is_out_of_time:
        result["next_offset"] = end
        after_run = summary["after_run"]
        call.note(f"For more changes, repeat the call with after_run={after_run}, offset={end}.")
    return result | call.notes()


async def _crawl(start: SeedUrl, db: Path, engine: Engine, call: ToolCall) -> Record:
    service, stats = call.service, call.stats
    job = Job(start, service.crawl_options(db=db, engine=engine, keep_runs=_KEPT_RUNS), stats)
    crawling = crawl_sites([job], workers=service.workers, session=service.network)
    fits = True
    async with call.time_limit(), aclosing(crawling) as batches:
        async for pages in batches:
            await call.use_cache(partial(_update_search, pages, engine, db))
            if pages:
                await call.progress(stats.summary.urls, stats.expected, pages[-1].url)
            fits = await asyncio.to_thread(service.stores.make_room, set(service.stores_in_use))
            if not fits:
                break
    if not fits:
        discard(db)
        raise StoreError(
            "the site does not fit in the cache; watch a section of it,"
            " or ask the server's operator for a larger cache"
        )
    summary: Record = {"complete": stats.summary.complete, "pages_checked": stats.summary.urls}
    if call.is_out_of_time:
        call.note("Time ran out: repeat the call to continue the crawl and get all its changes.")
        return summary
    return summary | {"run": stats.summary.run}


def _update_search(pages: list[Page], engine: Engine, db: Path, cache: PageCache) -> None:
    """Let `search_pages` see the site as it is now."""
    current = [p for p in pages if p.content and p.change in ("added", "changed", "unchanged")]
    with open_store(db) as store, store.reading() as connection:
        sections = [sections_at(connection, page.url) for page in current]
    cache.put(map(partial(_search_entry, engine), current, sections))
    cache.unindex(page.url for page in pages if page.change == "removed")


def _search_entry(engine: Engine, page: Page, packed_sections: bytes | None) -> CacheEntry:
    """A crawl keeps no link texts, so a search that needs this page's fetches it again."""
    result = PageResult(
        page.url,
        title=page.title or "",
        content=page.content or "",
        sections=unpack_sections(packed_sections) if packed_sections else [],
        language=page.metadata.get("language", ""),
        usage=page.metadata.get("usage", {}),
        engine=page.engine or "static",
    )
    index = search_index(page.url, engine)
    return cache_entry(cache_key(page.url, index), result, index)


def _read_changes(changes: Iterable[Page], offset: int) -> tuple[Counter[str], list[Record]]:
    """The count of each kind of change, and the changes from `offset` on."""
    counts, records = Counter[str](), list[Record]()
    for number, page in enumerate(changes):
        counts[page.change] += 1
        if offset <= number < offset + _MAX_CHANGES and isinstance(page, Difference):
            records.append(_record(page))
    return counts, records


def _record(page: Difference) -> Record:
    # The first two lines of a diff only repeat the URL.
    title, diff = sanitize(page.title or "", page.diff.split("\n", 2)[-1])
    record = {
        "url": page.url,
        "change": page.change,
        "reason": page.reason,
        "title": clip(title, MAX_TITLE_LENGTH),
        "usage": page.metadata.get("usage"),
        "diff": diff,
    }
    return {name: value for name, value in record.items() if value is not None}
