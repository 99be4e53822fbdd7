"""Keeping findings, and making one of many that are the same fault."""

from collections.abc import Iterator

from sitecomb.auditor.codes import CODES
from sitecomb.auditor.records import AuditSummary, Finding
from sitecomb.auditor.wording import clipped
from sitecomb.core.messages import counted
from sitecomb.options.runs import SEVERITIES
from sitecomb.output.text import encodable
from sitecomb.store.audit import Alike, FindingRows

FEWEST_FOLDED = 5
"""Fewer findings may be alike by chance, and are as quickly read one by one."""


class Findings:
    def __init__(self, rows: FindingRows) -> None:
        self.rows = rows

    def add(
        self, code: str, url: str, sitemap: str | None, message: str, cause: str | None = None
    ) -> None:
        """Findings of one `cause` can be folded."""
        self.rows.add(code, encodable(url), sitemap, encodable(message), cause)

    def fold(
        self, code: str, total: int, of_what: str, site_url: str, *, are_all: bool = False
    ) -> None:
        """If each of `total` things has the fault for one cause, it is one finding.

        A few will do if they `are_all` that the site has, and one message speaks for them all.
        """
        while (2 if are_all else FEWEST_FOLDED) <= total <= self.rows.count(code):
            alike = self.rows.commonest(code)
            if alike is None or alike.number != total:
                return
            if total < FEWEST_FOLDED and not self.rows.say_the_same(code, alike.cause):
                return
            self.rows.discard(code, cause=alike.cause)
            self._add_folded(code, site_url, alike, of_what)

    def fold_entries(
        self, code: str, total: int, site_url: str, *, dated: int | None = None
    ) -> None:
        """As `fold`, and then the same for each sitemap. A date's fault needs only the `dated`."""
        of_dates = dated is not None
        noun, number = ("entries", total) if dated is None else ("dated entries", dated)
        self.fold(code, number, noun, site_url, are_all=number == total)
        if self.rows.count(code) >= FEWEST_FOLDED:
            for alike in self.rows.take_whole_sitemaps(code, FEWEST_FOLDED, of_dates=of_dates):
                self._add_folded(code, alike.sitemap or site_url, alike, f"{noun} of this sitemap")

    def _add_folded(self, code: str, url: str, alike: Alike, of_what: str) -> None:
        every = "both" if alike.number == 2 else f"all {alike.number:,}"
        message = f"{every} {of_what}, such as {clipped(alike.url)}: {alike.message}"
        self.add(code, url, alike.sitemap, message)

    def sum_up(self, summary: AuditSummary) -> None:
        for code, kind in CODES.items():
            if count := self.rows.count(code):
                summary.codes[code] = count
                summary.severities[kind.severity] += count
        nouns = dict(zip(SEVERITIES, ("error", "warning", "note"), strict=True))
        counts = [counted(n, nouns[severity]) for severity, n in summary.severities.items() if n]
        summary.verdict = ", ".join(counts) or "No faults found"

    def batches(self, *codes: str) -> Iterator[list[Finding]]:
        """Those of `codes`, or all: the gravest first, and a code's in the order of finding."""
        for code in codes or CODES:
            severity = CODES[code].severity
            for rows in self.rows.batches(code):
                yield [Finding(code, severity, *row) for row in rows]
