"""Requesting one page, to see how it answers."""

import asyncio
import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from sitecomb.auditor.signals import Signals, read_headers, read_page
from sitecomb.content.media import is_text, media_of
from sitecomb.core.errors import ExtractError, FetchError
from sitecomb.core.reasons import Reason
from sitecomb.net.challenges import refuse_challenge
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Response, StreamingResponse, content_type_of
from sitecomb.pages.workers import Workers
from sitecomb.store.audit import Visit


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
        is_ours: Callable[[str], bool],
        *,
        with_links: bool,
    ) -> None:
        self._fetcher = fetcher
        self._workers = workers
        self._is_ours = is_ours
        self._with_links = with_links

    async def ask(self, visit: Visit) -> Answer:
        answer = Answer(visit)

        def on_redirect(url: str) -> None:
            answer.hops.append(url)
            if not self._is_ours(url):
                raise FetchError(Reason.OTHER_SITE, "it is on another site")

        try:
            reply = await self._fetcher.fetch(visit.url, self._receive, on_redirect=on_redirect)
            refuse_challenge(reply)
            answer.status, answer.signals = reply.status, await self._read(reply)
        except FetchError as error:
            answer.status, answer.error = error.status, error
        except ExtractError as error:
            answer.error = FetchError(Reason.CONVERSION, str(error))
        return answer

    async def _receive(self, response: StreamingResponse) -> Response:
        """A film or a PDF is judged by its headers, and a page that is too large by its start."""
        is_wanted = is_text(content_type_of(response.headers))
        body = await response.head(self._fetcher.options.max_page_bytes) if is_wanted else b""
        return Response(response.url, response.status, response.headers, body)

    async def _read(self, reply: Response) -> Signals:
        agent, robots = (
            self._fetcher.options.product_token,
            reply.headers.getall("X-Robots-Tag", []),
        )
        signals = read_headers(reply.url, robots, reply.headers.getall("Link", []), agent)
        if not reply.body or media_of(reply.content_type, reply.body) not in ("html", "xhtml"):
            return signals
        page = (reply.url, reply.body, reply.content_type, robots, agent)
        task = functools.partial(read_page, signals, *page, with_links=self._with_links)
        return await asyncio.wrap_future(self._workers.submit(task))
