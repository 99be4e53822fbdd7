"""What an audit hands to its caller."""

from typing import Any

import msgspec

from sitecomb.core.records import Summary
from sitecomb.options.runs import SEVERITIES, Severity


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One fault of a site, a sitemap or a page."""

    code: str
    severity: Severity
    url: str
    """What has the fault."""
    sitemap: str | None
    """The sitemap to mend, if there is one."""
    message: str

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class AuditSummary(Summary, kw_only=True):
    """How an audit went. It is whole by the time of the first finding."""

    verdict: str = ""
    """Such as `2 errors, 1 warning`."""
    severities: dict[Severity, int] = msgspec.field(
        default_factory=lambda: dict.fromkeys(SEVERITIES, 0)
    )
    codes: dict[str, int] = msgspec.field(default_factory=dict)
    """How many findings there are of each."""
    pages_checked: int = 0
    """How many of the listed pages were requested."""
    not_checked: list[str] = msgspec.field(default_factory=list)
    """What the audit did not look at or could not see, in sentences."""
