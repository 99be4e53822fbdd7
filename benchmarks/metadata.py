"""How often `headline`, `author` and `published` are right, beside trafilatura's.

    python -m benchmarks.metadata FOLDER...

Each FOLDER holds html/ID.html.gz and ground-truth/ID.json, with the labels `title`, `author` and
`publish_date`. A value is right, wrong or missing on each page that has its label. The rules were
written on three quarters of the domains, and the rest is reported apart. F1 weighs the share of
given values that are right against the share of labels that are found. Exits with 1 when
trafilatura's, over all domains, is as high for any field.
"""

import argparse
import gzip
import json
import re
import sys
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import trafilatura

from sitecomb import extract

LABELS = {"headline": "title", "author": "author", "published": "publish_date"}
OUTCOMES = ("right", "wrong", "missing")
CONJUNCTIONS = {"and", "und"}

Values = dict[str, str | None]


def labelled_pages(folder: Path) -> Iterator[tuple[str, bytes, Values]]:
    for path in sorted(folder.glob("ground-truth/*.json")):
        record = json.loads(path.read_bytes())
        labels = {field: record["ground_truth"].get(label) for field, label in LABELS.items()}
        if any(labels.values()):
            html = gzip.decompress((folder / "html" / f"{path.stem}.html.gz").read_bytes())
            yield record["url"], html, labels


def part_of(url: str) -> str:
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return "held out" if zlib.crc32(host.encode()) % 4 == 3 else "developed on"


def outcome(field: str, found: str | None, label: str) -> str:
    """Case and punctuation do not count, nor the order of authors, nor the time of day."""
    if not found:
        return "missing"
    ours, theirs = (
        re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())
        for text in (found, label)
    )
    is_right = {
        "headline": "".join(ours) == "".join(theirs),
        "author": set(ours) - CONJUNCTIONS == set(theirs) - CONJUNCTIONS,
        "published": found.startswith(label),
    }
    return "right" if is_right[field] else "wrong"


def by_sitecomb(html: bytes, url: str) -> Values:
    return extract(html, url or None).metadata


def by_trafilatura(html: bytes, url: str) -> Values:
    found = trafilatura.extract_metadata(html, url or None)
    return {"headline": found.title, "author": found.author, "published": found.date}


def f1(counts: Counter[str]) -> float:
    labelled = sum(counts[name] for name in OUTCOMES)
    return 2 * counts["right"] / (labelled + counts["right"] + counts["wrong"])


def measure(folder: Path) -> dict[tuple[str, str], list[Counter[str]]]:
    """Each tool's outcomes, by field and by part of the domains."""
    rows = defaultdict[tuple[str, str], list[Counter[str]]](lambda: [Counter(), Counter()])
    for url, html, labels in labelled_pages(folder):
        for at, values in enumerate((by_sitecomb(html, url), by_trafilatura(html, url))):
            for field, label in labels.items():
                found = values.get(field)
                for part in {"all", part_of(url)} - {"developed on"}:
                    if label or found:
                        rows[field, part][at][
                            outcome(field, found, label) if label else "more"
                        ] += 1
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    print("F1 (right / wrong / missing), and the values given where there is no label\n")
    print(f"| Data | Field | Domains | sitecomb | trafilatura {trafilatura.__version__} |")
    print("|---|---|---|---|---|")
    is_ahead = True
    for folder in folders:
        for (field, part), (ours, theirs) in sorted(measure(folder).items()):
            cells = (
                f"{f1(c):.3f} ({' / '.join(str(c[name]) for name in OUTCOMES)}), {c['more']}"
                for c in (ours, theirs)
            )
            print(f"| {folder} | {field} | {part} | {' | '.join(cells)} |")
            is_ahead &= part != "all" or f1(ours) > f1(theirs)
    return 0 if is_ahead else 1


if __name__ == "__main__":
    sys.exit(main())
