"""Whether each URL is its sitemap's to list, and whether robots.txt lets crawlers at it."""

import asyncio
import functools
from collections import Counter

from sitecomb.auditor.announcements import is_among
from sitecomb.auditor.case import Case
from sitecomb.auditor.hosts import OURS, Host
from sitecomb.auditor.wording import quoted
from sitecomb.core.messages import counted
from sitecomb.core.urls import Origin, normalize_escapes, origin_of, path_of, split
from sitecomb.store.audit import SitemapRow

_BETWEEN_PAUSES = 5000


class Reach:
    def __init__(self, case: Case, hosts: dict[Origin, Host], unannounced: set[str]) -> None:
        self._disallowed = Counter[tuple[Origin, str]]()
        self._unasked = 0
        self._case = case
        self._hosts = hosts
        self._unannounced = unannounced
        self._roots = {row.url: row for row in case.listings.roots()}

    @property
    def closed_to_us(self) -> int:
        return sum(count for (_, whom), count in self._disallowed.items() if whom == OURS)

    async def check(self) -> None:
        case, done = self._case, 0
        for sitemap, rows in case.listings.urls_by_sitemap():
            reject_reason = functools.cache(functools.partial(self._objection, sitemap))
            folder = self._folder(sitemap)
            for (url,) in rows:
                if origin := origin_of(url):
                    self._check(url, origin, sitemap, reject_reason(origin), folder)
                if (done := done + 1) % _BETWEEN_PAUSES == 0:
                    await asyncio.sleep(0)
        self._check_children()
        self._check_roots()
        if self._unasked:
            urls = counted(self._unasked, "URL")
            case.leave_unchecked(f"the scope and the robots.txt rules of {urls}, on too many hosts")
        for (origin, whom), count in self._disallowed.items():
            host = self._hosts[origin]
            if host.is_shut_to(whom) and 2 * count > host.entries:
                case.findings.rows.discard("disallowed", cause=f"{origin} {whom}")
                report_shut(case, origin, f"{count:,} of {host.entries:,} listed URLs", whom)
        for code in ("out-of-scope", "disallowed"):
            case.findings.fold_entries(code, case.entries, case.url)

    def _check(
        self, url: str, origin: Origin, sitemap: SitemapRow, reject_reason: str | None, folder: str
    ) -> None:
        add, host = self._case.findings.add, self._hosts.get(origin)
        if reject_reason:
            add("out-of-scope", url, sitemap.url, f"{quoted(url)} {reject_reason}", str(origin))
            return
        if folder != "/" and not (normalize_escapes(path_of(url)) + "/").startswith(folder):
            message = f"is outside {folder}, which is all that a sitemap there covers unless"
            add(
                "out-of-scope", url, sitemap.url, f"{quoted(url)} {message} robots.txt names it", ""
            )
        if self._case.is_online and not (host and (host.robots or host.error)):
            self._unasked += 1
        elif host:
            host.is_in_scope = True
            if (whom := host.refuses(url)) is not None:
                self._disallowed[origin, whom] += 1
                add("disallowed", url, sitemap.url, _refusal(url, whom), f"{origin} {whom}")

    def _objection(self, sitemap: SitemapRow, origin: Origin) -> str | None:
        """Why `sitemap` may not list the URLs of `origin`, if it may not."""
        root, host = self._roots[sitemap.root], self._hosts.get(origin)
        home = self._case.site.search_roots[0][0]
        homes = [home]
        if self._case.has_location:
            homes += filter(None, map(origin_of, (root.final_url, sitemap.final_url)))
        if origin in homes:
            return None
        real = self._case.fetcher.host_map.real
        twin = next((h for h in homes if real(h).site == real(origin).site), None)
        if twin is None:
            if host and host.robots and is_among(self._case, root, host.robots.sitemaps):
                host.is_ours = True
                return None
            if host and host.robots:
                return "is on another host, whose robots.txt does not name this sitemap"
            if self._case.is_online and not (host and host.error):
                return None  # It was not asked, and may well have taken the sitemap on.
            return "is on another host, which only a Sitemap line in its robots.txt would allow"
        if host and host.is_main_twin and (real(origin) != origin or _serves(host, twin)):
            return None
        main = next((h for h in self._hosts.values() if h.origin.site == origin.site), host)
        where = main.origin if main and main is not host else twin
        return f"is on {origin}, and the site is on {where}"

    def _folder(self, sitemap: SitemapRow) -> str:
        if sitemap.root not in self._unannounced:
            return "/"
        return min(_folder_of(sitemap.root), _folder_of(sitemap.url), key=len)

    def _check_roots(self) -> None:
        """We read a named sitemap whatever the rules say, and search engines do not."""
        for url, root in self._roots.items():
            origin = origin_of(url)
            host = self._hosts.get(origin) if origin and root.format else None
            if host and (whom := host.refuses(url)) is not None and not host.is_shut_to(whom):
                message = f"{_refusal(url, whom)}, the sitemap itself"
                self._case.findings.add("disallowed", url, url, message)

    def _check_children(self) -> None:
        real = self._case.fetcher.host_map.real
        for row in self._case.listings.sitemaps() if self._unannounced else ():
            here, there = origin_of(row.root), origin_of(row.url)
            if (
                row.root in self._unannounced
                and here
                and there
                and real(here).site != real(there).site
            ):
                message = "is not on its index's host, and robots.txt does not name the index"
                self._case.findings.add(
                    "out-of-scope", row.url, row.root, f"{quoted(row.url)} {message}"
                )


def report_shut(case: Case, origin: Origin, victims: str, whom: str = OURS) -> None:
    message = f"robots.txt shuts the whole site{_to(whom)}, as 'Disallow: /' does: {victims}"
    case.findings.add("site-disallowed", f"{origin}/robots.txt", None, message)


def _refusal(url: str, whom: str) -> str:
    return f"robots.txt disallows {quoted(split(url)[1])}{_to(whom)}"


def _to(whom: str) -> str:
    return "" if whom == OURS else f" to {whom}"


def _serves(host: Host, twin: Origin) -> bool:
    """Whether a site that answers under two names may as well be listed under this one."""
    is_downgrade = (twin.scheme, host.origin.scheme) == ("https", "http")
    return not is_downgrade and bool(host.robots and origin_of(host.robots.url) == host.origin)


def _folder_of(url: str) -> str:
    return normalize_escapes(path_of(url)).rpartition("/")[0] + "/"
