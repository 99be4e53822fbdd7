"""Deciding a run's removals when it ends, so that one bad night cannot empty a mirror."""

import enum
import time
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from sitecomb.core.messages import Message, counted
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.crawler.visit import Visit, removal
from sitecomb.store.pages import Outcome, SitePages
from sitecomb.store.rows import PageState, StoredPage
from sitecomb.store.scratch.frontier import Frontier
from sitecomb.store.scratch.removals import PendingRemoval, PendingRemovals

HOLD_HOURS = 48
"""Long enough for a bad deploy on a Friday night to be noticed."""

# Unless the user sets a limit, a run may remove this many pages, or this share if it is more.
_ALWAYS_ALLOWED = 5
_ALLOWED_SHARE = 0.2
_MAX_NOTICES = 5000
_HINT = "; set {{max_removals}} to {} to remove them now"


def has_waited(held_since: float | None, now: float) -> bool:
    return held_since is not None and now - held_since >= HOLD_HOURS * 3600


def is_too_many(removals: int, stored_pages: int, limit: int | str | None) -> bool:
    if limit is None:
        return removals > max(_ALWAYS_ALLOWED, _ALLOWED_SHARE * stored_pages)
    if isinstance(limit, str):
        return 100 * removals > float(limit.removesuffix("%")) * stored_pages
    return removals > limit


def explain_too_many(count: int, stored_pages: int, needed: int) -> Message:
    return Message(
        "{} of {:,} pages held as too many, until a run {} hours later finds the same",
        counted(count, "removal"),
        stored_pages,
        HOLD_HOURS,
        hint=_HINT.format(needed),
    )


def held(stored: StoredPage, found: PageState, now: float) -> Outcome:
    """The outcome of a page whose removal, with the state `found`, has to wait."""
    state = replace(
        stored.state,
        reason=Reason.REMOVAL_HELD.value,
        status=found.status,
        checked_at=found.checked_at,
        checked_run=None,
        held_since=found.held_since or now,
        held_as=found.held_as,
    )
    error = f"its removal as {found.reason} is held, so its content is kept"
    return Outcome("failed", replace(stored, state=state), stored, error=error)


class _Kind(enum.Enum):
    MOVE = enum.auto()
    """A permanent redirect to a working page of its own."""
    CONFIRMED = enum.auto()
    """It has been held for long enough."""
    NEW = enum.auto()
    MERGED = enum.auto()
    """The whole site redirects to one page, which may be a notice that shows no other sign."""
    DOUBTFUL = enum.auto()
    """It redirects to a page that does not work, or its text turned out to be a notice."""


class RemovalGuard:
    """Collects a section's removals, and holds them all if there are too many."""

    def __init__(
        self,
        frontier: Frontier,
        pending: PendingRemovals,
        pages: SitePages,
        limit: int | str | None,
    ) -> None:
        self.any_page_works = False
        """Whether a request has brought content. An unchanged `lastmod` does not show that."""
        self._any_stored_page_works = False
        self.stored_pages = 0
        """How many pages in the run's scope had content before it."""
        self._notices = set[str]()
        """The texts that failed other pages. A page that was judged early had less evidence."""
        self._frontier = frontier
        self._pending = pending
        self._pages = pages
        self._limit = limit
        self._now = time.time()

    def defer(self, visits: list[Visit]) -> list[Visit]:
        """Keep the removals for `settle`, and give the other visits."""
        for visit in visits:
            if visit.has_content and visit.was_requested:
                self.any_page_works = True
                self._any_stored_page_works |= visit.outcome.change != "added"
            before, state = visit.outcome.before.state, visit.outcome.page.state
            is_notice = state.reason in (Reason.MAINTENANCE, Reason.WALL)
            if is_notice and state.suspect and len(self._notices) < _MAX_NOTICES:
                self._notices.add(state.suspect)
            if visit.outcome.change == "removed":
                state = replace(state, held_since=before.held_since, held_as=before.held_as)
                self.add(state, is_permanent=visit.is_permanent)
        return [visit for visit in visits if visit.outcome.change != "removed"]

    def add(
        self, state: PageState, *, is_permanent: bool = False, is_unlisted: bool = False
    ) -> None:
        self._add(state, [Reason.UNLISTED] if is_unlisted else [], is_permanent)

    def add_unrequested(self, state: PageState) -> None:
        """An unlisted page that is sure to be held. Its wait goes on until a request ends it."""
        state = replace(state, reason=Reason.UNLISTED.value, status=None)
        # The request that ends the wait can find only these other reasons.
        self._add(state, [Reason.GONE, Reason.REDIRECT], is_permanent=False)

    def _add(self, state: PageState, compatible: list[Reason], is_permanent: bool) -> None:
        """Another reason starts the wait again: two different faults do not confirm each other."""
        if state.held_as not in (state.reason, *compatible):
            state = replace(state, held_since=None, held_as=state.reason)
        is_redirect = state.reason == Reason.REDIRECT
        target = self._frontier.key_of(state.final_url) if is_redirect and state.final_url else None
        self._pending.add(
            PendingRemoval(state.key, asdict(state), state.held_since, target, is_permanent)
        )

    def is_confirmed(self, held_since: float | None) -> bool:
        """As of the run's start, so that the answer does not change while it lasts."""
        return has_waited(held_since, self._now)

    def is_too_many(self, removals: int) -> bool:
        return is_too_many(removals, self.stored_pages, self._limit)

    def settle(self, stats: RunStats, url: str) -> Iterator[list[Outcome]]:
        """Each page's outcome: removed, or failed with its content kept."""
        counts = Counter(kind for batch in self._classified() for _, kind in batch)
        new = counts[_Kind.NEW] + counts[_Kind.MERGED]
        allowed = {_Kind.MOVE, _Kind.CONFIRMED} if self.any_page_works else set()
        if self.any_page_works and not self.is_too_many(new):
            allowed.add(_Kind.NEW)
            if counts[_Kind.MOVE] or self._limit is not None:
                allowed.add(_Kind.MERGED)
        if kept := sum(count for kind, count in counts.items() if kind not in allowed):
            stats.warning(
                Reason.REMOVAL_HELD, self._explanation(kept, new, counts[_Kind.MERGED]), url
            )
        for batch in self._classified():
            stored = self._pages.load([each.key for each, _ in batch])
            yield [
                removal(stored[each.key], PageState(**each.state))
                if kind in allowed
                else held(stored[each.key], PageState(**each.state), self._now)
                for each, kind in batch
            ]

    def _classified(self) -> Iterator[list[tuple[PendingRemoval, _Kind]]]:
        for batch in self._pending.batches():
            targets = self._pages.load([each.target for each in batch if each.target])
            yield [(each, self._kind(each, targets.get(each.target or b""))) for each in batch]

    def _kind(self, each: PendingRemoval, target: StoredPage | None) -> _Kind:
        if each.state["reason"] == Reason.SOFT_404 and each.state["suspect"] in self._notices:
            return _Kind.DOUBTFUL
        if each.target:
            has_failed = (
                target and target.state.reason and not Reason(target.state.reason).skips_page
            )
            if (has_failed or self._pending.has(each.target)) and each.state["listed"]:
                return _Kind.DOUBTFUL
            if each.is_permanent and not (
                has_failed or self._pending.has(each.target) or self._pending.is_shared(each.target)
            ):
                return _Kind.MOVE
        if self.is_confirmed(each.held_since):
            return _Kind.CONFIRMED
        is_shared = each.target and self._pending.is_shared(each.target)
        # From the second run on, the target is itself a stored page that works.
        is_alone = each.held_since or not self._any_stored_page_works
        return _Kind.MERGED if is_shared and is_alone else _Kind.NEW

    def _explanation(self, count: int, new: int, merged: int) -> Message:
        removals = counted(count, "removal")
        if not self.any_page_works:
            return Message("{} held, as no page of the site works", removals)
        if self.is_too_many(new):
            return explain_too_many(count, self.stored_pages, new)
        if merged and self._limit is None:
            hint = _HINT.format(new)
            return Message("{} held, as the URLs all lead to one page", removals, hint=hint)
        return Message("{} held, as the URLs lead to a notice or a page that fails", removals)
