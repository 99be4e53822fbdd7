"""Requesting the listed pages, and judging their answers."""

import functools
import itertools
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, closing

from sitecomb.auditor.checks.links import LinkChecker
from sitecomb.auditor.checks.probe import Answer, Probe
from sitecomb.auditor.checks.scope import ListedHost
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import Fault, quoted
from sitecomb.core.messages import counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of, split
from sitecomb.discovery.scope import Scope
from sitecomb.net.hosts import is_retryable
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.workers import Workers
from sitecomb.store.scratch.audit import Visit, Visits, audit_key

_CODES = ("page-error", "noindex", "redirect-chain", "redirect", "canonical-elsewhere")
# Where a redirect leads may be out of bounds for us, and sound all the same.
_NOT_FOLLOWED = ("other-site", "robots", "private-address")
_OUR_TROUBLES = ("conversion", "crawl-delay", "proxy", "private-address", "robots-unavailable")


class PageChecker:
    def __init__(
        self, context: AuditContext, hosts: dict[Origin, ListedHost], visits: Visits
    ) -> None:
        self.statuses = Counter[str]()
        """How the listed pages answered."""
        self._context = context
        self._hosts = hosts
        self._visits = visits
        self._scope = Scope(context.site, context.options)
        self._links = LinkChecker(context, hosts, visits) if context.options.follow_links else None
        self._skipped = Counter[str]()
        self._unseen = Counter[str]()
        self._down: set[Origin | None] = set()
        self._served = 0
        """How many listed pages came with no error and no redirect."""
        self._is_front_sound = False
        self._last_answered = 0
        """The number of the last finding before the failures that are going on."""

    async def check(self) -> None:
        context = self._context
        planned = sum(1 for _ in itertools.islice(self._plan(), context.options.sample))
        is_sample = planned == context.options.sample and planned < context.listings.count()
        context.stats.expected, context.summary.urls = planned, 0  # For the progress bar.
        if self._links:
            self._links.begin()
        # One is enough, as nothing is converted.
        with closing(Workers(1)) as workers:
            probe = Probe(context.fetcher, workers, self._is_on_site, with_links=bool(self._links))
            while first := self._visits.take():
                jobs = self._jobs(probe, first)
                async with aclosing(bounded_map(jobs, context.options.concurrency)) as finished:
                    async for answers in finished:
                        for answer in answers:
                            self._judge(answer)
        self._finish(is_sample=is_sample)

    def _plan(self) -> Iterator[Visit]:
        options = self._context.options
        for key, url, sitemap, _ in self._context.listings.taken(
            shuffled=options.sample is not None
        ):
            origin = origin_of(url)
            host = self._hosts.get(origin) if origin else None
            if not self._is_on_site(url):
                self._skipped["on other sites, which --allow-host admits"] += origin is not None
            elif not options.ignore_robots and host and host.error:
                self._skipped["whose robots.txt cannot be read"] += 1
            elif not options.ignore_robots and host and host.robots and not host.robots.allows(url):
                self._skipped["that robots.txt disallows, which --ignore-robots overrides"] += 1
            elif self._visits.add(visit := Visit(key, url, sitemap)):
                yield visit

    async def _jobs(
        self, probe: Probe, first: Visit
    ) -> AsyncGenerator[Callable[[], Awaitable[Answer]]]:
        for visit in itertools.chain([first], iter(self._visits.take, None)):
            if origin_of(visit.url) not in self._down:
                yield functools.partial(probe.ask, visit)
            elif visit.sitemap:
                self._unseen["host-down"] += 1

    def _is_on_site(self, url: str) -> bool:
        origin = origin_of(url)
        host = self._hosts.get(origin) if origin else None
        return host.is_on_site if host else self._scope.is_on_site(url)

    def _judge(self, answer: Answer) -> None:
        context, visit, error = self._context, answer.visit, answer.error
        if self._links:
            self._links.see(answer)
        if visit.sitemap is None:
            return
        if error and error.reason == Reason.HOST_DOWN:
            self._report_outage(answer)
            return
        context.summary.urls = context.summary.pages_checked = context.summary.pages_checked + 1
        faults = list(self._faults(answer))
        for code, message, cause in faults:
            context.findings.add(code, visit.url, visit.sitemap, message, cause)
        if not error or not is_retryable(error):
            self._last_answered = context.findings.rows.last
        if error and (answer.hides_the_page or (error.reason == Reason.ROBOTS and not answer.hops)):
            self._unseen[error.code] += 1
        if not faults and not error:
            self._visits.mark_sound(visit.key)
            self._is_front_sound |= split(visit.url)[1] in ("", "/")
        is_loop = error and error.reason == Reason.REDIRECT_LOOP
        is_redirect = is_loop or (faults and faults[0].code.startswith("redirect"))
        self._served += not (error or is_redirect)
        self.statuses["Redirect" if is_redirect else str(answer.status or "No answer")] += 1

    def _faults(self, answer: Answer) -> Iterator[Fault]:
        key, signals, error = answer.visit.key, answer.signals, answer.error
        hops = [*answer.hops, *filter(None, [signals.refresh])]
        route = " -> ".join(map(quoted, hops))
        if error and error.reason not in (*_NOT_FOLLOWED, *_OUR_TROUBLES):
            cause = f"{error.code} {error.status}"
            lead = f"it redirects to {route}, which fails: " if hops else ""
            message = lead + error.message
            if error.reason == Reason.REDIRECT_LOOP:
                message = f"it redirects without end: {' -> '.join(map(quoted, hops[:3]))} -> …"
            yield Fault("page-error", message, cause)
        elif hops and audit_key(hops[-1]) != key:  # Some redirect to themselves, to set a cookie.
            if len(hops) > 1:
                yield Fault("redirect-chain", f"it redirects {len(hops)} times: {route}")
            else:
                how = "refreshes" if signals.refresh else "redirects"
                yield Fault("redirect", f"it {how} to {route}")
        else:
            if signals.noindex:
                yield Fault("noindex", f"it says {quoted(signals.noindex)}")
            as_requested = self._context.fetcher.host_map.as_requested
            for canonical in signals.canonicals:
                if audit_key(as_requested(canonical, answer.visit.url)) != key:
                    yield Fault("canonical-elsewhere", f"its canonical URL is {quoted(canonical)}")
                    break

    def _report_outage(self, answer: Answer) -> None:
        """The failures that led up to it are the host's, and not the pages' own."""
        origin, findings = origin_of(answer.visit.url), self._context.findings
        self._unseen["host-down"] += 1
        if origin not in self._down:
            self._down.add(origin)
            failed = findings.rows.discard("page-error", after=self._last_answered)
            message = f"{counted(failed, 'page')} in a row failed, and the rest were {answer.error}"
            findings.add("page-error", f"{origin}/", None, message)
            self._last_answered = findings.rows.last

    def _group(self, *, are_all: bool) -> None:
        context, checked, group = (
            self._context,
            self._context.summary.pages_checked,
            self._context.findings.group,
        )
        for code in _CODES:
            group(code, checked, "pages that were requested", context.url, are_all=are_all)
        # A dead page cannot show what the template says.
        for code in ("noindex", "canonical-elsewhere"):
            group(code, self._served, "pages that were served", context.url)
        # A missing slash, or one canonical URL for all, spares the front page.
        if self._is_front_sound:
            others = "pages besides the front page"
            group("redirect", checked - 1, f"requested {others}", context.url)
            group("canonical-elsewhere", self._served - 1, f"served {others}", context.url)

    def _finish(self, *, is_sample: bool) -> None:
        context, checked = self._context, self._context.summary.pages_checked
        self._group(are_all=checked == context.listings.count())
        if is_sample:
            context.note_unchecked(f"the pages outside a sample of {context.options.sample:,}")
        for why, count in self._skipped.items():
            if count and not is_sample:
                loss = None if checked else "pages-unchecked"
                context.note_unchecked(f"{counted(count, 'page')} {why}", loss=loss)
        for code, count in self._unseen.items():
            context.note_unchecked(
                f"{counted(count, 'page')} that could not be read ({code})", loss=code
            )
        if self._links:
            self._links.finish(is_sample=is_sample)
