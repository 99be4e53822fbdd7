"""Saving outcomes in the store, counting them, and turning them into records."""

import sqlite3
from collections.abc import Iterator

from sitecomb.core.messages import Message, spell
from sitecomb.core.reasons import Reason
from sitecomb.core.records import DIFFERENCES, Change, Page
from sitecomb.core.stats import RunStats
from sitecomb.store.changes import UndeliveredChanges
from sitecomb.store.database import Store
from sitecomb.store.pages import Outcome, SitePages
from sitecomb.store.rows import Extracted, StoredPage
from sitecomb.store.scratch.database import KeySet
from sitecomb.store.sites import StoredRun


class Recorder:
    """Commits a site's outcomes, and gives each page once, with its net change in this run."""

    def __init__(self, store: Store, run: StoredRun, scratch: sqlite3.Connection) -> None:
        self.run = run
        self.pages = SitePages(store, run)
        self._store = store
        self._delivered = KeySet(scratch)
        self._undelivered = UndeliveredChanges(store, run) if run.resumed else None

    async def commit(
        self, outcomes: list[Outcome], stats: RunStats, *, changes_only: bool = False
    ) -> list[Page]:
        await self._store.offload(lambda: self.pages.save(outcomes))
        net = self._net([outcome.page for outcome in outcomes])
        records = []
        for outcome in outcomes:
            change, state = outcome.change, outcome.page.state
            # Held removals are explained once for all of them.
            if (
                change in ("failed", "skipped")
                and state.reason
                and state.reason != Reason.REMOVAL_HELD
            ):
                note = stats.warning if change == "failed" else stats.info
                note(state.reason, outcome.error or "skipped, as when last checked", state.url)
            if state.key in net:
                cancelled: Change = "unchanged" if outcome.page.version else "skipped"
                change = net[state.key] or (cancelled if change in DIFFERENCES else change)
            if not (changes_only and change == "unchanged") and self._delivered.add(state.key):
                records.append(
                    self._deliver(outcome.page, change, stats, outcome.error, outcome.replaced)
                )
        return records

    def undelivered(self, stats: RunStats) -> Iterator[list[Page]]:
        """The changes found before an interruption, in pages that this run did not reach."""
        for keys in self._undelivered.keys() if self._undelivered else ():
            pages = self.pages.load([key for key in keys if self._delivered.add(key)])
            for key, change in self._net(list(pages.values())).items():
                if change:
                    yield [self._deliver(pages[key], change, stats)]

    def _net(self, pages: list[StoredPage]) -> dict[bytes, Change | None]:
        versions = {page.state.key: page.version for page in pages}
        return self._undelivered.net(versions) if self._undelivered else {}

    def _deliver(
        self,
        page: StoredPage,
        change: Change,
        stats: RunStats,
        error: str | None = None,
        before: Extracted | None = None,
    ) -> Page:
        summary = stats.summary
        summary.urls += 1
        setattr(summary, change, getattr(summary, change) + 1)
        if page.version:
            _count_content(page.state.url, page.version, stats)
        error = spell(error, stats.front) if error and change == "failed" else None
        return page.record(self.run.site_url, self.run.number, change, error, before)


def _count_content(url: str, version: Extracted, stats: RunStats) -> None:
    stats.count_data(version.data)
    if version.metadata.get("selected") == 0:
        stats.info(
            "nothing-selected", Message("{select} matches nothing, so the content is empty"), url
        )
    for name, text in version.metadata.get("unread_data", {}).items():
        stats.info("unread-data", f"{name} is empty, as {text!r:.60} is not a plain number", url)
