"""Posting changes to a webhook, at least once and in order."""

import asyncio
import contextlib
import dataclasses
import functools
import hashlib
import hmac
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from sitecomb.core.errors import FetchError, unusable_temporary_folder
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.core.stats import RunStats
from sitecomb.discovery.seed import SeedUrl
from sitecomb.net.client import Client, Request
from sitecomb.net.ssrf import TrustedHosts
from sitecomb.options.runs import CrawlOptions
from sitecomb.store.changes import NetChange, PendingRun, mark_posted, net_changes, pending_runs
from sitecomb.store.database import Store, retrying

MAX_PAGES = 100
MAX_BYTES = 1_000_000  # Leaves room for the envelope under 1 MiB, the default limit of nginx.

_FIRST_BACKOFF = 0.5


class _Delivery(msgspec.Struct):
    """The body of one post."""

    id: str
    site: str
    run: int
    pages: list[msgspec.Raw]


async def post_waiting(store: Store, site_id: int, options: CrawlOptions, stats: RunStats) -> None:
    """Post the site's changes that the receiver has yet to accept, oldest first."""
    receiver = SeedUrl.parse(options.webhook)
    if not options.webhook_secret:
        stats.info(
            "webhook-unsigned", Message("posts are not signed, as there is no {webhook_secret}")
        )
    # The site's credentials are not the receiver's.
    client = Client(
        dataclasses.replace(options, header=(), auth=receiver.auth), TrustedHosts(receiver.origin)
    )
    try:
        async with contextlib.aclosing(client):
            for run in pending_runs(store, site_id):
                # Spooled, so that no database connection waits for the receiver.
                with tempfile.TemporaryFile() as spool:
                    count = await store.offload(functools.partial(_spool, store, run, spool))
                    for _ in range(count):
                        name, body, last_change = pickle.load(spool)
                        await _post(client, receiver.url_with_keys, name, body, options)
                        mark_posted(store, run, last_change)
                mark_posted(store, run, None)
    except FetchError as error:
        stats.warning(
            "webhook",
            Message("the webhook failed, so the changes wait for the next run: {}", error),
        )


@retrying
def _spool(store: Store, run: PendingRun, spool: IO[bytes]) -> int:
    """Write the run's batches, and count them."""
    count = spool.seek(0)
    try:
        with store.reading() as connection:
            changes = net_changes(connection, [run.id], after_change=run.posted_up_to)
            for batch, last_change in _batches(run, changes):
                pickle.dump((batch.id, msgspec.json.encode(batch), last_change), spool)
                count += 1
        spool.seek(0)
    except OSError as error:
        raise unusable_temporary_folder(error.strerror) from error
    return count


def _batches(run: PendingRun, changes: Iterable[NetChange]) -> Iterator[tuple[_Delivery, int]]:
    """Each batch, with the id of its last change."""
    pages: list[msgspec.Raw] = []
    first = last = size = 0

    def batch() -> tuple[_Delivery, int]:
        # The id names the span of changes, so a repeat of the same id holds the same pages.
        return _Delivery(f"{run.token}-{first}-{last}", run.site, run.number, pages), last

    for change in changes:
        encoded = msgspec.json.encode(change.page)
        if len(encoded) > MAX_BYTES:
            encoded = msgspec.json.encode(
                msgspec.structs.replace(
                    change.page, title=None, content=None, metadata={}, data={}, alternates=[]
                )
            )
        if pages and (len(pages) == MAX_PAGES or size + len(encoded) > MAX_BYTES):
            yield batch()
            pages, size = [], 0
        first, last = first if pages else change.id, change.id
        pages.append(msgspec.Raw(encoded))
        size += len(encoded)
    if pages:
        yield batch()


async def _post(client: Client, url: str, name: str, body: bytes, options: CrawlOptions) -> None:
    headers = {"Content-Type": "application/json", "X-Sitecomb-Delivery": name}
    if options.webhook_secret:
        signature = hmac.new(options.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
        headers["X-Sitecomb-Signature"] = f"sha256={signature}"
    for attempt in range(options.retries + 1):
        try:
            async with client.send(
                url, Request("POST", headers, body), options.timeout
            ) as response:
                if 200 <= response.status < 300:
                    return
                raise FetchError(Reason.HTTP_ERROR, f"HTTP {response.status}")
        except FetchError:
            if attempt == options.retries:
                raise
        await asyncio.sleep(_FIRST_BACKOFF * 2 ** min(attempt, 6))
