"""A site on loopback for the crawl benchmarks, and the timing of a command against it."""

import asyncio
import contextlib
import hashlib
import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping

from aiohttp import web


class Site:
    """Serves `documents`, which may be edited between runs, with ETags."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.documents: dict[str, bytes] = {}
        self.requests = 0

    def list_pages(self, lastmods: Mapping[str, str]) -> None:
        entries = "".join(
            f"<url><loc>{self.url}{path}</loc><lastmod>{lastmod}</lastmod></url>\n"
            for path, lastmod in lastmods.items()
        )
        namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
        self.documents["/sitemap.xml"] = f'<urlset xmlns="{namespace}">{entries}</urlset>'.encode()

    async def answer(self, request: web.BaseRequest) -> web.Response:
        self.requests += 1
        if (body := self.documents.get(request.path)) is None:
            return web.Response(status=404)
        headers = {"ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        content_type = "application/xml" if request.path.endswith(".xml") else "text/html"
        return web.Response(body=body, headers=headers, content_type=content_type)


@contextlib.contextmanager
def serving() -> Iterator[Site]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site = Site(f"http://127.0.0.1:{listener.getsockname()[1]}")

        async def serve() -> None:
            runner = web.ServerRunner(web.Server(site.answer))
            await runner.setup()
            await web.SockSite(runner, listener).start()
            await asyncio.Event().wait()

        threading.Thread(target=asyncio.run, args=(serve(),), daemon=True).start()
        yield site


def wall_seconds(*command: object, folder: str) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr)
    return time.perf_counter() - started
