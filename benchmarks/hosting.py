"""Generated sites on loopback, each on a port of its own, served by another process.

    with hosting([Site(pages=1000)] * 20) as host:
        measure(*SITECOMB, "crawl", host.urls[0], folder=folder)
        requests = host.take_log()

It speaks just enough HTTP, on bare sockets. That leaves the cores to the command under test, and
lets the kernel stamp each request's arrival, which no delay in this process can then shift.
"""

import asyncio
import contextlib
import multiprocessing
import re
import socket
import struct
import sys
import time
import zlib
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from multiprocessing.connection import Connection
from typing import NamedTuple

from generated import Site, number_of

_SO_TIMESTAMP = 29  # On Linux. The socket module has no name for it.
_TIMEVAL = struct.Struct("ll")
_IF_NONE_MATCH = re.compile(r"^if-none-match: *(.*)\r$", re.IGNORECASE | re.MULTILINE)


class Request(NamedTuple):
    time: float
    """Of its arrival, as `time.time` tells it."""
    site: int
    """An index into `Host.urls`."""
    path: str
    status: int


class Host:
    def __init__(self, server: Connection) -> None:
        self._server = server
        self.urls: list[str] = server.recv()

    def take_log(self) -> list[Request]:
        """The requests since the last call, in order of arrival."""
        self._server.send("log")
        return sorted(self._server.recv())

    def publish_second_edition(self) -> None:
        self._server.send("publish")
        self._server.recv()


@contextlib.contextmanager
def hosting(sites: Sequence[Site]) -> Iterator[Host]:
    ours, theirs = multiprocessing.Pipe()
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_run, args=(sites, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        yield Host(ours)
    finally:
        process.kill()
        process.join()


def _run(sites: Sequence[Site], benchmark: Connection) -> None:
    async def serve() -> None:
        log: list[Request] = []
        servers = [_Server(site, index, log) for index, site in enumerate(sites)]
        async with asyncio.TaskGroup() as tasks:
            for server in servers:
                tasks.create_task(server.accept(tasks))
            benchmark.send([server.url for server in servers])
            while order := await asyncio.to_thread(benchmark.recv):
                if order == "publish":
                    for server in servers:
                        server.publish(2)
                    benchmark.send(None)
                else:
                    benchmark.send(log)
                    log.clear()

    asyncio.run(serve())


class _Server:
    def __init__(self, site: Site, index: int, log: list[Request]) -> None:
        self._site, self._index, self._log = site, index, log
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        if sys.platform == "linux":
            self._listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.publish(1)

    def publish(self, edition: int) -> None:
        self._edition = edition
        self._files = self._site.sitemaps(self.url, edition)
        self._files["/robots.txt"] = self._site.robots(self.url)
        self._files["/"] = self._site.page(0, 1)

    async def accept(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            client, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            tasks.create_task(self._converse(client))

    async def _converse(self, client: socket.socket) -> None:
        with client, contextlib.suppress(ConnectionError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                head, arrived = await _receive(client)
                path = head.split(" ", 2)[1]
                status, answer = self._answer(path, _IF_NONE_MATCH.findall(head))
                self._log.append(Request(arrived, self._index, path, status))
                await asyncio.sleep(self._site.latency)
                await asyncio.get_running_loop().sock_sendall(client, answer)

    def _answer(self, path: str, known_etags: list[str]) -> tuple[int, bytes]:
        body, number = self._files.get(path, b""), number_of(path)
        if number is not None and (version := self._site.version(number, self._edition)):
            body = self._site.page(number, version)
        etag = f'"{zlib.crc32(body)}"'
        status = 404 if not body else 304 if etag in known_etags else 200
        kinds = {"txt": "text/plain", "xml": "application/xml", "gz": "application/gzip"}
        head = (
            f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nETag: {etag}\r\n"
            f"Content-Type: {kinds.get(path.rpartition('.')[2], 'text/html')}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        return status, head.encode() + (body if status == 200 else b"")


async def _receive(client: socket.socket) -> tuple[str, float]:
    """The head of the next request, and when it came."""
    loop, head = asyncio.get_running_loop(), b""
    while not head.endswith(b"\r\n\r\n"):
        readable = asyncio.Event()
        loop.add_reader(client, readable.set)
        await readable.wait()
        loop.remove_reader(client)
        chunk, stamps, _, _ = client.recvmsg(65_536, socket.CMSG_SPACE(_TIMEVAL.size))
        if not chunk:
            raise ConnectionResetError
        head += chunk
    seconds, microseconds = _TIMEVAL.unpack(stamps[0][2]) if stamps else (time.time(), 0)
    return head.decode("latin-1"), seconds + microseconds / 1e6
