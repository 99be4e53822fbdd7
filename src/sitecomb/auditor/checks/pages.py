"""Requests the listed pages, and checks each for errors, redirects, noindex and canonical URLs."""

import functools
import itertools
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, closing

from sitecomb.auditor.checks.links import LinkChecker, may_hide_page, refresh_target
from sitecomb.auditor.checks.scope import ListedHost
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import Fault, failure_cause, quoted
from sitecomb.content.document import Document, Extra
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of, split
from sitecomb.net.hosts import is_retryable
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.loader import Failure, Loaded, PageLoader
from sitecomb.pages.workers import Workers
from sitecomb.store.scratch.audit import LinkGraph, ListedUrl, audit_key
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage

_REDIRECT_CODES = ("redirect-chain", "redirect")
_PAGE_CODES = ("page-error", "noindex", *_REDIRECT_CODES, "canonical-elsewhere")

_ON_OTHER_SITES = Message("on other sites", hint="; {allow_host} includes another site")
_DISALLOWED = Message("that robots.txt disallows", hint="; {ignore_robots} overrides that")


class PageChecker:
    """Loads each page of the frontier as it is served, and turns the result into findings."""

    def __init__(
        self,
        context: AuditContext,
        hosts: dict[Origin, ListedHost],
        frontier: Frontier,
        graph: LinkGraph,
    ) -> None:
        self.statuses = Counter[str]()
        """How many listed pages had each status."""
        self._context = context
        self._hosts = hosts
        self._frontier = frontier
        follows_links = context.options.follow_links
        self._links = LinkChecker(context, hosts, frontier, graph) if follows_links else None
        self._skipped = Counter[str]()
        self._unread = Counter[Reason]()
        self._hosts_down: set[Origin | None] = set()
        self._served = 0
        """How many listed pages had no error and no redirect."""
        self._is_home_valid = False
        self._last_before_failures = 0
        """The id of the last finding before the current series of transient failures."""

    async def check(self) -> None:
        context = self._context
        queued = self._queue_listed()
        is_sample = queued == context.options.sample and queued < context.listings.count()
        context.stats.expected, context.summary.urls = queued, 0  # For the progress bar.
        if self._links:
            self._links.queue_home_page()
        extras = Extra.ALL_LINKS | Extra.BODY_TEXT if self._links else Extra.NONE
        # One worker is enough, as no content is converted.
        with closing(Workers(1)) as workers:
            loader = PageLoader(context.fetcher, workers, None, None, extras)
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
        self, loader: PageLoader
    ) -> AsyncGenerator[Callable[[], Awaitable[tuple[Candidate, Loaded]]]]:
        async def load(candidate: Candidate) -> tuple[Candidate, Loaded]:
            return candidate, await loader.load(candidate.url, on_redirect=self._require_on_site)

        while (depth := self._frontier.min_depth()) is not None:
            [candidate] = self._frontier.take(Stage.WAITING, depth, 1)
            if origin_of(candidate.url) not in self._hosts_down:
                yield functools.partial(load, candidate)
            elif candidate.listing:
                self._unread[Reason.HOST_DOWN] += 1

    def _is_on_site(self, url: str) -> bool:
        origin = origin_of(url)
        host = self._hosts.get(origin) if origin else None
        return host.is_on_site if host else self._context.scope.is_on_site(url)

    def _require_on_site(self, url: str) -> None:
        if not self._is_on_site(url):
            raise FetchError(Reason.OTHER_SITE, "it is on another site")

    def _record(self, candidate: Candidate, loaded: Loaded) -> None:
        if self._links:
            self._links.record(candidate, loaded)
        if loaded.failure and loaded.failure.reason == Reason.HOST_DOWN and candidate.listing:
            self._report_outage(loaded.url, loaded.failure)
        elif candidate.listing and candidate.listing.sitemap:
            self._check_listed(loaded, candidate.listing.sitemap)

    def _check_listed(self, loaded: Loaded, sitemap: str) -> None:
        context, url, failure = self._context, loaded.url, loaded.failure
        context.summary.urls = context.summary.pages_checked = context.summary.pages_checked + 1
        faults = list(self._faults(loaded))
        for code, message, cause in faults:
            context.findings.add(code, url, sitemap, message, cause)
        if not failure or not is_retryable(failure.as_error()):
            self._last_before_failures = context.findings.rows.last
        is_redirect = any(fault.code in _REDIRECT_CODES for fault in faults)
        if failure:
            is_disallowed = failure.reason == Reason.ROBOTS and not loaded.redirects
            if is_disallowed or may_hide_page(failure):
                self._unread[failure.reason] += 1
            is_redirect |= failure.reason == Reason.REDIRECT_LOOP
        elif not faults:
            self._is_home_valid |= split(url)[1] in ("", "/")
            if self._links:
                self._links.record_valid(url, sitemap)
        self._served += not (failure or is_redirect)
        status = last.status if (last := failure or loaded.response) else None
        self.statuses["Redirect" if is_redirect else str(status or "No response")] += 1

    def _faults(self, loaded: Loaded) -> Iterator[Fault]:
        key, page, failure = audit_key(loaded.url), loaded.document or Document(), loaded.failure
        refresh = refresh_target(page)
        hops = [*loaded.redirects, refresh] if refresh else loaded.redirects
        if failure and _is_page_error(failure.reason):
            message = failure.message
            if failure.reason == Reason.REDIRECT_LOOP:
                message = f"{quoted(loaded.url)} redirects in a loop: {_route(hops[:3])} -> …"
            elif hops:
                message = Message("it redirects to {}, which fails: {}", _route(hops), message)
            yield Fault("page-error", message, failure_cause(failure.reason, failure.status))
        elif hops and audit_key(hops[-1]) != key:  # Some redirect to themselves, to set a cookie.
            if len(hops) > 1:
                yield Fault("redirect-chain", f"it redirects {len(hops)} times: {_route(hops)}")
            else:
                how = "refreshes" if refresh else "redirects"
                yield Fault("redirect", f"it {how} to {_route(hops)}")
        else:
            if page.robots.noindex:
                yield Fault("noindex", f"it says {quoted(page.robots.noindex)}")
            as_requested = self._context.fetcher.host_map.as_requested
            for canonical in page.robots.canonicals:
                if audit_key(as_requested(canonical, loaded.url)) != key:
                    yield Fault("canonical-elsewhere", f"its canonical URL is {quoted(canonical)}")
                    break

    def _report_outage(self, url: str, failure: Failure) -> None:
        """Replace the failures that led up to an outage with one finding for the host."""
        origin, findings = origin_of(url), self._context.findings
        self._unread[Reason.HOST_DOWN] += 1
        if origin not in self._hosts_down:
            self._hosts_down.add(origin)
            failed = findings.rows.discard("page-error", after=self._last_before_failures)
            message = Message(
                "{} in a row failed, and the rest were {}", counted(failed, "page"), failure.message
            )
            findings.add("page-error", f"{origin}/", None, message)
            self._last_before_failures = findings.rows.last

    def _group_findings(self) -> None:
        context, group = self._context, self._context.findings.group
        checked = context.summary.pages_checked
        is_whole_site = checked == context.listings.count()
        for code in _PAGE_CODES:
            group(
                code, checked, "pages that were requested", context.url, is_whole_site=is_whole_site
            )
        # A page that fails or redirects cannot show what the site's template says.
        for code in ("noindex", "canonical-elsewhere"):
            group(code, self._served, "pages that were served", context.url)
        # A missing slash, or one canonical URL for all pages, does not affect the home page.
        if self._is_home_valid:
            others = "pages besides the home page"
            group("redirect", checked - 1, f"requested {others}", context.url)
            group("canonical-elsewhere", self._served - 1, f"served {others}", context.url)

    def _finish(self, *, is_sample: bool) -> None:
        context = self._context
        self._group_findings()
        if is_sample:
            context.note_unchecked(f"the pages outside a sample of {context.options.sample:,}")
        else:
            problem = None if context.summary.pages_checked else "pages-unchecked"
            for why, count in self._skipped.items():
                context.note_unchecked(
                    Message("{} {}", counted(count, "page"), why), problem=problem
                )
        for reason, count in self._unread.items():
            what = f"{counted(count, 'page')} that could not be read ({reason})"
            context.note_unchecked(what, problem=reason)
        if self._links:
            self._links.finish(is_sample=is_sample)


def _is_page_error(reason: Reason) -> bool:
    """A redirect that we may not follow can still lead to a valid page."""
    return not reason.is_local and reason not in (Reason.OTHER_SITE, Reason.ROBOTS)


def _route(hops: list[str]) -> str:
    return " -> ".join(map(quoted, hops))
