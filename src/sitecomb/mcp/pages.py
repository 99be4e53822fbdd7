"""A call's pages: fetched by the right engine, converted, and given in order."""

import asyncio
import collections
import contextlib
import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass

from sitecomb.content.document import Extra
from sitecomb.core.errors import FetchError
from sitecomb.core.reasons import Reason
from sitecomb.mcp.budget import Record
from sitecomb.mcp.reading import EXTRAS, ContentSpec, PageResult, content_options, read
from sitecomb.mcp.service import ToolCall
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.network import Engine
from sitecomb.pages.loader import OnRedirect, PageLoader

_AHEAD = 24
"""How many pages may be done while an earlier one is waited for."""


@dataclass
class Visit:
    url: str
    outcome: PageResult | FetchError
    cache: Record | None = None
    """What the cache did, for a caller who asked for it."""


class Reader:
    def __init__(
        self,
        call: ToolCall,
        fetcher: Fetcher,
        recipe: ContentSpec,
        engine: Engine | None,
        on_redirect: OnRedirect | None = None,
    ) -> None:
        """With no `engine` it renders, unless there turns out to be no browser."""
        self.call = call
        self.recipe = recipe
        self.engine: Engine = engine or "cdp"
        self._may_fall_back = engine is None
        self._fetcher = fetcher
        self._on_redirect = on_redirect
        self._loader = self._new_loader()
        try:
            if self.engine == "cdp":
                call.service.network.chrome.require()
        except FetchError as error:
            self._fall_back(error)

    async def visit(self, url: str) -> Visit:
        loaded = await self._loader.load(url, on_redirect=self._on_redirect)
        if loaded.failure and loaded.failure.reason == Reason.NO_BROWSER and self._may_fall_back:
            self._fall_back(loaded.failure.as_error())
            loaded = await self._loader.load(url, on_redirect=self._on_redirect)
        if loaded.failure:
            return Visit(url, loaded.failure.as_error())
        assert loaded.document
        reading = await self.call.service.compute(read, loaded.document, self.recipe)
        reading.final_url, reading.engine = loaded.final_url, loaded.engine
        reading.static_reason = loaded.render_reason
        return Visit(url, reading)

    def _new_loader(self) -> PageLoader:
        extras = EXTRAS | (Extra.BODY_HTML if self.recipe.format == "structured" else Extra.NONE)
        options = content_options(self.recipe)
        return PageLoader(self._fetcher, self.call.service.workers, self.engine, options, extras)

    def _fall_back(self, error: FetchError) -> None:
        """Go on without the browser if that is what is missing and may be; else raise."""
        if error.reason != Reason.NO_BROWSER or not self._may_fall_back:
            raise error
        self.call.note(f"Pages were fetched statically, without Chrome: {error}.")
        self.engine = "static"
        self._loader = self._new_loader()


@contextlib.asynccontextmanager
async def open_fetcher(call: ToolCall) -> AsyncIterator[Fetcher]:
    """No host counts as named by the user, so none may be private or get credentials."""
    service = call.service
    network = service.network
    fetcher = Fetcher(service.options, TrustedHosts(), call.stats.summary, network)
    async with contextlib.aclosing(fetcher):
        yield fetcher


async def in_order(
    call: ToolCall, urls: Iterable[str], visit: Callable[[str], Awaitable[Visit]], concurrency: int
) -> AsyncGenerator[Visit]:
    """Visit several at once, and give them in order until the call's time is up."""
    slots = asyncio.Semaphore(concurrency)

    async def in_turn(url: str) -> Visit:
        async with slots:
            return await visit(url)

    waiting = ((url, asyncio.create_task(in_turn(url))) for url in urls)
    ahead = collections.deque(itertools.islice(waiting, _AHEAD))
    try:
        while ahead:
            async with call.time_limit():
                await asyncio.wait([ahead[0][1]])
            if not ahead[0][1].done():
                break
            yield ahead.popleft()[1].result()
            ahead.extend(itertools.islice(waiting, 1))
        # A page that has held up finished ones to the end fails, so that they are not lost.
        last_done = max((n for n, (_, task) in enumerate(ahead) if task.done()), default=-1)
        for url, task in list(ahead)[: last_done + 1]:
            yield task.result() if task.done() else too_slow(url)
    finally:
        for _, task in ahead:
            task.cancel()
        await asyncio.gather(*(task for _, task in ahead), return_exceptions=True)


def too_slow(url: str) -> Visit:
    return Visit(
        url, FetchError(Reason.TIMEOUT, "it did not arrive within the time allowed for a call")
    )
