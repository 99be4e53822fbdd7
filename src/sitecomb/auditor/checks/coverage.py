"""The sitemaps and entries that an audit did not find or did not read."""

import contextlib

from sitecomb.auditor.checks.observer import SitemapChecker
from sitecomb.auditor.checks.scope import report_site_disallowed
from sitecomb.auditor.checks.search_engines import EngineRules
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import failure_cause, quoted
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of

_TRAVERSAL_LIMITS = {Reason.INDEX_TOO_DEEP, Reason.ENDLESS_INDEX, Reason.TOO_MANY_SITEMAPS}


async def report_missing_sitemaps(context: AuditContext) -> None:
    origin = context.origin
    for problem in context.summary.problems:
        is_disallowed = problem.code == Reason.SEARCH_DISALLOWED and not context.summary.sitemaps
        if problem.code == Reason.NO_SITEMAP:
            context.findings.add("no-sitemap", context.url, None, problem.message)
        elif is_disallowed and (whom := await _site_disallowed_for(context)) is not None:
            report_site_disallowed(context, origin, "no sitemap could be looked for", whom)
        elif is_disallowed or problem.code in _TRAVERSAL_LIMITS:
            context.findings.add(
                "unread-sitemap", problem.url or context.url, None, problem.message
            )
        if is_disallowed:
            context.note_unchecked(
                Message("the sitemaps", hint="; use {ignore_robots} to look for them")
            )


async def _site_disallowed_for(context: AuditContext) -> str | None:
    rules = EngineRules(await context.fetcher.robots(context.origin))
    return rules.site_disallowed_for(context.origin)


async def report_disallowed_sitemaps(context: AuditContext) -> None:
    """A sitemap that robots.txt forbids only to us is unread, and not dead."""
    rules: dict[Origin, EngineRules] = {}
    for url, parent in context.listings.sitemaps_that_failed(Reason.ROBOTS):
        whom = None
        if origin := origin_of(url):
            with contextlib.suppress(FetchError):
                if origin not in rules:
                    rules[origin] = EngineRules(await context.fetcher.robots(origin))
                whom = rules[origin].disallowed_for(url)
        said = "{} cannot be read: robots.txt disallows it{}"
        if whom is None:
            hint = "; {ignore_robots} overrides that"
            code, message = "unread-sitemap", Message(said, quoted(url), " for us", hint=hint)
        else:
            code, message = "dead-sitemap", Message(said, quoted(url), whom)
        context.findings.add(code, url, parent, message, failure_cause(Reason.ROBOTS))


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
