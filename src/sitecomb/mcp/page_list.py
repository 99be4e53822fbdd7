"""The list of pages that `crawl` and `crawl_sitemap` return, and the arguments that shape it."""

import math
from dataclasses import dataclass
from typing import get_args

from sitecomb.content.filters import filter_markdown
from sitecomb.core.errors import ExtractError
from sitecomb.core.messages import Front, spell
from sitecomb.mcp import budget
from sitecomb.mcp.budget import MAX_TITLE_LENGTH, Record, Text, clip, js_length
from sitecomb.mcp.pages import PageResult
from sitecomb.mcp.sanitize import sanitize
from sitecomb.mcp.service import ToolCall
from sitecomb.mcp.tool import ENGINE_HELP, FormatArguments, number, offset_argument, short_text
from sitecomb.options.content import ContentFilter, ContentOptions
from sitecomb.options.fields import one_of, option, switch
from sitecomb.options.network import Engine
from sitecomb.pages.loader import Failure

FILTER_HELP = (
    "markdown-clean only: prune drops low-value blocks; bm25 keeps those that match the query."
)

_MAX_ERROR_LENGTH = 500  # An error may quote a long URL, and errors are not cut to fit.
_MAX_CONCURRENCY = 10  # OpenChrome's limit, and the server's default for one host.
_CHARACTERS_PER_TOKEN = 4


def _concurrency(value: object) -> int:
    return min(max(math.floor(number(value)), 1), _MAX_CONCURRENCY)


@dataclass(frozen=True, kw_only=True)
class PageListArguments(FormatArguments):
    """The arguments of the tools that return many pages."""

    query: str | None = option(None, short_text, "markdown-clean only: the query for bm25.")
    content_filter: ContentFilter = option("none", one_of(*get_args(ContentFilter)), FILTER_HELP)
    return_raw: bool = option(
        False, switch, "markdown-clean only: add the unfiltered raw_markdown."
    )
    return_fit: bool = option(
        True, switch, "markdown-clean only: add fit_markdown. False leaves content unfiltered."
    )
    concurrency: int = option(3, _concurrency, "Pages to fetch at once, from 1 to 10.")
    # None, since results say how each page was loaded only if the caller named an engine.
    engine: Engine | None = option(None, one_of(*get_args(Engine)), f"{ENGINE_HELP} Default: auto.")
    include_metrics: bool = option(False, switch, "Add counts of characters and tokens.")
    offset: int = offset_argument()

    @property
    def lacks_query(self) -> bool:
        is_bm25 = self.output_format == "markdown-clean" and self.content_filter == "bm25"
        return is_bm25 and not self.query


class PageList:
    """Collects pages, sanitized and filtered, and fits them into one result."""

    def __init__(self, tool: str, arguments: PageListArguments, call: ToolCall) -> None:
        self._tool = tool
        self._arguments = arguments
        self._call = call
        self._records: list[Record] = []
        self._min_room = 0

    def __len__(self) -> int:
        return len(self._records)

    @property
    def is_full(self) -> bool:
        return self._min_room > self._call.max_bytes

    async def add(self, page: PageResult, expected: int, **extra: object) -> None:
        """`expected` is the total for the progress report, and `extra` are further keys."""
        if failure := page.failure:
            return await self.add_failed(page.url, expected, **self._failure(failure), **extra)
        try:
            fields = await self._content(page)
        except ExtractError as error:
            return await self.add(
                PageResult(page.url, Failure.from_error(error)), expected, **extra
            )
        fields["links_found"] = page.link_count
        fields |= self._call.usage_of(page.final_url or page.url, page.usage)
        if self._arguments.engine:
            fields |= {"engine_used": page.engine, "static_reason": page.render_reason}
        return await self._append({"url": page.url, **fields, **extra}, expected)

    async def add_failed(self, url: str, expected: int, **fields: object) -> None:
        record = {"url": url, "title": "", "content": Text(""), "links_found": 0, **fields}
        await self._append(record, expected)

    def result(self, about: Record, *, has_more: bool) -> Record:
        """`about` is the tool's own part of the summary."""
        call = self._call
        pages = budget.fit(self._records, call.room_left(about))
        truncated = 0
        for original, page in zip(self._records, pages, strict=False):
            self._update_counts(original, page)
            truncated += budget.was_cut(original, page)
        failed = sum("error" in page for page in pages)
        summary = {
            "total_pages": len(pages),
            "succeeded": len(pages) - failed,
            "failed": failed,
            "duration_ms": call.duration_ms,
            **about,
        }
        if self._arguments.include_metrics:
            summary["metrics"] = self._total_metrics(pages)
        result: Record = {"summary": summary, "pages": pages}
        if truncated:
            call.note(
                f"To fit in {call.max_bytes:,} bytes, {truncated} of the pages were cut at"
                f" {budget.TRUNCATED}. read_page gives a whole page; a lower max_pages gives more"
                " of each."
            )
        if has_more or len(pages) < len(self):
            result["next_offset"] = offset = self._arguments.offset + len(pages)
            why = "Time ran out" if call.is_out_of_time else "There are more pages"
            call.note(f"{why}: to continue, repeat the call with offset={offset}.")
        return result | call.notes()

    @property
    def _first_engine(self) -> Engine | None:
        """The `engine_used` of a failed page."""
        return "static" if self._arguments.engine == "auto" else self._arguments.engine

    def _is_sanitized(self) -> bool:
        return self._arguments.output_format != "structured"

    def _failure(self, failure: Failure) -> Record:
        return {
            "error": clip(spell(failure.message, Front.MCP), _MAX_ERROR_LENGTH),
            "engine_used": self._first_engine,
            "static_reason": failure.reason if failure.reason.needs_browser else None,
        }

    async def _content(self, page: PageResult) -> Record:
        title, raw = page.title, Text(page.content)
        if self._is_sanitized():
            title, raw = sanitize(page.title, page.content)
        fields: Record = {"title": clip(title, MAX_TITLE_LENGTH), "content": raw}
        if self._arguments.output_format == "markdown-clean":
            fields |= await self._filtered(raw, page.language)
        return fields

    async def _filtered(self, raw: Text, language: str) -> Record:
        arguments = self._arguments
        has_filter = arguments.content_filter != "none"
        if not (has_filter or arguments.return_fit or arguments.return_raw):
            return {}
        options = ContentOptions(content_filter=arguments.content_filter, query=arguments.query)
        body, report = await self._call.service.compute(
            filter_markdown, raw.body, options, language
        )
        fields: Record = {"raw_markdown": raw} if arguments.return_raw and str(raw) else {}
        if has_filter and arguments.return_fit:
            fit = Text(body, raw.warning if body else "")
            fields |= {"content": fit, "fit_markdown": fit if body else None}
        return fields | {"filter": report}

    async def _append(self, record: Record, expected: int) -> None:
        # These reserve room for the values that `_update_counts` sets after the content is cut.
        record["content_length"] = js_length(str(record["content"]))
        if self._arguments.include_metrics:
            record["metrics"] = self._metrics(self._call.max_bytes, truncated=False)
        record = {name: value for name, value in record.items() if value is not None}
        self._records.append(record)
        self._min_room += budget.min_room(record)
        await self._call.progress(len(self), expected, record["url"])

    def _update_counts(self, original: Record, page: Record) -> None:
        """Make the page's counts describe the text that is sent."""
        if "fit_markdown" in page:  # It must equal the content, even if their shares differ.
            shorter = min(page["content"], page["fit_markdown"], key=len)
            page["content"] = page["fit_markdown"] = shorter
        is_truncated = page["content"] != str(original["content"])
        if not is_truncated:
            del page["content_length"]
        if "metrics" in page:
            page["metrics"] = self._metrics(js_length(page["content"]), truncated=is_truncated)

    def _metrics(self, characters: int, *, truncated: bool) -> Record:
        return {
            "returned_chars": characters,
            "estimated_tokens": math.ceil(characters / _CHARACTERS_PER_TOKEN),
            "truncated": truncated,
            "mode": self._arguments.output_format,
        }

    def _total_metrics(self, pages: list[Record]) -> Record:
        def total(name: str) -> int:
            return sum(page["metrics"][name] for page in pages)

        return {
            "returned_chars": total("returned_chars"),
            "estimated_tokens": total("estimated_tokens"),
            "truncated_pages": total("truncated"),
            "mode": f"{self._tool}:{self._arguments.output_format}",
        }
