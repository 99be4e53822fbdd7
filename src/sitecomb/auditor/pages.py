"""Requesting the listed pages, and judging their answers."""

import functools
import itertools
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, closing

from sitecomb.auditor.case import Case
from sitecomb.auditor.fields import Fault
from sitecomb.auditor.hosts import Host
from sitecomb.auditor.keys import key_of
from sitecomb.auditor.links import Links
from sitecomb.auditor.probe import Answer, Probe
from sitecomb.auditor.wording import quoted
from sitecomb.core.messages import counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of, split
from sitecomb.discovery.scope import Scope
from sitecomb.net.hosts import is_retryable
from sitecomb.pages.bounded_map import bounded_map
from sitecomb.pages.workers import Workers
from sitecomb.store.audit import Visit, Visits

_CODES = ("page-error", "noindex", "redirect-chain", "redirect", "canonical-elsewhere")
# Where a redirect leads may be out of bounds for us, and sound all the same.
_NOT_FOLLOWED = ("other-site", "robots", "private-address")
_OUR_TROUBLES = ("conversion", "crawl-delay", "proxy", "private-address", "robots-unavailable")


class Pages:
    def __init__(self, case: Case, hosts: dict[Origin, Host], visits: Visits) -> None:
        self.statuses = Counter[str]()
        """How the listed pages answered."""
        self._case = case
        self._hosts = hosts
        self._visits = visits
        self._scope = Scope(case.site, case.options)
        self._links = Links(case, hosts, visits) if case.options.follow_links else None
        self._skipped = Counter[str]()
        self._unseen = Counter[str]()
        self._down: set[Origin | None] = set()
        self._served = 0
        """How many listed pages came with no error and no redirect."""
        self._is_front_sound = False
        self._last_answered = 0
        """The number of the last finding before the failures that are going on."""

    async def check(self) -> None:
        case = self._case
        planned = sum(1 for _ in itertools.islice(self._plan(), case.options.sample))
        is_sample = planned == case.options.sample and planned < case.listings.count()
        case.stats.expected, case.summary.urls = planned, 0  # For the progress bar.
        if self._links:
            self._links.begin()
        # One is enough, as nothing is converted.
        with closing(Workers(1)) as workers:
            probe = Probe(case.fetcher, workers, self._is_ours, with_links=bool(self._links))
            while first := self._visits.take():
                jobs = self._jobs(probe, first)
                async with aclosing(bounded_map(jobs, case.options.concurrency)) as finished:
                    async for answers in finished:
                        for answer in answers:
                            self._judge(answer)
        self._conclude(is_sample=is_sample)

    def _plan(self) -> Iterator[Visit]:
        options = self._case.options
        for key, url, sitemap, _ in self._case.listings.taken(shuffled=options.sample is not None):
            origin = origin_of(url)
            host = self._hosts.get(origin) if origin else None
            if not self._is_ours(url):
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

    def _is_ours(self, url: str) -> bool:
        origin = origin_of(url)
        host = self._hosts.get(origin) if origin else None
        return host.is_ours if host else self._scope.is_on_site(url)

    def _judge(self, answer: Answer) -> None:
        case, visit, error = self._case, answer.visit, answer.error
        if self._links:
            self._links.see(answer)
        if visit.sitemap is None:
            return
        if error and error.reason == Reason.HOST_DOWN:
            self._report_outage(answer)
            return
        case.summary.urls = case.summary.pages_checked = case.summary.pages_checked + 1
        faults = list(self._faults(answer))
        for code, message, cause in faults:
            case.findings.add(code, visit.url, visit.sitemap, message, cause)
        if not error or not is_retryable(error):
            self._last_answered = case.findings.rows.last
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
        elif hops and key_of(hops[-1]) != key:  # Some redirect to themselves, to set a cookie.
            if len(hops) > 1:
                yield Fault("redirect-chain", f"it redirects {len(hops)} times: {route}")
            else:
                how = "refreshes" if signals.refresh else "redirects"
                yield Fault("redirect", f"it {how} to {route}")
        else:
            if signals.noindex:
                yield Fault("noindex", f"it says {quoted(signals.noindex)}")
            as_requested = self._case.fetcher.host_map.as_requested
            for canonical in signals.canonicals:
                if key_of(as_requested(canonical, answer.visit.url)) != key:
                    yield Fault("canonical-elsewhere", f"its canonical URL is {quoted(canonical)}")
                    break

    def _report_outage(self, answer: Answer) -> None:
        """The failures that led up to it are the host's, and not the pages' own."""
        origin, findings = origin_of(answer.visit.url), self._case.findings
        self._unseen["host-down"] += 1
        if origin not in self._down:
            self._down.add(origin)
            failed = findings.rows.discard("page-error", after=self._last_answered)
            message = f"{counted(failed, 'page')} in a row failed, and the rest were {answer.error}"
            findings.add("page-error", f"{origin}/", None, message)
            self._last_answered = findings.rows.last

    def _fold(self, *, are_all: bool) -> None:
        case, checked, fold = self._case, self._case.summary.pages_checked, self._case.findings.fold
        for code in _CODES:
            fold(code, checked, "pages that were requested", case.url, are_all=are_all)
        # A dead page cannot show what the template says.
        for code in ("noindex", "canonical-elsewhere"):
            fold(code, self._served, "pages that were served", case.url)
        # A missing slash, or one canonical URL for all, spares the front page.
        if self._is_front_sound:
            others = "pages besides the front page"
            fold("redirect", checked - 1, f"requested {others}", case.url)
            fold("canonical-elsewhere", self._served - 1, f"served {others}", case.url)

    def _conclude(self, *, is_sample: bool) -> None:
        case, checked = self._case, self._case.summary.pages_checked
        self._fold(are_all=checked == case.listings.count())
        if is_sample:
            case.leave_unchecked(f"the pages outside a sample of {case.options.sample:,}")
        for why, count in self._skipped.items():
            if count and not is_sample:
                loss = None if checked else "pages-unchecked"
                case.leave_unchecked(f"{counted(count, 'page')} {why}", loss=loss)
        for code, count in self._unseen.items():
            case.leave_unchecked(
                f"{counted(count, 'page')} that could not be read ({code})", loss=code
            )
        if self._links:
            self._links.conclude(is_sample=is_sample)
