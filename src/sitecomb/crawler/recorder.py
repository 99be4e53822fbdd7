"""Saving outcomes in the store, counting them, and turning them into records."""

import asyncio
import functools
import sqlite3
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable
from typing import Any

from msgspec.structs import replace

from sitecomb.core.messages import Message, spell
from sitecomb.core.reasons import Reason
from sitecomb.core.records import DIFFERENCES, Change, Page
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import url_digest
from sitecomb.core.usage import reservation_note
from sitecomb.crawler.backlog import Backlog, PageChange
from sitecomb.crawler.consumers import Marks
from sitecomb.crawler.mirror import is_restored
from sitecomb.store.database import Store
from sitecomb.store.failures import SiteFailures
from sitecomb.store.pages import Outcome, SitePages
from sitecomb.store.positions import SiteHistory
from sitecomb.store.rows import Extracted, PageState, ReplacedBody, StoredPage, Synopsis
from sitecomb.store.scratch.database import KeySet, share_cache
from sitecomb.store.sites import StoredRun


class Recorder:
    """Commits a site's outcomes, and gives each page once, with its change for the consumer."""

    _backlog: Backlog
    _others: Marks

    def __init__(self, store: Store, run: StoredRun, scratch: sqlite3.Connection) -> None:
        self.run = run
        self.pages = SitePages(store, run)
        self.history = SiteHistory(store, run)
        self.failures = SiteFailures(store, run)
        self._store, self._scratch = store, scratch
        self._delivered = KeySet(scratch, "delivered")
        self._mirrored = KeySet(scratch, "mirrored")
        """The pages whose records gave a mirror their content or their removal."""
        self._behind = KeySet(scratch, "behind")
        """The pages that have changes from before their section began."""
        self._is_any_behind = self._is_reserved = False

    def begin_section(self, backlog: Backlog, served: int, others: Marks) -> None:
        """`others` are the consumers that may see a change where this run sees none."""
        self._backlog, self._others = backlog, others
        for keys in self.history.changed_pages(served, self.history.end()):
            self._is_any_behind = True
            for key in keys:
                self._behind.add(key)

    async def commit(
        self, outcomes: list[Outcome], stats: RunStats, *, changes_only: bool = False
    ) -> list[Page]:
        share_cache(self._scratch)  # Other sites may have begun since.
        behind = [o.page for o in outcomes if self.is_behind(o.page.state.key)]
        for outcome in outcomes:
            if outcome.body and outcome.page.version and is_restored(outcome.before):
                outcome.change, outcome.replaced = "added", None
        await self._store.offload(functools.partial(self._save, outcomes))
        net = await self._net_changes(self._backlog, behind) if behind else {}
        records = []
        for outcome in outcomes:
            page, change, before = outcome.page, outcome.change, outcome.replaced
            state = page.state
            # Held removals are explained once for all of them.
            if (
                change in ("failed", "skipped")
                and state.reason
                and state.reason != Reason.REMOVAL_HELD
            ):
                note = stats.warning if change == "failed" else stats.info
                note(state.reason, outcome.error or "skipped, as when last checked", state.url)
            if state.key in net and state.key not in self._delivered:
                page, net_change, before, _ = net[state.key]
                cancelled: Change = "unchanged" if page.version else "skipped"
                change = net_change or (cancelled if change in DIFFERENCES else change)
            if outcome.joins_list and change in ("unchanged", "changed"):
                change = "added"
            if changes_only and change == "unchanged":
                continue
            # A page that changes after its record was given gets another, or the change is lost.
            if self._delivered.add(state.key) or change in DIFFERENCES:
                page = await self._backlog.converted(page)
                records += self._deliver(self._backlog, page, change, stats, outcome.error, before)
        return records

    def is_behind(self, key: bytes) -> bool:
        """Whether the consumer may lack a change that another run found in the page."""
        return self._is_any_behind and key in self._behind

    def count_unchanged(self, pages: list[Synopsis], stats: RunStats) -> None:
        """In place of `commit`, for pages that nobody is given and that have nothing to save."""
        for page in pages:
            if self._delivered.add(page.state.key):
                stats.summary.urls += 1
                stats.summary.unchanged += 1
                self._count_content(page.state.url, page, stats)

    def withdraw(self, pages: list[StoredPage], stats: RunStats) -> list[Page]:
        """The removals of pages that have left a list, and that other jobs keep in the store."""
        return [
            record
            for page in pages
            for record in self._deliver(
                self._backlog, StoredPage(page.state), "removed", stats, before=page.version
            )
        ]

    async def missed(
        self, backlog: Backlog, served: int, stats: RunStats
    ) -> AsyncGenerator[list[Page]]:
        """The consumer's changes in pages that this run did not reach."""
        spans = (
            self.history.changed_pages(served, self.history.end()) if self._is_any_behind else ()
        )
        for keys in spans:
            states = self.pages.states([key for key in keys if key not in self._delivered])
            wanted = [state.key for state in states if backlog.is_in_scope(state)]
            pages = list(self.pages.load(wanted).values())
            net = await self._net_changes(backlog, pages)
            yield [
                record
                for key, (page, change, before, _) in net.items()
                if change and self._delivered.add(key)
                for record in self._deliver(backlog, page, change, stats, before=before)
            ]

    def note_mirrored(self, records: list[Page]) -> None:
        for record in records:
            if record.change in ("unchanged", *DIFFERENCES):
                self._mirrored.add(url_digest(record.url))

    async def rest(
        self, backlog: Backlog, is_wanted: Callable[[PageState], bool]
    ) -> AsyncGenerator[list[Page]]:
        """For a mirror, the wanted pages that no record has settled. They are not counted."""
        for keys in self.pages.key_batches():
            states = self.pages.states([key for key in keys if key not in self._mirrored])
            wanted = self.pages.ever_had_content([each.key for each in states if is_wanted(each)])
            converting = map(backlog.converted, self.pages.load(sorted(wanted)).values())
            yield [
                page.record(
                    self.run.site_url, self.run.number, "unchanged" if page.version else "removed"
                )
                for page in await asyncio.gather(*converting)
            ]

    def _save(self, outcomes: list[Outcome]) -> None:
        """Save them with the bodies that they replace, for the consumers that have those."""
        replacing = {o.page.state.key: o for o in outcomes if o.replaced}
        by_mark = defaultdict[int, dict[bytes, Outcome]](dict)
        for outcome in outcomes:
            if outcome.body and outcome.change not in DIFFERENCES and outcome.before.version:
                mark = self._others.latest(outcome.before.state)
                if mark is not None:
                    by_mark[mark][outcome.page.state.key] = outcome
        for mark, unchanged in by_mark.items():
            # One row after a position is enough to show what its consumer has.
            has_row = self.history.next_ids(list(unchanged), mark)
            replacing |= {key: each for key, each in unchanged.items() if key not in has_row}
        for key, body in self.pages.bodies(list(replacing)).items():
            outcome = replacing[key]
            if outcome.replaced or body != outcome.body:
                state = outcome.before.state
                outcome.replaced_body = ReplacedBody(state.final_url or state.url, body)
        self.failures.record(outcomes)
        self.pages.save(outcomes)

    async def _net_changes(
        self, backlog: Backlog, pages: list[StoredPage]
    ) -> dict[bytes, PageChange]:
        net = await backlog.changes(pages)
        hidden = {
            each.hidden_row: each.before
            for each in net.values()
            if each.change and each.hidden_row and each.before
        }
        if hidden:
            self.history.reveal(hidden)
        return net

    def _deliver(
        self,
        backlog: Backlog,
        page: StoredPage,
        change: Change,
        stats: RunStats,
        error: str | None = None,
        before: Extracted | None = None,
    ) -> list[Page]:
        """The page's record, or one for each of its rows in the consumer's list."""
        error = spell(error, stats.front) if error and change == "failed" else None
        record = page.record(self.run.site_url, self.run.number, change, error, before, "")
        rows = (page.state.inputs or {}).get(backlog.url_list, ())
        records = [replace(record, url=url, input=cells) for url, cells in rows] or [record]
        summary = stats.summary
        summary.urls += len(records)
        setattr(summary, change, getattr(summary, change) + len(records))
        if page.version:
            self._count_content(page.state.url, page.version, stats)
        return records

    def _count_content(self, url: str, version: Extracted | Synopsis, stats: RunStats) -> None:
        stats.count_data(version.data)
        _note_gaps(url, version.metadata, stats)
        usage = version.metadata.get("usage")
        if usage and not self._is_reserved and (note := reservation_note(usage)):
            self._is_reserved = True
            stats.info("ai-reserved", note, self.run.site_url)


def _note_gaps(url: str, metadata: dict[str, Any], stats: RunStats) -> None:
    if metadata.get("selected") == 0:
        stats.info(
            "nothing-selected", Message("{select} matches nothing, so the content is empty"), url
        )
    if pages := metadata.get("scanned_pages"):
        message = f"no text on {len(pages):,} of {metadata['pages']:,} pages, only pictures"
        stats.info("scanned-pages", message, url)
    for name, text in metadata.get("unread_data", {}).items():
        stats.info("unread-data", f"{name} is empty, as {text!r:.60} is not a plain number", url)
