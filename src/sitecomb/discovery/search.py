"""Where a site's sitemaps are looked for, and in which order."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

from sitecomb.discovery.site import Site
from sitecomb.discovery.walk import Batch, Walk
from sitecomb.errors import FetchError
from sitecomb.locations import Origin
from sitecomb.net.fetcher import Fetcher
from sitecomb.problems import Problem
from sitecomb.report import Report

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
_PLAINLY_ABSENT = {"gone", "not-a-sitemap", "redirect-loop"}
_HOST_IN_TROUBLE = {"timeout", "rate-limited", "retry-later", "host-down", "robots-unavailable"}


class Search:
    """Finds a site's sitemaps and has them walked."""

    def __init__(self, site: Site, fetcher: Fetcher, walk: Walk, report: Report) -> None:
        self.failure: FetchError | None = None
        """Why there may be a sitemap that could not be read."""
        self._site = site
        self._fetcher = fetcher
        self._walk = walk
        self._report = report
        self._doubts: list[Problem] = []

    async def batches(self) -> AsyncGenerator[Batch]:
        async with aclosing(self._steps()) as steps:
            async for step in steps:
                async with aclosing(step):
                    async for batch in step:
                        yield batch
        self._conclude()

    async def _steps(self) -> AsyncGenerator[AsyncGenerator[Batch]]:
        if self._site.named_sitemaps:
            yield self._walk.batches(self._site.named_sitemaps)
            return
        for origin, section in self._site.homes.items():
            yield self._walk.batches(await self._announced(origin))
            if not self._found_any():
                yield self._first_sitemap(origin, (f"/{name}" for name in _ROOT_NAMES))
            if section != "/":
                yield self._first_sitemap(origin, _section_paths(section))
            if self._found_any():
                return

    def _found_any(self) -> bool:
        return bool(self._walk.listing_roots or "sitemaps" in self._report.summary.left_out)

    async def _announced(self, origin: Origin) -> list[str]:
        try:
            return (await self._fetcher.robots(origin)).sitemaps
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
                if error.code not in _PLAINLY_ABSENT and not is_odd:
                    self._doubts.append(Problem(error.code, error.message, url=url))
                if error.code in _HOST_IN_TROUBLE:
                    return
            if self._walk.was_sitemap(url):
                return

    def _conclude(self) -> None:
        found = self._report.summary.sitemaps > 0
        start_page = self._site.start_page
        if not found and isinstance(start_page, FetchError) and start_page.code != "gone":
            self._doubts.append(
                Problem(start_page.code, start_page.message, url=self._site.start_url)
            )
        self.failure = self._walk.last_failure
        if self._doubts:
            doubt = self._doubts[0]
            if found and doubt.code in ("blocked", "robots"):
                # Object stores answer 403 for what they do not have.
                self._report.remark(doubt.code, doubt.message, doubt.url)
            else:
                self._report.add(doubt)
                self.failure = self.failure or FetchError(doubt.code, str(doubt))
        elif not self._walk.damaged_roots and not self._found_any():
            message = (
                "the site has no sitemap: robots.txt names none, and none is at the usual paths"
            )
            self._report.remark(
                "empty-sitemap" if found else "no-sitemap",
                "the site's sitemaps list no page" if found else message,
                self._site.start_url,
            )


def _section_paths(section: str) -> Iterator[str]:
    yield from (section + name for name in _USUAL_NAMES)
    # A manual's sitemap lies at the manual's root, which may be above the section.
    while (section := section[:-1].rpartition("/")[0] + "/") != "/":
        yield section + "sitemap.xml"
