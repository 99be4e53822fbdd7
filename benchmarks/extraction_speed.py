"""The speed of `extract` beside its peers, and how its cost grows with the page.

    python -m benchmarks.extraction_speed FOLDER

FOLDER holds WCXB's html/ID.html.gz and ground-truth/ID.json. Times are CPU time in one process.
The tools take turns page by page, so a machine that slows down slows both, and each sees a page
once, so no cache is warm with it. Exits with 1 when `extract` is under 6 times as fast as
trafilatura. sitecomb's F1 is left to benchmarks.main_content, as its model has seen these pages.
"""

import argparse
import contextlib
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from sitecomb import extract
from sitecomb.core.errors import ExtractError
from training.samples import Sample, read_samples, word_f1

GOAL = 6
Tool = Callable[[str, str | None], str | None]
# Each is given a page and its URL.
TEXT: dict[str, Tool] = {
    "sitecomb": lambda html, url: extract(html, url, format="text").content,
    "trafilatura": trafilatura.extract,
    "resiliparse": lambda html, url: extract_plain_text(html, main_content=True),
}
with contextlib.suppress(ImportError):  # It has a wheel only for Python 3.12.
    import rs_trafilatura

    TEXT["rs-trafilatura"] = lambda html, url: rs_trafilatura.extract(html, url=url).main_content
MARKDOWN: dict[str, Tool] = {
    "sitecomb": lambda html, url: extract(html, url).content,
    "trafilatura": partial(
        trafilatura.extract,
        output_format="markdown",
        include_links=True,
        include_images=True,
        with_metadata=True,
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


def compare(tools: dict[str, Tool], samples: Sequence[Sample], *, is_scored: bool) -> float:
    """Print each tool's speed, and return how many times as fast as trafilatura `extract` is."""
    first, *samples = samples
    for tool in tools.values():  # Imports and the model are loaded once in a crawl.
        tool(first.html.decode(errors="replace"), first.url)
    times: dict[str, list[float]] = {name: [] for name in tools}
    scores: dict[str, list[float]] = {name: [] for name in tools}
    for sample in samples:
        html = sample.html.decode(errors="replace")
        for name, tool in tools.items():
            start = time.process_time()
            content = tool(html, sample.url)
            times[name].append(time.process_time() - start)
            if is_scored and name != "sitecomb":
                scores[name].append(word_f1(content or "", sample.main_text))
    speeds = {name: sum(times["trafilatura"]) / sum(times[name]) for name in tools}
    for name in tools:
        score = f"  F1 {fmean(scores[name]):.3f}" if scores[name] else ""
        print(f"  {name:15} {1000 * fmean(times[name]):5.1f} ms  {speeds[name]:4.1f} times{score}")
    return speeds["sitecomb"]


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
    samples = read_samples(parser.parse_args().folder)
    print(f"To text, {len(samples):,} pages")
    ratio = compare(TEXT, samples, is_scored=True)
    print("To markdown with links and metadata, every third page")
    compare(MARKDOWN, samples[::3], is_scored=False)
    show_growth()
    show_refusals()
    return 0 if ratio >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
