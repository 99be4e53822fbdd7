"""How often `search_pages` has the right page among its first five.

    python benchmarks/search_pages.py [tuning] [postgres] [python]

Debian's postgresql-doc-15 and python3.11-doc are served on loopback, with a sitemap. The questions
and their right pages are model-labelled, and were written before the tool was first run. Only the
`tuning` set, which is about PostgreSQL too, may be looked at while changing the ranking.
"""

import asyncio
import csv
import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from loopback import Site, serving
from mcp import Client

from sitecomb.mcp.server import build_server
from sitecomb.options.commands import McpOptions

POSTGRES = Path("/usr/share/doc/postgresql-doc-15/html")
MANUALS = {
    "tuning": POSTGRES,
    "postgres": POSTGRES,
    "python": Path("/usr/share/doc/python3.11/html"),
}


def questions(name: str) -> dict[str, list[str]]:
    with Path(__file__).with_name("search_questions.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["set"] == name]
    return {row["question"]: [f"/{page}.html" for page in row["pages"].split()] for row in rows}


def publish(site: Site, manual: Path) -> int:
    pages = {f"/{p.relative_to(manual)}": p.read_bytes() for p in sorted(manual.rglob("*.html"))}
    site.documents = pages | {"/": pages["/index.html"]}
    site.list_pages(dict.fromkeys(pages, "2024-01-01"))
    return len(pages)


async def ask(client: Client, tool: str, **arguments: str) -> dict:
    result = await client.call_tool(tool, arguments | {"engine": "static"})
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)


async def measure(client: Client, site: Site, name: str, cache_to_clear: Path | None) -> str:
    first, among_five, fetched = 0, 0, []
    for question, right in (asked := questions(name)).items():
        assert all(path in site.documents for path in right), right
        if cache_to_clear:
            shutil.rmtree(cache_to_clear, ignore_errors=True)
        answer = await ask(client, "search_pages", url=site.url, query=question)
        hits = [result["url"].removeprefix(site.url) in right for result in answer["results"]]
        first, among_five = first + any(hits[:1]), among_five + any(hits[:5])
        fetched.append(answer["summary"]["pages_fetched"])
        if name == "tuning" and not any(hits):
            print(f"  missed: {question}", file=sys.stderr)
    return (
        f"{among_five}/{len(asked)} among the first five, {first} first,"
        f" {statistics.mean(fetched):.1f} pages fetched a question"
    )


async def main(site: Site, name: str) -> None:
    print(f"{name}: {publish(site, MANUALS[name]):,} pages")
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        options = McpOptions(allow_private=True, delay=0, cache_dir=cache, time_limit=600)
        async with Client(build_server(options)) as client:
            print("  nothing stored:", await measure(client, site, name, cache), flush=True)
            await ask(client, "site_changes", url=site.url)
            print("  all stored:    ", await measure(client, site, name, None), flush=True)


if __name__ == "__main__":
    with serving() as site:
        for name in sys.argv[1:] or MANUALS:
            asyncio.run(main(site, name))
