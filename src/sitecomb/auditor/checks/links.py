"""Follows links, to find pages that no sitemap lists and listed pages that nothing links to."""

import re
import sys

from sitecomb.auditor.checks.scope import ListedHost
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import quoted
from sitecomb.content.document import Document
from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import (
    Origin,
    origin_of,
    without_credentials,
    without_fragment,
    without_tracking,
)
from sitecomb.discovery.scope import MAX_LINK_DEPTH
from sitecomb.discovery.traps import Traps
from sitecomb.pages.loader import Failure, Loaded
from sitecomb.store.scratch.audit import LinkGraph, audit_key
from sitecomb.store.scratch.frontier import Candidate, Frontier, Stage

# Bounds the cache of links that were handled already. Clearing it costs only time.
_MAX_RECENT_LINKS = 20_000
_PAGINATED = re.compile(r"(.*)(/page/|\?paged?=)(\d{1,9})(/?)")


class LinkChecker:
    """Records each page's links, queues the unlisted ones, and finds unlisted and orphan pages."""

    def __init__(
        self,
        context: AuditContext,
        hosts: dict[Origin, ListedHost],
        frontier: Frontier,
        graph: LinkGraph,
    ) -> None:
        options = context.options
        self._context = context
        self._frontier = frontier
        self._graph = graph
        # A subdomain with no entry here probably has its own sitemaps.
        self._covered = {origin for origin, host in hosts.items() if host.is_in_scope}
        self._sites = {origin.site for origin in self._covered}
        self._main = next((origin for origin in hosts if origin in self._covered), None)
        self._budget = options.sample or options.max_pages or sys.maxsize
        """How many more unlisted pages may be queued."""
        self._max_depth = MAX_LINK_DEPTH if options.max_depth is None else options.max_depth
        # Most links are in menus, and repeat on every page.
        self._recorded: set[str] = set()
        self._followed: set[str] = set()
        self._traps = Traps(options.max_similar_pages, context.stats)
        self._hit_limit = False
        self._unread = self._scripted = 0

    def queue_home_page(self) -> None:
        """It needs no link to it, and its links count even if it is not listed."""
        home = f"{self._main}/"
        url = self._context.fetcher.host_map.as_requested(self._context.site.start_url, home)
        self._graph.mark_linked([_page_key(url), _page_key(home)])
        self._frontier.add([url], depth=0)

    def record(self, candidate: Candidate, loaded: Loaded) -> None:
        if failure := loaded.failure:
            self._unread += may_hide_page(failure) or (failure.status or 0) >= 500
        page, url = loaded.document or Document(), loaded.final_url
        own_keys = {requested := _page_key(candidate.url), key := _page_key(url)}
        # The other URLs that it says are the real page.
        preferred = [
            target
            for each in (refresh_target(page), *page.robots.canonicals)
            if each and _page_key(target := self._as_listed(each, url)) != key
        ]
        for alias in {key, *map(_page_key, preferred)} - {requested}:
            self._graph.add_alias(requested, alias)
        if page.scripts and loaded.response and loaded.response.body:
            self._scripted += page.scripts.is_placeholder and not page.all_links
            if not candidate.listing:
                self._traps.record(url, page.body_text, candidate.depth)
                if not (page.robots.noindex or preferred):
                    self._check_unlisted(candidate, url)

        if len(self._recorded) > _MAX_RECENT_LINKS:
            self._recorded.clear()
            self._followed.clear()
        new = {
            link: _page_key(self._as_listed(link, url))
            for link in (*page.all_links, *page.links)
            if link not in self._recorded
        }
        # A page's link to itself does not count, but the same link on another page does.
        new = {link: linked for link, linked in new.items() if linked not in own_keys}
        self._recorded.update(new)
        self._graph.mark_linked(new.values())
        for link in (*page.links, *(() if candidate.listing else preferred)):
            if link not in self._followed:
                self._followed.add(link)
                # To a search engine, a route in the fragment is no page.
                self._follow(without_fragment(self._as_listed(link, url)), url, candidate.depth + 1)

    def record_valid(self, url: str, sitemap: str) -> None:
        self._graph.add_valid_page(_page_key(url), url, sitemap)

    def finish(self, *, is_sample: bool) -> None:
        context = self._context
        if self._hit_limit and not is_sample:
            is_users_limit = context.options.max_pages or context.options.max_depth is not None
            what = Message("the links beyond {max_pages}, {max_depth} or {max_similar_pages}")
            context.note_unchecked(what, problem=None if is_users_limit else "links-unfollowed")
        if gap := context.coverage_gap:
            context.note_unchecked(Message("which pages the sitemaps miss, as {}", gap))
        if gap := "only a sample was requested" if is_sample else self._link_gap():
            context.note_unchecked(f"which pages nothing links to, as {gap}")
            return
        findings = context.findings
        for url, sitemap in self._graph.orphans():
            findings.add("orphan-page", url, sitemap, f"no page links to {quoted(url)}", "")
        findings.group("orphan-page", context.summary.pages_checked, "listed pages", context.url)

    def _link_gap(self) -> str | None:
        """Why the site may have links that the audit has not seen, if it may."""
        options, summary = self._context.options, self._context.summary
        if summary.left_out or options.include or options.exclude:
            return "the filters left pages out"
        if self._hit_limit or summary.problem_counts.get("max-pages"):
            return "not all links were followed"
        if self._unread:
            return f"{counted(self._unread, 'page')} could not be read"
        if self._scripted:
            return f"scripts render the links of {counted(self._scripted, 'page')}"
        return None if summary.pages_checked else "no page was requested"

    def _check_unlisted(self, candidate: Candidate, url: str) -> None:
        context, key = self._context, _page_key(url)
        if context.coverage_gap or origin_of(url) not in self._covered or self._is_listed(url):
            return
        # A redirect's target is reported once, for the first link that leads to it.
        was_redirected = key != _page_key(candidate.url)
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
        is_archive = has(_page_key(start)) or has(_page_key(f"{start}/"))
        return is_archive and not any(has(_page_key(each)) for each in others)

    def _follow(self, url: str, referrer: str, depth: int) -> None:
        context, origin = self._context, origin_of(url)
        if not origin or origin.site not in self._sites or not context.scope.wants_link(url):
            return
        if self._is_listed(url) or self._frontier.find([self._frontier.key_of(url)]):
            return
        if self._budget and depth <= self._max_depth and not self._traps.stops(url, depth):
            self._budget -= 1
            self._frontier.add([url], depth, referrer=referrer)
        else:
            self._hit_limit = True

    def _is_listed(self, url: str) -> bool:
        return any(map(self._context.listings.has, {audit_key(url), _page_key(url)}))

    def _as_listed(self, link: str, page: str) -> str:
        return self._context.fetcher.host_map.as_requested(without_credentials(link), page)


def _page_key(url: str) -> int:
    return audit_key(without_tracking(url))


def refresh_target(page: Document) -> str | None:
    """Where a page that is only a meta refresh sends its reader."""
    return page.scripts.forwards_to if page.scripts else None


def may_hide_page(failure: Failure) -> bool:
    """Whether there may be a page that we were not shown. An error page hides nothing."""
    if failure.reason in (Reason.OTHER_SITE, Reason.ROBOTS, Reason.REDIRECT_LOOP):
        return False
    is_refusal = failure.reason in (Reason.BLOCKED, Reason.RATE_LIMITED, Reason.RETRY_LATER)
    return is_refusal or not failure.status
