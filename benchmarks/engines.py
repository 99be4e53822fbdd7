"""Pages a second for each engine, and for bare Playwright, by the clock with start-up included.

    python benchmarks/engines.py [PAGES]

The peer has the same browser and as many tabs. It is told which element to wait for, and neither
converts nor stores what it reads.
"""

import asyncio
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from loopback import serving, wall_seconds

TABS = 4
TEXT = "<h1>Tea</h1>" + "<p>Tea is steeped, and then it is poured into a warm cup.</p>" * 40
SCRIPT = "fetch('/text' + location.pathname).then(r => r.text()).then(t => root.innerHTML = t)"
KINDS = {
    "plain": "<title>Tea</title><main>{}</main>",
    "drawn": '<title>Tea</title><div id="root"></div><script src="/app.js"></script>',
}
ENGINES = {"plain": ("static", "auto", "cdp", "playwright"), "drawn": ("auto", "cdp", "playwright")}


async def bare_playwright(program: str, urls: Iterator[str]) -> list[str]:
    from playwright.async_api import Page, async_playwright

    contents = []

    async def read_all(page: Page) -> None:
        for url in urls:
            await page.goto(url)
            await page.wait_for_selector("h1")
            contents.append(await page.content())

    async with async_playwright() as driver:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = await driver.chromium.launch(executable_path=program, args=[loopback_only])
        context = await browser.new_context()
        await asyncio.gather(*[read_all(await context.new_page()) for _ in range(TABS)])
    return contents


def peer(program: str, *urls: str) -> None:
    contents = asyncio.run(bare_playwright(program, iter(urls)))
    Path("pages.jsonl").write_text("\n".join(json.dumps({"content": each}) for each in contents))


def pages_a_second(command: list[object], pages: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        seconds = wall_seconds(sys.executable, *command, folder=folder)
        records = map(json.loads, Path(folder, "pages.jsonl").read_bytes().splitlines())
        whole = sum((record["content"] or "").count("steeped") == 40 for record in records)
    assert whole == pages, f"only {whole} pages are whole"
    return pages / seconds


def main(pages: int = 100) -> None:
    from sitecomb.net.chrome import find_chrome
    from sitecomb.options.network import ChromeOptions

    texts = {f"/{number}": f"{TEXT}<p>Lot {number}</p>" for number in range(pages)}
    with serving() as site:
        site.list_pages(dict.fromkeys(texts, "2026-01-01"))
        site.documents |= {f"/text{path}": text.encode() for path, text in texts.items()}
        site.documents["/app.js"] = SCRIPT.encode()
        flags = ["--delay", 0, "--concurrency", 8, "--tabs", TABS, "-o", "pages.jsonl"]
        crawl = ["-m", "sitecomb", "crawl", site.url, *flags, "--engine"]
        bare = [Path(__file__).resolve(), "peer", find_chrome(ChromeOptions())]
        bare += [site.url + path for path in texts]
        for kind, engines in ENGINES.items():
            site.documents |= {p: KINDS[kind].format(text).encode() for p, text in texts.items()}
            speeds = {}
            for engine in engines:
                command = bare if engine == "playwright" else [*crawl, engine]
                speeds[engine] = pages_a_second(command, pages)
                print(f"{engine:<10} on {kind} pages: {speeds[engine]:5.1f} pages/s", flush=True)
            print(f"cdp has {speeds['cdp'] / speeds['playwright']:.2f} of Playwright's speed\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["peer"]:
        peer(*sys.argv[2:])
    else:
        main(*map(int, sys.argv[1:]))
