"""What a report is made from."""

from collections import Counter
from typing import NamedTuple

from sitecomb.auditor.findings import Findings
from sitecomb.auditor.records import AuditSummary
from sitecomb.store.audit import Listings


class Results(NamedTuple):
    summary: AuditSummary
    findings: Findings
    listings: Listings
    statuses: Counter[str]
    """Of the listed URLs that were requested, or that may not be."""
