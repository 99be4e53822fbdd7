"""Real pages from a loopback server to markdown: sitecomb beside crawlberg, and beside Scrapy.

Usage: python benchmarks/crawl_speed.py WCXB_FOLDER [ROUNDS]. The folder holds dev/html.
Each is measured as a whole command, with 16 requests in flight and no delay. The tools take turns,
and the means count, since a shared machine's speed drifts.
A round has three runs of each quick tool.
"""

import gzip
import json
import re
import sys
import tempfile
from dataclasses import astuple
from pathlib import Path
from statistics import fmean

from loopback import serving
from measuring import SITECOMB, Cost, measure

PAGES = 500
# Static, as the peers are. Rendered, these pages would ask their real hosts for their scripts.
FLAGS = ["--engine", "static", "--delay", 0, "--concurrency", 16]
# A peer would follow it off loopback.
REFRESH = re.compile(rb"http-equiv\W*refresh", re.I)
SPIDER = """
import trafilatura
from scrapy.spiders import SitemapSpider

class Spider(SitemapSpider):
    name = "pages"
    sitemap_urls = ["{url}/sitemap.xml"]
    custom_settings = dict(
        CONCURRENT_REQUESTS_PER_DOMAIN=16, DOWNLOAD_DELAY=0, ROBOTSTXT_OBEY=True, LOG_LEVEL="ERROR",
        COOKIES_ENABLED=False, TELNETCONSOLE_ENABLED=False, METAREFRESH_ENABLED=False,
    )

    def parse(self, response):
        content = trafilatura.extract(response.text, url=response.url, output_format="markdown")
        yield dict(url=response.url, content=content)
"""
CRAWLBERG = """
import asyncio, json, sys
import crawlberg

async def main():
    config = crawlberg.CrawlConfig(
        max_concurrent=16,
        rate_limit_ms=0,
        browser=crawlberg.BrowserConfig(mode="never"),
        ssrf=crawlberg.SsrfPolicy(deny_private=False),
    )
    engine = crawlberg.create_engine(config)
    listed = await crawlberg.map_urls(engine, "{url}/sitemap.xml")
    scraped = await crawlberg.batch_scrape(engine, [entry.url for entry in listed.urls])
    with open(sys.argv[-1], "w") as output:
        for page in scraped.results:
            markdown = page.result and page.result.markdown
            record = dict(url=page.url, content=markdown and markdown.content)
            print(json.dumps(record), file=output)

asyncio.run(main())
"""


def real_pages(data: Path) -> dict[str, bytes]:
    """Evenly spread over the files, which are in no order of size or type."""
    files = sorted(data.glob("dev/html/*.html.gz"))
    pages = [(f"/{file.stem}", gzip.decompress(file.read_bytes())) for file in files]
    pages = [(path, html) for path, html in pages if not REFRESH.search(html)]
    return dict(pages[at * len(pages) // PAGES] for at in range(PAGES))


def run(name: str, command: list[object], scripts: dict[str, str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for file, text in scripts.items():
            Path(folder, file).write_text(text)
        # A few pages are empty without their scripts, so sitecomb's run is partial.
        cost = measure(*command, "-o", "pages.jsonl", folder=folder, statuses=(0, 3))
        lines = Path(folder, "pages.jsonl").read_bytes().splitlines()
    print(
        f"{name}: {cost}, {sum(bool(json.loads(line)['content']) for line in lines)} with content"
    )
    return cost


def main(data: Path, rounds: int) -> None:
    pages = real_pages(data)
    with serving() as site:
        site.documents |= pages
        site.list_pages(dict.fromkeys(pages, "2026-01-01"))
        scripts = {
            "spider.py": SPIDER.format(url=site.url),
            "scrape.py": CRAWLBERG.format(url=site.url),
        }
        commands = {
            "sitecomb": [*SITECOMB, "crawl", site.url, *FLAGS],
            "crawlberg": [sys.executable, "scrape.py"],
            "Scrapy with trafilatura": [sys.executable, "-m", "scrapy", "runspider", "spider.py"],
        }
        first, second, slowest = commands
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for name in ([first, second] * 3 + [slowest]) * rounds:
            costs[name].append(run(name, commands[name], scripts))
    means = {
        name: Cost(*map(fmean, zip(*map(astuple, each), strict=True)))
        for name, each in costs.items()
    }
    for name, cost in means.items():
        print(f"Mean of {name}: {cost}")
    ours, crawlberg, scrapy = means.values()
    cpu, clock = ours.cpu_seconds / crawlberg.cpu_seconds, scrapy.seconds / ours.seconds
    print(f"sitecomb takes {cpu:.2f} of crawlberg's CPU time.")
    print(f"By the clock it is {clock:.1f} times as fast as Scrapy with trafilatura.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 4)
