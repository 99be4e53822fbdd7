"""The faults that show only between two entries."""

import itertools

from sitecomb.auditor.case import Case
from sitecomb.auditor.wording import quoted
from sitecomb.locations import Origin, origin_of
from sitecomb.report import counted
from sitecomb.store.audit.listings import Listed

_QUOTED_ALTERNATES = 3


def check_duplicates(case: Case) -> None:
    for _, listings in itertools.groupby(case.listings.repeated(), lambda listed: listed.key):
        firsts: dict[int, Listed] = {}
        previous = None
        for listed in listings:
            first = firsts.setdefault(listed.kind, listed)
            if previous and previous.sitemap == listed.sitemap:
                first = previous
            if first is not listed:
                where = "this sitemap" if first.sitemap == listed.sitemap else first.sitemap
                spelt = "" if first.url == listed.url else f", as {quoted(first.url)}"
                message = f"{quoted(listed.url)} is already in {where}{spelt}"
                case.findings.add("duplicate-url", listed.url, listed.sitemap, message, where)
            previous = listed
    case.findings.fold_entries("duplicate-url", case.entries, case.url)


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
