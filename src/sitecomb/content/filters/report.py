"""What a filter cut."""

from typing import NotRequired, TypedDict

from sitecomb.options.content import ContentFilter, ContentOptions


class FilterReport(TypedDict):
    type: ContentFilter
    raw_chars: int
    fit_chars: int
    reduction_ratio: float
    sections_seen: int
    sections_kept: int
    query: NotRequired[str]


def report(options: ContentOptions, raw: str, fit: str, seen: int, kept: int) -> FilterReport:
    cut = FilterReport(
        type=options.content_filter,
        raw_chars=len(raw),
        fit_chars=len(fit),
        reduction_ratio=round(max(0.0, 1 - len(fit) / len(raw)), 3) if raw else 0.0,
        sections_seen=seen,
        sections_kept=kept,
    )
    if options.content_filter == "bm25" and options.query:
        cut["query"] = options.query
    return cut
