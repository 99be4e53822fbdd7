"""Real pages from a loopback server to markdown: sitecomb beside Scrapy with trafilatura.

Usage: python benchmarks/crawl_speed.py WCXB_FOLDER, the folder that holds dev/html.
Each is timed by the wall clock as a whole command, with 16 requests in flight and no delay.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from loopback import serving, wall_seconds

# Static, as the peer is. Rendered, these pages would ask their real hosts for their scripts.
FLAGS = ["--engine", "static", "--delay", 0, "--concurrency", 16]
SPIDER = """
import trafilatura
from scrapy.spiders import SitemapSpider

class Spider(SitemapSpider):
    name = "pages"
    sitemap_urls = ["{url}/sitemap.xml"]
    custom_settings = dict(
        CONCURRENT_REQUESTS_PER_DOMAIN=16, DOWNLOAD_DELAY=0, ROBOTSTXT_OBEY=True, LOG_LEVEL="ERROR",
        COOKIES_ENABLED=False, TELNETCONSOLE_ENABLED=False,
        # A page's meta refresh would lead off loopback.
        METAREFRESH_ENABLED=False,
    )

    def parse(self, response):
        content = trafilatura.extract(response.text, url=response.url, output_format="markdown")
        yield dict(url=response.url, content=content)
"""


def main(data: Path) -> None:
    files = sorted(data.glob("dev/html/*.html.gz"))
    pages = {f"/{file.stem}": gzip.decompress(file.read_bytes()) for file in files}
    with serving() as site, tempfile.TemporaryDirectory() as folder:
        site.documents |= pages
        site.list_pages(dict.fromkeys(pages, "2026-01-01"))
        Path(folder, "spider.py").write_text(SPIDER.format(url=site.url))
        commands = {
            "sitecomb": ["sitecomb", "crawl", site.url, *FLAGS],
            "Scrapy with trafilatura": ["scrapy", "runspider", "spider.py"],
        }
        seconds = []
        for name, command in commands.items():
            output = Path(folder, f"{command[0]}.jsonl")
            seconds.append(
                wall_seconds(sys.executable, "-m", *command, "-o", output, folder=folder)
            )
            converted = sum(
                bool(json.loads(line)["content"]) for line in output.read_bytes().splitlines()
            )
            rate = len(pages) / seconds[-1]
            print(f"{name}: {seconds[-1]:.1f} s, {rate:.1f} pages/s, {converted:,} with content")
        print(f"sitecomb is {seconds[1] / seconds[0]:.1f} times as fast.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
