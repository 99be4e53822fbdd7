"""list_urls: the URLs in a site's sitemaps, and an outline of its sections."""

from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.core.errors import FetchError
from sitecomb.core.globs import Globs
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import split
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp import budget
from sitecomb.mcp.budget import Record
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.sitemaps import open_urls
from sitecomb.mcp.tool import Arguments, count, offset_argument, short_text, tool, web_url
from sitecomb.options.fields import option
from sitecomb.sitemap import UrlEntry

_MIN_RECORD_BYTES = 20
# The outline must leave most of the room to the URLs.
_SECTIONS_SHOWN = 40
_OUTLINE_SHARE = 0.2
_OUTLINE_DEPTH = 3
_SECTIONS_COUNTED = 20_000


@dataclass(frozen=True, kw_only=True)
class ListUrlsArguments(Arguments):
    sitemap_url: str | None = option(None, web_url, "Read only this sitemap.")
    filter: str | None = option(
        None, short_text, "A glob, such as /docs/** or **/blog/**. * stops at /, ** does not."
    )
    limit: int = option(200, count(0), "Maximum URLs to list; 0 gives only the outline.")
    offset: int = offset_argument()


@tool(ListUrlsArguments)
async def list_urls(arguments: ListUrlsArguments, call: ToolCall) -> Record:
    """List the URLs in a site's sitemaps, with their dates and an outline of the site's sections
    and their sizes. Use it to learn how large a site is and which part to read. Do not use it for
    content, as it reads no pages (crawl_sitemap, read_page), or on a site with no sitemap (crawl).
    """
    offset, limit = arguments.offset, min(arguments.limit, call.max_bytes // _MIN_RECORD_BYTES)
    listed: list[Record] = []
    total = 0
    seed = SeedUrl.parse(arguments.url)
    matches = Globs([arguments.filter]).match if arguments.filter else None
    async with open_urls(call, seed, arguments.sitemap_url) as urls:
        outline = _SectionCounts(urls.section)
        async with call.time_limit(), aclosing(urls.batches(matches)) as batches:
            async for entries in batches:
                listed += map(_record, entries[max(offset - total, 0) :][: limit - len(listed)])
                outline.add(entries)
                total += len(entries)
                if entries:
                    await call.progress(total, None, entries[-1].sitemap)
        if not urls.exists and not call.is_out_of_time:
            message = "the site has no sitemap; crawl follows its links instead"
            raise urls.failure or FetchError(Reason.NO_SITEMAP, message)
        source = await urls.name()

    if call.is_out_of_time:
        call.note("Time ran out before all URLs were counted; sitemap_url reads only one sitemap.")
    elif not total:
        call.note(
            "No listed URL is in that section and matches filter. A glob looks like /docs/**."
        )
    result: Record = {"summary": {"total_urls": total, "sitemap_source": source}}
    if not offset:
        result["outline"] = outline.largest(int(_OUTLINE_SHARE * call.max_bytes))
    result["urls"] = budget.fit(listed, call.room_left(result))
    if limit and (end := offset + len(result["urls"])) < total:
        result["next_offset"] = end
        call.note(f"There are more URLs: to continue, repeat the call with offset={end}.")
    return result | call.notes()


def _record(entry: UrlEntry) -> Record:
    lastmod = entry.lastmod
    return {"url": entry.loc} | ({"lastmod": lastmod.isoformat()} if lastmod else {})


class _SectionCounts:
    """Counts the URLs in and below each folder, down to a few levels under the section."""

    def __init__(self, section: str) -> None:
        self._depths = range(section.count("/"), section.count("/") + _OUTLINE_DEPTH + 1)
        self._counts = Counter[str]()

    def add(self, entries: list[UrlEntry]) -> None:
        for entry in entries:
            origin, target = split(entry.loc)
            folders = target.partition("?")[0].split("/")[:-1]
            for depth in self._depths[: max(len(folders) - self._depths.start + 1, 0)]:
                self._counts[f"{origin}{'/'.join(folders[:depth])}/"] += 1
        if len(self._counts) > 2 * _SECTIONS_COUNTED:  # Some sites give each page a folder.
            self._counts = Counter(dict(self._counts.most_common(_SECTIONS_COUNTED)))

    def largest(self, room: int) -> list[Record]:
        sections = [
            {"section": section, "urls": urls}
            for section, urls in self._counts.most_common(_SECTIONS_SHOWN)
            if urls > 1 or len(self._counts) <= _SECTIONS_SHOWN
        ]
        return sorted(budget.fit(sections, room), key=lambda record: record["section"])
