"""The tree of sitemaps in the HTML report, cut to a size that a page can hold."""

import heapq
from dataclasses import dataclass, field

from sitecomb.auditor.codes import CODES
from sitecomb.auditor.reports.results import Results
from sitecomb.options.runs import SEVERITIES
from sitecomb.store.audit import SitemapRow

SHOWN_SITEMAPS = 500


@dataclass
class Node:
    row: SitemapRow
    findings: dict[str, int]
    """By severity."""
    children: "list[Node]" = field(default_factory=list)
    unshown: int = 0
    """How many more children were read."""


def tree_of(results: Results) -> Node:
    """A node that stands for the site. Indexes come before the rest, and then those with faults."""
    findings: dict[str, dict[str, int]] = {}
    for sitemap, code, count in results.findings.rows.count_by_sitemap():
        counts = findings.setdefault(sitemap, dict.fromkeys(SEVERITIES, 0))
        counts[CODES[code].severity] += count

    def rank(row: SitemapRow) -> tuple[int, int]:
        # An index is read before its children, so none is shown without its parent.
        return 0 if row.children else 1 if row.error or row.url in findings else 2, row.id

    site = Node(SitemapRow(0, "", "", None, ""), {})
    shown = heapq.nsmallest(SHOWN_SITEMAPS, results.listings.sitemaps(), key=rank)
    nodes = {None: site} | {row.id: Node(row, findings.get(row.url, {})) for row in shown}
    for row in results.listings.sitemaps():
        if parent := nodes.get(row.parent):
            if row.id in nodes:
                parent.children.append(nodes[row.id])
            else:
                parent.unshown += 1
    return site
