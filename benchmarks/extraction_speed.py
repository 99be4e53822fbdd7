"""The speed of `extract` beside trafilatura, and how its cost grows with the page.

    python -m benchmarks.extraction_speed FOLDER

FOLDER holds WCXB's html/ID.html.gz and ground-truth/ID.json. Times are CPU time in one process.
The tools take turns page by page, so a machine that slows down slows both, and each sees a page
once, so no cache is warm with it. Exits with 1 when `extract` is under 4 times as fast.
"""

import argparse
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import trafilatura

from sitecomb import extract
from sitecomb.core.errors import ExtractError
from training.samples import Sample, read_samples

GOAL = 4
# What each tool is called with, for the same output: plain text, or markdown with its links.
PAIRS = {
    "text": (partial(extract, format="text"), trafilatura.extract),
    "markdown": (
        extract,
        partial(
            trafilatura.extract,
            output_format="markdown",
            include_links=True,
            include_images=True,
            with_metadata=True,
        ),
    ),
}
GROWING: dict[str, tuple[int, Callable[[int], str]]] = {
    "paragraphs of 1 KB": (10_000, lambda n: f"<p>{'word ' * 200}" * n),
    "table rows": (100_000, lambda n: "<table><tr><th>A<th>B" + "<tr><td>a<td>b" * n),
    "nested <div>": (10_000, lambda n: "<div>Some words." * n),
    "nested <ul><li>": (10_000, lambda n: "<ul><li>Some words." * (n // 2)),
    "nested <table>": (10_000, lambda n: "<table><tr><td>Some words." * (n // 4)),
}
HOSTILE: dict[str, Callable[[], str]] = {
    "1,000,000 deep": lambda: "<div>" * 1_000_000,
    "100,000 attributes": lambda: f"<p {' '.join(f'a{n}' for n in range(100_000))}>",
    "20,000 open <b>": lambda: "".join(f"<p><b id={n}>a" for n in range(20_000)),
}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def compare(samples: Sequence[Sample]) -> float:
    """Print both speeds for each format, and return the lower ratio."""
    ratios = []
    for at, (name, tools) in enumerate(PAIRS.items()):
        pages = samples[at :: len(PAIRS)]
        for tool in tools:
            tool(samples[at - 1].html)  # Imports and the model are loaded once in a crawl.
        times = [[seconds(tool, page.html, page.url) for tool in tools] for page in pages]
        ours, theirs = (1000 * sum(column) / len(pages) for column in zip(*times, strict=True))
        ratios.append(theirs / ours)
        print(
            f"{name:9} {len(pages)} pages  sitecomb {ours:5.1f} ms  trafilatura {theirs:5.1f} ms"
            f"  {theirs / ours:.1f} times as fast"
        )
    return min(ratios)


def peak_megabytes(html: str) -> float:
    tracemalloc.start()
    extract(html)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def show_growth() -> None:
    for name, (size, page_of) in GROWING.items():
        pages = {count: page_of(count) for count in (size // 4, size // 2, size)}
        costs = (
            f"{count:7,}: {seconds(extract, html):5.2f} s {peak_megabytes(html):4.0f} MB"
            for count, html in pages.items()
        )
        print(f"{name:20}", *costs, sep="  ")


def show_refusals() -> None:
    for name, page in HOSTILE.items():
        html, start = page(), time.process_time()
        try:
            extract(html)
            outcome = "converted"
        except ExtractError as error:
            outcome = str(error)
        print(f"{name:20}  {time.process_time() - start:5.2f} s  {outcome}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Time extraction beside trafilatura.")
    parser.add_argument("folder", type=Path, help="holds html/ and ground-truth/")
    ratio = compare(read_samples(parser.parse_args().folder))
    show_growth()
    show_refusals()
    return 0 if ratio >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
