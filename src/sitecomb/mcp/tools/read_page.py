"""read_page: one page, whole, in parts."""

from dataclasses import dataclass
from typing import get_args

from sitecomb.core.errors import FetchError
from sitecomb.mcp import budget
from sitecomb.mcp.arguments import (
    MAX_URL_LENGTH,
    EngineArguments,
    offset_argument,
    url_argument,
)
from sitecomb.mcp.budget import Record, clip
from sitecomb.mcp.caching import visit_and_keep
from sitecomb.mcp.page_list import FORMATS, MAX_TITLE_LENGTH, CleanArguments
from sitecomb.mcp.pages import Reader, open_fetcher, too_slow
from sitecomb.mcp.reading import ContentSpec, OutputFormat
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.tools.tool import tool
from sitecomb.options.fields import InvalidOption, one_of, option


@dataclass(frozen=True, kw_only=True)
class ReadPageArguments(EngineArguments, CleanArguments):
    url: str = url_argument("The page.")
    output_format: OutputFormat = option("markdown-clean", one_of(*get_args(OutputFormat)), FORMATS)
    offset: int = offset_argument()


@tool(ReadPageArguments)
async def read_page(arguments: ReadPageArguments, call: ToolCall) -> Record:
    """Read one page whole; a long one comes in parts. Use it when you know the URL, or another tool
    cut the page short. Do not use it to look through a site page by page (search_pages,
    crawl_sitemap), or for PDFs and other files.
    """
    url, offset = arguments.url, arguments.offset
    recipe = ContentSpec(arguments.output_format, arguments.onlyMainContent, arguments.includeLinks)
    visit = too_slow(url)
    async with open_fetcher(call) as fetcher, call.time_limit():
        # Later parts come from the copy that the first was cut from, so that they join up.
        reader = Reader(call, fetcher, recipe, arguments.engine)
        visit = await visit_and_keep(reader, url, reuse=offset > 0)
    if isinstance(page := visit.outcome, FetchError):
        raise page
    if offset > len(page.content):
        raise InvalidOption("offset", f"is beyond the page's {len(page.content):,} characters")
    await call.progress(1, 1, url)

    result: Record = {
        "url": url,
        "final_url": clip(page.final_url, MAX_URL_LENGTH),
        "title": clip(page.title, MAX_TITLE_LENGTH),
        "engine_used": page.engine,
        "content_length": len(page.content),
    }
    rest = page.content[offset:]
    end = budget.part_end(rest, budget.room_left(result | call.notes()))
    result["content"] = rest[:end]
    if end < len(rest):
        result["next_offset"] = offset + end
        call.note(f"The page goes on: repeat the call with offset={offset + end}.")
    return result | call.notes()
