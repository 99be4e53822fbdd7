"""Dates that are all alike, which say when a sitemap was made and not when its pages changed."""

import math
import re
from dataclasses import dataclass

from sitecomb.auditor.wording import quoted
from sitecomb.core.urls import split

_FEWEST_ALIKE = 10
# A generator that asks the clock at each entry spreads its dates this far.
_ALIKE_SECONDS = 60


@dataclass
class Dates:
    read: int = 0
    earliest: float = math.inf
    latest: float = -math.inf
    example: str = ""

    def add(self, seconds: list[int], example: str) -> None:
        if seconds:
            self.merge(Dates(len(seconds), min(seconds), max(seconds), example))

    def merge(self, other: "Dates") -> None:
        self.read += other.read
        self.earliest = min(self.earliest, other.earliest)
        self.latest = max(self.latest, other.latest)
        self.example = self.example or other.example

    @property
    def sameness(self) -> str | None:
        if self.read < _FEWEST_ALIKE or self.latest - self.earliest > _ALIKE_SECONDS:
            return None
        nearly = "" if self.latest == self.earliest else ", give or take a minute"
        return f"all {self.read:,} dated pages have the lastmod {quoted(self.example)}{nearly}"

    def are_named_in(self, sitemap: str) -> bool:
        """Whether it is the sitemap of one day or month, whose pages are alike with reason."""
        year = self.example[:4]
        return year.isdecimal() and bool(re.search(rf"(?<!\d){year}", split(sitemap)[1]))
