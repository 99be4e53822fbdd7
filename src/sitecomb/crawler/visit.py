"""One page of a crawl: load it or take it from the store, and decide whether it changed."""

import asyncio
import functools
import math
import time

from msgspec.structs import replace

from sitecomb.content.document import Document
from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import ExtractError, FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Change
from sitecomb.core.urls import origin_of, url_digest, url_key
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.freshness import lastmod_unchanged
from sitecomb.crawler.maintenance import MaintenanceDetector
from sitecomb.crawler.recorder import Recorder
from sitecomb.discovery.discover import Discovery
from sitecomb.net.response import Response
from sitecomb.pages.loader import Failure, Loaded, PageLoader
from sitecomb.store.pages import Outcome
from sitecomb.store.rows import Extracted, PageState, StoredBody, StoredPage, pack_links
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage


class Visitor:
    """Gives each page from the frontier its `Outcome`, by comparing it with the stored page."""

    def __init__(
        self,
        discovery: Discovery,
        loader: PageLoader,
        converter: Converter,
        frontier: Frontier,
        recorder: Recorder,
    ) -> None:
        self._site, self._scope, self._fetcher = discovery.site, discovery.scope, discovery.fetcher
        self._loader = loader
        self._converter = converter
        self._frontier = frontier
        self._pages, self._run = recorder.pages, recorder.run
        self._maintenance = MaintenanceDetector(
            self._site, loader, self._pages, self._run.started_at
        )

    async def precheck(self, candidate: Candidate, stored: StoredPage) -> Outcome | None:
        """The outcome of a page that must not be requested."""
        try:
            self._scope.require_on_site(candidate.url)
            if not await self._fetcher.allows(candidate.url):
                raise FetchError(Reason.ROBOTS, "robots.txt disallows it")
        except FetchError as error:
            state = replace(_as_listed(candidate, stored), status=None, checked_run=None)
            return await self._without_content(stored, state, Failure.from_error(error))
        return None

    async def from_store(self, candidate: Candidate, stored: StoredPage) -> Outcome:
        """The outcome of a page that need not be requested."""
        state = _as_listed(candidate, stored)
        if state.reason:
            return Outcome("skipped", replace(stored, state=state), stored)
        try:
            version = await self._current(stored)
        except ExtractError as error:
            return await self._without_content(stored, state, Failure.from_error(error))
        if state.final_url and state.final_url != state.url:
            self._frontier.add_alias(state.final_url, candidate.depth)
        return Outcome("unchanged", StoredPage(state, version), stored)

    async def fetch(self, candidate: Candidate, stored: StoredPage) -> Outcome:
        loaded = await self._load(candidate, stored)
        state = _as_listed(candidate, stored)
        state.checked_run, state.checked_at, state.reason = self._run.id, _now(), None
        if (failure := loaded.failure) is None:
            try:
                return await self._compare(candidate, stored, state, loaded)
            except (FetchError, ExtractError) as error:
                failure = Failure.from_error(error)
        state.status = failure.status
        # A page that keeps its content keeps the URL that its links and validators belong to.
        if not stored.version or failure.reason.removes_page:
            state.final_url = loaded.final_url
        return await self._without_content(stored, state, failure)

    async def _load(self, candidate: Candidate, stored: StoredPage) -> Loaded:
        is_start_page = url_key(candidate.url) == url_key(self._site.start_url)
        # A shell can stay the same while what its scripts render changes.
        is_comparable = stored.version and stored.state.engine == "static"
        return await self._loader.load(
            candidate.url,
            stored.state.validators if is_comparable else None,
            on_redirect=functools.partial(self._check_redirect, candidate, stored),
            prefetched=self._site.start_page if is_start_page else None,
        )

    def _check_redirect(self, candidate: Candidate, stored: StoredPage, url: str) -> None:
        self._scope.require_on_site(url)
        if self._scope.excludes(url):
            raise FetchError(
                Reason.EXCLUDED, Message("it redirects to {}, which {exclude} matches", url)
            )
        # A page with content to lose is dropped only for a page that works: see `_compare`.
        if not stored.version:
            self._dedupe_redirect(candidate, stored, url)

    def _dedupe_redirect(self, candidate: Candidate, stored: StoredPage, url: str) -> None:
        """Stop at a redirect to a page that this run delivers under its own URL."""
        key = url_digest(url)
        stage, depth = self._frontier.find([key]).get(key, (Stage.UNFOLLOWED, 0))
        # Only pages that were known before this depth began count, or timing would pick the winner.
        is_queued = stage <= Stage.TAKEN and depth <= candidate.depth
        is_repeat = stage == Stage.ALIAS and not candidate.listing and not stored.version
        if (is_queued or is_repeat) and self._frontier.record_redirect(candidate.key, key):
            raise FetchError(Reason.REDIRECT, f"redirects to {url}, which is crawled separately")

    async def _compare(
        self, candidate: Candidate, stored: StoredPage, state: PageState, loaded: Loaded
    ) -> Outcome:
        response, document = loaded.response, loaded.document
        assert response is not None
        if loaded.redirects:
            if document and stored.version and response.url != state.final_url:
                await self._maintenance.check(state.key, document, stored.version)
            self._dedupe_redirect(candidate, stored, response.url)
            self._frontier.add_alias(response.url, candidate.depth)
        old = await self._current(stored)
        if document is None:
            state.status = response.status
            return Outcome("unchanged", StoredPage(state, old), stored)
        await self._maintenance.check(state.key, document, old)
        _record_download(state, response, document, loaded.engine)
        body = StoredBody(response.content_type, response.robots_headers, document.compressed_body)
        new = self._converter.extracted(document)
        page = StoredPage(state, old if new == old else new)
        if old and old.fingerprint == new.fingerprint:
            return Outcome("unchanged", page, stored, body)
        change: Change = "changed" if old else "added"
        was_stale = change == "changed" and lastmod_unchanged(candidate, stored)
        return Outcome(change, page, stored, body, replaced=old, lastmod_was_stale=was_stale)

    async def _current(self, stored: StoredPage) -> Extracted | None:
        """The stored content, as today's options and extractor would have made it."""
        if stored.version is None or stored.version.options_hash == self._converter.options_hash:
            return stored.version
        url, body = stored.state.final_url or stored.state.url, self._pages.body(stored.state.key)
        document = await asyncio.wrap_future(self._converter.convert_again(url, body))
        return self._converter.extracted(document)

    async def _without_content(
        self, stored: StoredPage, state: PageState, failure: Failure
    ) -> Outcome:
        reason, message = failure.reason, failure.message
        state.reason = reason.value
        if stored.version and reason == Reason.ROBOTS and await self._is_all_disallowed(state.url):
            message = "robots.txt now disallows the whole site, so the page is kept"
        elif stored.version and reason.removes_page:
            return removal(stored, state)
        elif reason.skips_page:
            return Outcome("skipped", replace(stored, state=state), stored, error=message)
        state.checked_run = None  # A failure is tried again, even by a run that resumes.
        return Outcome("failed", replace(stored, state=state), stored, error=message)

    async def _is_all_disallowed(self, url: str) -> bool:
        """A sudden `Disallow: /` is most often a staging file that went live."""
        return not await self._fetcher.allows(f"{origin_of(url)}{self._site.section}~any~page")


def _record_download(state: PageState, response: Response, document: Document, engine: str) -> None:
    validators = ConditionalHeaders.from_response(response.url, response.headers)
    state.etag, state.last_modified = validators.etag, validators.last_modified
    state.final_url, state.status = response.url, response.status
    state.fetched_at, state.engine = state.checked_at, engine
    state.links = pack_links(document.links)


def removal(stored: StoredPage, state: PageState) -> Outcome:
    state = replace(state, links=b"", etag=None, last_modified=None)
    return Outcome("removed", StoredPage(state), stored, replaced=stored.version)


def _as_listed(candidate: Candidate, stored: StoredPage) -> PageState:
    listing = candidate.listing or Listing(stored.state.sitemap)
    return replace(
        stored.state,
        url=candidate.url,
        listed=candidate.listing is not None,
        roots=candidate.roots or stored.state.roots,
        sitemap=listing.sitemap,
        lastmod=listing.lastmod,
        priority=listing.priority,
        alternates=listing.alternates,
    )


def _now() -> float:
    return math.ceil(time.time() * 1000) / 1000
