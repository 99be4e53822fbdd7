"""What the walk did not find or did not read."""

from sitecomb.auditor.case import Case
from sitecomb.auditor.inspector import Inspector
from sitecomb.auditor.reach import report_shut
from sitecomb.core.messages import counted

_WALK_LIMITS = {"index-too-deep", "endless-index", "too-many-sitemaps"}


async def report_unfound(case: Case) -> None:
    origin = case.site.search_roots[0][0]
    for problem in case.summary.problems:
        is_barred = problem.code == "search-disallowed" and not case.summary.sitemaps
        if problem.code == "no-sitemap":
            case.findings.add("no-sitemap", case.url, None, problem.message)
        elif is_barred and not await case.fetcher.allows(f"{origin}/~any~page"):
            report_shut(case, origin, "no sitemap could be looked for")
        elif is_barred or problem.code in _WALK_LIMITS:
            case.findings.add("unread-sitemap", problem.url or case.url, None, problem.message)
        if is_barred:
            case.leave_unchecked("the sitemaps; --ignore-robots looks for them")


def note_blind_spots(case: Case, inspector: Inspector, absent: int) -> None:
    """`absent` counts the children of a local index that were neither on disk nor requested."""
    summary = case.summary
    if not case.has_location:
        what = "the file's folder and its line in robots.txt" if case.is_online else "robots.txt"
        case.leave_unchecked(f"{what}; --base-url says where the file is served")
    if absent:
        sitemaps = counted(absent, "sitemap")
        case.leave_unchecked(f"{sitemaps} that the index names, not found beside it")
    if inspector.damaged:
        case.leave_unchecked(
            f"{counted(inspector.damaged, 'sitemap')} that could not be read whole"
        )
    if is_cut := bool(_WALK_LIMITS & summary.problem_counts.keys()):
        case.leave_unchecked("the sitemaps past a limit")
    if is_cut or not inspector.saw_all:
        case.blind_spot = "not every sitemap could be read whole"
    if left_out := summary.left_out.get("sitemaps"):
        case.blind_spot = "the filters left sitemaps out"
        case.leave_unchecked(f"{counted(left_out, 'sitemap')} that the filters left out")
    if urls := sum(count for cause, count in summary.left_out.items() if cause != "sitemaps"):
        case.leave_unchecked(f"{counted(urls, 'URL')} outside the section or the filters")
    if inspector.is_full:
        case.blind_spot = "--max-pages cut the sitemaps short"
        case.stats.info("max-pages", f"--max-pages stopped the audit at {inspector.pages:,}")
        case.leave_unchecked(f"the entries after the first {inspector.pages:,} (--max-pages)")
