"""The sitemaps and entries that an audit did not find or did not read."""

from sitecomb.auditor.checks.observer import SitemapChecker
from sitecomb.auditor.checks.scope import report_site_disallowed
from sitecomb.auditor.context import AuditContext
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason

_TRAVERSAL_LIMITS = {Reason.INDEX_TOO_DEEP, Reason.ENDLESS_INDEX, Reason.TOO_MANY_SITEMAPS}


async def report_missing_sitemaps(context: AuditContext) -> None:
    origin = context.origin
    for problem in context.summary.problems:
        is_disallowed = problem.code == Reason.SEARCH_DISALLOWED and not context.summary.sitemaps
        if problem.code == Reason.NO_SITEMAP:
            context.findings.add("no-sitemap", context.url, None, problem.message)
        elif is_disallowed and not await context.fetcher.allows(f"{origin}/~any~page"):
            report_site_disallowed(context, origin, "no sitemap could be looked for")
        elif is_disallowed or problem.code in _TRAVERSAL_LIMITS:
            context.findings.add(
                "unread-sitemap", problem.url or context.url, None, problem.message
            )
        if is_disallowed:
            context.note_unchecked(
                Message("the sitemaps", hint="; use {ignore_robots} to look for them")
            )


def note_coverage_gaps(context: AuditContext, checker: SitemapChecker, absent: int) -> None:
    """`absent` counts the children of a local index that were neither on disk nor requested."""
    summary = context.summary
    if not context.has_location:
        what = "the file's folder and its line in robots.txt" if context.is_online else "robots.txt"
        context.note_unchecked(
            Message("{}", what, hint="; use {base_url} to say where the file is served")
        )
    if absent:
        sitemaps = counted(absent, "sitemap")
        context.note_unchecked(f"{sitemaps} that the index lists, not found in its folder")
    if checker.damaged:
        context.note_unchecked(
            f"{counted(checker.damaged, 'sitemap')} that could not be read in full"
        )
    if hit_limit := bool(_TRAVERSAL_LIMITS & summary.problem_counts.keys()):
        context.note_unchecked("the sitemaps beyond a limit")
    if hit_limit or not checker.saw_all:
        context.coverage_gap = "not every sitemap could be read in full"
    if left_out := summary.left_out.get("sitemaps"):
        context.coverage_gap = "the filters left sitemaps out"
        context.note_unchecked(f"{counted(left_out, 'sitemap')} that the filters left out")
    if urls := sum(count for cause, count in summary.left_out.items() if cause != "sitemaps"):
        context.note_unchecked(f"{counted(urls, 'URL')} outside the section or the filters")
    if checker.is_full:
        context.coverage_gap = Message("{max_pages} stopped the reading of the sitemaps")
        context.stats.info(
            "max-pages", Message("{max_pages} stopped the audit at {:,}", checker.pages)
        )
        context.note_unchecked(
            Message("the entries after the first {:,} ({max_pages})", checker.pages)
        )
