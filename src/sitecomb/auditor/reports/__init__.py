"""An audit's report, in each of its formats."""

from sitecomb.auditor.reports.destinations import Reports
from sitecomb.auditor.reports.results import Results

__all__ = ["Reports", "Results"]
