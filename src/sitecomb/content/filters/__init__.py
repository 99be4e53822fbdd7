"""The content filters, `prune` and `bm25`. Each keeps some of the chunks of a page."""

from collections.abc import Callable
from typing import NotRequired, TypedDict, TypeVar

from sitecomb.content.filters.bm25 import matching
from sitecomb.content.filters.chunks import TextChunk, chunks_from_blocks, chunks_from_markdown
from sitecomb.content.filters.prune import pruned
from sitecomb.content.html.blocks import Block, SegmentedPage
from sitecomb.content.sections import Written
from sitecomb.options.content import ContentFilter, ContentOptions

__all__ = ["FilterReport", "filter_blocks", "filter_markdown"]

T = TypeVar("T")


class FilterReport(TypedDict):
    """How much a content filter removed."""

    type: ContentFilter
    raw_chars: int
    fit_chars: int
    reduction_ratio: float
    sections_seen: int
    sections_kept: int
    query: NotRequired[str]


def filter_blocks(
    page: SegmentedPage,
    chosen: list[Block],
    write: Callable[[list[Block]], Written],
    options: ContentOptions,
    language: str,
) -> tuple[Written, FilterReport]:
    chunks = chunks_from_blocks(page, chosen)
    kept = _kept(chunks, options, language)
    blocks = {block for chunk in kept for block in chunk.source}
    fit = write([block for block in chosen if block in blocks])
    return fit, report(options, write(chosen).text, fit.text, len(chunks), len(kept))


def filter_markdown(
    raw: str, options: ContentOptions, language: str = ""
) -> tuple[str, FilterReport]:
    """Filter what is already markdown or plain text."""
    chunks = chunks_from_markdown(raw)
    kept = _kept(chunks, options, language)
    fit = raw if len(kept) == len(chunks) else "\n\n".join(chunk.source for chunk in kept)
    return fit, report(options, raw, fit, len(chunks), len(kept))


def _kept(chunks: list[TextChunk[T]], options: ContentOptions, language: str) -> list[TextChunk[T]]:
    """The chunks that the filter picks, and the headings above them."""
    if options.content_filter == "bm25":
        picked = matching(chunks, options.query or "", language)
    else:
        picked = pruned(chunks) if options.content_filter == "prune" else chunks
    kept = set()
    chunk: TextChunk[T] | None
    for chunk in picked:
        while chunk is not None and chunk not in kept:
            kept.add(chunk)
            chunk = chunk.parent
    return [chunk for chunk in chunks if chunk in kept]


def report(options: ContentOptions, raw: str, fit: str, seen: int, kept: int) -> FilterReport:
    result = FilterReport(
        type=options.content_filter,
        raw_chars=len(raw),
        fit_chars=len(fit),
        reduction_ratio=round(max(0.0, 1 - len(fit) / len(raw)), 3) if raw else 0.0,
        sections_seen=seen,
        sections_kept=kept,
    )
    if options.content_filter == "bm25" and options.query:
        result["query"] = options.query
    return result
