"""Keeping findings, and making one of many that are the same fault."""

from collections.abc import Iterator

from sitecomb.auditor.findings import CODES, AuditSummary, Finding, clipped
from sitecomb.core.messages import counted
from sitecomb.options.runs import SEVERITIES
from sitecomb.output.text import encodable
from sitecomb.store.scratch.audit import FindingGroup, FindingTable

MIN_GROUP_SIZE = 5
"""Fewer findings may be alike by chance, and are as quickly read one by one."""


class FindingCollector:
    def __init__(self, rows: FindingTable) -> None:
        self.rows = rows

    def add(
        self, code: str, url: str, sitemap: str | None, message: str, cause: str | None = None
    ) -> None:
        """Findings of one `cause` can be folded."""
        self.rows.add(code, encodable(url), sitemap, encodable(message), cause)

    def group(
        self, code: str, total: int, of_what: str, site_url: str, *, are_all: bool = False
    ) -> None:
        """If each of `total` things has the fault for one cause, it is one finding.

        A few will do if they `are_all` that the site has, and one message speaks for them all.
        """
        while (2 if are_all else MIN_GROUP_SIZE) <= total <= self.rows.count(code):
            group = self.rows.largest_group(code)
            if group is None or group.number != total:
                return
            if total < MIN_GROUP_SIZE and not self.rows.have_same_message(code, group.cause):
                return
            self.rows.discard(code, cause=group.cause)
            self._add_group(code, site_url, group, of_what)

    def group_entries(
        self, code: str, total: int, site_url: str, *, dated: int | None = None
    ) -> None:
        """As `group`, and then the same for each sitemap. A date's fault needs only the `dated`."""
        of_dates = dated is not None
        noun, number = ("entries", total) if dated is None else ("dated entries", dated)
        self.group(code, number, noun, site_url, are_all=number == total)
        if self.rows.count(code) >= MIN_GROUP_SIZE:
            for group in self.rows.pop_sitemap_groups(code, MIN_GROUP_SIZE, of_dates=of_dates):
                self._add_group(code, group.sitemap or site_url, group, f"{noun} of this sitemap")

    def _add_group(self, code: str, url: str, group: FindingGroup, of_what: str) -> None:
        every = "both" if group.number == 2 else f"all {group.number:,}"
        message = f"{every} {of_what}, such as {clipped(group.url)}: {group.message}"
        self.add(code, url, group.sitemap, message)

    def summarize(self, summary: AuditSummary) -> None:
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
