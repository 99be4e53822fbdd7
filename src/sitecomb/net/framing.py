"""Corrections to aiohttp's handling of Content-Length.

It refuses a response that gives its length twice, which RFC 9110 lets a client accept. And when a
body outruns its length, whether it says so depends on how the bytes fall into packets.
"""

import asyncio
import re

import aiohttp
from aiohttp.connector import Connection

_HEAD_END = re.compile(rb"\n\r?\n")
_LENGTH = re.compile(rb"\ncontent-length:([^\n]*)", re.IGNORECASE)
_INTERIM = re.compile(rb"HTTP/1\.\d 1")
_LONGEST_HEAD = 2**18


class FramedResponse(aiohttp.ClientResponse):
    """A response that knows whether more bytes came than its Content-Length."""

    _framing: "_Framing | None" = None

    @property
    def surplus(self) -> bytes:
        """The first bytes that came after the promised end of the body."""
        return self._framing.surplus if self._framing else b""

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        if (transport := connection.transport) and connection.protocol is not None:
            self._framing = _Framing(transport, connection.protocol)
            transport.set_protocol(self._framing)
        return await super().start(connection)


class _Framing(asyncio.Protocol):
    """Stands between a connection and aiohttp's parser, for one response."""

    def __init__(self, transport: asyncio.Transport, parser: asyncio.Protocol) -> None:
        self.surplus = b""
        self._transport = transport
        self._parser = parser
        self._head: bytes | None = b""
        self._left: int | None = None

    def data_received(self, data: bytes) -> None:
        head = b""
        if self._head is not None:
            head, data = self._take_head(self._head + data)
        if self._left is not None:
            data, surplus = data[: self._left], data[self._left :]
            self._left -= len(data)
            if surplus.strip():
                self.surplus = surplus
                self._transport.close()
        if head or data:
            self._parser.data_received(head + data)

    def _take_head(self, data: bytes) -> tuple[bytes, bytes]:
        """The head once it is whole, with any 1xx responses, and what follows it."""
        start = 0
        while (end := _HEAD_END.search(data, start)) and _INTERIM.match(data, start):
            start = end.end()
        if not end and len(data) < _LONGEST_HEAD and b"HTTP/".startswith(data[:5]):
            self._head = data
            return b"", b""
        self._head = None
        if not end:
            return data, b""  # The parser will know what to say.
        head = data[start : end.end()]
        stated = [n.strip() for line in _LENGTH.findall(head) for n in line.split(b",")]
        is_plain = len(set(stated)) == 1 and stated[0].isdigit() and len(stated[0]) < 20
        if is_plain and b"\ntransfer-encoding:" not in head.lower():
            self._left = int(stated[0])
            if len(stated) > 1:
                head = _LENGTH.sub(b"", head).replace(
                    b"\n", b"\nContent-Length: %d\r\n" % self._left, 1
                )
        return data[:start] + head, data[end.end() :]

    def eof_received(self) -> bool | None:
        return self._parser.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._parser.connection_lost(exc)

    def pause_writing(self) -> None:
        self._parser.pause_writing()

    def resume_writing(self) -> None:
        self._parser.resume_writing()
