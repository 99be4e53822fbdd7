"""The list of pages that `crawl_sitemap` and `crawl` return, and the arguments that shape it."""

import math
from dataclasses import dataclass
from typing import get_args

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Front, spell
from sitecomb.core.reasons import Reason
from sitecomb.mcp import budget
from sitecomb.mcp.arguments import Arguments, engine_name, number, offset_argument, short_text
from sitecomb.mcp.budget import Record, clip, length
from sitecomb.mcp.pages import Visit
from sitecomb.mcp.reading import ContentSpec, OutputFormat, PageResult
from sitecomb.mcp.service import ToolCall
from sitecomb.options.content import ContentFilter
from sitecomb.options.fields import Reader, option, switch
from sitecomb.options.network import Engine

MAX_TITLE_LENGTH = 300
FORMATS = (
    "markdown-clean is the main content with its links, and best for reading. markdown and text are"
    " the whole page without links. structured is the body's HTML."
)

_TEXTS = ("content", "raw_markdown", "fit_markdown")
_MAX_ERROR_LENGTH = 500
_MOST_AT_ONCE = 10
_CHARACTERS_PER_TOKEN = 4
_STATIC_REASONS = {"too-large": "too-large", "not-text": "non-html"}
# These failures are not the verdict of a static attempt.
_NOT_ATTEMPTS = {"robots", "other-site", "private-address", "no-query", "no-browser", "conversion"}


def _or_else(choices: object, fallback: str) -> Reader:
    return lambda value: value if value in get_args(choices) else fallback


def _clamped(value: object) -> int:
    return min(max(math.floor(number(value)), 1), _MOST_AT_ONCE)


@dataclass(frozen=True, kw_only=True)
class CleanArguments(Arguments):
    onlyMainContent: bool = option(
        True, switch, "markdown-clean only: leave out navigation, footers and the like."
    )
    includeLinks: bool = option(
        True, switch, "markdown-clean only: false keeps just the text of links."
    )


@dataclass(frozen=True, kw_only=True)
class PagesArguments(CleanArguments):
    output_format: OutputFormat = option("markdown", _or_else(OutputFormat, "markdown"), FORMATS)
    query: str | None = option(None, short_text, "markdown-clean only: what bm25 looks for.")
    content_filter: ContentFilter = option(
        "none",
        _or_else(ContentFilter, "none"),
        "markdown-clean only: prune drops blocks of little value; bm25 keeps those that match"
        " the query.",
    )
    return_raw: bool = option(
        False, switch, "markdown-clean only: add the unfiltered raw_markdown."
    )
    return_fit: bool = option(
        True, switch, "markdown-clean only: add fit_markdown. False leaves content unfiltered."
    )
    concurrency: int = option(3, _clamped, "Pages fetched at once, from 1 to 10.")
    engine: Engine | None = option(
        None,
        engine_name,
        "static is HTTP alone and fastest, cdp renders in Chrome, auto renders only what needs it."
        " Default: cdp, or static where there is no Chrome.",
    )
    include_metrics: bool = option(False, switch, "Add counts of characters and tokens.")
    offset: int = offset_argument()

    @property
    def recipe(self) -> ContentSpec:
        if self.output_format != "markdown-clean":
            return ContentSpec(self.output_format)
        query = self.query if self.content_filter == "bm25" else None
        return ContentSpec(
            self.output_format, self.onlyMainContent, self.includeLinks, self.content_filter, query
        )

    @property
    def lacks_query(self) -> bool:
        return self.recipe.content_filter == "bm25" and not self.query


async def fail_for_want_of_query(url: str) -> Visit:
    return Visit(
        url, FetchError(Reason.CONVERSION, 'content_filter="bm25" requires a non-empty query')
    )


class PageList:
    def __init__(self, tool: str, arguments: PagesArguments, call: ToolCall) -> None:
        self.records: list[Record] = []
        self._tool = tool
        self._arguments = arguments
        self._call = call
        self._min_room = 0

    @property
    def is_full(self) -> bool:
        return self._min_room > budget.LIMIT

    async def add(self, visit: Visit, expected: int, **more: object) -> None:
        record = {"url": visit.url, **self._fields(visit.outcome), "cache": visit.cache, **more}
        # These hold the room that their true values may need once the content has been cut.
        record["content_length"] = length(record["content"])
        if self._arguments.include_metrics:
            record["metrics"] = self._metrics(budget.LIMIT, truncated=False)
        record = {name: value for name, value in record.items() if value is not None}
        self.records.append(record)
        self._min_room += budget.min_room(record, _TEXTS)
        await self._call.progress(len(self.records), expected, visit.url)

    def result(self, about: Record, *, has_more: bool) -> Record:
        """`about` is the tool's own part of the summary."""
        call = self._call
        pages = budget.fit(self.records, budget.room_left(about | call.notes()), _TEXTS)
        cuts = [self._settle(page, whole) for page, whole in zip(pages, self.records, strict=False)]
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
        if any(cuts):
            call.note(
                f"To keep within {budget.LIMIT:,} characters, {sum(cuts)} of the pages were cut at"
                f" {budget.TRUNCATED}. read_page gives any page whole; a lower max_pages gives more of"
                " each."
            )
        if has_more or len(pages) < len(self.records):
            result["next_offset"] = offset = self._arguments.offset + len(pages)
            why = "Time ran short" if call.is_out_of_time else "There are more pages"
            call.note(f"{why}: to go on, repeat the call with offset={offset}.")
        return result | call.notes()

    def _fields(self, outcome: PageResult | FetchError) -> Record:
        engine = self._arguments.engine
        if isinstance(outcome, FetchError):
            return {"title": "", "content": "", "links_found": 0, **_failure(outcome, engine)}
        return {
            "title": clip(outcome.title, MAX_TITLE_LENGTH),
            **self._texts(outcome),
            "links_found": outcome.links_found,
            "engine_used": outcome.engine if engine else None,
            "static_reason": outcome.static_reason,
        }

    def _texts(self, reading: PageResult) -> Record:
        asked = self._arguments
        if asked.output_format != "markdown-clean":
            return {"content": reading.content}
        has_filter = asked.content_filter != "none"
        is_fit = has_filter and asked.return_fit
        return {
            "content": reading.fit if is_fit else reading.content,
            "raw_markdown": (asked.return_raw and reading.content) or None,
            "fit_markdown": (is_fit and reading.fit) or None,
            "filter": reading.filter
            if has_filter or asked.return_fit or asked.return_raw
            else None,
        }

    def _settle(self, page: Record, whole: Record) -> bool:
        """Make the page's counts true of what is sent. Returns whether any of its text was cut."""
        if "fit_markdown" in page:  # It duplicates the content, whatever their shares came to.
            page["content"] = page["fit_markdown"] = min(
                page["content"], page["fit_markdown"], key=len
            )
        is_truncated = page["content"] != whole["content"]
        if not is_truncated:
            del page["content_length"]
        if "metrics" in page:
            page["metrics"] = self._metrics(length(page["content"]), truncated=is_truncated)
        return any(page.get(name) != whole.get(name) for name in _TEXTS)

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


def _failure(error: FetchError, engine: Engine | None) -> Record:
    cause = (
        "Blocked by robots.txt"
        if error.reason == Reason.ROBOTS
        else clip(spell(error, Front.MCP), _MAX_ERROR_LENGTH)
    )
    if error.reason == Reason.OTHER_SITE:
        cause += "; read_page can read it"
    reason = _static_reason(error) if engine in ("static", "auto") else None
    verdict = f"static-insufficient: {reason}" if reason and engine == "static" else cause
    return {
        "error": verdict,
        "engine_used": "static" if engine == "auto" else engine,
        "static_reason": reason,
        "error_detail": None if verdict == cause else cause,
    }


def _static_reason(error: FetchError) -> str | None:
    if error.reason.needs_browser:
        return error.code
    if error.code in _NOT_ATTEMPTS:
        return None
    is_refused = error.status is not None and error.status >= 300
    return _STATIC_REASONS.get(error.code, "non-2xx" if is_refused else "fetch-error")
