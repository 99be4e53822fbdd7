"""The content filters, which keep some passages of a page and say what they cut.

blocks or markdown -> passages -> prune, or relevance <- bm25 <- words
"""

from collections.abc import Callable
from typing import TypeVar

from sitecomb.content.blocks import Block, Page
from sitecomb.content.filters.passages import Passage, of_blocks, of_markdown
from sitecomb.content.filters.prune import worth_keeping
from sitecomb.content.filters.relevance import matching
from sitecomb.content.filters.report import FilterReport, report
from sitecomb.options.content import ContentOptions

__all__ = ["filter_blocks", "filter_markdown"]

T = TypeVar("T")


def filter_blocks(
    page: Page,
    chosen: list[Block],
    write: Callable[[list[Block]], str],
    options: ContentOptions,
    language: str,
) -> tuple[str, FilterReport]:
    passages = of_blocks(page, chosen)
    kept = _kept(passages, options, language)
    blocks = {block for passage in kept for block in passage.source}
    fit = write([block for block in chosen if block in blocks])
    return fit, report(options, write(chosen), fit, len(passages), len(kept))


def filter_markdown(
    raw: str, options: ContentOptions, language: str = ""
) -> tuple[str, FilterReport]:
    """Filter what is already markdown or plain text."""
    passages = of_markdown(raw)
    kept = _kept(passages, options, language)
    fit = raw if len(kept) == len(passages) else "\n\n".join(passage.source for passage in kept)
    return fit, report(options, raw, fit, len(passages), len(kept))


def _kept(passages: list[Passage[T]], options: ContentOptions, language: str) -> list[Passage[T]]:
    """What the filter picks, each under its headings."""
    if options.content_filter == "bm25":
        picked = matching(passages, options.query or "", language)
    else:
        picked = worth_keeping(passages) if options.content_filter == "prune" else passages
    kept = set()
    passage: Passage[T] | None
    for passage in picked:
        while passage is not None and passage not in kept:
            kept.add(passage)
            passage = passage.under
    return [passage for passage in passages if passage in kept]
