"""The SDK's own client, driven from plain test functions."""

import contextlib
import json

from anyio.from_thread import start_blocking_portal
from mcp import Client

from sitecomb.core.urls import split
from sitecomb.mcp.server import build_server
from sitecomb.options.commands import McpOptions

PARAGRAPH = "Tea is steeped in hot water for some minutes, and then it is poured into a cup. " * 3


class Agent:
    """Every result that passes through is checked against the size limit."""

    def __init__(self, portal, client, max_bytes):
        self._portal = portal
        self._client = client
        self._max_bytes = max_bytes

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def begin(self, tool, on_progress=None, **arguments):
        """A future of the result, which can be cancelled."""

        async def listen(*progress):
            on_progress(progress)

        async def call():
            listener = listen if on_progress else None
            return await self._client.call_tool(tool, arguments, progress_callback=listener)

        return self._portal.start_task_soon(call)

    def call(self, tool, **arguments):
        return json.loads(self._text(tool, arguments, is_error=False))

    def parts(self, tool, **arguments):
        """Every result, by `next_offset`."""
        results = [self.call(tool, **arguments)]
        while "next_offset" in results[-1]:
            assert results[-1]["next_offset"] > arguments.get("offset", 0)
            arguments["offset"] = results[-1]["next_offset"]
            results.append(self.call(tool, **arguments))
        return results

    def error(self, tool, **arguments):
        return self._text(tool, arguments, is_error=True)

    def repeat(self, until, tool, **arguments):
        """The first result that satisfies `until`: a busy machine may need several calls for it."""
        for _ in range(60):
            result = self.begin(tool, **arguments).result()
            if not result.is_error and until(answer := json.loads(result.content[0].text)):
                return answer
        raise AssertionError(result.content[0].text)

    def crawl_sitemap(self, site, **arguments):
        return self.call("crawl_sitemap", **{"url": site.url, "engine": "static"} | arguments)

    def _text(self, tool, arguments, is_error):
        result = self.begin(tool, **arguments).result(timeout=120)
        (block,) = result.content
        assert result.is_error == is_error, block.text
        assert result.structured_content is None
        assert len(block.text.encode()) <= self._max_bytes
        return block.text


@contextlib.contextmanager
def connect(server, max_bytes=40_000, **how):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **how)) as client,
    ):
        yield Agent(portal, client, max_bytes)


def in_process(cache_dir="cache", **options):
    quick = {"allow_private": True, "delay": 0, "retries": 0}
    chosen = McpOptions(cache_dir=cache_dir, **quick | options)
    return connect(build_server(chosen), chosen.max_result_bytes)


def paths(records):
    return [split(record["url"])[1] for record in records]


def article(site, path, paragraphs, title="Article"):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    page = f"<!DOCTYPE html><meta charset=utf-8><title>{title}</title><main>{body}</main>"
    site.serve(path, page)
