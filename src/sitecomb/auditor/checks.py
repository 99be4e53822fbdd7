"""The checks that follow the walk, in their order."""

import sqlite3
from collections import Counter

from sitecomb.auditor import pairs
from sitecomb.auditor.announcements import unannounced_roots
from sitecomb.auditor.case import Case
from sitecomb.auditor.hosts import (
    Host,
    ask_for_robots,
    hosts_of,
    report_other_host,
    report_silent_hosts,
)
from sitecomb.auditor.reach import Reach
from sitecomb.core.urls import Origin, path_of
from sitecomb.store.audit import Visits


async def check(case: Case, scratch: sqlite3.Connection) -> Counter[str]:
    """Gives how many of the listed URLs have each status."""
    options, hosts, statuses = case.options, hosts_of(case), Counter[str]()
    is_elsewhere = case.has_location and report_other_host(case, hosts)
    unannounced = await unannounced_roots(case, is_elsewhere) if case.has_location else set()
    if is_elsewhere and options.requests_pages:
        case.leave_unchecked("that other host's robots.txt and pages", loss="other-host")
    elif is_elsewhere:
        case.leave_unchecked("that other host's robots.txt")
    else:
        if case.is_online:
            await ask_for_robots(case, hosts)
        reach = Reach(case, hosts, unannounced)
        await reach.check()
        report_silent_hosts(case, hosts)
        if not (options.ignore_robots and options.requests_pages):
            statuses += {"Disallowed": reach.closed_to_us}
    if not case.has_location and _names_other_files(case, hosts):
        case.blind_spot = "robots.txt names other sitemaps, which were not read"

    pairs.check_duplicates(case)
    # A sitemap that was named to us, and that robots.txt does not know, may be one of many.
    may_have_peers = case.site.named_sitemaps and (unannounced or not case.has_location)
    covered = {origin for origin, host in hosts.items() if host.is_in_scope}
    pairs.check_alternates(case, set() if case.blind_spot or may_have_peers else covered)

    if case.entries and not options.requests_pages:
        case.leave_unchecked("the pages themselves; --check-pages or --sample N requests them")
    elif case.entries and not is_elsewhere:
        from sitecomb.auditor.pages import Pages  # Only this needs the HTML parser.

        pages = Pages(case, hosts, Visits(scratch))
        await pages.check()
        statuses += pages.statuses
    elif options.requests_pages and not is_elsewhere:
        case.leave_unchecked("the pages, as no sitemap gave any")
    return statuses


def _names_other_files(case: Case, hosts: dict[Origin, Host]) -> bool:
    """Of a file with no location, the name is all that can be compared."""
    host = hosts.get(case.site.origin)
    named = host.robots.sitemaps if host and host.robots else []
    return any(not case.url.endswith(path_of(url).rpartition("/")[2]) for url in named)
