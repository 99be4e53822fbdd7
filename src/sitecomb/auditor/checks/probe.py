"""Requesting one page, to see how it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sitecomb.content.document import Document, Extra
from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.net.fetcher import Fetcher
from sitecomb.pages.loader import PageLoader
from sitecomb.pages.workers import Workers
from sitecomb.store.scratch.audit import Visit


@dataclass
class Signals:
    is_html: bool = False
    noindex: str | None = None
    canonicals: list[str] = field(default_factory=list)
    refresh: str | None = None
    links: list[str] = field(default_factory=list)
    followable: list[str] = field(default_factory=list)
    needs_scripts: bool = False
    text: str = ""

    @classmethod
    def from_document(cls, page: Document) -> "Signals":
        scripts = page.scripts
        return cls(
            scripts is not None,
            page.robots.noindex,
            page.robots.canonicals,
            scripts.forwards_to if scripts else None,
            page.all_links,
            page.links,
            bool(scripts and scripts.is_placeholder and not page.all_links),
            page.body_text,
        )


@dataclass
class Answer:
    visit: Visit
    hops: list[str] = field(default_factory=list)
    """The URLs that it was redirected to, in turn."""
    status: int | None = None
    error: FetchError | None = None
    signals: Signals = field(default_factory=Signals)

    @property
    def final_url(self) -> str:
        return self.hops[-1] if self.hops else self.visit.url

    @property
    def hides_the_page(self) -> bool:
        """Whether a page may be there that we were not shown. An error page is an answer."""
        if self.error is None or self.error.reason in (
            Reason.OTHER_SITE,
            Reason.ROBOTS,
            Reason.REDIRECT_LOOP,
        ):
            return False
        return not self.status or self.error.reason in (
            Reason.BLOCKED,
            Reason.RATE_LIMITED,
            Reason.RETRY_LATER,
        )


class Probe:
    def __init__(
        self,
        fetcher: Fetcher,
        workers: Workers,
        is_on_site: Callable[[str], bool],
        *,
        with_links: bool,
    ) -> None:
        extras = Extra.ALL_LINKS | Extra.BODY_TEXT if with_links else Extra.NONE
        self._loader = PageLoader(fetcher, workers, None, None, extras)
        self._is_on_site = is_on_site

    async def ask(self, visit: Visit) -> Answer:
        loaded = await self._loader.load(visit.url, on_redirect=self._require_ours)
        if loaded.failure:
            return Answer(visit, loaded.redirects, loaded.failure.status, loaded.failure.as_error())
        assert loaded.response
        assert loaded.document
        signals = Signals.from_document(loaded.document)
        signals.is_html &= bool(loaded.response.body)
        return Answer(visit, loaded.redirects, loaded.response.status, None, signals)

    def _require_ours(self, url: str) -> None:
        if not self._is_on_site(url):
            raise FetchError(Reason.OTHER_SITE, "it is on another site")
