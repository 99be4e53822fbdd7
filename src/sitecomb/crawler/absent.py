"""Stored pages that this run has not come across: which are removed, and which are not."""

from collections.abc import Iterator

from sitecomb.crawler.roots import Roots
from sitecomb.crawler.scope import Scope
from sitecomb.discovery.globs import Globs
from sitecomb.options.runs import CrawlOptions
from sitecomb.report import Report
from sitecomb.store.frontier import Frontier, Stage
from sitecomb.store.pages import Pages
from sitecomb.store.rows import PageState


class Absentees:
    """In doubt, a page stays."""

    def __init__(
        self, scope: Scope, roots: Roots, frontier: Frontier, pages: Pages, options: CrawlOptions
    ) -> None:
        self._scope = scope
        self._roots = roots
        self._frontier = frontier
        self._pages = pages
        self._sitemap_include = Globs(options.sitemap_include)
        self._sitemap_exclude = Globs(options.sitemap_exclude)

    def report_vanished_sitemaps(self, report: Report, *, all_are: bool) -> None:
        """To be called before any page is fetched, while the store shows the last run's listing."""
        vanished = {
            state.sitemap
            for state, _ in self._absent()
            if state.listed and (all_are or self._roots.may_be_emptied(state.roots, state.sitemap))
        }
        for sitemap in sorted(vanished, key=str):
            report.loss("sitemap-vanished", "it no longer lists its pages, which are kept", sitemap)

    def any_are_dropped(self) -> bool:
        return next(self.to_remove(excluded_too=False), None) is not None

    def any_are_in_dispute(self) -> bool:
        """Whether the second reading of the sitemaps fails to confirm a removal."""
        return any(
            self._roots.seem_to_drop(state.roots, state.sitemap)
            and not self._roots.have_dropped(state.roots, state.sitemap)
            and not self._is_filtered(state, stage)
            for state, stage in self._absent()
        )

    def to_ask_about(self) -> Iterator[str]:
        """Pages that no sitemap speaks for, so that only the server can say if they are gone."""
        for state, stage in self._absent():
            if not (
                self._is_filtered(state, stage)
                or self._roots.have_dropped(state.roots, state.sitemap)
                or self._roots.may_be_lost(state.roots, state.sitemap)
            ):
                yield state.url

    def to_remove(self, *, excluded_too: bool) -> Iterator[tuple[bytes, str]]:
        """The key of each page to remove, with the reason."""
        for state, stage in self._absent():
            if self._is_filtered(state, stage):
                if excluded_too:
                    yield state.key, "excluded"
            elif self._roots.have_dropped(state.roots, state.sitemap):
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
        if sitemap is None or self._roots.have_dropped(state.roots, sitemap):
            return False
        left_out = bool(self._sitemap_include) and not self._sitemap_include.match(sitemap)
        return left_out or self._sitemap_exclude.match(sitemap)
