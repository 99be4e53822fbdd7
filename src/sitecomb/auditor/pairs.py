"""The faults that show only between two entries."""

import itertools
from collections.abc import Iterator

from sitecomb.auditor.case import Case
from sitecomb.auditor.wording import quoted
from sitecomb.core.messages import counted
from sitecomb.core.urls import Origin, origin_of
from sitecomb.store.audit.listings import Listed

_QUOTED_ALTERNATES = 3


def check_duplicates(case: Case) -> None:
    for _, listings in itertools.groupby(case.listings.repeated(), lambda listed: listed.key):
        firsts: dict[int, Listed] = {}
        for _, in_sitemap in itertools.groupby(listings, lambda listed: listed.sitemap):
            _report_duplicates(case, in_sitemap, firsts)
    case.findings.fold_entries("duplicate-url", case.entries, case.url)
    if case.findings.rows.count("duplicate-url"):
        case.findings.fold("duplicate-url", case.listings.count(), "URLs", case.url)


def _report_duplicates(case: Case, in_sitemap: Iterator[Listed], firsts: dict[int, Listed]) -> None:
    """`firsts` has the URL's first listing of each kind, in the sitemaps before this one."""
    listed = next(in_sitemap)
    if (first := firsts.setdefault(listed.kind, listed)) is not listed:
        _report_duplicate(case, listed, first, first.sitemap)
    if again := next(in_sitemap, None):
        _report_duplicate(case, again, listed, "this sitemap", sum(1 for _ in in_sitemap))


def _report_duplicate(case: Case, again: Listed, first: Listed, where: str, more: int = 0) -> None:
    spelt = "" if first.url == again.url else f", as {quoted(first.url)}"
    times = f" ({more + 2:,} times in all)" if more else ""
    message = f"{quoted(again.url)} is already in {where}{spelt}{times}"
    case.findings.add("duplicate-url", again.url, again.sitemap, message, where)


def check_alternates(case: Case, covered: set[Origin]) -> None:
    """One that no sitemap lists is a fault only on the hosts whose sitemaps we have `covered`."""
    unseen = 0
    for (url, sitemap), alternates in itertools.groupby(
        case.listings.unanswered(), lambda a: a[:2]
    ):
        flaws = []
        for _, _, language, href, is_listed in alternates:
            if is_listed or origin_of(href) in covered:
                flaw = (
                    "does not point back" if is_listed else "is in no sitemap, so cannot point back"
                )
                flaws.append(f"the {quoted(language)} alternate {quoted(href)} {flaw}")
            else:
                unseen += 1
        if flaws:
            more = flaws[_QUOTED_ALTERNATES:] and [f"and {len(flaws) - _QUOTED_ALTERNATES:,} more"]
            message = "; ".join(flaws[:_QUOTED_ALTERNATES] + more)
            case.findings.add("one-way-alternate", url, sitemap, message, "")
    case.findings.fold_entries("one-way-alternate", case.entries, case.url)
    if unseen:
        case.leave_unchecked(
            f"{counted(unseen, 'alternate')} on pages outside the sitemaps that were read"
        )
