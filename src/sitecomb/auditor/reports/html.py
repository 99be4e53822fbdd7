"""The report as one page, which makes no request and has a bounded size."""

import base64
import hashlib
import itertools
import re
from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from importlib import resources
from typing import BinaryIO

from sitecomb.auditor.codes import CODES
from sitecomb.auditor.records import Finding
from sitecomb.auditor.reports import charts
from sitecomb.auditor.reports.results import Results
from sitecomb.auditor.reports.tree import tree_of
from sitecomb.auditor.wording import clipped
from sitecomb.core.messages import counted
from sitecomb.core.urls import origin_of, split
from sitecomb.output.text import printable
from sitecomb.version import __version__

SHOWN_FINDINGS = 5000

_LONGEST_LINK = 500
_LINKABLE = re.compile(r"https?://[^\s\\]+", re.IGNORECASE)


def write_html(stream: BinaryIO, results: Results) -> Generator[None]:
    import jinja2

    summary, home = results.summary, origin_of(results.summary.url or "")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "clipped": clipped,
        "short": lambda url: clipped(split(url)[1] if home and origin_of(url) == home else url),
    }
    environment.tests["linkable"] = _is_linkable
    style, script = _asset("report.css"), _asset("report.js")
    freshness, sections = charts.freshness_and_sections(results)
    yield
    shares = _shares(summary.codes)
    pieces = environment.from_string(_asset("report.html")).generate(
        summary=summary,
        kinds=CODES,
        shares=shares,
        findings=_first_findings(results, shares),
        freshness=freshness,
        sections=sections,
        statuses=charts.statuses(results),
        tree=tree_of(results),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        made=datetime.now(UTC),
        version=__version__,
    )
    stream.writelines(piece.encode(errors="replace") for piece in pieces)


def _shares(counts: dict[str, int]) -> dict[str, int]:
    """How many rows each code gets. What a rare one does not need goes to the common ones."""
    shares, room = {}, SHOWN_FINDINGS
    for place, code in enumerate(sorted(counts, key=counts.__getitem__)):
        shares[code] = min(counts[code], room // (len(counts) - place))
        room -= shares[code]
    return shares


def _first_findings(results: Results, shares: dict[str, int]) -> Iterator[Finding]:
    for code in results.summary.codes:
        findings = itertools.chain.from_iterable(results.findings.batches(code))
        yield from itertools.islice(findings, shares[code])


def _is_linkable(url: str) -> bool:
    return len(url) <= _LONGEST_LINK and url.isprintable() and bool(_LINKABLE.fullmatch(url))


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
