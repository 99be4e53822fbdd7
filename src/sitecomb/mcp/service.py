"""The state that all tool calls share, and the state of one call."""

import asyncio
import contextlib
import dataclasses
import functools
import hashlib
import secrets
import time
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import platformdirs

from sitecomb.core.errors import StoreError
from sitecomb.core.host_map import HostMap
from sitecomb.core.messages import Front, spell
from sitecomb.core.stats import RunStats
from sitecomb.core.urls import origin_of
from sitecomb.core.usage import Usage, reservation_note
from sitecomb.discovery.seed import SeedUrl
from sitecomb.mcp import budget
from sitecomb.mcp.budget import MAX_URL_LENGTH, Record, clip
from sitecomb.mcp.stored import OperatorStore, StoredSection
from sitecomb.net.chrome import Chrome
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.session import Session
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.commands import McpOptions
from sitecomb.options.network import RequestOptions
from sitecomb.options.runs import CrawlOptions
from sitecomb.pages.workers import Workers
from sitecomb.store.cache import PageCache
from sitecomb.store.directory import StoreDirectory

P = ParamSpec("P")
T = TypeVar("T")
ReportProgress = Callable[[float, float | None, str | None], Awaitable[None]]

# Problems and notes take room from the content.
_MAX_PROBLEMS = 5
_PROBLEMS_SHARE = 0.15
_MAX_NOTE_LENGTH = 400


class Service:
    """What all calls share: each host's rate limit, the browser, the workers and the cache."""

    def __init__(self, options: McpOptions) -> None:
        self.options = options
        self.identity = secrets.token_hex()
        self.network = Session(trusts_named_hosts=False, chrome=Chrome(options))
        self.workers = Workers()
        self.store = OperatorStore(str(options.db), self.workers) if options.db else None
        folder = Path(options.cache_dir or platformdirs.user_cache_path("sitecomb")).expanduser()
        # Pages from private or mapped hosts must not reach a server that may not fetch them.
        folder /= "private" if options.allow_private else "public"
        if routes := sorted(f"{r.site}={r.target}" for r in HostMap(options.map_host).routes):
            mapping = hashlib.sha256(" ".join(routes).encode()).hexdigest()[:12]
            folder = folder.with_name(f"{folder.name}-{mapping}")
        half = options.cache_size * 2**20 // 2
        self.cache = PageCache(folder, half)
        self.stores = StoreDirectory(folder / "sites", half)
        self.stores_in_use = weakref.WeakValueDictionary[Path, asyncio.Lock]()

    async def aclose(self) -> None:
        self.workers.close()
        if self.store:
            self.store.close()
        await self.network.aclose()

    def crawl_options(self, **chosen: Any) -> CrawlOptions:
        """The operator's request settings, with a tool's own options."""
        requests = {
            f.name: getattr(self.options, f.name) for f in dataclasses.fields(RequestOptions)
        }
        return CrawlOptions(**requests, **chosen, max_url_length=MAX_URL_LENGTH)

    async def compute(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run it in a worker process, so that other calls are not blocked."""
        task = functools.partial(function, *args, **kwargs)
        return await asyncio.wrap_future(self.workers.submit(task))


class ToolCall:
    """One call of a tool: its time limit, progress reports, problems and notes."""

    def __init__(self, service: Service, client: str | None, progress: ReportProgress) -> None:
        """`client` is None if the transport does not identify clients."""
        self.service = service
        self.client = client
        self.progress = progress
        self.max_bytes = service.options.max_result_bytes
        self.stats = RunStats(Front.MCP)
        self.is_out_of_time = False
        self._started = time.monotonic()
        self._reserving: set[str] = set()
        self._notes: dict[str, None] = {}

    @property
    def duration_ms(self) -> int:
        return round(1000 * (time.monotonic() - self._started))

    @contextlib.asynccontextmanager
    async def time_limit(self, share: float = 1) -> AsyncIterator[None]:
        """Leave the block once that share of the call's time has gone, and set `is_out_of_time`."""
        deadline = self._started + share * self.service.options.time_limit
        try:
            async with asyncio.timeout(deadline - time.monotonic()) as timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            self.is_out_of_time = True

    def new_fetcher(self) -> Fetcher:
        """It trusts no host that the caller names, so none may be private or get credentials."""
        service = self.service
        return Fetcher(service.options, TrustedHosts(), self.stats.summary, service.network)

    async def use_cache(self, use: Callable[[PageCache], T]) -> T | None:
        """Run `use` in a thread. A broken cache gives None and a note, not an error."""
        try:
            return await asyncio.to_thread(use, self.service.cache)
        except StoreError as error:
            self.note(f"Nothing was cached, as {spell(error, Front.MCP)}.")
            return None

    async def stored_section(self, seed: SeedUrl) -> StoredSection | None:
        """The site or section, if the operator's store holds pages of it."""
        section = await self.service.store.section(seed) if self.service.store else None
        if section:
            self.note(section.note)
        return section

    def room_left(self, rest: Record) -> int:
        """The room for a result's list or text, beside the rest of it and the notes."""
        return budget.room_left(self.max_bytes, rest | self.notes())

    def note(self, sentence: str) -> None:
        """Tell the caller something, once."""
        self._notes[clip(sentence, _MAX_NOTE_LENGTH)] = None

    def usage_of(self, url: str, usage: Usage) -> Record:
        """A page's `usage` key, if it has one. A site that reserves its text gets one note."""
        site = origin.site if (origin := origin_of(url)) else url
        if site not in self._reserving and (reservation := reservation_note(usage)):
            self._reserving.add(site)
            self.note(f"{site}: {reservation}.")
        return {"usage": usage} if usage else {}

    def notes(self) -> Record:
        """The `problems` and `note` keys that end a result, if there are any."""
        losses = [problem for problem in self.stats.summary.problems if problem.lossy]
        records = (
            {
                "code": problem.code,
                "url": clip(problem.url or "", _MAX_NOTE_LENGTH),
                "message": clip(problem.message, _MAX_NOTE_LENGTH),
            }
            for problem in losses[:_MAX_PROBLEMS]
        )
        problems = budget.fit(records, int(_PROBLEMS_SHARE * self.max_bytes))
        if len(problems) < len(losses):
            self.note("Only the first problems are shown.")
        notes = {"problems": problems, "note": " ".join(self._notes)}
        return {name: value for name, value in notes.items() if value}
