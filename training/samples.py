"""Pages with their labelled main text, and the score of an extraction."""

import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

_UNSPACED = "\u3041-\u30fa\u30fc\u3400-\u9fff"  # Kana and Han: each character counts as a word.
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]")
_CHARACTER = re.compile(f"[{_UNSPACED}]")
# The last two labels of a host, or three under the likes of co.uk.
_DOMAIN = re.compile(r"[^.]+\.(?:(?:co|com|org|net|ac|edu|gov)\.\w\w|[^.]+)$")


@dataclass(frozen=True)
class Sample:
    """A page, with its labelled main text."""

    name: str
    url: str | None
    page_type: str
    html: bytes
    main_text: str

    @property
    def domain(self) -> str:
        match = _DOMAIN.search(urlsplit(self.url or "").hostname or "")
        return match[0] if match else ""

    @property
    def is_chinese_or_japanese(self) -> bool:
        return 2 * len(_CHARACTER.findall(self.main_text)) > len(words_of(self.main_text))


def read_samples(folder: Path) -> list[Sample]:
    """The pages of a folder that holds html/ID.html.gz and ground-truth/ID.json."""
    samples = []
    for path in sorted(folder.glob("ground-truth/*.json")):
        record = json.loads(path.read_bytes())
        page_type = record["_internal"]["page_type"]["primary"]
        if page_type == "article" and "source" in record:
            page_type = "news"  # Only the multilingual pages name a source.
        samples.append(
            Sample(
                name=path.stem,
                url=record["url"] or None,
                page_type="collection" if page_type == "category" else page_type,
                html=gzip.decompress((folder / "html" / f"{path.stem}.html.gz").read_bytes()),
                main_text=record["ground_truth"].get("main_content") or "",
            )
        )
    if not samples:
        raise SystemExit(f"{folder} has no ground-truth/*.json")
    return samples


def folds_of(domains: Sequence[str], count: int, seed: int) -> list[int]:
    """A fold for each page, the same for all pages of a domain."""
    shuffled = sorted(set(domains))
    random.Random(seed).shuffle(shuffled)
    folds = {domain: at % count for at, domain in enumerate(shuffled)}
    return [folds[domain] for domain in domains]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_f1(found: str, expected: str) -> float:
    """F1 between two multisets of words. It is 0 for a page whose label is empty."""
    ours, theirs = Counter(words_of(found)), Counter(words_of(expected))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if theirs else 0.0
