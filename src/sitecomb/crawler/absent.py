"""Stored pages that this run has not come across: which are removed, and which are not."""

from collections.abc import Iterator

from sitecomb.crawler.plan import Plan, root_token
from sitecomb.crawler.scope import Scope
from sitecomb.discovery.globs import Globs
from sitecomb.discovery.walk import Walk
from sitecomb.options.runs import CrawlOptions
from sitecomb.report import Report
from sitecomb.store.frontier import Frontier, Stage
from sitecomb.store.pages import Pages
from sitecomb.store.rows import PageState


class Absentees:
    """Judges on the evidence of a finished walk. In doubt, a page stays."""

    def __init__(
        self,
        scope: Scope,
        walk: Walk,
        plan: Plan,
        frontier: Frontier,
        pages: Pages,
        options: CrawlOptions,
    ) -> None:
        self._scope = scope
        self._walk = walk
        self._plan = plan
        self._frontier = frontier
        self._pages = pages
        self._options = options
        self._sitemap_include = Globs(options.sitemap_include)
        self._sitemap_exclude = Globs(options.sitemap_exclude)
        whole = walk.listing_roots - walk.damaged_roots
        # Roots that list nothing here are more likely broken than right.
        trusted = whole if plan.lists_pages or not plan.follows_links else set()
        self._whole_roots = {root_token(root, options) for root in trusted}

    def report_vanished_sitemaps(self, report: Report) -> None:
        """To be called before any page is fetched, while the store shows the last run's listing."""
        fell_back = self._plan.follows_links and not self._plan.lists_pages
        if not fell_back and not self._walk.empty_sitemaps:
            return
        vanished = {
            state.sitemap
            for state, _ in self._absent()
            if state.listed and (fell_back or state.sitemap in self._walk.empty_sitemaps)
        }
        for sitemap in sorted(vanished, key=str):
            report.loss("sitemap-vanished", "it no longer lists its pages, which are kept", sitemap)

    def to_ask_about(self) -> Iterator[str]:
        """Pages that no sitemap speaks for, so that only the server can say if they are gone."""
        options = self._options
        if self._walk.damaged_roots or options.max_pages or options.max_depth is not None:
            return
        for state, stage in self._absent():
            orphaned = self._plan.follows_links or state.sitemap in self._walk.empty_sitemaps
            if orphaned and not self._is_filtered(state, stage) and not self._is_unlisted(state):
                yield state.url

    def to_remove(self) -> Iterator[tuple[bytes, str]]:
        """The key of each page to remove, with the reason."""
        for state, stage in self._absent():
            if self._is_filtered(state, stage):
                if self._options.remove_excluded:
                    yield state.key, "excluded"
            elif self._is_unlisted(state):
                yield state.key, "unlisted"

    def _absent(self) -> Iterator[tuple[PageState, Stage | None]]:
        for states in self._pages.with_content():
            known = self._frontier.find([state.key for state in states])
            for state in states:
                stage = known[state.key][0] if state.key in known else None
                is_absent = stage is None or stage > Stage.TAKEN
                if is_absent and self._scope.selection.objection(state.url) != "section":
                    yield state, stage

    def _is_filtered(self, state: PageState, stage: Stage | None) -> bool:
        if stage == Stage.FILTERED or self._scope.selection.objection(state.url):
            return True
        sitemap = state.sitemap
        if sitemap is None or self._is_unlisted(state):
            return False
        left_out = bool(self._sitemap_include) and not self._sitemap_include.match(sitemap)
        return left_out or self._sitemap_exclude.match(sitemap)

    def _is_unlisted(self, state: PageState) -> bool:
        roots = set(state.roots.split())
        return (
            bool(roots)
            and roots <= self._whole_roots
            and state.sitemap not in self._walk.empty_sitemaps
        )
