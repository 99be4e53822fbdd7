"""Collects findings, and groups those that are the same fault into one."""

from collections.abc import Iterator

from sitecomb.auditor.findings import CODES, NO_FAULTS, NO_PAGES, AuditSummary, Finding
from sitecomb.core.messages import Front, clipped, counted, spell
from sitecomb.options.runs import SEVERITIES
from sitecomb.output.text import encodable
from sitecomb.store.scratch.audit import FindingGroup, FindingTable

MIN_GROUP_SIZE = 5
"""Fewer findings may be alike by chance, and are quick to read one by one."""


class FindingCollector:
    """An audit's findings, kept on disk and worded for the run's front."""

    def __init__(self, rows: FindingTable, front: Front) -> None:
        self.rows = rows
        self._front = front

    def add(
        self, code: str, url: str, sitemap: str | None, message: str, cause: str | None = None
    ) -> None:
        """Findings with the same code and `cause` can be grouped later."""
        message = spell(message, self._front)
        self.rows.add(code, encodable(url), sitemap, encodable(message), cause)

    def group(
        self, code: str, total: int, noun_phrase: str, site_url: str, *, is_whole_site: bool = False
    ) -> None:
        """If all `total` things have the fault for one cause, replace their findings with one.

        If they are the whole site and have the same message, two are enough.
        """
        while (2 if is_whole_site else MIN_GROUP_SIZE) <= total <= self.rows.count(code):
            group = self.rows.largest_group(code)
            if group is None or group.number != total:
                return
            if total < MIN_GROUP_SIZE and not self.rows.have_same_message(code, group.cause):
                return
            self.rows.discard(code, cause=group.cause)
            self._add_group(code, site_url, group, noun_phrase)

    def group_entries(
        self, code: str, total: int, site_url: str, *, dated: int | None = None
    ) -> None:
        """Group over the site, then over each sitemap. A date's fault counts only the `dated`."""
        of_dates = dated is not None
        noun, number = ("entries", total) if dated is None else ("dated entries", dated)
        self.group(code, number, noun, site_url, is_whole_site=number == total)
        if self.rows.count(code) >= MIN_GROUP_SIZE:
            for group in self.rows.pop_sitemap_groups(code, MIN_GROUP_SIZE, of_dates=of_dates):
                self._add_group(code, group.sitemap or site_url, group, f"{noun} of this sitemap")

    def _add_group(self, code: str, url: str, group: FindingGroup, noun_phrase: str) -> None:
        every = "both" if group.number == 2 else f"all {group.number:,}"
        message = f"{every} {noun_phrase}, such as {clipped(group.url)}: {group.message}"
        self.add(code, url, group.sitemap, message)

    def summarize(self, summary: AuditSummary, *, has_checked: bool) -> None:
        for code, kind in CODES.items():
            if count := self.rows.count(code):
                summary.codes[code] = count
                summary.severities[kind.severity] += count
        nouns = dict(zip(SEVERITIES, ("error", "warning", "note"), strict=True))
        counts = [counted(n, nouns[severity]) for severity, n in summary.severities.items() if n]
        summary.verdict = ", ".join(counts) or (NO_FAULTS if has_checked else NO_PAGES)

    def batches(self, *codes: str) -> Iterator[list[Finding]]:
        """The findings of `codes`, or all: the most severe first, then in the order found."""
        for code in codes or CODES:
            severity = CODES[code].severity
            for rows in self.rows.batches(code):
                yield [Finding(code, severity, *row) for row in rows]
