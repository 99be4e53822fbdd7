"""URLs that are listed more than once."""

import itertools
from collections.abc import Iterator

from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import quoted
from sitecomb.store.scratch.audit import ListedUrl


def check_duplicates(context: AuditContext) -> None:
    for _, listings in itertools.groupby(context.listings.repeated(), lambda listed: listed.key):
        firsts: dict[int, ListedUrl] = {}
        for _, in_sitemap in itertools.groupby(listings, lambda listed: listed.sitemap):
            _report_duplicates(context, in_sitemap, firsts)
    context.findings.group_entries("duplicate-url", context.entries, context.url)
    if context.findings.rows.count("duplicate-url"):
        context.findings.group("duplicate-url", context.listings.count(), "URLs", context.url)


def _report_duplicates(
    context: AuditContext, in_sitemap: Iterator[ListedUrl], firsts: dict[int, ListedUrl]
) -> None:
    """For one URL in one sitemap. `firsts` has its first listing of each kind in earlier ones."""
    listed = next(in_sitemap)
    if (first := firsts.setdefault(listed.kind, listed)) is not listed:
        _report_duplicate(context, listed, first, first.sitemap)
    if again := next(in_sitemap, None):
        _report_duplicate(context, again, listed, "this sitemap", sum(1 for _ in in_sitemap))


def _report_duplicate(
    context: AuditContext, again: ListedUrl, first: ListedUrl, where: str, more: int = 0
) -> None:
    spelt = "" if first.url == again.url else f", as {quoted(first.url)}"
    times = f" ({more + 2:,} times in all)" if more else ""
    message = f"{quoted(again.url)} is already in {where}{spelt}{times}"
    context.findings.add("duplicate-url", again.url, again.sitemap, message, where)
