"""Follows links, to find broken ones, unlisted pages, and listed pages that nothing links to."""

import itertools
import re
import sys

from sitecomb.auditor.checks.page_faults import canonicals_of, failure_fault, hops_of, may_hide_page
from sitecomb.auditor.checks.scope import ListedHost
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import quoted
from sitecomb.content.document import Document
from sitecomb.core.messages import Message, counted, spell
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import (
    Origin,
    origin_of,
    path_of,
    without_credentials,
    without_fragment,
)
from sitecomb.discovery.scope import MAX_LINK_DEPTH
from sitecomb.discovery.traps import Traps
from sitecomb.output.text import encodable
from sitecomb.pages.loader import Failure, Loaded
from sitecomb.store.scratch.audit import audit_key, link_key
from sitecomb.store.scratch.frontier import Candidate, Frontier, Stage

# Bounds the cache of links that were handled already. Clearing it costs only time.
_MAX_RECENT_LINKS = 20_000
_MAX_NAMED_PAGES = 10
# These links are checked too, though a crawl passes over them. The files are not downloaded.
_DOWNLOAD = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|epub|zip)$", re.IGNORECASE)
# Cloudflare's script turns this link into an e-mail address. As it is served, it gives 404.
_HIDDEN_ADDRESS = "/cdn-cgi/l/email-protection"
_PAGINATED = re.compile(r"(.*)(/page/|\?paged?=)(\d{1,9})(/?)")


class LinkChecker:
    """Queues each page's unlisted links, and finds broken links and unlisted and orphan pages."""

    def __init__(
        self, context: AuditContext, hosts: dict[Origin, ListedHost], frontier: Frontier
    ) -> None:
        options = context.options
        self._context = context
        self._frontier = frontier
        self._graph = context.state.links
        # A subdomain with no entry here probably has its own sitemaps.
        self._covered = {origin for origin, host in hosts.items() if host.is_in_scope}
        self._sites = {origin.site for origin in self._covered}
        self._main = next((origin for origin in hosts if origin in self._covered), None)
        self._budget = options.sample or options.max_pages or sys.maxsize
        """How many more unlisted pages may be queued."""
        self._max_depth = MAX_LINK_DEPTH if options.max_depth is None else options.max_depth
        # Most links are in menus, and repeat on every page.
        self._followed: set[str] = set()
        self._traps = Traps(options.max_similar_pages, context.stats)
        self._hit_limit = False
        self._read = self._unread = self._unanswered = self._scripted = 0

    def queue_home_page(self) -> None:
        """It needs no link to it, and its links count even if it is not listed."""
        home = f"{self._main}/"
        url = self._context.fetcher.host_map.as_requested(self._context.site.start_url, home)
        self._graph.add_entrances([link_key(url), link_key(home)])
        self._frontier.add([url], depth=0)

    def record(self, candidate: Candidate, loaded: Loaded) -> None:
        if loaded.failure:
            self._record_failure(candidate, loaded, loaded.failure)
            return
        self._read += 1
        page, url = loaded.document or Document(), loaded.final_url
        requested, key = link_key(candidate.url), link_key(url)
        canonicals = list(canonicals_of(page, url, self._context.fetcher.host_map).values())
        # The other URLs that it says are the real page.
        preferred = [
            target
            for each in (*hops_of(loaded)[-1:], *(canonicals if len(canonicals) == 1 else ()))
            if link_key(target := self._as_listed(each, url)) != key
        ]
        for alias in {key, *map(link_key, preferred)} - {requested}:
            self._graph.add_alias(requested, alias)
        if page.scripts and loaded.response and loaded.response.body:
            self._scripted += page.scripts.is_placeholder and not page.all_links
            if not candidate.listing:
                self._traps.record(url, page.body_text, candidate.depth)
                if not (page.robots.noindex or preferred):
                    self._check_unlisted(candidate, url)

        if len(self._followed) > _MAX_RECENT_LINKS:
            self._followed.clear()
        for link in (*page.links, *(() if candidate.listing else preferred)):
            if link not in self._followed:
                self._followed.add(link)
                # To a search engine, a route in the fragment is no page.
                self._follow(without_fragment(self._as_listed(link, url)), url, candidate.depth + 1)

    def _record_failure(self, candidate: Candidate, loaded: Loaded, failure: Failure) -> None:
        is_hidden = may_hide_page(failure)
        self._unread += is_hidden or (failure.status or 0) >= 500
        self._unanswered += is_hidden and not candidate.listing
        # To fix a listed page that fails is to fix the links to it. One that is gone needs both.
        is_gone = failure.reason in (Reason.GONE, Reason.SOFT_404)
        if is_gone or (_is_broken(failure) and not candidate.listing):
            message = spell(failure_fault(loaded, failure).message, self._context.stats.front)
            self._graph.add_broken(link_key(loaded.url), encodable(loaded.url), encodable(message))

    def finish(self, *, is_sample: bool) -> None:
        context = self._context
        self._report_broken_links()
        if self._unanswered:
            context.note_unchecked(
                f"{counted(self._unanswered, 'link')} that could not be followed"
            )
        if self._hit_limit and not is_sample:
            is_users_limit = context.options.max_pages or context.options.max_depth is not None
            what = Message("the links beyond {max_pages}, {max_depth} or {max_similar_pages}")
            context.note_unchecked(what, problem=None if is_users_limit else "links-unfollowed")
        if gap := context.coverage_gap:
            context.note_unchecked(Message("which pages the sitemaps miss, as {}", gap))
        if gap := "only a sample was requested" if is_sample else self._link_gap():
            context.note_unchecked(f"which pages nothing links to, as {gap}")
        else:
            self._report_orphans()

    def _report_broken_links(self) -> None:
        for (url, error), links in itertools.groupby(self._graph.broken_links(), lambda b: b[1:]):
            pages = [link.page for link in itertools.islice(links, _MAX_NAMED_PAGES)]
            more = sum(1 for _ in links)
            named = ", ".join(map(quoted, pages)) + (f" and {more:,} more" if more else "")
            message = f"{error}; linked from {counted(len(pages) + more, 'page')}: {named}"
            self._context.findings.add("broken-link", url, None, message)

    def _report_orphans(self) -> None:
        context, doubt = self._context, ""
        if self._unread:
            unread = counted(self._unread, "page")
            context.note_unchecked(f"the links on {unread} that could not be read")
            doubt = ", unless one of those that could not be read does"
        for url, sitemap in self._graph.orphans():
            message = f"no page links to {quoted(url)}{doubt}"
            context.findings.add("orphan-page", url, sitemap, message, "")
        checked = context.summary.pages_checked
        context.findings.group("orphan-page", checked, "listed pages", context.url)

    def _link_gap(self) -> str | None:
        """Why the audit has seen too few of the site's links to tell its orphans, if it has."""
        options, summary = self._context.options, self._context.summary
        if summary.left_out or options.include or options.exclude:
            return "the filters left pages out"
        if self._hit_limit or summary.problem_counts.get("max-pages"):
            return "not all links were followed"
        if Reason.HOST_DOWN in summary.problem_counts:
            return "the host went down"
        if self._unread > self._read:
            return f"{counted(self._unread, 'page')} could not be read"
        if self._scripted:
            return f"scripts render the links of {counted(self._scripted, 'page')}"
        return None if summary.pages_checked else "no page was requested"

    def _check_unlisted(self, candidate: Candidate, url: str) -> None:
        context, key = self._context, link_key(url)
        if context.coverage_gap or origin_of(url) not in self._covered or self._is_listed(url):
            return
        # A redirect's target is reported once, for the first link that leads to it.
        was_redirected = key != link_key(candidate.url)
        if was_redirected and not self._frontier.add([url], candidate.depth, Stage.ALIAS):
            return
        if not context.scope.reject_reason(url) and not self._is_later_archive_page(url):
            referrer = candidate.referrer
            source = f"{referrer} links to it" if referrer else "it is the home page"
            message = f"{quoted(url)} is not listed, and {source}"
            context.findings.add("unlisted-page", url, None, message)
            context.summary.unlisted_links += 1

    def _is_later_archive_page(self, url: str) -> bool:
        """Generators list only the first page of an archive, and search engines need no more."""
        if not (found := _PAGINATED.fullmatch(url)):
            return False
        start, mark, number, end = found.groups()
        has = self._context.listings.has
        # If other pages of the series are listed, this one should be too.
        others = (f"{start}{mark}{n}{end}" for n in (1, 2, int(number) - 1, int(number) + 1))
        is_archive = has(link_key(start)) or has(link_key(f"{start}/"))
        return is_archive and not any(has(link_key(each)) for each in others)

    def _follow(self, url: str, referrer: str, depth: int) -> None:
        origin = origin_of(url)
        if not origin or origin.site not in self._sites or not self._wants(url):
            return
        if self._is_listed(url) or self._frontier.find([self._frontier.key_of(url)]):
            return
        if self._budget and depth <= self._max_depth and not self._traps.stops(url, depth):
            self._budget -= 1
            self._frontier.add([url], depth, referrer=referrer)
        else:
            self._hit_limit = True

    def _wants(self, url: str) -> bool:
        scope, path = self._context.scope, path_of(url)
        if _DOWNLOAD.search(path):
            return scope.is_on_site(url) and not scope.reject_reason(url)
        return scope.wants_link(url) and path != _HIDDEN_ADDRESS

    def _is_listed(self, url: str) -> bool:
        return any(map(self._context.listings.has, {audit_key(url), link_key(url)}))

    def _as_listed(self, link: str, page: str) -> str:
        return self._context.fetcher.host_map.as_requested(without_credentials(link), page)


def _is_broken(failure: Failure) -> bool:
    """A link to a page that wants a sign-in, or that refuses bots, works for its readers."""
    if failure.reason == Reason.HTTP_ERROR:
        return failure.status not in (401, 402, 403, 407, 451)
    return failure.reason == Reason.REDIRECT_LOOP
