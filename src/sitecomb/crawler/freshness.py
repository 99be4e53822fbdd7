"""When a stored page can be used without a request."""

import math
import time

from sitecomb.core.reasons import Reason
from sitecomb.store.rows import PageState
from sitecomb.store.scratch.frontier import Candidate
from sitecomb.store.sites import StoredRun

DISTRUST_DAYS = 7

_DAY = 86_400.0
_SPOT_CHECK_SHARE = 0.02
_MIN_SPOT_CHECKS = 20
_RECHECKS = 3


def lastmod_unchanged(candidate: Candidate, state: PageState, *, has_content: bool) -> bool:
    """Whether the sitemap says that the page is as it was when we last checked it."""
    listing = candidate.listing
    if listing is None or listing.lastmod is None or listing.lastmod != state.lastmod:
        return False
    if state.rechecks or state.suspect:
        return False
    if state.checked_at is None or state.checked_at < (listing.lastmod_end or -math.inf):
        return False
    # A page that has content and was then served as something else is requested again.
    return state.reason == (None if has_content else Reason.NOT_TEXT)


def rechecks_after(before: PageState, now: PageState, *, has_changed: bool) -> int | None:
    """A `lastmod` that moves while the page stays the same may be ahead of a cache."""
    if has_changed or now.lastmod is None:
        return None
    has_moved = before.lastmod is not None and before.lastmod != now.lastmod
    return _RECHECKS if has_moved else max((before.rechecks or 0) - 1, 0) or None


def is_done_already(candidate: Candidate, state: PageState, run: StoredRun) -> bool:
    """Whether this run checked the page before it was interrupted, recently enough to count."""
    return (
        state.checked_run == run.id
        and (state.checked_at or 0) >= max(run.started_at, time.time() - _DAY / 2)
        and state.lastmod == (candidate.listing.lastmod if candidate.listing else None)
    )


def is_distrusted(run: StoredRun) -> bool:
    return (
        run.lastmod_stale_at is not None
        and time.time() - run.lastmod_stale_at < DISTRUST_DAYS * _DAY
    )


def spot_checks(trusted: int) -> int:
    return max(_MIN_SPOT_CHECKS, math.ceil(trusted * _SPOT_CHECK_SHARE))
