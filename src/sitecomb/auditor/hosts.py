"""The hosts that the entries are on: whose they are, and what their robots.txt says."""

import asyncio
import itertools
from dataclasses import dataclass, field

from sitecomb.auditor.case import Case
from sitecomb.auditor.wording import quoted
from sitecomb.content.robots import SEARCH_ENGINES
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import counted
from sitecomb.core.urls import Origin, origin_of
from sitecomb.discovery.scope import Scope
from sitecomb.net.robots import Robots

MOST_HOSTS = 200
"""Only so many are asked for their robots.txt."""
MOST_OTHER_HOSTS = 20
OURS = ""

_OUR_REFUSALS = ("private-address", "proxy")


@dataclass
class Host:
    origin: Origin
    entries: int
    is_ours: bool
    """Whether its pages may be requested: it is the site's, or it has taken the sitemap on."""
    is_main_twin: bool
    """Whether it has the most entries of those that differ only in scheme and `www.`."""
    error: FetchError | None = None
    is_in_scope: bool = False
    rules: dict[str, Robots] = field(default_factory=dict)
    """Under OURS, and under the name of each search engine that has rules of its own."""

    @property
    def robots(self) -> Robots | None:
        return self.rules.get(OURS)

    def refuses(self, url: str) -> str | None:
        """The first whose rules disallow it."""
        for whom, rules in self.rules.items():
            if not rules.allows(url):
                return whom
        return None

    def is_shut_to(self, whom: str) -> bool:
        """Whether robots.txt disallows all that it does not name."""
        return not self.rules[whom].allows(f"{self.origin}/~any~page")


def hosts_of(case: Case) -> dict[Origin, Host]:
    scope, hosts, sites = Scope(case.site, case.options), {}, set()
    for written, entries in case.listings.origins(MOST_HOSTS).items():
        if origin := origin_of(written):
            hosts[origin] = Host(
                origin, entries, scope.is_on_site(written), origin.site not in sites
            )
            sites.add(origin.site)
    return hosts


def report_other_host(case: Case, hosts: dict[Origin, Host]) -> bool:
    """Whether all is on one host that is not the site's, which is then the one finding."""
    origins, what = list(hosts), f"every URL, {case.entries:,} in all,"
    if not case.entries:
        # With no answer from that host, a staging site's index gives nothing but its children.
        unread = (row for row in case.listings.sitemaps() if not row.format)
        leaves = list(itertools.islice(unread, MOST_HOSTS))
        is_silent = all(row.error in ("dns", "private-address", "connection") for row in leaves)
        origins = [origin for row in leaves if is_silent and (origin := origin_of(row.url))]
        what = "every sitemap of pages, none of which could be read,"
    scope = Scope(case.site, case.options)
    if len({origin.site for origin in origins}) != 1 or scope.is_on_site(str(origins[0])):
        return False
    host, here = origins[0].authority, case.fetcher.host_map.real(case.site.search_roots[0][0])
    message = (
        f"{what} is on {quoted(host)}; if this site stands in for it, give --map-host {host}={here}"
    )
    if case.site.named_sitemaps and case.entries:
        message += f"; if its robots.txt names this sitemap, --allow-host {host}"
    if not case.entries:
        case.findings.rows.discard("dead-sitemap")
        case.findings.rows.discard("unread-sitemap")
    case.findings.add("other-host", case.url, None, message)
    return True


async def ask_for_robots(case: Case, hosts: dict[Origin, Host]) -> None:
    """Another site's is asked for too, as it may have taken the sitemap on."""

    async def ask(host: Host) -> None:
        try:
            ours = await case.fetcher.robots(host.origin)
        except FetchError as error:
            host.error = error
        else:
            theirs = map(ours.for_agent, SEARCH_ENGINES)
            host.rules = {OURS: ours} | {r.agent: r for r in theirs if r.agent != "*"}

    others = [host for host in hosts.values() if not host.is_ours][:MOST_OTHER_HOSTS]
    await asyncio.gather(*map(ask, [*(host for host in hosts.values() if host.is_ours), *others]))


def report_silent_hosts(case: Case, hosts: dict[Origin, Host]) -> None:
    for host in hosts.values():
        if host.error and host.is_in_scope:
            what = f"{counted(host.entries, 'URL')} on {host.origin}"
            case.leave_unchecked(
                f"the robots.txt rules for {what}: {host.error}", loss=host.error.code
            )
            if host.error.code not in _OUR_REFUSALS:
                message = f"search engines will not crawl its {what}: {host.error}"
                case.findings.add("robots-unavailable", f"{host.origin}/robots.txt", None, message)
