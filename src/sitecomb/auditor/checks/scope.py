"""The hosts that the entries are on: whose they are, and what their robots.txt says."""

import asyncio
import functools
import itertools
from collections import Counter
from dataclasses import dataclass, field

from sitecomb.auditor.checks.robots import names_root
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import quoted
from sitecomb.content.robots import SEARCH_ENGINES
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import counted
from sitecomb.core.urls import Origin, normalize_escapes, origin_of, path_of, split
from sitecomb.discovery.scope import Scope
from sitecomb.net.robots import Robots
from sitecomb.store.scratch.audit import SitemapRow

_MAX_HOSTS = 200
"""Only so many are asked for their robots.txt."""
_MAX_OTHER_HOSTS = 20
_OUR_AGENT = ""

_OUR_REFUSALS = ("private-address", "proxy")


@dataclass
class ListedHost:
    origin: Origin
    entries: int
    is_on_site: bool
    """Whether its pages may be requested: it is the site's, or it has taken the sitemap on."""
    is_main_variant: bool
    """Whether it has the most entries of those that differ only in scheme and `www.`."""
    error: FetchError | None = None
    is_in_scope: bool = False
    rules: dict[str, Robots] = field(default_factory=dict)
    """Under OURS, and under the name of each search engine that has rules of its own."""

    @property
    def robots(self) -> Robots | None:
        return self.rules.get(_OUR_AGENT)

    def disallowed_agent(self, url: str) -> str | None:
        """The first whose rules disallow it."""
        for agent, rules in self.rules.items():
            if not rules.allows(url):
                return agent
        return None

    def disallows_all(self, agent: str) -> bool:
        """Whether robots.txt disallows all that it does not name."""
        return not self.rules[agent].allows(f"{self.origin}/~any~page")


def listed_hosts(context: AuditContext) -> dict[Origin, ListedHost]:
    scope, hosts, sites = Scope(context.site, context.options), {}, set()
    for written, entries in context.listings.origins(_MAX_HOSTS).items():
        if origin := origin_of(written):
            hosts[origin] = ListedHost(
                origin, entries, scope.is_on_site(written), origin.site not in sites
            )
            sites.add(origin.site)
    return hosts


def report_other_host(context: AuditContext, hosts: dict[Origin, ListedHost]) -> bool:
    """Whether all is on one host that is not the site's, which is then the one finding."""
    origins, what = list(hosts), f"every URL, {context.entries:,} in all,"
    if not context.entries:
        # With no answer from that host, a staging site's index gives nothing but its children.
        unread = (row for row in context.listings.sitemaps() if not row.format)
        leaves = list(itertools.islice(unread, _MAX_HOSTS))
        is_silent = all(row.error in ("dns", "private-address", "connection") for row in leaves)
        origins = [origin for row in leaves if is_silent and (origin := origin_of(row.url))]
        what = "every sitemap of pages, none of which could be read,"
    scope = Scope(context.site, context.options)
    if len({origin.site for origin in origins}) != 1 or scope.is_on_site(str(origins[0])):
        return False
    host, here = (
        origins[0].authority,
        context.fetcher.host_map.real(context.site.search_roots[0][0]),
    )
    message = (
        f"{what} is on {quoted(host)}; if this site stands in for it, give --map-host {host}={here}"
    )
    if context.site.named_sitemaps and context.entries:
        message += f"; if its robots.txt names this sitemap, --allow-host {host}"
    if not context.entries:
        context.findings.rows.discard("dead-sitemap")
        context.findings.rows.discard("unread-sitemap")
    context.findings.add("other-host", context.url, None, message)
    return True


async def fetch_robots(context: AuditContext, hosts: dict[Origin, ListedHost]) -> None:
    """Another site's is asked for too, as it may have taken the sitemap on."""

    async def ask(host: ListedHost) -> None:
        try:
            ours = await context.fetcher.robots(host.origin)
        except FetchError as error:
            host.error = error
        else:
            theirs = map(ours.for_agent, SEARCH_ENGINES)
            host.rules = {_OUR_AGENT: ours} | {r.agent: r for r in theirs if r.agent != "*"}

    others = [host for host in hosts.values() if not host.is_on_site][:_MAX_OTHER_HOSTS]
    await asyncio.gather(
        *map(ask, [*(host for host in hosts.values() if host.is_on_site), *others])
    )


def report_unavailable_robots(context: AuditContext, hosts: dict[Origin, ListedHost]) -> None:
    for host in hosts.values():
        if host.error and host.is_in_scope:
            what = f"{counted(host.entries, 'URL')} on {host.origin}"
            context.note_unchecked(
                f"the robots.txt rules for {what}: {host.error}", loss=host.error.code
            )
            if host.error.code not in _OUR_REFUSALS:
                message = f"search engines will not crawl its {what}: {host.error}"
                context.findings.add(
                    "robots-unavailable", f"{host.origin}/robots.txt", None, message
                )


_URLS_PER_YIELD = 5000


class ScopeChecker:
    def __init__(
        self, context: AuditContext, hosts: dict[Origin, ListedHost], undeclared: set[str]
    ) -> None:
        self._disallowed = Counter[tuple[Origin, str]]()
        self._unchecked = 0
        self._context = context
        self._hosts = hosts
        self._undeclared = undeclared
        self._roots = {row.url: row for row in context.listings.roots()}

    @property
    def disallowed_count(self) -> int:
        return sum(count for (_, agent), count in self._disallowed.items() if agent == _OUR_AGENT)

    async def check(self) -> None:
        context, done = self._context, 0
        for sitemap, rows in context.listings.urls_by_sitemap():
            reject_reason = functools.cache(functools.partial(self._reject_reason, sitemap))
            folder = self._folder(sitemap)
            for (url,) in rows:
                if origin := origin_of(url):
                    self._check(url, origin, sitemap, reject_reason(origin), folder)
                if (done := done + 1) % _URLS_PER_YIELD == 0:
                    await asyncio.sleep(0)
        self._check_children()
        self._check_roots()
        if self._unchecked:
            urls = counted(self._unchecked, "URL")
            context.note_unchecked(
                f"the scope and the robots.txt rules of {urls}, on too many hosts"
            )
        for (origin, agent), count in self._disallowed.items():
            host = self._hosts[origin]
            if host.disallows_all(agent) and 2 * count > host.entries:
                context.findings.rows.discard("disallowed", cause=f"{origin} {agent}")
                report_site_disallowed(
                    context, origin, f"{count:,} of {host.entries:,} listed URLs", agent
                )
        for code in ("out-of-scope", "disallowed"):
            context.findings.group_entries(code, context.entries, context.url)

    def _check(
        self, url: str, origin: Origin, sitemap: SitemapRow, reject_reason: str | None, folder: str
    ) -> None:
        add, host = self._context.findings.add, self._hosts.get(origin)
        if reject_reason:
            add("out-of-scope", url, sitemap.url, f"{quoted(url)} {reject_reason}", str(origin))
            return
        if folder != "/" and not (normalize_escapes(path_of(url)) + "/").startswith(folder):
            message = f"is outside {folder}, which is all that a sitemap there covers unless"
            add(
                "out-of-scope", url, sitemap.url, f"{quoted(url)} {message} robots.txt names it", ""
            )
        if self._context.is_online and not (host and (host.robots or host.error)):
            self._unchecked += 1
        elif host:
            host.is_in_scope = True
            if (agent := host.disallowed_agent(url)) is not None:
                self._disallowed[origin, agent] += 1
                add(
                    "disallowed",
                    url,
                    sitemap.url,
                    _disallow_message(url, agent),
                    f"{origin} {agent}",
                )

    def _reject_reason(self, sitemap: SitemapRow, origin: Origin) -> str | None:
        """Why `sitemap` may not list the URLs of `origin`, if it may not."""
        root, host = self._roots[sitemap.root], self._hosts.get(origin)
        home = self._context.site.search_roots[0][0]
        homes = [home]
        if self._context.has_location:
            homes += filter(None, map(origin_of, (root.final_url, sitemap.final_url)))
        if origin in homes:
            return None
        real = self._context.fetcher.host_map.real
        variant = next((h for h in homes if real(h).site == real(origin).site), None)
        if variant is None:
            if host and host.robots and names_root(self._context, root, host.robots.sitemaps):
                host.is_on_site = True
                return None
            if host and host.robots:
                return "is on another host, whose robots.txt does not name this sitemap"
            if self._context.is_online and not (host and host.error):
                return None  # It was not asked, and may well have taken the sitemap on.
            return "is on another host, which only a Sitemap line in its robots.txt would allow"
        if host and host.is_main_variant and (real(origin) != origin or _serves(host, variant)):
            return None
        main = next((h for h in self._hosts.values() if h.origin.site == origin.site), host)
        where = main.origin if main and main is not host else variant
        return f"is on {origin}, and the site is on {where}"

    def _folder(self, sitemap: SitemapRow) -> str:
        if sitemap.root not in self._undeclared:
            return "/"
        return min(_folder_of(sitemap.root), _folder_of(sitemap.url), key=len)

    def _check_roots(self) -> None:
        """We read a named sitemap whatever the rules say, and search engines do not."""
        for url, root in self._roots.items():
            origin = origin_of(url)
            host = self._hosts.get(origin) if origin and root.format else None
            if (
                host
                and (agent := host.disallowed_agent(url)) is not None
                and not host.disallows_all(agent)
            ):
                message = f"{_disallow_message(url, agent)}, the sitemap itself"
                self._context.findings.add("disallowed", url, url, message)

    def _check_children(self) -> None:
        real = self._context.fetcher.host_map.real
        for row in self._context.listings.sitemaps() if self._undeclared else ():
            here, there = origin_of(row.root), origin_of(row.url)
            if (
                row.root in self._undeclared
                and here
                and there
                and real(here).site != real(there).site
            ):
                message = "is not on its index's host, and robots.txt does not name the index"
                self._context.findings.add(
                    "out-of-scope", row.url, row.root, f"{quoted(row.url)} {message}"
                )


def report_site_disallowed(
    context: AuditContext, origin: Origin, effect: str, agent: str = _OUR_AGENT
) -> None:
    message = f"robots.txt shuts the whole site{_to(agent)}, as 'Disallow: /' does: {effect}"
    context.findings.add("site-disallowed", f"{origin}/robots.txt", None, message)


def _disallow_message(url: str, agent: str) -> str:
    return f"robots.txt disallows {quoted(split(url)[1])}{_to(agent)}"


def _to(agent: str) -> str:
    return "" if agent == _OUR_AGENT else f" to {agent}"


def _serves(host: ListedHost, variant: Origin) -> bool:
    """Whether a site that answers under two names may as well be listed under this one."""
    is_downgrade = (variant.scheme, host.origin.scheme) == ("https", "http")
    return not is_downgrade and bool(host.robots and origin_of(host.robots.url) == host.origin)


def _folder_of(url: str) -> str:
    return normalize_escapes(path_of(url)).rpartition("/")[0] + "/"
