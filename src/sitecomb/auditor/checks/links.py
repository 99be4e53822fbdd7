"""Following links, for the pages that the sitemaps miss and the pages that nothing links to."""

import re
import sys

from sitecomb.auditor.checks.probe import Answer
from sitecomb.auditor.checks.scope import ListedHost
from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import quoted
from sitecomb.core.messages import counted
from sitecomb.core.urls import Origin, origin_of, without_credentials
from sitecomb.discovery.scope import MAX_LINK_DEPTH, Scope
from sitecomb.discovery.traps import Traps
from sitecomb.store.scratch.audit import Visit, Visits, audit_key

_RECENT_LINKS = 20_000
_NUMBERED = re.compile(r"(.*)(/page/|\?paged?=)(\d{1,9})(/?)")


class LinkChecker:
    def __init__(
        self, context: AuditContext, hosts: dict[Origin, ListedHost], visits: Visits
    ) -> None:
        options = context.options
        self._context = context
        self._visits = visits
        self._scope = Scope(context.site, options)
        # A subdomain with no entry here has sitemaps of its own.
        self._covered = {origin for origin, host in hosts.items() if host.is_in_scope}
        self._sites = {origin.site for origin in self._covered}
        self._main = next((origin for origin in hosts if origin in self._covered), None)
        self._room = options.sample or options.max_pages or sys.maxsize
        self._deepest = MAX_LINK_DEPTH if options.max_depth is None else options.max_depth
        self._met: set[str] = set()
        """Most links are a menu's, and come again on every page."""
        self._followed: set[str] = set()
        self._traps = Traps(options.max_similar_pages, context.stats)
        self._hit_limit = False
        self._unseen = self._scripted = 0

    def begin(self) -> None:
        """The front page needs no link, and its own count whether it is listed or not."""
        url = self._context.fetcher.host_map.as_requested(
            self._context.site.start_url, f"{self._main}/"
        )
        self._visits.mark_linked([audit_key(url), audit_key(f"{self._main}/")])
        self._visits.add(Visit(audit_key(url), url, None))

    def see(self, answer: Answer) -> None:
        visit, signals = answer.visit, answer.signals
        self._unseen += answer.hides_the_page or (answer.status or 0) >= 500
        self._scripted += signals.needs_scripts
        url, key = answer.final_url, audit_key(answer.final_url)
        stands_for = [
            self._as_listed(each, url) for each in (signals.refresh, *signals.canonicals) if each
        ]
        stands_for = [each for each in stands_for if audit_key(each) != key]
        for target in {key, *map(audit_key, stands_for)} - {visit.key}:
            self._visits.add_alias(visit.key, target)
        is_page = signals.is_html and not signals.noindex and not stands_for
        if visit.sitemap is None and signals.is_html:
            self._traps.record(url, signals.text, visit.depth)
        if visit.sitemap is None and is_page:
            self._judge_unlisted(visit, url, key)

        if len(self._met) > _RECENT_LINKS:
            self._met.clear()
            self._followed.clear()
        fresh = {
            link: audit_key(self._as_listed(link, url))
            for link in (*signals.links, *signals.followable)
            if link not in self._met
        }
        # A page's link to itself shows nothing, and the same link on another page does.
        fresh = {link: target for link, target in fresh.items() if target not in (key, visit.key)}
        self._met.update(fresh)
        self._visits.mark_linked(fresh.values())
        for link in (*signals.followable, *(stands_for if visit.sitemap is None else ())):
            if link not in self._followed:
                self._followed.add(link)
                self._follow(self._as_listed(link, url), url, visit.depth + 1)

    def finish(self, *, is_sample: bool) -> None:
        context = self._context
        if self._hit_limit and not is_sample:
            is_chosen = context.options.max_pages or context.options.max_depth is not None
            sentence = "the links past --max-pages, --max-depth or --max-similar-pages"
            context.note_unchecked(sentence, loss=None if is_chosen else "links-unfollowed")
        if context.coverage_gap:
            context.note_unchecked(f"which pages the sitemaps miss, as {context.coverage_gap}")
        if doubt := "only a sample was requested" if is_sample else self._doubt():
            context.note_unchecked(f"which pages nothing links to, as {doubt}")
            return
        for url, sitemap in self._visits.orphans():
            context.findings.add("orphan-page", url, sitemap, f"no page links to {quoted(url)}", "")
        context.findings.group(
            "orphan-page", context.summary.pages_checked, "listed pages", context.url
        )

    def _doubt(self) -> str | None:
        """Why there may be links that we have not seen."""
        options, summary = self._context.options, self._context.summary
        if summary.left_out or options.include or options.exclude:
            return "the filters left pages out"
        if self._hit_limit or summary.problem_counts.get("max-pages"):
            return "not all links were followed"
        if self._unseen:
            return f"{counted(self._unseen, 'page')} could not be read"
        if self._scripted:
            return f"scripts draw the links of {counted(self._scripted, 'page')}"
        return None if summary.pages_checked else "no page was requested"

    def _judge_unlisted(self, visit: Visit, url: str, key: int) -> None:
        context = self._context
        if context.coverage_gap or origin_of(url) not in self._covered or context.listings.has(key):
            return
        # The end of a redirect is reported once, whichever link leads there first.
        is_first = key == visit.key or self._visits.claim(key)
        if is_first and not self._scope.reject_reason(url) and not self._is_sequel(url):
            source = f"{visit.referrer} links to it" if visit.referrer else "it is the front page"
            message = f"{quoted(url)} is not listed, and {source}"
            context.findings.add("unlisted-page", url, None, message)
            context.summary.unlisted_links += 1

    def _is_sequel(self, url: str) -> bool:
        """Generators list only the first page of an archive, and search engines want no more."""
        if not (found := _NUMBERED.fullmatch(url)):
            return False
        start, mark, number, end = found.groups()
        has = self._context.listings.has
        # Where others of the series are listed, the numbers are pages in their own right.
        others = (f"{start}{mark}{n}{end}" for n in (1, 2, int(number) - 1, int(number) + 1))
        is_archive = has(audit_key(start)) or has(audit_key(f"{start}/"))
        return is_archive and not any(has(audit_key(each)) for each in others)

    def _follow(self, url: str, referrer: str, depth: int) -> None:
        origin, key = origin_of(url), audit_key(url)
        if not origin or origin.site not in self._sites or not self._scope.wants_link(url):
            return
        if self._visits.has(key) or self._context.listings.has(key):
            return
        if self._room and depth <= self._deepest and not self._traps.stops(url, depth):
            self._room -= 1
            self._visits.add(Visit(key, url, None, referrer, depth))
        else:
            self._hit_limit = True

    def _as_listed(self, link: str, page: str) -> str:
        return self._context.fetcher.host_map.as_requested(without_credentials(link), page)
