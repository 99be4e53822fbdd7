"""What an audit hands to its caller."""

from typing import Any, NamedTuple

import msgspec

from sitecomb.core.records import Summary
from sitecomb.core.urls import without_credentials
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


class Fault(NamedTuple):
    code: str
    message: str
    cause: str = ""
    """The same for faults that one template would make."""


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


class FindingKind(NamedTuple):
    severity: Severity
    remedy: str


CODES = {
    "no-sitemap": FindingKind("error", "Publish a sitemap, and name it in robots.txt."),
    "site-disallowed": FindingKind(
        "error", "Remove the rule, unless this site is meant to be hidden."
    ),
    "robots-unavailable": FindingKind("error", "Make robots.txt answer with 200 or 404."),
    "other-host": FindingKind("error", "Mend the generator's base URL, or audit with --map-host."),
    "dead-sitemap": FindingKind("error", "Restore the sitemap, or stop naming it."),
    "damaged-sitemap": FindingKind(
        "error", "Write it with an XML library, in UTF-8, and serve it whole."
    ),
    "too-many-entries": FindingKind("error", "Split the sitemap, and name the parts in an index."),
    "too-large": FindingKind("error", "Split the sitemap, and name the parts in an index."),
    "url-too-long": FindingKind("error", "Shorten the URL, or leave it out."),
    "invalid-url": FindingKind("error", "Write a full http or https URL, percent-encoded."),
    "out-of-scope": FindingKind(
        "error", "List the site's own URLs, or name the sitemap in their host's robots.txt."
    ),
    "disallowed": FindingKind("error", "Allow the page in robots.txt, or leave it out."),
    "page-error": FindingKind("error", "Mend the page, or leave it out."),
    "noindex": FindingKind("error", "Remove the rule, or leave the page out."),
    "unread-sitemap": FindingKind("warning", "Run again with the flag that the message names."),
    "not-in-robots": FindingKind("warning", "Add a Sitemap line with its full URL to robots.txt."),
    "nested-index": FindingKind("warning", "Name the inner index's sitemaps in the outer one."),
    "sitemap-as-page": FindingKind(
        "warning", "Name it in an index or in robots.txt, not among pages."
    ),
    "empty-sitemap": FindingKind("warning", "Fill the sitemap, or stop naming it."),
    "duplicate-url": FindingKind("warning", "List each URL once."),
    "invalid-tag": FindingKind(
        "warning", "Spell and place the tag as its schema does, or leave it out."
    ),
    "invalid-lastmod": FindingKind("warning", "Write 2026-05-12 or 2026-05-12T09:30:00+02:00."),
    "future-lastmod": FindingKind(
        "warning", "Give the time of the last change, with its true zone."
    ),
    "uniform-lastmod": FindingKind("warning", "Give each page's own last change, or no lastmod."),
    "invalid-changefreq": FindingKind(
        "warning", "Use one of the seven words, in lower case, or none."
    ),
    "invalid-priority": FindingKind("warning", "Write a number from 0.0 to 1.0, or none."),
    "invalid-image": FindingKind("warning", "Mend the fields that the message names."),
    "invalid-video": FindingKind("warning", "Mend the fields that the message names."),
    "invalid-news": FindingKind("warning", "Mend the fields that the message names."),
    "invalid-alternate": FindingKind("warning", "Give a full href, and an hreflang such as en-GB."),
    "one-way-alternate": FindingKind(
        "warning", "Give every version of a page the same alternates."
    ),
    "redirect-chain": FindingKind("warning", "List the last URL, and redirect to it in one step."),
    "redirect": FindingKind("warning", "List the URL that it leads to."),
    "canonical-elsewhere": FindingKind("warning", "List the canonical URL, or mend the page's."),
    "unlisted-page": FindingKind(
        "warning", "List the page, or give it noindex or a canonical URL."
    ),
    "orphan-page": FindingKind("info", "Link to the page, or leave it out."),
}


_MAX_QUOTE = 300


def quoted(value: str) -> str:
    """A site's text, less any password, and cut only where even a URL would be too long to read."""
    return repr(clipped(without_credentials(value) if "://" in value else value))


def clipped(text: str, most: int = _MAX_QUOTE) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
