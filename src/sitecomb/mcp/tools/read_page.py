"""read_page: a page, one section of it, or its best sections for a query."""

from contextlib import aclosing
from dataclasses import dataclass

from sitecomb.content.sections import Section, link_to
from sitecomb.mcp import budget
from sitecomb.mcp.budget import MAX_TITLE_LENGTH, MAX_URL_LENGTH, Record, Text, clip
from sitecomb.mcp.pages import ContentSpec, PageResult, PageSource
from sitecomb.mcp.passages import best_sections
from sitecomb.mcp.sectioned_page import SectionedPage, split_anchor
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.stored import iso_time
from sitecomb.mcp.tool import (
    EngineArguments,
    FormatArguments,
    offset_argument,
    short_text,
    tool,
    url_argument,
)
from sitecomb.options.fields import InvalidOption, option

_OUTLINE_SHARE = 0.5
_MAX_SECTIONS = 5
_SECTIONS_ROOM = 8000


@dataclass(frozen=True, kw_only=True)
class ReadPageArguments(EngineArguments, FormatArguments):
    url: str = url_argument("The page. With an #anchor, only that section and its subsections.")
    query: str | None = option(None, short_text, "Give only the sections that best match this.")
    offset: int = offset_argument()


@tool(ReadPageArguments)
async def read_page(arguments: ReadPageArguments, call: ToolCall) -> Record:
    """Read one page or document, the section at its #anchor, or its best sections for a query. A
    long page comes in parts, the first with an outline of anchors. Use it when you know the URL, or
    to read around a passage's link. Do not use it to look through a site page by page
    (search_pages, crawl_sitemap).
    """
    if arguments.query and arguments.output_format == "structured":
        raise InvalidOption("query", "needs an output_format other than structured")
    fetcher = call.new_fetcher()
    url = fetcher.url_secrets.add(arguments.url)
    page_url, anchor = split_anchor(url)
    page = PageResult.timed_out(page_url)
    async with aclosing(fetcher), call.time_limit():
        spec = ContentSpec.from_arguments(arguments)
        source = PageSource(call, fetcher, spec, arguments.engine, wants_links=False)
        # Later parts come from the same copy as the first, so that they join up.
        page = await source.load_and_cache(page_url, reuse=arguments.offset > 0)
    if page.failure:
        raise page.failure.as_error()
    await call.progress(1, 1, url)

    text, warning = SectionedPage(page.url, page.title, page.content, []), ""
    if arguments.output_format != "structured":
        text, warning = page.sanitized()
    if anchor:
        text = _section_at(anchor, text, arguments, call)
    result: Record = {
        "url": url,
        "final_url": clip(page.final_url, MAX_URL_LENGTH),
        "title": clip(text.title, MAX_TITLE_LENGTH),
        "engine_used": page.engine,
        "content_length": len(text.text + warning),
    }
    result |= call.usage_of(page.final_url, page.usage)
    if page.stored_at:
        result["fetched_at"] = iso_time(page.stored_at)
    if arguments.query:
        matches = await call.service.compute(best_sections, arguments.query, text, page.language)
        _add_matches(result, text, matches, warning, arguments.offset, call)
    else:
        _add_part(result, text, warning, arguments.offset, call)
    return result | call.notes()


def _section_at(
    anchor: str, page: SectionedPage, arguments: ReadPageArguments, call: ToolCall
) -> SectionedPage:
    """The whole page, with a note, if no section has the anchor."""
    if (number := page.find(anchor)) is not None:
        return page.section(number, anchor)
    if arguments.output_format in ("text", "structured"):
        call.note("Only markdown has sections, so the anchor was ignored.")
        return page
    call.note(f"No section has the anchor #{clip(anchor, 100)}, so it was ignored.")
    if similar := page.similar_anchors(anchor):
        call.note(f"Similar anchors: {', '.join(link_to('', name) for name in similar)}.")
    return page


def _add_part(
    result: Record, page: SectionedPage, warning: str, offset: int, call: ToolCall
) -> None:
    content = page.text + warning
    if offset > len(content):
        raise InvalidOption("offset", f"is beyond the page's {len(content):,} characters")
    if not offset and budget.cost(content) > call.room_left(result):
        _add_outline(result, page, call)
    end = offset + budget.part_end(content[offset:], call.room_left(result))
    result["content"] = content[offset:end]
    if end < len(content):
        result["next_offset"] = end
        call.note(f"The page continues: repeat the call with offset={end}.")
        if warning:  # In the content, only the last part has it.
            call.note(warning.strip())


def _add_outline(result: Record, page: SectionedPage, call: ToolCall) -> None:
    outline, left_out = page.outline(int(_OUTLINE_SHARE * call.room_left(result)))
    if outline:
        result["outline"] = outline
        call.note("For one section, add its #anchor to the url, or pass a query.")
    if left_out:
        call.note(f"The outline leaves out {left_out:,} of the deepest or last headings.")


def _add_matches(
    result: Record,
    page: SectionedPage,
    matches: list[tuple[Section, str]],
    warning: str,
    offset: int,
    call: ToolCall,
) -> None:
    """`content` has their text, best first, and `sections` where each of them is."""
    if not matches:
        call.note("No section has a word of the query.")
        _add_outline(result, page, call)
    room = min(call.room_left(result) - budget.cost(warning), _SECTIONS_ROOM)
    sections: list[Record] = []
    texts: list[str] = []
    for section, text in matches[offset:][:_MAX_SECTIONS]:
        about = {
            "heading": clip(" > ".join(section.headings), MAX_TITLE_LENGTH),
            "link": link_to(page.url, section.anchor),
            "offset": section.start,
        }
        room -= budget.min_room(about) + budget.cost("\n\n")
        if texts and budget.cost(text) > room:
            break
        sections.append(about)
        texts.append(budget.cut(Text(text), room))
        room -= budget.cost(texts[-1])
    result |= {"sections": sections, "content": "\n\n".join(texts) + warning}
    if (end := offset + len(sections)) < len(matches):
        result["next_offset"] = end
        call.note(f"For weaker matches, repeat the call with offset={end}.")
