"""Pages that have the content of another: `/index.html`, a trailing slash, a copy under a query."""

from collections import deque

from sitecomb.core.reasons import Reason
from sitecomb.core.urls import url_digest
from sitecomb.crawler.visit import Visit
from sitecomb.pages.loader import Failure
from sitecomb.store.pages import SitePages
from sitecomb.store.scratch.frontier import Frontier, Stage
from sitecomb.store.scratch.removals import PendingRemovals

_MAX_WAITING = 32
_MAX_REMEMBERED = 5000


class DuplicateFilter:
    """Marks each copy with its original, and skips the copies that only links lead to.

    The original is the page that the store already has as one, so the choice is stable.
    """

    def __init__(self, frontier: Frontier, pages: SitePages, pending: PendingRemovals) -> None:
        self._frontier = frontier
        self._pages = pages
        self._pending = pending
        self._waiting = deque[Visit]()
        self._followed: set[bytes] = set()
        """The identities of which a copy's links have been followed."""

    def review(self, visits: list[Visit], *, flush: bool) -> list[Visit]:
        """The visits that are settled. With `flush`, none is left waiting."""
        identities = {_identity_to_check(visit) for visit in (*visits, *self._waiting)} - {b""}
        originals = self._stored_originals(identities) if identities else {}
        settled = []
        for visit in visits:
            identity = _identity_to_check(visit)
            # Its original may be about to come, with the same edit.
            expects_original = (
                visit.outcome.before.state.duplicate_of or visit.names_other_canonical
            )
            if identity and expects_original and identity not in originals:
                self._waiting.append(visit)
            else:
                settled.append(self._settle(visit, identity, originals))
        while len(self._waiting) > (0 if flush else _MAX_WAITING):
            visit = self._waiting.popleft()
            settled.append(self._settle(visit, _identity_to_check(visit), originals))
        return settled

    def _stored_originals(self, identities: set[bytes]) -> dict[bytes, str]:
        """Only a page that this run delivers can stand for another."""
        stored = self._pages.originals(list(identities))
        known = self._frontier.find([url_digest(url) for url in stored.values()])
        queued = {key for key, (stage, _) in known.items() if stage <= Stage.TAKEN}
        return {
            identity: url
            for identity, url in stored.items()
            if (key := url_digest(url)) in queued and not self._pending.has(key)
        }

    def _settle(self, visit: Visit, identity: bytes, originals: dict[bytes, str]) -> Visit:
        state = visit.outcome.page.state
        if not identity:
            return visit
        original = originals.setdefault(identity, state.url)
        state.duplicate_of = None if url_digest(original) == state.key else original
        # A copy that has been delivered stays, as its readers would take its loss for a change.
        if state.duplicate_of and not (visit.candidate.listing or visit.outcome.before.version):
            visit.checked.duplicate_of = original
            # Relative links differ between /a and /a/. Past one copy they lead only to more.
            visit.checked.links = b"" if identity in self._followed else state.links
            if len(self._followed) >= _MAX_REMEMBERED:
                self._followed.clear()
            self._followed.add(identity)
            visit.fail(Failure(Reason.DUPLICATE, f"it has the content of {original}", state.status))
        return visit


def _identity_to_check(visit: Visit) -> bytes:
    """Empty for a page with no content, and for an original that is as it was."""
    outcome = visit.outcome
    new, old = outcome.page.version, outcome.before.version
    if not (visit.has_content and new and new.identity):
        return b""
    is_settled = old and old.identity == new.identity and not outcome.before.state.duplicate_of
    return b"" if is_settled else new.identity
