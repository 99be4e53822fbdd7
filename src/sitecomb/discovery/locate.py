"""Where a site's sitemaps are looked for, and in which order."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import NamedTuple

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, path_of
from sitecomb.discovery.site import Site
from sitecomb.discovery.traversal import Batch, SitemapTraversal
from sitecomb.net.challenges import BotChallenge
from sitecomb.net.fetcher import Fetcher

_USUAL_NAMES = (
    "sitemap.xml",
    "sitemap_index.xml",  # Yoast, Rank Math
    "sitemap-index.xml",  # Astro, Gatsby
    "wp-sitemap.xml",
    "sitemap.xml.gz",
    "sitemap.txt",
)
_ROOT_NAMES = (
    *_USUAL_NAMES,
    "sitemap/sitemap-index.xml",  # Gatsby 3 and 4
    "sitemapindex.xml",
    "1_index_sitemap.xml",  # PrestaShop
    "xmlsitemap.php",  # BigCommerce
)


class _Doubt(NamedTuple):
    """An error that may hide a sitemap."""

    url: str
    error: FetchError


class SitemapLocator:
    """Finds a site's root sitemaps, and hands them to a traversal."""

    def __init__(
        self,
        site: Site,
        fetcher: Fetcher,
        traversal: SitemapTraversal,
        stats: RunStats,
        *,
        can_fall_back_to_links: bool,
    ) -> None:
        """With `can_fall_back_to_links`, a site-wide 403 counts as having no sitemap."""
        self.failure: FetchError | None = None
        """Why there may be a sitemap that could not be read."""
        self._site = site
        self._fetcher = fetcher
        self._traversal = traversal
        self._stats = stats
        self._can_fall_back_to_links = can_fall_back_to_links
        self._doubts: list[_Doubt] = []

    @property
    def found_pages(self) -> bool:
        return bool(self._traversal.listing_roots or "sitemaps" in self._stats.summary.left_out)

    async def batches(self) -> AsyncGenerator[Batch]:
        async with aclosing(self._steps()) as steps:
            async for step in steps:
                async with aclosing(step):
                    async for batch in step:
                        yield batch
        if not self._stats.summary.sitemaps:
            await self._dismiss_missing_files()
        self._conclude()

    async def _steps(self) -> AsyncGenerator[AsyncGenerator[Batch]]:
        site = self._site
        if site.named_sitemaps:
            yield self._traversal.batches(site.named_sitemaps)
            return
        for origin, section in site.search_roots:
            # A section that has moved may have moved to a login page, so its old host is read too.
            if section == "/" and self.found_pages:
                continue
            announced = await self._in_robots(origin)
            yield self._traversal.batches(announced)
            if not self.found_pages or not announced:
                yield self._first_sitemap(origin, (f"/{name}" for name in _ROOT_NAMES))
            if section != "/":
                yield self._first_sitemap(origin, _section_paths(section))
        if not self.found_pages:
            # A manual's front page often redirects to its latest version, which has the sitemap.
            folder = path_of(site.start_url).rpartition("/")[0]
            yield self._first_sitemap(site.search_roots[0][0], iter([f"{folder}/sitemap.xml"]))

    async def _in_robots(self, origin: Origin) -> list[str]:
        try:
            robots = await self._fetcher.robots(origin)
            if robots.failure:
                raise robots.failure
            return robots.sitemaps
        except FetchError as error:
            self._doubts.append(_Doubt(f"{origin}/robots.txt", error))
            return []

    async def _first_sitemap(self, origin: Origin, paths: Iterator[str]) -> AsyncGenerator[Batch]:
        for number, path in enumerate(paths):
            url = f"{origin}{path}"
            try:
                async with aclosing(self._traversal.batches([url], guessed=True)) as batches:
                    async for batch in batches:
                        yield batch
            except FetchError as error:
                self._record_miss(url, error, is_first_guess=number == 0)
                if error.reason.affects_host:
                    return
            if self._traversal.was_sitemap(url):
                return

    def _record_miss(self, url: str, error: FetchError, *, is_first_guess: bool) -> None:
        is_disallowed = error.reason == Reason.ROBOTS
        # Servers refuse unusual paths for reasons of their own, which prove nothing.
        if not is_first_guess and (is_disallowed or error.status in (400, 405, 406)):
            return
        if is_disallowed:
            hint = "; {ignore_robots} overrides that"
            message = Message("robots.txt disallows looking here", hint=hint)
            self._doubts.append(_Doubt(url, FetchError(Reason.SEARCH_DISALLOWED, message)))
        elif error.reason not in (Reason.GONE, Reason.NOT_A_SITEMAP):
            self._doubts.append(_Doubt(url, error))

    async def _dismiss_missing_files(self) -> None:
        """Drop the errors that a file which cannot exist gets too.

        Object stores answer 403 for a missing file, and a broken error page redirects to itself.
        """
        if not (suspects := [doubt for doubt in self._doubts if self._may_mean_404(doubt.error)]):
            return
        url = f"{self._site.search_roots[0][0]}/no-such-file-is-expected-here.html"
        try:
            await self._fetcher.fetch(url, lambda response: response.discard())
        except FetchError as error:
            self._doubts = [
                doubt
                for doubt in self._doubts
                if doubt not in suspects or doubt.error.reason != error.reason
            ]

    def _may_mean_404(self, error: FetchError) -> bool:
        is_plain_403 = error.status == 403 and not isinstance(error, BotChallenge)
        return error.reason == Reason.REDIRECT_LOOP or (
            is_plain_403 and self._can_fall_back_to_links
        )

    def _conclude(self) -> None:
        stats, start_url, traversal = self._stats, self._site.start_url, self._traversal
        found = stats.summary.sitemaps > 0
        start_error = page if isinstance(page := self._site.start_page, FetchError) else None
        if not found and start_error and start_error.reason not in (Reason.GONE, Reason.ROBOTS):
            self._doubts.append(_Doubt(start_url, start_error))
        # Object stores answer 403 for a missing file, and a site may open just one section.
        harmless = [Reason.BLOCKED, Reason.ROBOTS_UNAVAILABLE, Reason.REDIRECT_LOOP] * found
        if found or not start_error:
            harmless.append(Reason.SEARCH_DISALLOWED)
        self.failure = traversal.last_failure
        if doubt := next((d for d in self._doubts if d.error.reason not in harmless), None):
            url, error = doubt
            stats.warning(error.code, error.message, url)
            self.failure = self.failure or FetchError(error.reason, Message("{}: {}", url, error))
        elif self._doubts:
            url, error = self._doubts[0]
            stats.info(error.code, error.message, url)
        elif found and not traversal.damaged_roots and not self.found_pages:
            stats.info("empty-sitemap", "the site's sitemaps list no page", start_url)
        elif not found and not traversal.damaged_roots:
            message = (
                "the site has no sitemap: robots.txt names none, and none is at the usual paths"
            )
            if start_error and start_error.reason == Reason.GONE:
                message += f"; this page is missing too ({start_error})"
            stats.info(Reason.NO_SITEMAP, message, start_url)


def _section_paths(section: str) -> Iterator[str]:
    yield from (section + name for name in _USUAL_NAMES)
    # A manual's sitemap lies at the manual's root, which may be above the section.
    while (section := section[:-1].rpartition("/")[0] + "/") != "/":
        yield section + "sitemap.xml"
