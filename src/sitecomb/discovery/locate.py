"""Where a site's sitemaps are looked for, and in which order."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from sitecomb.core.errors import FetchError
from sitecomb.core.problems import Problem
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import Origin, path_of
from sitecomb.discovery.site import Site
from sitecomb.discovery.traversal import Batch, SitemapTraversal
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import StreamingResponse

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
_PLAINLY_ABSENT = {"gone", "not-a-sitemap"}
_HOST_IN_TROUBLE = {"timeout", "rate-limited", "retry-later", "host-down", "robots-unavailable"}


class SitemapLocator:
    """Finds a site's sitemaps and has them walked."""

    def __init__(
        self,
        site: Site,
        fetcher: Fetcher,
        walk: SitemapTraversal,
        stats: RunStats,
        *,
        can_fall_back_to_links: bool = False,
    ) -> None:
        """With `can_fall_back_to_links`, a site-wide 403 counts as having no sitemap."""
        self._can_fall_back_to_links = can_fall_back_to_links
        self.failure: FetchError | None = None
        """Why there may be a sitemap that could not be read."""
        self._site = site
        self._fetcher = fetcher
        self._walk = walk
        self._stats = stats
        self._doubts: list[Problem] = []

    async def batches(self) -> AsyncGenerator[Batch]:
        async with aclosing(self._steps()) as steps:
            async for step in steps:
                async with aclosing(step):
                    async for batch in step:
                        yield batch
        if not self._stats.summary.sitemaps:
            self._doubts = await without_plain_absences(
                self._doubts,
                self._fetcher,
                self._site.search_roots[0][0],
                even_403=self._can_fall_back_to_links,
            )
        self._conclude()

    async def _steps(self) -> AsyncGenerator[AsyncGenerator[Batch]]:
        if self._site.named_sitemaps:
            yield self._walk.batches(self._site.named_sitemaps)
            return
        for origin, section in self._site.search_roots:
            # A section that has moved may have moved to a login page, so its old host is read too.
            if section == "/" and self.found_any:
                continue
            announced = await self._announced(origin)
            yield self._walk.batches(announced)
            if not self.found_any or not announced:
                yield self._first_sitemap(origin, (f"/{name}" for name in _ROOT_NAMES))
            if section != "/":
                yield self._first_sitemap(origin, _section_paths(section))
        if not self.found_any:
            # A manual's front page often redirects to its latest version, which has the sitemap.
            origin, folder = (
                self._site.search_roots[0][0],
                path_of(self._site.start_url).rpartition("/")[0],
            )
            yield self._first_sitemap(origin, iter([f"{folder}/sitemap.xml"]))

    @property
    def found_any(self) -> bool:
        return bool(self._walk.listing_roots or "sitemaps" in self._stats.summary.left_out)

    async def _announced(self, origin: Origin) -> list[str]:
        try:
            robots = await self._fetcher.robots(origin)
            if robots.failure:
                raise robots.failure
            return robots.sitemaps
        except FetchError as error:
            self._doubts.append(Problem(error.code, error.message, url=f"{origin}/robots.txt"))
            return []

    async def _first_sitemap(self, origin: Origin, paths: Iterator[str]) -> AsyncGenerator[Batch]:
        for number, path in enumerate(paths):
            url = f"{origin}{path}"
            try:
                async with aclosing(self._walk.batches([url], guessed=True)) as batches:
                    async for batch in batches:
                        yield batch
            except FetchError as error:
                # Servers refuse odd paths for reasons of their own, which prove nothing.
                is_odd = number > 0 and (error.code == "robots" or error.status in (400, 405, 406))
                if error.code == "robots" and not is_odd:
                    message = "robots.txt disallows looking here; --ignore-robots overrides that"
                    self._doubts.append(Problem("search-disallowed", message, url=url))
                elif error.code not in _PLAINLY_ABSENT and not is_odd:
                    self._doubts.append(Problem(error.code, error.message, url=url))
                if error.code in _HOST_IN_TROUBLE:
                    return
            if self._walk.was_sitemap(url):
                return

    def _conclude(self) -> None:
        found, start_url = self._stats.summary.sitemaps > 0, self._site.start_url
        fault = page if isinstance(page := self._site.start_page, FetchError) else None
        if not found and fault and fault.code not in ("gone", "robots"):
            self._doubts.append(Problem(fault.code, fault.message, url=start_url))
        # Object stores answer 403 for what they do not have, and a site may open just one section.
        harmless = {"blocked", "robots-unavailable", "redirect-loop"} if found else set()
        if found or not fault:
            harmless.add("search-disallowed")
        self.failure = self._walk.last_failure
        if doubt := next((d for d in self._doubts if d.code not in harmless), None):
            self._stats.add(doubt)
            self.failure = self.failure or FetchError(doubt.code, str(doubt))
        elif self._doubts:
            self._stats.info(self._doubts[0].code, self._doubts[0].message, self._doubts[0].url)
        elif found and not self._walk.damaged_roots and not self.found_any:
            self._stats.info("empty-sitemap", "the site's sitemaps list no page", start_url)
        elif not found and not self._walk.damaged_roots:
            message = (
                "the site has no sitemap: robots.txt names none, and none is at the usual paths"
            )
            aside = (
                f"; this page is missing too ({fault})" if fault and fault.code == "gone" else ""
            )
            self._stats.info("no-sitemap", message + aside, start_url)


def _section_paths(section: str) -> Iterator[str]:
    yield from (section + name for name in _USUAL_NAMES)
    # A manual's sitemap lies at the manual's root, which may be above the section.
    while (section := section[:-1].rpartition("/")[0] + "/") != "/":
        yield section + "sitemap.xml"


_PLAIN_403 = "blocked (HTTP 403 Forbidden)"


async def without_plain_absences(
    doubts: list[Problem], fetcher: Fetcher, origin: Origin, *, even_403: bool
) -> list[Problem]:
    """Less the refusals that a file which cannot exist gets too.

    Object stores answer 403 for what they do not have, and a broken error page redirects to itself.
    """
    alike = [
        d for d in doubts if d.code == "redirect-loop" or (even_403 and d.message == _PLAIN_403)
    ]
    if not alike:
        return doubts

    async def ignore(response: StreamingResponse) -> None:
        pass

    try:
        await fetcher.fetch(f"{origin}/no-such-file-is-expected-here.html", ignore)
    except FetchError as error:
        return [d for d in doubts if d not in alike or d.code != error.code]
    return doubts
