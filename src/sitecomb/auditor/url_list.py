"""The audit of a list of URLs: its pages, on any number of hosts, and nothing about sitemaps."""

import contextlib
import functools
import heapq
import itertools
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator

from sitecomb.auditor.checks.page_log import PageLog
from sitecomb.auditor.checks.search_engines import EngineRules, disallow_message
from sitecomb.auditor.checks.soft404 import AuditLoader
from sitecomb.auditor.context import AuditState
from sitecomb.core.errors import FetchError
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of
from sitecomb.discovery.scope import Scope, nothing_to_take
from sitecomb.discovery.seed import SeedUrl
from sitecomb.discovery.site import Site, open_site
from sitecomb.discovery.url_list import UrlList
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.session import Session
from sitecomb.options.runs import AuditOptions
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.loader import Loaded
from sitecomb.pages.workers import Workers
from sitecomb.store.scratch.audit import SitemapRow, audit_key

_HOST_CONCURRENCY = 4  # With this, `bounded_map` keeps 16 hosts under way.
_BATCH = 10_000


class ListAudit:
    """Requests the pages of a list, several hosts at a time."""

    def __init__(
        self, state: AuditState, urls: UrlList, options_for: Callable[[SeedUrl], AuditOptions]
    ) -> None:
        self._state = state
        self._urls = urls
        self._options_for = options_for
        self._log = PageLog(state)
        self._session = Session()
        self._sample = self._choose_sample()

    async def run(self) -> None:
        state, urls = self._state, self._urls
        state.listings.create_indexes()
        for problem in urls.problems:
            state.stats.add(problem)
        for row in urls.bad_rows():
            state.findings.add("invalid-url", row.url, urls.name, row.fault or "")
        with contextlib.closing(Workers(1)) as workers:
            hosts = bounded_map(self._host_jobs(workers), _HOST_CONCURRENCY)
            async with contextlib.aclosing(hosts):
                async for _ in hosts:
                    pass
        if not (total := state.listings.count()):
            raise nothing_to_take(state.summary.left_out)
        self._log.finish()
        if total > state.summary.pages_checked:
            state.note_unchecked(f"the pages outside a sample of {state.options.sample:,}")
        if left_out := sum(state.summary.left_out.values()):
            state.note_unchecked(f"{counted(left_out, 'URL')} that the filters left out")
        if not urls.is_whole:
            state.note_unchecked("the rest of the list")

    async def _host_jobs(self, workers: Workers) -> AsyncGenerator[Callable[[], Awaitable[None]]]:
        for number, name in enumerate(self._urls.sites):
            # Each host counts as a sitemap, which keeps its rows together in the workbook.
            list_name = self._urls.name
            self._state.listings.add_sitemap(
                SitemapRow(number, list_name, list_name, None, list_name)
            )
            yield functools.partial(self._check_host, number, name, workers)

    async def _check_host(self, number: int, name: str, workers: Workers) -> None:
        listed = self._urls.sites[name]
        options = self._options_for(listed.site)
        opening = open_site(listed.site, options, self._state.stats, self._session, is_listed=True)
        async with opening as (site, fetcher):
            if listed.keyed_url:
                fetcher.url_secrets.add(listed.keyed_url)
            loader, rules = AuditLoader(fetcher, workers, probes=False), _HostRules(fetcher)

            async def jobs() -> AsyncGenerator[Callable[[], Awaitable[Loaded]]]:
                for url in self._new_urls(number, name, site, Scope(site, options)):
                    await rules.check(url, self._state, self._urls.name)
                    yield functools.partial(loader.load, url)

            async with contextlib.aclosing(bounded_map(jobs(), options.concurrency)) as batches:
                async for batch in batches:
                    for loaded in batch:
                        self._log.record(loaded, self._urls.name, fetcher.host_map)

    def _new_urls(self, number: int, name: str, site: Site, scope: Scope) -> Iterator[str]:
        """Those to request. A URL may be in several rows, one for each of its products."""
        listings = self._state.listings
        for url in self._urls.urls(name, site.origin.scheme):
            if reason := scope.reject_reason(url):
                self._state.stats.leave_out(reason)
            elif not listings.has(key := audit_key(url)):
                listings.add([(key, url, number, None, 0, True)])
                if self._sample is None or _sample_key(url) in self._sample:
                    yield url

    def _choose_sample(self) -> set[int] | None:
        if (size := self._state.options.sample) is None:
            return None
        sample: set[int] = set()
        for name, listed in self._urls.sites.items():
            site = Site(listed.site.origin, "/", HostMap(), whole=True)
            rejects = Scope(site, self._options_for(listed.site)).reject_reason
            keys = map(_sample_key, itertools.filterfalse(rejects, self._urls.urls(name, "https")))
            while batch := set(itertools.islice(keys, _BATCH)):
                sample = set(heapq.nsmallest(size, sample | batch))
        return sample


class _HostRules:
    """Reports what one host's robots.txt means for its listed pages."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._rules: dict[Origin, EngineRules | None] = {}

    async def check(self, url: str, state: AuditState, list_name: str) -> None:
        if (origin := origin_of(url)) is None:
            return
        if origin not in self._rules:
            try:
                self._rules[origin] = EngineRules(await self._fetcher.robots(origin))
            except FetchError as error:  # Any other cause shows in the pages' own results.
                self._rules[origin] = None
                if error.reason == Reason.ROBOTS_UNAVAILABLE:
                    state.findings.add(
                        "robots-unavailable", f"{origin}/robots.txt", None, error.message
                    )
        if (rules := self._rules[origin]) and (whom := rules.disallowed_for(url)) is not None:
            state.findings.add("disallowed", url, list_name, disallow_message(url, whom))
            state.pages.mark_disallowed(audit_key(url))


def _sample_key(url: str) -> int:
    """Without the scheme, which a row may leave to be found out."""
    return audit_key(url.partition("://")[2])
