"""Whether each sitemap may list its URLs, and whether their hosts' robots.txt allows them."""

import asyncio
import functools
import itertools
from collections import Counter
from dataclasses import dataclass

from sitecomb.auditor.checks.robots import names_root
from sitecomb.auditor.checks.search_engines import EngineRules, disallow_message
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import is_our_refusal, quoted
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, normalize_escapes, origin_of, path_of
from sitecomb.net.robots import Robots
from sitecomb.store.scratch.audit import SitemapRow, audit_key

# Each host costs a request for its robots.txt. URLs on the rest are reported as not checked.
_MAX_HOSTS = 200
_MAX_OTHER_HOSTS = 20  # Of those, hosts that are not the site's.
# How often a long check lets the event loop run.
_URLS_PER_YIELD = 5000


@dataclass
class ListedHost:
    """An origin that the sitemaps list URLs on, with its robots.txt."""

    origin: Origin
    entries: int
    is_on_site: bool
    """Whether its pages may be requested: it is ours, or its robots.txt names the sitemap."""
    is_main_variant: bool
    """Whether it has the most entries of those that differ only in scheme and `www.`."""
    error: FetchError | None = None
    is_in_scope: bool = False
    """Whether some sitemap that lists it is allowed to."""
    robots: Robots | None = None
    """The rules for us."""
    engines: EngineRules | None = None

    def disallowed_for(self, url: str) -> str | None:
        return self.engines.disallowed_for(url) if self.engines else None

    def disallows_us(self, url: str, whom: str | None) -> bool:
        """`whom` is the result of `disallowed_for`, which is ours too if all share one group."""
        if self.engines and self.engines.are_ours:
            return whom is not None
        return self.robots is not None and not self.robots.allows(url)

    def is_site_disallowed_for(self, whom: str) -> bool:
        return self.engines is not None and self.engines.site_disallowed_for(self.origin) == whom


def listed_hosts(context: AuditContext) -> dict[Origin, ListedHost]:
    scope, hosts, sites = context.scope, {}, set()
    for written, entries in context.listings.origins(_MAX_HOSTS).items():
        if origin := origin_of(written):
            hosts[origin] = ListedHost(
                origin, entries, scope.is_on_site(written), origin.site not in sites
            )
            sites.add(origin.site)
    return hosts


def report_other_host(context: AuditContext, hosts: dict[Origin, ListedHost]) -> bool:
    """If every URL is on one host that is not the site's, report only that, and return True."""
    origins, what = list(hosts), f"every URL, {context.entries:,} in all,"
    if not context.entries:
        # If production cannot be reached, all we have of a staging index is its children's URLs.
        unread = (row for row in context.listings.sitemaps() if not row.format)
        leaves = list(itertools.islice(unread, _MAX_HOSTS))
        unreachable = (Reason.DNS, Reason.PRIVATE_ADDRESS, Reason.CONNECTION)
        is_unreachable = all(row.error in unreachable for row in leaves)
        origins = [origin for row in leaves if is_unreachable and (origin := origin_of(row.url))]
        what = "every sitemap of pages, none of which could be read,"
    if len({origin.site for origin in origins}) != 1 or context.scope.is_on_site(str(origins[0])):
        return False
    hint = "; if this is a staging copy of it, use {map_host} {2}={3}"
    if context.site.named_sitemaps and context.entries:
        hint += "; if its robots.txt names this sitemap, use {allow_host} {2}"
    host, here = origins[0].authority, context.fetcher.host_map.real(context.origin)
    message = Message("{0} is on {1}", what, quoted(host), host, here, hint=hint)
    if not context.entries:
        context.findings.rows.discard("dead-sitemap")
        context.findings.rows.discard("unread-sitemap")
    context.findings.add("other-host", context.url, None, message)
    return True


async def fetch_robots(context: AuditContext, hosts: dict[Origin, ListedHost]) -> None:
    """Other sites' are requested too, as a Sitemap line there lets a sitemap list their URLs."""

    async def fetch(host: ListedHost) -> None:
        try:
            host.robots = await context.fetcher.robots(host.origin)
        except FetchError as error:
            host.error = error
        else:
            host.engines = EngineRules(host.robots)

    others = [host for host in hosts.values() if not host.is_on_site][:_MAX_OTHER_HOSTS]
    own = [host for host in hosts.values() if host.is_on_site]
    await asyncio.gather(*map(fetch, own + others))


def report_unavailable_robots(context: AuditContext, hosts: dict[Origin, ListedHost]) -> None:
    for host in hosts.values():
        if host.error and host.is_in_scope:
            what = f"{counted(host.entries, 'URL')} on {host.origin}"
            unchecked = Message("the robots.txt rules for {}: {}", what, host.error)
            context.note_unchecked(unchecked, problem=host.error.reason)
            if not is_our_refusal(host.error.reason):
                url = f"{host.origin}/robots.txt"
                message = Message("search engines will not crawl its {}: {}", what, host.error)
                context.findings.add("robots-unavailable", url, None, message)


class ScopeChecker:
    """Finds the listed URLs that are outside their sitemap's scope, or are disallowed."""

    def __init__(
        self, context: AuditContext, hosts: dict[Origin, ListedHost], undeclared: set[str]
    ) -> None:
        self.disallowed_count = 0
        """How many listed URLs we may not request."""
        self._disallowed = Counter[tuple[Origin, str]]()
        self._unchecked = 0
        self._context = context
        self._hosts = hosts
        self._undeclared = undeclared
        self._roots = {row.url: row for row in context.listings.roots()}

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
        for (origin, whom), count in self._disallowed.items():
            host = self._hosts[origin]
            if host.is_site_disallowed_for(whom) and 2 * count > host.entries:
                context.findings.rows.discard("disallowed", cause=f"{origin}{whom}")
                report_site_disallowed(
                    context, origin, f"{count:,} of {host.entries:,} listed URLs", whom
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
            rule = "a sitemap covers only its own folder unless robots.txt names it"
            add("out-of-scope", url, sitemap.url, f"{quoted(url)} is outside {folder}: {rule}", "")
        if self._context.is_online and not (host and (host.robots or host.error)):
            self._unchecked += 1
        elif host:
            host.is_in_scope = True
            whom = host.disallowed_for(url)
            self.disallowed_count += host.disallows_us(url, whom)
            if whom is not None:
                self._disallowed[origin, whom] += 1
                self._context.state.pages.mark_disallowed(audit_key(url))
                add("disallowed", url, sitemap.url, disallow_message(url, whom), f"{origin}{whom}")

    def _reject_reason(self, sitemap: SitemapRow, origin: Origin) -> str | None:
        """Why `sitemap` may not list the URLs of `origin`, if it may not."""
        root, host = self._roots[sitemap.root], self._hosts.get(origin)
        homes = [self._context.origin]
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
                return None  # Its robots.txt was not requested, and may name the sitemap.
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
        """We read a named sitemap even if it is disallowed, but search engines do not."""
        for url, root in self._roots.items():
            origin = origin_of(url)
            host = self._hosts.get(origin) if origin and root.format else None
            if (
                host
                and (whom := host.disallowed_for(url)) is not None
                and not host.is_site_disallowed_for(whom)
            ):
                message = f"{disallow_message(url, whom)}, the sitemap itself"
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


def report_site_disallowed(context: AuditContext, origin: Origin, effect: str, whom: str) -> None:
    message = f"robots.txt disallows the whole site{whom}, as 'Disallow: /' does: {effect}"
    context.findings.add("site-disallowed", f"{origin}/robots.txt", None, message)


def _serves(host: ListedHost, variant: Origin) -> bool:
    """Whether a site is served under this name too, with no redirect and no loss of https."""
    is_downgrade = (variant.scheme, host.origin.scheme) == ("https", "http")
    return not is_downgrade and bool(host.robots and origin_of(host.robots.url) == host.origin)


def _folder_of(url: str) -> str:
    return normalize_escapes(path_of(url)).rpartition("/")[0] + "/"
