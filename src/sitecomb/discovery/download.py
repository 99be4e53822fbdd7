"""Downloading a sitemap, which is read while it arrives."""

import asyncio
import math
import re
import time
import zlib
from collections.abc import AsyncIterator, Mapping
from typing import TYPE_CHECKING

from sitecomb.core.conditional import ConditionalHeaders
from sitecomb.core.errors import FetchError
from sitecomb.core.messages import Message
from sitecomb.core.reasons import Reason
from sitecomb.net.challenges import HEAD_BYTES
from sitecomb.net.fetcher import Fetcher
from sitecomb.net.response import Spool, StreamingResponse, content_type_of
from sitecomb.net.throttle import http_date

if TYPE_CHECKING:
    from sitecomb.store.sitemaps import SitemapCopies

_PIECE = 64 * 1024
_HELD_IN_MEMORY = 256 * 1024
# Compressed. A larger sitemap is not stored, and so is downloaded whole in each run.
_LARGEST_COPY = 16 * 2**20
# A sitemap may be a hundred times the size of a page. A stall still ends after one timeout.
_TIMEOUTS_ALLOWED = 20
SLOWEST_BYTES_PER_SECOND = 256
"""A sitemap that is slower than this gets only one timeout."""


class Restarted(Exception):
    """The body was truncated, and is being downloaded again from its start."""


class RewriteDetector:
    """Notices sitemaps that were rewritten during a traversal: pages may have moved."""

    def __init__(self) -> None:
        self.changed_during_read = False
        self._began = math.inf

    def see(self, headers: Mapping[str, str]) -> None:
        served, written = (http_date(headers.get(name, "")) for name in ("Date", "Last-Modified"))
        if served is not None:
            # A cache may keep the date of the answer that it stored, or may give the current one.
            age = float(text) if (text := headers.get("Age", "")).isdecimal() else 0
            self._began = min(self._began, max(served, min(served + age, time.time())))
            # One that is made for each request always has the time of that request.
            self.changed_during_read |= written is not None and self._began < written < served


class Download:
    """One sitemap's download. It is spooled, so a slow reader does not hold a connection."""

    def __init__(
        self,
        url: str,
        fetcher: Fetcher,
        copies: "SitemapCopies | None",
        *,
        obey_robots: bool,
        max_bytes: int,
        rewrites: RewriteDetector | None = None,
    ) -> None:
        self.final_url = url
        self.charset: str | None = None
        self._url = url
        self._copies = copies
        self._secrets = fetcher.url_secrets
        self._max_bytes = max_bytes
        self._rewrites = rewrites or RewriteDetector()
        self._timeout = fetcher.options.timeout
        self._validators: ConditionalHeaders | None = None
        self._spool = Spool(_HELD_IN_MEMORY)
        self._attempt = 0
        self._corruption: FetchError | None = None
        self._news = asyncio.Event()
        self._task = asyncio.create_task(self._run(fetcher, obey_robots))
        self._task.add_done_callback(lambda task: self._news.set())

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)
        self._spool.close()

    async def begun(self) -> None:
        """Wait until `final_url` and `charset` are known, or the request has failed."""
        while not self._attempt and not self._task.done():
            await self._wait()

    async def chunks(self) -> AsyncIterator[bytes]:
        """All that came, and then FetchError if that was not all."""
        attempt, offset = self._attempt, 0
        while attempt == self._attempt:
            if offset < self._spool.size:
                chunk = self._spool.read(offset, _PIECE)
                offset += len(chunk)
                yield chunk
                await asyncio.sleep(0)  # Parsing must not starve the other downloads.
            elif self._task.done():
                self._task.result()
                return
            else:
                await self._wait()
        raise Restarted

    @property
    def head(self) -> bytes:
        return self._spool.read(0, HEAD_BYTES)

    def keep_copy(self) -> None:
        """Store the body, so that the next run can request it conditionally."""
        # A copy has only placeholders, which do not show that a key may go to another host.
        if self._copies is None or not self._validators or self._secrets.has_spread:
            return
        packer = zlib.compressobj(1)
        packed = bytearray()
        for offset in range(0, self._spool.size, _PIECE):
            packed += packer.compress(self._spool.read(offset, _PIECE))
            if len(packed) > _LARGEST_COPY:
                return
        self._copies.save(self._url, self._validators, self.charset, bytes(packed + packer.flush()))

    async def _wait(self) -> None:
        self._news.clear()
        await self._news.wait()

    async def _run(self, fetcher: Fetcher, obey_robots: bool) -> None:
        await fetcher.fetch(
            self._url,
            self._receive,
            validators=self._copies.validators(self._url) if self._copies else None,
            obey_robots=obey_robots,
            time_limit=fetcher.options.timeout * _TIMEOUTS_ALLOWED,
        )

    async def _receive(self, response: StreamingResponse) -> None:
        if self._corruption:
            raise self._corruption
        try:
            await self._spool_body(response)
        except FetchError as error:
            # A checksum fails last, when garbled entries may have been given. No retry undoes that.
            self._corruption = (
                error if error.reason == Reason.ENCODING and self._spool.size else None
            )
            raise

    async def _spool_body(self, response: StreamingResponse) -> None:
        self._attempt += 1
        self._spool.clear()
        self.final_url = response.url
        self._rewrites.see(response.headers)
        if response.status == 304 and self._copies:
            self.charset, packed = self._copies.reuse(self._url)
            unpacker = zlib.decompressobj()
            while not unpacker.eof:
                self._write(unpacker.decompress(packed, _PIECE))
                packed = unpacker.unconsumed_tail
            return
        charset = re.search(r"charset=[\"']?([\w.:-]+)", content_type_of(response.headers), re.I)
        self.charset = charset[1] if charset else None
        self._validators = ConditionalHeaders.from_response(response.url, response.headers)
        began = time.monotonic()
        async for chunk in response.chunks():
            self._write(chunk)
            if self._spool.size > self._max_bytes:
                raise FetchError(
                    Reason.TOO_LARGE,
                    Message(
                        "it is larger than {:,} bytes",
                        self._max_bytes,
                        hint=" ({max_sitemap_bytes})",
                    ),
                )
            seconds = time.monotonic() - began
            if seconds > self._timeout + self._spool.size / SLOWEST_BYTES_PER_SECOND:
                message = Message(
                    "it is too slow: {:,} bytes in {:.1f} s",
                    self._spool.size,
                    seconds,
                    hint=" ({timeout})",
                )
                raise FetchError(Reason.TIMEOUT, message)

    def _write(self, chunk: bytes) -> None:
        self._spool.write(chunk)
        self._news.set()
