"""The tools. Each has a module here, except `crawl_sitemap`, which is in `openchrome`."""

from typing import Any

from sitecomb.mcp.openchrome.crawl_sitemap import crawl_sitemap
from sitecomb.mcp.tool import Tool
from sitecomb.mcp.tools.crawl import crawl
from sitecomb.mcp.tools.list_urls import list_urls
from sitecomb.mcp.tools.read_page import read_page
from sitecomb.mcp.tools.search_pages import search_pages
from sitecomb.mcp.tools.site_changes import site_changes

_ALL: list[Tool[Any]] = [crawl_sitemap, list_urls, crawl, read_page, search_pages, site_changes]

TOOLS = {tool.name: tool for tool in _ALL}
