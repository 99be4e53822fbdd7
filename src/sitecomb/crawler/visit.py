"""One page: whether it may be asked for, what the server says, and whether that is a change."""

import asyncio
import math
import time

from msgspec.structs import replace

from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import ExtractError, FetchError
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Change
from sitecomb.core.urls import origin_of, url_digest, url_key
from sitecomb.crawler.converter import Converted, Converter
from sitecomb.crawler.freshness import lastmod_unchanged
from sitecomb.crawler.maintenance import Maintenance
from sitecomb.discovery.scope import Scope
from sitecomb.discovery.site import Site
from sitecomb.net.response import Response
from sitecomb.pages.loader import Engines
from sitecomb.store.pages import Outcome, SitePages
from sitecomb.store.rows import Extracted, PageState, StoredPage
from sitecomb.store.scratch.frontier import Candidate, Frontier, Listing, Stage
from sitecomb.store.sites import StoredRun

_REMOVING = {"gone", "robots", "redirect"}
_SKIPPING = {*_REMOVING, "other-site", "not-text", "bad-url", "excluded"}


class Visitor:
    def __init__(
        self,
        site: Site,
        scope: Scope,
        engines: Engines,
        converter: Converter,
        frontier: Frontier,
        pages: SitePages,
        run: StoredRun,
    ) -> None:
        self._site = site
        self._scope = scope
        self._engines = engines
        self._fetcher = engines.fetcher
        self._converter = converter
        self._frontier = frontier
        self._pages = pages
        self._run = run
        self._maintenance = Maintenance(site, engines, self._version_of, pages, run.started_at)

    async def refusal(self, candidate: Candidate, stored: StoredPage) -> Outcome | None:
        """The outcome of a page that must not be asked for."""
        try:
            self._scope.require_on_site(candidate.url)
            if not await self._fetcher.allows(candidate.url):
                raise FetchError(Reason.ROBOTS, "robots.txt disallows it")
        except FetchError as error:
            state = replace(_as_listed(candidate, stored), status=None, checked_run=None)
            return await self._without_content(stored, state, error)
        return None

    async def recall(self, candidate: Candidate, stored: StoredPage) -> Outcome:
        """The outcome of a page that need not be asked for."""
        state = _as_listed(candidate, stored)
        if state.reason:
            return Outcome("skipped", replace(stored, state=state), stored)
        try:
            version = await self._current(stored)
        except ExtractError as error:
            return await self._without_content(
                stored, state, FetchError(Reason.CONVERSION, str(error))
            )
        if state.final_url and state.final_url != state.url:
            self._frontier.add_alias(state.final_url, candidate.depth)
        return Outcome("unchanged", StoredPage(state, version), stored)

    async def ask(self, candidate: Candidate, stored: StoredPage) -> Outcome:
        state = replace(_as_listed(candidate, stored), checked_run=self._run.id, reason=None)
        hops = [candidate.url]
        try:
            reply = await self._fetch(candidate, stored, hops)
            state.checked_at = _now()
            outcome = await self._judge(stored, state, reply)
        except (FetchError, ExtractError) as raised:
            error = (
                raised
                if isinstance(raised, FetchError)
                else FetchError(Reason.CONVERSION, str(raised))
            )
            state.status, state.checked_at = error.status, _now()
            # A page that keeps its content keeps the URL that its links and validators belong to.
            if not stored.version or error.code in _REMOVING:
                state.final_url = hops[-1]
            outcome = await self._without_content(stored, state, error)
        outcome.lastmod_was_stale = outcome.change == "changed" and lastmod_unchanged(
            candidate, stored
        )
        return outcome

    async def _fetch(self, candidate: Candidate, stored: StoredPage, hops: list[str]) -> Response:
        def on_redirect(url: str) -> None:
            hops.append(url)
            self._scope.require_on_site(url)
            if self._scope.excludes(url):
                raise FetchError(Reason.EXCLUDED, f"it redirects to {url}, which --exclude matches")
            # A page with content to lose gives way only to a page that works.
            if not stored.version:
                self._give_way(candidate, stored, url)

        start_page, state = self._site.start_page, stored.state
        if start_page is None or url_key(candidate.url) != url_key(self._site.start_url):
            # A shell can stay the same while what its scripts draw changes.
            is_comparable = stored.version and state.engine == "static"
            validators = ConditionalHeaders(state.final_url or "", state.etag, state.last_modified)
            reply = await self._engines.fetch(
                candidate.url,
                validators=validators if is_comparable else None,
                on_redirect=on_redirect,
            )
        elif isinstance(start_page, FetchError):
            raise start_page
        else:
            reply = await self._engines.complete(start_page, on_redirect)
        if len(hops) > 1:
            if stored.version and reply.status != 304 and reply.url != state.final_url:
                new = await self._version_of(reply)
                await self._maintenance.refuse(state.key, new, stored.version)
            self._give_way(candidate, stored, reply.url)
            self._frontier.add_alias(reply.url, candidate.depth)
        return reply

    def _give_way(self, candidate: Candidate, stored: StoredPage, url: str) -> None:
        """Stop at a redirect to a page that this run delivers under its own URL."""
        key = url_digest(url)
        stage, depth = self._frontier.find([key]).get(key, (Stage.UNFOLLOWED, 0))
        # Only pages that were known before this depth began count, or the winner would be chance.
        is_rival = stage <= Stage.TAKEN and depth <= candidate.depth
        is_repeat = stage == Stage.ALIAS and not candidate.listing and not stored.version
        if (is_rival or is_repeat) and self._frontier.hand_over(candidate.key, key):
            raise FetchError(Reason.REDIRECT, f"it redirects to {url}, which is taken on its own")

    async def _judge(self, stored: StoredPage, state: PageState, reply: Response) -> Outcome:
        if reply.status == 304:
            state.status = reply.status
            return Outcome("unchanged", StoredPage(state, await self._current(stored)), stored)
        new, old = await convert_reply(self._converter, reply), await self._current(stored)
        await self._maintenance.refuse(state.key, new.version, old)
        validators = ConditionalHeaders.from_response(reply.url, reply.headers)
        state.etag, state.last_modified = validators.etag, validators.last_modified
        state.final_url, state.status, state.links = reply.url, reply.status, new.links
        state.fetched_at, state.engine = state.checked_at, reply.engine
        if old and old.fingerprint == new.version.fingerprint:
            return Outcome("unchanged", StoredPage(state, old), stored, new.body)
        change: Change = "changed" if old else "added"
        return Outcome(change, StoredPage(state, new.version), stored, new.body, replaced=old)

    async def _version_of(self, reply: Response) -> Extracted:
        return (await convert_reply(self._converter, reply)).version

    async def _current(self, stored: StoredPage) -> Extracted | None:
        """The stored version, as today's options and extractor would have made it."""
        if stored.version is None or stored.version.options_hash == self._converter.options_hash:
            return stored.version
        url, body = stored.state.final_url or stored.state.url, self._pages.body(stored.state.key)
        return (await asyncio.wrap_future(self._converter.convert_again(url, body))).version

    async def _without_content(
        self, stored: StoredPage, state: PageState, error: FetchError
    ) -> Outcome:
        state.reason = error.code
        if stored.version and error.reason == Reason.ROBOTS and await self._is_shut_out(state.url):
            error = FetchError(
                Reason.ROBOTS, "robots.txt now disallows the whole site, so the page is kept"
            )
        elif stored.version and error.code in _REMOVING:
            return removal(stored, state)
        elif error.code in _SKIPPING:
            return Outcome("skipped", replace(stored, state=state), stored, error=error.message)
        state.checked_run = None  # A failure is tried again, even by a run that resumes.
        return Outcome("failed", replace(stored, state=state), stored, error=error.message)

    async def _is_shut_out(self, url: str) -> bool:
        """A sudden `Disallow: /` is most often a staging file that went live."""
        return not await self._fetcher.allows(f"{origin_of(url)}{self._site.section}~any~page")


async def convert_reply(converter: Converter, reply: Response) -> Converted:
    tags = [tag for tag in reply.headers.getall("X-Robots-Tag", ()) if tag.isascii()]
    return await asyncio.wrap_future(
        converter.convert(reply.url, reply.body, reply.content_type, tags)
    )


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
