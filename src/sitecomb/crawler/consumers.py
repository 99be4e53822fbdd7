"""Who gets a job's changes, and where in the site's history each of them starts."""

import copy
import dataclasses
import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from sitecomb.core.url_secrets import redact
from sitecomb.core.urls import url_key
from sitecomb.crawler.selection import Selection
from sitecomb.discovery.seed import SeedUrl
from sitecomb.options.runs import CrawlOptions
from sitecomb.store.positions import Position, RunEnd, SiteHistory
from sitecomb.store.rows import PageState
from sitecomb.store.sites import StoredRun

_SCOPE_OPTIONS = (
    "include",
    "exclude",
    "sitemap_include",
    "sitemap_exclude",
    "whole_site",
    "allow_host",
)
_COMPARED_OPTIONS = ("main_content", "select", "drop", "data")


@dataclass
class Subscription:
    """The positions that one job reads from and moves."""

    records: Position
    """Where the records that the job yields start."""
    moved: list[Position]
    """These move to the end of the history when the records have been delivered."""
    unfinished: Position
    """It lasts only until then, so that a rerun with no consumer finds this run's changes."""
    webhook: Position | None
    notices: dict[str, Position]
    """By the receiver's URL."""
    served: int | None = None
    """The end of the history when the last record was yielded."""

    @property
    def positions(self) -> list[Position]:
        return [*self.moved, self.unfinished, *filter(None, [self.webhook]), *self.notices.values()]


class Consumers:
    """The consumers of one site, as one run finds and leaves them."""

    def __init__(self, history: SiteHistory, run: StoredRun) -> None:
        self._history, self._run = history, run
        self._known = {(each.consumer, each.scope): each for each in history.positions()}
        self._last_run = history.end(before_this_run=True)
        self._subscriptions: list[Subscription] = []

    def subscribe(
        self, start: SeedUrl, options: CrawlOptions, path: str | None, url_list: str
    ) -> Subscription:
        """Find or make a job's positions, and save them before the job changes anything."""
        sitemaps = sorted(map(redact, options.sitemap_url))  # A rotated key is no new scope.
        scope = _digest(start.place, url_list or sitemaps, _values(options, _SCOPE_OPTIONS))
        comparison = _digest(_values(options, _COMPARED_OPTIONS))
        content = dataclasses.asdict(options.content_options())
        changes_job, unfinished_job = _digest("changes", content), _digest("unfinished", content)

        def at(served: int, consumer: str) -> Position:
            return Position(
                site_id=self._run.site_id,
                consumer=consumer,
                scope=scope,
                comparison=comparison,
                served=served,
                offered=served,
                run=self._run.number,
            )

        def known_or(new: Position) -> Position:
            position = self._known.setdefault((new.consumer, scope), new)
            position.comparison = comparison
            return position

        def after(earlier: Position, consumer: str) -> Position:
            new = at(earlier.served, consumer)
            return replace(new, in_doubt=earlier.in_doubt, lapsed=earlier.lapsed)

        unfinished = known_or(at(self._last_run, unfinished_job))
        first = self._known.get((changes_job, scope), unfinished)

        def named(*name: str) -> Position:
            consumer = _digest(*name)
            # With a new scope, it still gets what changed since it was served in its other ones.
            own = [each for each in self._known.values() if each.consumer == consumer]
            return known_or(after(min([*own, first], key=lambda each: each.served), consumer))

        moved = []
        if options.consumer:
            moved.append(named("name", options.consumer))
        elif path:
            moved.append(named("path", path))
        if options.changed_only:
            moved.append(known_or(after(first, changes_job)))
        webhook = named("webhook", url_key(options.webhook)) if options.webhook else None
        if webhook and not webhook.token:
            self._start_webhook(webhook)
        notices = {url: named("notify", url) for url in options.notify}
        for position in notices.values():
            position.in_doubt = False  # People apply no changes, so undone ones are no news.
        records = moved[0] if moved else unfinished
        subscription = Subscription(records, moved, unfinished, webhook, notices)
        self._history.save(*subscription.positions)
        self._subscriptions.append(subscription)
        return subscription

    def _start_webhook(self, position: Position) -> None:
        position.token, position.in_doubt = secrets.token_hex(8), False
        # Release 0.1.0 did not record which webhook its posts were waiting for.
        for posts in self._history.waiting_posts()[:1]:
            if posts.first <= position.served + 1:
                position.served, position.offered = posts.first - 1, posts.last
                position.token, position.run = posts.token, posts.number

    def select(self, subscription: Subscription, selection: Selection) -> None:
        """Record which pages the job's scope turned out to hold."""
        for position in subscription.positions:
            position.selection = dataclasses.asdict(selection)
        self._history.save(*subscription.positions)

    def mark_in_doubt(self, subscription: Subscription) -> None:
        """To be called before the consumer can see a change, in case the run is interrupted."""
        if subscription.moved:
            self._history.save(*(replace(each, in_doubt=True) for each in subscription.moved))

    def ahead_of(self, position: Position) -> "Marks":
        """How far the same consumer has been served in its other scopes, where that is further."""
        return Marks(
            (each.served, each)
            for each in self._known.values()
            if each.consumer == position.consumer and each.served > position.served
        )

    def comparing_otherwise(self, position: Position) -> "Marks":
        """The positions of those to whom other things are a change."""
        return Marks(
            (each.offered, each)
            for each in self._known.values()
            if each.comparison != position.comparison
        )

    def run_end(self, counts: dict[str, int]) -> RunEnd:
        end = RunEnd(self._run, [], [], counts)
        for subscription in self._subscriptions:
            if subscription.served is not None:
                end.dropped.append(subscription.unfinished)
                for position in map(copy.copy, subscription.moved):
                    position.advance(subscription.served, self._run.number)
                    end.moved.append(position)
        return end


class Marks:
    """Places in the history, each of which holds for the pages of one scope."""

    def __init__(self, marks: Iterable[tuple[int, Position]]) -> None:
        by_scope = {
            position.scope: (mark, position.selection)
            for mark, position in sorted(marks, key=lambda pair: pair[0])
            if position.selection
        }
        self._marks = [(mark, Selection(**selection)) for mark, selection in by_scope.values()]

    def latest(self, state: PageState) -> int | None:
        return max((mark for mark, scope in self._marks if scope.has_page(state)), default=None)


def _values(options: CrawlOptions, names: Sequence[str]) -> list[object]:
    values = (getattr(options, name) for name in names)
    return [sorted(value) if isinstance(value, tuple) else value for value in values]


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]
