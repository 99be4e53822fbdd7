"""read_page: one whole page, in parts if it is long."""

from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.mcp import budget
from sitecomb.mcp.budget import MAX_TITLE_LENGTH, MAX_URL_LENGTH, Record, Text, clip
from sitecomb.mcp.pages import ContentSpec, PageResult, PageSource
from sitecomb.mcp.sanitize import sanitize
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.tool import EngineArguments, FormatArguments, offset_argument, tool, url_argument
from sitecomb.options.fields import InvalidOption


@dataclass(frozen=True, kw_only=True)
class ReadPageArguments(EngineArguments, FormatArguments):
    url: str = url_argument("The page.")
    offset: int = offset_argument()


@tool(ReadPageArguments)
async def read_page(arguments: ReadPageArguments, call: ToolCall) -> Record:
    """Read one whole page; a long one comes in parts. Use it when you know the URL, or when another
    tool truncated the page. Do not use it to look through a site page by page (search_pages,
    crawl_sitemap), or for PDFs and other files.
    """
    fetcher = call.new_fetcher()
    url, offset = fetcher.url_secrets.add(arguments.url), arguments.offset
    page = PageResult.timed_out(url)
    async with aclosing(fetcher), call.time_limit():
        source = PageSource(call, fetcher, ContentSpec.from_arguments(arguments), arguments.engine)
        # Later parts come from the same copy as the first, so that they join up.
        page = await source.load_and_cache(url, reuse=offset > 0)
    if page.failure:
        raise page.failure.as_error()
    title, text = page.title, Text(page.content)
    if arguments.output_format != "structured":
        title, text = sanitize(page.title, page.content)
    content = str(text)
    if offset > len(content):
        raise InvalidOption("offset", f"is beyond the page's {len(content):,} characters")
    await call.progress(1, 1, url)

    result: Record = {
        "url": url,
        "final_url": clip(page.final_url, MAX_URL_LENGTH),
        "title": clip(title, MAX_TITLE_LENGTH),
        "engine_used": page.engine,
        "content_length": len(content),
    }
    end = offset + budget.part_end(content[offset:], budget.room_left(result | call.notes()))
    result["content"] = content[offset:end]
    if end < len(content):
        result["next_offset"] = end
        call.note(f"The page continues: repeat the call with offset={end}.")
        if text.warning:  # In the content, only the last part has it.
            call.note(text.warning.strip())
    return result | call.notes()
