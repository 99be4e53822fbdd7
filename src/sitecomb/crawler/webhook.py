"""Posting changes to a webhook, at least once and in order."""

import asyncio
import contextlib
import dataclasses
import hashlib
import hmac
from collections.abc import AsyncGenerator

import msgspec
from msgspec.structs import replace

from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Page
from sitecomb.core.stats import RunStats
from sitecomb.crawler.backlog import Backlog
from sitecomb.crawler.recorder import Recorder
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.client import Client, Request
from sitecomb.net.hosts import LONGEST_RETRY_AFTER
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.net.throttle import retry_after
from sitecomb.options.runs import CrawlOptions
from sitecomb.store.positions import Position

MAX_PAGES = 100
MAX_BYTES = 1_000_000  # Leaves room for the envelope under 1 MiB, the default limit of nginx.

_FIRST_BACKOFF = 0.5


class _Delivery(msgspec.Struct):
    """The body of one post."""

    id: str
    site: str
    run: int
    pages: list[msgspec.Raw]


class Webhook:
    """Posts one scope's changes to one receiver, and moves its position as they are accepted."""

    def __init__(
        self, recorder: Recorder, position: Position, backlog: Backlog, options: CrawlOptions
    ) -> None:
        self._history, self._pages, self._run = recorder.history, recorder.pages, recorder.run
        self._position, self._backlog, self._options = position, backlog, options

    async def post_waiting(self, stats: RunStats) -> None:
        """Repeat the posts that were not accepted, exactly as they were, then post the rest."""
        options, position = self._options, self._position
        receiver = SeedUrl.parse(options.webhook)
        if not options.webhook_secret:
            stats.info(
                "webhook-unsigned", Message("posts are not signed, as there is no {webhook_secret}")
            )
        # The site's credentials are not the receiver's.
        client = Client(
            dataclasses.replace(options, header=(), auth=receiver.auth),
            TrustedHosts(receiver.origin),
        )
        try:
            async with contextlib.aclosing(client):
                if position.offered > position.served:
                    await self._post_offered(client, receiver.url_with_keys)
                position.offered = max(position.served, self._history.end())
                position.run = self._run.number
                await self._post_offered(client, receiver.url_with_keys)
        except FetchError as error:
            stats.warning(
                "webhook",
                Message("the webhook failed, so the changes wait for the next run: {}", error),
            )

    async def _post_offered(self, client: Client, url: str) -> None:
        position = self._position
        async with contextlib.aclosing(self._batches()) as batches:
            async for batch, last in batches:
                self._history.save(position)
                await _post(client, url, batch.id, msgspec.json.encode(batch), self._options)
                position.posted = last
                self._history.save(position)
        position.advance(position.offered, self._run.number)
        self._history.save(position)

    async def _batches(self) -> AsyncGenerator[tuple[_Delivery, int]]:
        """Each batch, with the id of its last change."""
        position, pages = self._position, list[msgspec.Raw]()
        first = last = size = 0

        def batch() -> tuple[_Delivery, int]:
            # The id names the span of changes, so a repeat of the same id holds the same pages.
            name = f"{position.token}-{first}-{last}"
            return _Delivery(name, self._run.site_url, position.run, pages), last

        for ids in self._history.changed_pages(position.served, position.offered, position.posted):
            for key, page in (await self._records(list(ids))).items():
                encoded = _encode(page)
                if pages and (len(pages) == MAX_PAGES or size + len(encoded) > MAX_BYTES):
                    yield batch()
                    pages, size = [], 0
                first, last = first if pages else ids[key], ids[key]
                pages.append(msgspec.Raw(encoded))
                size += len(encoded)
        if pages:
            yield batch()

    async def _records(self, keys: list[bytes]) -> dict[bytes, Page]:
        served, offered = self._position.served, self._position.offered
        stored = self._pages.load(keys)
        pages = [stored[key] for key in keys if self._backlog.is_in_scope(stored[key].state)]
        runs, records = self._history.last_runs(keys, served, offered), {}
        for key, net in (await self._backlog.changes(pages, offered)).items():
            if net.change == "removed":
                net.page.state.reason = self._history.removal_reason(key, offered)
            if net.change:
                site, url_list = self._run.site_url, self._backlog.url_list
                records[key] = net.page.record(
                    site, runs[key], net.change, before=net.before, url_list=url_list
                )
        return records


def _encode(page: Page) -> bytes:
    """An oversized page loses its content, and if that is not enough, the site's other texts."""
    for left_out in ({}, {"content": None}):
        if len(encoded := msgspec.json.encode(replace(page, **left_out))) <= MAX_BYTES:
            return encoded
    return msgspec.json.encode(
        replace(page, title=None, content=None, metadata={}, data={}, alternates=[], previous=None)
    )


async def _post(client: Client, url: str, name: str, body: bytes, options: CrawlOptions) -> None:
    headers = {"Content-Type": "application/json", "X-Sitecomb-Delivery": name}
    if options.webhook_secret:
        signature = hmac.new(options.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
        headers["X-Sitecomb-Signature"] = f"sha256={signature}"
    for attempt in range(options.retries + 1):
        asked = 0.0
        try:
            async with client.send(
                url, Request("POST", headers, body), options.timeout
            ) as response:
                if 200 <= response.status < 300:
                    return
                asked = retry_after(response.headers.get("Retry-After")) or 0
                wish = f", with a Retry-After of {asked:,.0f} s" if asked else ""
                raise FetchError(Reason.HTTP_ERROR, f"HTTP {response.status}{wish}")
        except FetchError:
            if attempt == options.retries or asked > LONGEST_RETRY_AFTER:
                raise
        await asyncio.sleep(max(asked, _FIRST_BACKOFF * 2 ** min(attempt, 6)))
