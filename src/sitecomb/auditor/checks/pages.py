"""Requests the pages that a site's sitemaps list, and those that their links lead to."""

import functools
import itertools
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, closing
from dataclasses import replace

from sitecomb.auditor.checks.links import LinkChecker
from sitecomb.auditor.checks.page_log import PageLog
from sitecomb.auditor.checks.scope import ListedHost
from sitecomb.auditor.checks.soft404 import AuditLoader
from sitecomb.auditor.context import AuditContext
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of
from sitecomb.net.hosts import is_retryable
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.loader import Failure, Loaded
from sitecomb.pages.workers import Workers
from sitecomb.store.scratch.audit import ListedUrl, audit_key
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage

_EXAMPLES = 4

_ON_OTHER_SITES = Message("on other sites", hint="; {allow_host} includes another site")
_DISALLOWED = Message("that robots.txt disallows", hint="; {ignore_robots} overrides that")


class PageChecker:
    """Loads each page of the frontier as it is served, and turns the result into findings."""

    def __init__(
        self, context: AuditContext, hosts: dict[Origin, ListedHost], frontier: Frontier
    ) -> None:
        self._context = context
        self._hosts = hosts
        self._frontier = frontier
        follows_links = context.options.follow_links
        self._links = LinkChecker(context, hosts, frontier) if follows_links else None
        self._skipped = Counter[str]()
        self._log = PageLog(context.state)
        self._hosts_down: set[Origin | None] = set()
        self._last_before_failures = 0
        """The id of the last finding before the current series of transient failures."""

    async def check(self) -> None:
        context = self._context
        queued = self._queue_listed()
        is_sample = queued == context.options.sample and queued < context.listings.count()
        context.stats.expected, context.summary.urls = queued, 0  # For the progress bar.
        if self._links:
            self._links.queue_home_page()
        listed = (page.url for page in context.listings.included(by_key=True))
        examples = [context.site.start_url, *itertools.islice(listed, _EXAMPLES)]
        # One worker is enough, as hardly any content is converted.
        with closing(Workers(1)) as workers:
            loader = AuditLoader(
                context.fetcher,
                workers,
                probes=True,
                on_redirect=self._require_on_site,
                examples=list(filter(self._is_on_site, examples)),
            )
            # The last pages of one round may link to more.
            while self._frontier.min_depth() is not None:
                results = bounded_map(self._jobs(loader), context.options.concurrency)
                async with aclosing(results):
                    async for batch in results:
                        for candidate, loaded in batch:
                            self._record(candidate, loaded)
        self._finish(is_sample=is_sample)

    def _queue_listed(self) -> int:
        """Queue every listed page that may be requested, or a sample, and count them."""
        sample = self._context.options.sample
        listed = self._context.listings.included(by_key=bool(sample))
        pages: Iterator[ListedUrl] = filter(self._may_request, listed)
        if sample:
            distinct = (next(same) for _, same in itertools.groupby(pages, lambda page: page.key))
            pages = itertools.islice(distinct, sample)
        # With no priority or lastmod, the frontier keeps this order.
        for page in pages:
            self._frontier.pin([page.url])  # Each listed URL is checked, even a variant of another.
            self._frontier.add_listed("", [(page.url, Listing(page.sitemap), Stage.WAITING)])
        return self._frontier.count(Stage.WAITING)

    def _may_request(self, page: ListedUrl) -> bool:
        if (origin := origin_of(page.url)) is None:
            return False
        host = None if self._context.options.ignore_robots else self._hosts.get(origin)
        if not self._is_on_site(page.url):
            self._skipped[_ON_OTHER_SITES] += 1
        elif host and host.error:
            self._skipped["whose robots.txt cannot be read"] += 1
        elif host and host.robots and not host.robots.allows(page.url):
            self._skipped[_DISALLOWED] += 1
        else:
            return True
        return False

    async def _jobs(
        self, loader: AuditLoader
    ) -> AsyncGenerator[Callable[[], Awaitable[tuple[Candidate, Loaded]]]]:
        async def load(candidate: Candidate) -> tuple[Candidate, Loaded]:
            return candidate, await loader.load(candidate.url)

        while (depth := self._frontier.min_depth()) is not None:
            [candidate] = self._frontier.take(Stage.WAITING, depth, 1)
            if origin_of(candidate.url) not in self._hosts_down:
                yield functools.partial(load, candidate)
            elif candidate.listing:
                self._log.unread[Reason.HOST_DOWN] += 1

    def _is_on_site(self, url: str) -> bool:
        origin = origin_of(url)
        host = self._hosts.get(origin) if origin else None
        return host.is_on_site if host else self._context.scope.is_on_site(url)

    def _require_on_site(self, url: str) -> None:
        if not self._is_on_site(url):
            raise FetchError(Reason.OTHER_SITE, "it is on another site")

    def _record(self, candidate: Candidate, loaded: Loaded) -> None:
        context, failure = self._context, loaded.failure
        if self._links:
            self._links.record(candidate, loaded)
        if not candidate.listing:
            self._record_linked(loaded)
        elif failure and failure.reason == Reason.HOST_DOWN:
            self._report_outage(loaded.url, failure)
        else:
            self._log.record(loaded, candidate.listing.sitemap, context.fetcher.host_map)
            if not failure or not is_retryable(failure.as_error()):
                self._last_before_failures = context.findings.rows.last

    def _record_linked(self, loaded: Loaded) -> None:
        context, url = self._context, loaded.final_url
        pages = [loaded]
        if loaded.redirects and loaded.document and not context.listings.has(audit_key(url)):
            pages.append(replace(loaded, url=url, redirects=[], redirect_status=None))
        for page in pages:
            self._log.record(page, None, context.fetcher.host_map)
            host = self._hosts.get(origin) if (origin := origin_of(page.url)) else None
            if host and host.disallowed_for(page.url) is not None:
                context.state.pages.mark_disallowed(audit_key(page.url))

    def _report_outage(self, url: str, failure: Failure) -> None:
        """Replace the failures that led up to an outage with one finding for the host."""
        origin, findings = origin_of(url), self._context.findings
        self._log.unread[Reason.HOST_DOWN] += 1
        if origin not in self._hosts_down:
            self._hosts_down.add(origin)
            failed = findings.rows.discard("page-error", after=self._last_before_failures)
            message = Message(
                "{} in a row failed, and the rest were {}", counted(failed, "page"), failure.message
            )
            findings.add("page-error", f"{origin}/", None, message)
            self._last_before_failures = findings.rows.last

    def _finish(self, *, is_sample: bool) -> None:
        context = self._context
        if is_sample:
            context.note_unchecked(f"the pages outside a sample of {context.options.sample:,}")
        else:
            problem = None if context.summary.pages_checked else "pages-unchecked"
            for why, count in self._skipped.items():
                context.note_unchecked(
                    Message("{} {}", counted(count, "page"), why), problem=problem
                )
        self._log.finish()
        if self._links:
            self._links.finish(is_sample=is_sample)
