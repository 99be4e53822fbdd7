"""One page of a crawl: load it or take it from the store, and decide whether it changed."""

import asyncio
import functools
import math
import time
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sitecomb.content.document import Document
from sitecomb.content.robots import signals_of_headers
from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import ExtractError, FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Change
from sitecomb.core.urls import origin_of, path_of, url_key, without_tracking
from sitecomb.core.usage import Usage, add_usage, header_usage, with_robots_txt
from sitecomb.crawler import freshness
from sitecomb.crawler.converter import Converter
from sitecomb.crawler.evidence import Evidence, PageText, Wording, is_replaced
from sitecomb.crawler.recorder import Recorder
from sitecomb.discovery.discover import Discovery
from sitecomb.net.response import Response
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.loader import Failure, Loaded, PageLoader
from sitecomb.store.pages import Outcome
from sitecomb.store.rows import Extracted, PageState, StoredBody, StoredPage, Synopsis, pack_links
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage


@dataclass
class Visit:
    """A page's outcome before it is committed, which what other pages show may yet overrule."""

    candidate: Candidate
    outcome: Outcome
    checked: PageState
    """Its state if the response turns out to give it no content."""
    was_requested: bool = False
    is_redirected: bool = False
    is_permanent: bool = False
    """Whether those redirects are."""
    names_other_canonical: bool = False
    needs_extra: bool = False
    """It is a document, and was skipped for want of the `documents` extra."""
    evidence: Evidence | None = None
    """For a new page, and for one whose text was replaced."""
    began: float = field(default_factory=time.monotonic)

    @property
    def has_content(self) -> bool:
        return self.outcome.change in ("added", "changed", "unchanged")

    def fail(self, failure: Failure) -> None:
        stored, state, reason = self.outcome.before, self.checked, failure.reason
        state.reason, state.status = reason.value, failure.status
        if stored.version and reason.removes_page:
            self.outcome = removal(stored, state)
        elif reason.skips_page:
            self.outcome = Outcome(
                "skipped", replace(stored, state=state), stored, error=failure.message
            )
        else:
            self.keep_stored(failure.message)

    def keep_stored(self, error: str) -> None:
        stored = self.outcome.before
        self.checked.checked_run = None  # A failure is tried again, even by a run that resumes.
        self.outcome = Outcome("failed", replace(stored, state=self.checked), stored, error=error)


class Visitor:
    """Gives each page from the frontier its `Visit`, by comparing it with the stored page."""

    def __init__(
        self,
        discovery: Discovery,
        loader: PageLoader,
        converter: Converter,
        frontier: Frontier,
        recorder: Recorder,
        options: CrawlOptions,
    ) -> None:
        self._site, self._scope, self._fetcher = discovery.site, discovery.scope, discovery.fetcher
        self._loader = loader
        self._converter = converter
        self._frontier = frontier
        self._pages, self._run = recorder.pages, recorder.run
        self._skips_noindex = options.skip_noindex
        self._stores_main_text = (
            options.main_content and not options.select and options.content_filter == "none"
        )

    async def refusal(self, url: str) -> Failure | None:
        """Why a page must not be requested."""
        try:
            self._scope.require_on_site(url)
            if not await self._fetcher.allows(url):
                raise FetchError(Reason.ROBOTS, "robots.txt disallows it")
        except FetchError as error:
            return Failure.from_error(error)._replace(status=None)
        return None

    async def refuse(self, candidate: Candidate, stored: StoredPage, refusal: Failure) -> Visit:
        visit = _unchanged(candidate, stored)
        visit.checked.checked_run = None
        await self._fail(visit, refusal)
        return visit

    def is_as_stored(self, candidate: Candidate, page: Synopsis) -> bool:
        """Whether `from_store` would find nothing to write or to note."""
        state, usage = page.state, page.metadata.get("usage", {})
        return (
            not (state.reason or state.duplicate_of)
            and state.final_url == state.url
            and page.options_hash == self._converter.options_hash
            and _as_listed(candidate, state) == state
            and with_robots_txt(usage, self._fetcher.stated_usage(state.url)) == usage
            and not self._is_skipped_as_noindex(page.metadata)
        )

    async def from_store(self, candidate: Candidate, stored: StoredPage) -> Visit:
        """The visit of a page that need not be requested."""
        visit = _unchanged(candidate, stored)
        state = visit.outcome.page.state
        visit.was_requested = freshness.is_done_already(candidate, stored.state, self._run)
        if state.reason:
            visit.outcome.change = "skipped"
            return visit
        try:
            visit.outcome.page.version = await self._current(stored)
        except ExtractError as error:
            visit.fail(Failure.from_error(error))
            return visit
        if state.final_url and state.final_url != state.url:
            self._frontier.add_alias(state.final_url, candidate.depth)
        self._renew_usage(visit)
        self._check_noindex(visit)
        return visit

    async def fetch(self, candidate: Candidate, stored: StoredPage) -> Visit:
        loaded = await self._load(candidate, stored)
        if self._has_new_usage(loaded, stored):
            loaded = await self._load(candidate, stored, is_conditional=False)
        visit = _unchanged(candidate, stored)
        visit.was_requested, visit.is_permanent = True, loaded.is_permanent
        visit.is_redirected = _is_newly_redirected(loaded, stored)
        visit.checked.checked_run, visit.checked.checked_at = self._run.id, _now()
        if not stored.version:
            visit.checked.final_url, visit.checked.duplicate_of = loaded.final_url, None
        failure = loaded.failure
        try:
            if failure is None:
                await self._compare(visit, loaded)
                self._check_noindex(visit)
        except (FetchError, ExtractError) as error:
            failure, visit.evidence = Failure.from_error(error), None
        if failure:
            # A page that keeps its content keeps the URL that its links and validators belong to.
            if failure.reason.removes_page:
                visit.checked.final_url = loaded.final_url
            elif loaded.needs_extra:
                # Each run asks again, whatever `lastmod` says. One note gives the install line.
                visit.needs_extra, visit.checked.rechecks, visit.checked.checked_run = True, 1, None
                failure = failure._replace(message="it is a document")
            elif failure.reason == Reason.NOT_TEXT:
                visit.checked.rechecks = None
            await self._fail(visit, failure)
        self._renew_usage(visit)
        return visit

    async def check_unlisted(self, stored: PageState) -> tuple[PageState, bool]:
        """Request a page that the sitemaps have dropped, to learn why. True if it has moved."""

        def stop_at_known_page(url: str) -> None:
            self._scope.require_on_site(url)
            key = self._frontier.key_of(url)
            stage, _ = self._frontier.find([key]).get(key, (None, 0))
            if stage is not None and stage <= Stage.TAKEN:
                raise FetchError(Reason.REDIRECT, "it redirects to a page of the crawl")

        loaded = await self._loader.load(
            stored.url, stored.validators, on_redirect=stop_at_known_page
        )
        failure = loaded.failure.reason if loaded.failure else None
        status = (
            loaded.failure.status if loaded.failure else loaded.response and loaded.response.status
        )
        is_redirect = failure in (Reason.REDIRECT, Reason.OTHER_SITE) or (
            failure is None and _is_newly_redirected(loaded, StoredPage(stored))
        )
        reason = (
            Reason.REDIRECT
            if is_redirect
            else Reason.GONE
            if failure == Reason.GONE
            else Reason.UNLISTED
        )
        state = replace(
            stored,
            reason=reason.value,
            status=status or None,
            final_url=loaded.final_url,
            checked_at=_now(),
            checked_run=None,
        )
        return state, is_redirect and loaded.is_permanent and failure != Reason.OTHER_SITE

    async def _load(
        self, candidate: Candidate, stored: StoredPage, *, is_conditional: bool = True
    ) -> Loaded:
        is_start_page = url_key(candidate.request_url) == url_key(self._site.start_url)
        # A shell can stay the same while what its scripts render changes.
        is_comparable = is_conditional and stored.version and stored.state.engine == "static"
        return await self._loader.load(
            candidate.request_url,
            stored.state.validators if is_comparable else None,
            on_redirect=functools.partial(self._check_redirect, candidate, stored),
            prefetched=self._site.start_page if is_start_page else None,
            accept_short=not (stored.version and stored.state.engine == "cdp"),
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
        if candidate.rows:
            return  # Each row of a list gets its own record.
        key = self._frontier.key_of(url)
        stage, depth = self._frontier.find([key]).get(key, (Stage.UNFOLLOWED, 0))
        # Only pages that were known before this depth began count, or timing would pick the winner.
        is_queued = stage <= Stage.TAKEN and depth <= candidate.depth
        is_repeat = stage == Stage.ALIAS and not candidate.listing and not stored.version
        if (is_queued or is_repeat) and self._frontier.record_redirect(candidate.key, key):
            raise FetchError(Reason.REDIRECT, f"redirects to {url}, which is crawled separately")

    async def _compare(self, visit: Visit, loaded: Loaded) -> None:
        candidate, stored = visit.candidate, visit.outcome.before
        response, document = loaded.response, loaded.document
        assert response is not None
        old = await self._current(stored)
        if document:
            visit.evidence = await self._evidence(candidate.url, document, stored, old)
        if loaded.redirects:
            self._check_target(visit, response.url)
        state = replace(visit.checked, reason=None, status=response.status, suspect=None)
        state.held_since = state.held_as = None
        outcome = Outcome("unchanged", StoredPage(state, old), stored)
        if document:
            _record_download(state, response, document, loaded.engine)
            outcome.body = StoredBody(
                response.content_type, response.robots_headers, document.compressed_body
            )
            if (new := self._converter.extracted(document)) != old:
                outcome.page.version = new
            if old is None or old.fingerprint != new.fingerprint:
                change: Change = "changed" if old else "added"
                outcome.change, outcome.replaced = change, old
                outcome.lastmod_was_stale = bool(old) and freshness.lastmod_unchanged(
                    candidate, stored.state, has_content=True
                )
            canonicals = {url_key(url) for url in document.robots.canonicals}
            visit.names_other_canonical = bool(canonicals - {url_key(candidate.url)})
        has_changed = outcome.change != "unchanged"
        state.rechecks = freshness.rechecks_after(stored.state, state, has_changed=has_changed)
        visit.outcome = outcome

    def _check_target(self, visit: Visit, url: str) -> None:
        """Raise FetchError if the page has given way to the one that it redirects to."""
        stored, evidence = visit.outcome.before, visit.evidence
        may_be_wall = evidence and (evidence.is_wall or evidence.wording == Wording.NOTICE)
        if not (stored.version and may_be_wall):
            self._dedupe_redirect(visit.candidate, stored, url)
            if (
                visit.is_redirected
                and evidence
                and evidence.old
                and path_of(url) == "/" != path_of(stored.state.url)
            ):
                raise FetchError(Reason.REDIRECT, f"redirects to the home page, {url}")
        self._frontier.add_alias(url, visit.candidate.depth)

    async def _evidence(
        self, url: str, new: Document, stored: StoredPage, old: Extracted | None
    ) -> Evidence | None:
        """None for a page that is as it was, or is plainly an edit of what it was."""
        if old is None:
            return Evidence.from_new_page(url, new)
        is_same = old.fingerprint == new.fingerprint
        if self._stores_main_text:
            may_be_replaced = not is_same and is_replaced(old.content, new.content)
        else:
            # A wall can leave the selected part as it was, yet must not replace the stored HTML.
            may_be_replaced = not is_same or PageText.from_document(url, new).is_short
        if may_be_replaced:
            before = await self._convert_again(stored)
            if is_replaced(before.main_text, new.main_text):
                return Evidence.from_replacement(url, new, before)
        # It may have been stored before other pages showed it to be a substitute.
        evidence = Evidence.from_new_page(url, new) if stored.state.suspect else None
        return evidence if evidence and evidence.text.exact == stored.state.suspect else None

    def _has_new_usage(self, loaded: Loaded, stored: StoredPage) -> bool:
        """Whether a 304 has headers about reuse that the stored page lacks."""
        if not (stored.version and loaded.response and loaded.response.status == 304):
            return False
        response, agent = loaded.response, self._fetcher.options.product_token
        rules = signals_of_headers(response.url, response.robots_headers, (), agent)
        known: Usage = stored.version.metadata.get("usage", {})
        return known | rules.usage | header_usage(response.headers) != known

    def _renew_usage(self, visit: Visit) -> None:
        """robots.txt can change while the page does not."""
        page = visit.outcome.page
        if page.version is None:
            return
        known = page.version.metadata.get("usage", {})
        stated = self._fetcher.stated_usage(page.state.final_url or page.state.url)
        if (usage := with_robots_txt(known, stated)) != known:
            metadata = {key: each for key, each in page.version.metadata.items() if key != "usage"}
            add_usage(metadata, usage)
            page.version = replace(page.version, metadata=metadata)

    def _check_noindex(self, visit: Visit) -> None:
        page = visit.outcome.page
        if page.version and self._is_skipped_as_noindex(page.version.metadata):
            visit.checked.links = page.state.links
            visit.fail(Failure(Reason.NOINDEX, "it is marked noindex", page.state.status))

    def _is_skipped_as_noindex(self, metadata: dict[str, Any]) -> bool:
        rules = " ".join(metadata.get("robots", ())).split() if self._skips_noindex else ()
        return "noindex" in rules or "none" in rules

    async def _current(self, stored: StoredPage) -> Extracted | None:
        """The stored content, as today's options and extractor would have made it."""
        if stored.version is None or stored.version.options_hash == self._converter.options_hash:
            return stored.version
        return self._converter.extracted(await self._convert_again(stored), stored.version)

    async def _convert_again(self, stored: StoredPage) -> Document:
        url, body = stored.state.final_url or stored.state.url, self._pages.body(stored.state.key)
        return await asyncio.wrap_future(self._converter.convert_again(url, body))

    async def _fail(self, visit: Visit, failure: Failure) -> None:
        visit.fail(failure)
        is_removal = visit.outcome.change == "removed"
        if is_removal and failure.reason == Reason.ROBOTS and await self._is_all_disallowed(visit):
            visit.checked.final_url = visit.outcome.before.state.final_url
            visit.keep_stored("robots.txt now disallows the whole site, so the page is kept")

    async def _is_all_disallowed(self, visit: Visit) -> bool:
        """A sudden `Disallow: /` is most often a staging file that went live."""
        origin = origin_of(visit.candidate.url)
        return not await self._fetcher.allows(f"{origin}{self._site.section}~any~page")


def _unchanged(candidate: Candidate, stored: StoredPage) -> Visit:
    state = _as_listed(candidate, stored.state)
    return Visit(
        candidate, Outcome("unchanged", replace(stored, state=state), stored), replace(state)
    )


def _is_newly_redirected(loaded: Loaded, stored: StoredPage) -> bool:
    known = (loaded.url, stored.state.final_url if stored.state.fetched_at else None)
    final, *others = (url_key(without_tracking(url)) for url in (loaded.final_url, *known) if url)
    return final not in others


def _record_download(state: PageState, response: Response, document: Document, engine: str) -> None:
    validators = ConditionalHeaders.from_response(response.url, response.headers)
    state.etag, state.last_modified = validators.etag, validators.last_modified
    state.final_url, state.status = response.url, response.status
    state.fetched_at, state.engine = state.checked_at, engine
    state.links = pack_links(document.links)


def removal(stored: StoredPage, state: PageState) -> Outcome:
    state = replace(state, links=b"", etag=None, last_modified=None)
    state.held_since = state.held_as = state.duplicate_of = state.rechecks = None
    return Outcome("removed", StoredPage(state), stored, replaced=stored.version)


def _as_listed(candidate: Candidate, state: PageState) -> PageState:
    if candidate.rows:  # What the sitemaps said is for the crawls that read them.
        return replace(state.with_list(*candidate.rows), url=candidate.url)
    listing = candidate.listing or Listing(state.sitemap)
    return replace(
        state,
        url=candidate.url,
        listed=candidate.listing is not None,
        roots=candidate.roots or state.roots,
        sitemap=listing.sitemap,
        lastmod=listing.lastmod,
        priority=listing.priority,
        alternates=listing.alternates,
    )


def _now() -> float:
    return math.ceil(time.time() * 1000) / 1000
