"""How often `search_pages` finds the right page and the answer on it, and what a result costs.

    python benchmarks/search_pages.py [tuning] [django] [postgres] [python]

Debian's postgresql-doc-15, python-django-doc and python3.11-doc are served on loopback, with a
sitemap. Each question has its right pages, and phrases of which one must be in such a page's
passages for it to count as answered. They are model-labelled, and were written without looking at
the tool's results. Only the sets `tuning`, which is about PostgreSQL too, and `django` may be
looked at while changing the tool.
"""

import asyncio
import csv
import dataclasses
import json
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from loopback import Site, serving
from mcp import Client

from sitecomb.mcp.server import build_server
from sitecomb.options.commands import McpOptions

POSTGRES = Path("/usr/share/doc/postgresql-doc-15/html")
MANUALS = {
    "tuning": POSTGRES,
    "django": Path("/usr/share/doc/python-django-doc/html"),
    "postgres": POSTGRES,
    "python": Path("/usr/share/doc/python3.11/html"),
}
FOR_TUNING = ("tuning", "django")


class Question(NamedTuple):
    text: str
    paths: list[str]
    answers: list[str]


def questions(name: str) -> list[Question]:
    with Path(__file__).with_name("search_questions.tsv").open() as file:
        return [
            Question(
                row["question"],
                [f"/{page}.html" for page in row["pages"].split()],
                row["answers"].split("|"),
            )
            for row in csv.DictReader(file, delimiter="\t")
            if row["set"] == name
        ]


def publish(site: Site, manual: Path) -> int:
    pages = {f"/{p.relative_to(manual)}": p.read_bytes() for p in sorted(manual.rglob("*.html"))}
    site.documents = pages | {"/": pages["/index.html"]}
    site.list_pages(dict.fromkeys(pages, "2024-01-01"))
    return len(pages)


async def ask(client: Client, tool: str, **arguments: str) -> str:
    result = await client.call_tool(tool, arguments | {"engine": "static"})
    assert not result.is_error, result.content[0].text
    return result.content[0].text


def words_shown(results: list[dict]) -> str:
    """The passages, without markdown's marks and the targets of links."""
    text = " ".join(f"{p['heading']} {p['text']}" for each in results for p in each["passages"])
    return " ".join(re.sub(r"\]\(http[^)]*\)|[\\`[]|\*\*", "", text).lower().split())


async def measure(client: Client, site: Site, name: str, cache_to_clear: Path | None) -> str:
    first, among_five, answered, fetched, sizes = 0, 0, 0, [], []
    for question in (asked := questions(name)):
        assert all(path in site.documents for path in question.paths), question
        if cache_to_clear:
            shutil.rmtree(cache_to_clear, ignore_errors=True)
        text = await ask(client, "search_pages", url=site.url, query=question.text)
        answer = json.loads(text)
        results = answer["results"]
        right = [each for each in results if each["url"].removeprefix(site.url) in question.paths]
        is_answered = any(phrase in words_shown(right) for phrase in question.answers)
        first += bool(right) and right[0] is results[0]
        among_five += bool(right)
        answered += is_answered
        fetched.append(answer["summary"]["pages_fetched"])
        sizes.append(len(text))
        if name in FOR_TUNING and not is_answered:
            print(f"  {'unanswered' if right else 'missed'}: {question.text}", file=sys.stderr)
    return (
        f"{among_five}/{len(asked)} among the first five, {first} first, {answered} answered,"
        f" {statistics.mean(sizes):,.0f} characters ({min(sizes):,} to {max(sizes):,})"
        f" and {statistics.mean(fetched):.1f} pages fetched a question"
    )


async def main(site: Site, name: str) -> None:
    print(f"{name}: {publish(site, MANUALS[name]):,} pages")
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        options = McpOptions(allow_private=True, delay=0, cache_dir=cache, time_limit=600)
        async with Client(build_server(options)) as client:
            print("  nothing cached:", await measure(client, site, name, cache), flush=True)
            await ask(client, "site_changes", url=site.url)
            print("  all cached:    ", await measure(client, site, name, None), flush=True)
        (db,) = cache.rglob("sitecomb.db")  # noqa: ASYNC240 - nothing else is running
        async with Client(build_server(dataclasses.replace(options, db=db))) as client:
            print("  with --db:     ", await measure(client, site, name, None), flush=True)


if __name__ == "__main__":
    with serving() as site:
        for name in sys.argv[1:] or MANUALS:
            asyncio.run(main(site, name))
