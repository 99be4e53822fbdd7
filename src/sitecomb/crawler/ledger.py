"""Outcomes into the store, the summary and the caller's records."""

from collections.abc import Iterator

from sitecomb.records import DIFFERENCES, Change, Page
from sitecomb.report import Report
from sitecomb.store.database import Store
from sitecomb.store.frontier import Frontier, Stage
from sitecomb.store.history import Undelivered
from sitecomb.store.pages import Outcome, Pages
from sitecomb.store.rows import StoredPage
from sitecomb.store.sites import StoredRun


class Ledger:
    def __init__(
        self,
        store: Store,
        run: StoredRun,
        pages: Pages,
        frontier: Frontier,
        report: Report,
        *,
        changed_only: bool,
    ) -> None:
        self._run = run
        self._pages = pages
        self._frontier = frontier
        self._report = report
        self._changed_only = changed_only
        self._undelivered = Undelivered(store, run) if run.resumed else None

    def record(self, outcomes: list[Outcome]) -> list[Page]:
        self._pages.save(outcomes)
        self._frontier.finish([(o.page.state.key, o.page.state.url) for o in outcomes])
        net = self._net([outcome.page for outcome in outcomes])
        records = []
        for outcome in outcomes:
            change, key = outcome.change, outcome.page.state.key
            self._explain(outcome)
            if key in net:
                calm: Change = "unchanged" if outcome.page.version else "skipped"
                change = net[key] or (calm if change in DIFFERENCES else change)
            records += self._deliver(
                outcome.page, change, outcome.error if change == "failed" else None
            )
        return records

    def undelivered(self) -> Iterator[list[Page]]:
        """The changes that were found before a cut, in pages that this run did not come to."""
        for keys in self._undelivered.keys() if self._undelivered else ():
            done = {k for k, (stage, _) in self._frontier.find(keys).items() if stage == Stage.DONE}
            pages = self._pages.load([key for key in keys if key not in done])
            for key, change in self._net(list(pages.values())).items():
                if change:
                    yield self._deliver(pages[key], change, None)

    def _net(self, pages: list[StoredPage]) -> dict[bytes, Change | None]:
        versions = {page.state.key: page.version for page in pages}
        return self._undelivered.net(versions) if self._undelivered else {}

    def _explain(self, outcome: Outcome) -> None:
        state = outcome.page.state
        if outcome.change in ("failed", "skipped") and state.reason:
            note = self._report.loss if outcome.change == "failed" else self._report.remark
            note(state.reason, outcome.error or "skipped, as when it was last checked", state.url)

    def _deliver(self, page: StoredPage, change: Change, error: str | None) -> list[Page]:
        summary = self._report.summary
        summary.urls += 1
        setattr(summary, change, getattr(summary, change) + 1)
        if self._changed_only and change not in DIFFERENCES:
            return []
        return [page.record(self._run.site_url, self._run.number, change, error)]
