"""Loading pages as they are served, and telling which are "not found" pages with status 200."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sitecomb.auditor.findings import quoted
from sitecomb.content.document import Document, Extra
from sitecomb.core.reasons import Reason
from sitecomb.core.urls import Origin, origin_of, path_of, url_key
from sitecomb.crawler.evidence import Evidence, PageText, Wording, missing_url_in, top_folder
from sitecomb.discovery.site import is_index
from sitecomb.net.fetcher import Fetcher
from sitecomb.options.content import ContentOptions
from sitecomb.pages.loader import Failure, Loaded, OnRedirect, PageLoader
from sitecomb.pages.workers import Workers

_MAX_PROBES = 5  # On one origin.
# A "not found" page is a template and a few words. Longer pages are not searched for the words.
_MAX_SEARCHED_CHARACTERS = 10_000
_NOT_FOUND = re.compile(Wording.NOT_FOUND.value)


class _Probe(NamedTuple):
    """The page that a site gave for a URL that cannot exist."""

    text: PageText
    own_urls: set[str]
    """If it is a real page, such as the home page, these are its URLs."""


class AuditLoader:
    """Loads pages without rendering them. A soft 404 comes back as a failure."""

    def __init__(
        self,
        fetcher: Fetcher,
        workers: Workers,
        *,
        probes: bool,
        on_redirect: OnRedirect | None = None,
        examples: Sequence[str] = (),
    ) -> None:
        """With `probes`, URLs that cannot exist are requested too. `examples` are a few pages
        that can show that the site does not give one answer to every URL.
        """
        extras = Extra.ALL_LINKS | Extra.BODY_TEXT | Extra.HEAD_LINKS
        self._loader = PageLoader(fetcher, workers, None, None, extras)
        # Finding the main text takes several times as long, so only suspects get that.
        self._converter = PageLoader(fetcher, workers, None, ContentOptions(), Extra.MAIN_TEXT)
        self._may_probe = probes
        self._on_redirect = on_redirect
        self._examples = examples
        self._probes = defaultdict[Origin | None, dict[str, _Probe | None]](dict)
        self._has_distinct_pages: bool | None = None
        self._lock = asyncio.Lock()

    async def load(self, url: str) -> Loaded:
        loaded = await self._loader.load(url, on_redirect=self._on_redirect)
        page = loaded.document
        if page and page.scripts and page.scripts.text and (why := await self._judge(loaded, page)):
            message = f"{why}: {quoted(page.title or ' '.join(page.body_text.split()))}"
            status = loaded.response.status if loaded.response else None
            loaded.failure = Failure(Reason.SOFT_404, message, status)
        return loaded

    async def _judge(self, loaded: Loaded, page: Document) -> str | None:
        """Why it is a soft 404, if it is. The wording alone is never enough."""
        url, probes = loaded.final_url, await self._probes_for(loaded.url)
        title = PageText.from_document(url, page).title
        if not (any(probe.text.title == title for probe in probes) or _mentions_not_found(page)):
            return None
        if not (full := loaded.response and await self._converter.parse_as_served(loaded.response)):
            return None
        text, is_home = PageText.from_document(url, full), is_index(path_of(url), "/")
        probe = next((probe for probe in probes if text.is_like(probe.text)), None)
        if text.wording == Wording.NOT_FOUND and not is_home:
            is_about_errors = not Evidence.from_new_page(loaded.url, full).wording
            is_bare = not (is_about_errors or text.is_substantial) and _is_headed_not_found(full)
            if probe or is_bare:
                return 'it gives a "not found" page with status 200'
        elif probe and not (text.wording or loaded.redirects or _is_shell(page)):
            is_fallback = is_home or url_key(url) in probe.own_urls
            if not is_fallback and await self._has_pages_unlike(probe):
                return "it gives the same page as a URL that cannot exist"
        return None

    async def _probes_for(self, url: str) -> list[_Probe]:
        if not self._may_probe:
            return []
        probes, folder = self._probes[origin_of(url)], top_folder(url)
        async with self._lock:
            if folder not in probes and len(probes) < _MAX_PROBES:
                probes[folder] = await self._probe(missing_url_in(folder))
        return list(filter(None, [probes[folder]] if folder in probes else probes.values()))

    async def _probe(self, url: str) -> _Probe | None:
        loaded = await self._converter.load(url, on_redirect=self._on_redirect)
        if not (page := loaded.document):
            return None
        own_urls = set(map(url_key, [loaded.final_url, *page.robots.canonicals]))
        return _Probe(PageText.from_document(loaded.final_url, page), own_urls)

    async def _has_pages_unlike(self, probe: _Probe) -> bool:
        """If it has none, the answer is an app or a wall, which says nothing about any one page."""
        async with self._lock:
            if self._has_distinct_pages is None:
                self._has_distinct_pages = False
                for url in self._examples:
                    page = await self._probe(url)
                    if page and not page.text.is_like(probe.text):
                        self._has_distinct_pages = True
                        break
        return self._has_distinct_pages


def _mentions_not_found(page: Document) -> bool:
    text = " ".join(page.body_text.split())
    searched = f"{page.title} {text}" if len(text) <= _MAX_SEARCHED_CHARACTERS else page.title
    return bool(_NOT_FOUND.search(searched.lower()))


def _is_headed_not_found(page: Document) -> bool:
    """In words, as 404 may be the name of a car or a room."""
    first_line = page.main_text.partition("\n")[0]
    heading = page.main_text if first_line.strip() == "404" else first_line
    return bool(_NOT_FOUND.search(f"{page.title} {heading}".lower().replace("404", "")))


def _is_shell(page: Document) -> bool:
    return bool(page.scripts and page.scripts.render_reason)
