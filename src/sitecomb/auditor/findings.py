"""An audit's findings and summary, and the severity and remedy of each code."""

from typing import Any, NamedTuple

import msgspec

from sitecomb.core.messages import Message, clipped
from sitecomb.core.reasons import Reason
from sitecomb.core.records import Summary
from sitecomb.core.urls import without_credentials
from sitecomb.options.runs import SEVERITIES, Severity


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One fault of a site, a sitemap or a page."""

    code: str
    severity: Severity
    url: str
    """The site, sitemap or page that has the fault."""
    sitemap: str | None
    """The sitemap to fix, if there is one."""
    message: str

    def as_record(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Fault(NamedTuple):
    """What a check found, before it is given a URL and becomes a finding."""

    code: str
    message: str
    """A Message if it names an option."""
    cause: str = ""
    """Equal for faults that one template would produce, so that they can be grouped."""


NO_FAULTS = "No faults found"
NO_PAGES = "No page was checked"


class AuditSummary(Summary, kw_only=True):
    """The totals of an audit. They are final before the first finding is given."""

    verdict: str = ""
    """Such as `2 errors, 1 warning`."""
    severities: dict[Severity, int] = msgspec.field(
        default_factory=lambda: dict.fromkeys(SEVERITIES, 0)
    )
    codes: dict[str, int] = msgspec.field(default_factory=dict)
    """How many findings have each code."""
    pages_checked: int = 0
    """How many of the listed pages were requested."""
    not_checked: list[str] = msgspec.field(default_factory=list)
    """What the audit did not check or could not read, in sentences."""


class FindingKind(NamedTuple):
    """What all findings of one code share."""

    severity: Severity
    remedy: str
    """A Message if it names an option, so `spell` it before showing it."""


# In the order of reports: the most severe first.
CODES = {
    "no-sitemap": FindingKind("error", "Publish a sitemap, and name it in robots.txt."),
    "site-disallowed": FindingKind(
        "error", "Remove the rule, unless this site is meant to be hidden."
    ),
    "robots-unavailable": FindingKind("error", "Make robots.txt return 200 or 404."),
    "other-host": FindingKind(
        "error", Message("Fix the generator's base URL, or audit with {map_host}.")
    ),
    "dead-sitemap": FindingKind("error", "Restore the sitemap, or stop listing it."),
    "damaged-sitemap": FindingKind(
        "error", "Write it with an XML library, in UTF-8, and serve all of it."
    ),
    "too-many-entries": FindingKind("error", "Split the sitemap, and list the parts in an index."),
    "too-large": FindingKind("error", "Split the sitemap, and list the parts in an index."),
    "url-too-long": FindingKind("error", "Shorten the URL, or leave it out."),
    "invalid-url": FindingKind("error", "Write a full http or https URL, percent-encoded."),
    "out-of-scope": FindingKind(
        "error", "List the site's own URLs, or name the sitemap in their host's robots.txt."
    ),
    "disallowed": FindingKind("error", "Allow the page in robots.txt, or leave it out."),
    "page-error": FindingKind("error", "Fix the page, or leave it out."),
    "soft-404": FindingKind("error", "Restore the page, or return 404 and leave it out."),
    "broken-link": FindingKind("error", "Fix the link on the pages named, or redirect its URL."),
    "noindex": FindingKind("error", "Remove the rule, or leave the page out."),
    "unread-sitemap": FindingKind("warning", "Run again with the option that the message names."),
    "not-in-robots": FindingKind("warning", "Add a Sitemap line with its full URL to robots.txt."),
    "nested-index": FindingKind("warning", "List the inner index's sitemaps in the outer one."),
    "sitemap-as-page": FindingKind(
        "warning", "List it in an index or in robots.txt, not among pages."
    ),
    "empty-sitemap": FindingKind("warning", "Add entries, or stop listing the sitemap."),
    "duplicate-url": FindingKind("warning", "List each URL once."),
    "invalid-tag": FindingKind(
        "warning", "Spell and place the tag as its schema does, or leave it out."
    ),
    "invalid-lastmod": FindingKind("warning", "Write 2026-05-12 or 2026-05-12T09:30:00+02:00."),
    "future-lastmod": FindingKind(
        "warning", "Give the time of the last change, with the right time zone."
    ),
    "uniform-lastmod": FindingKind("warning", "Give each page's own last change, or no lastmod."),
    "invalid-changefreq": FindingKind(
        "warning", "Use one of the seven values, in lower case, or none."
    ),
    "invalid-priority": FindingKind("warning", "Write a number from 0.0 to 1.0, or none."),
    "invalid-image": FindingKind("warning", "Fix the fields that the message names."),
    "invalid-video": FindingKind("warning", "Fix the fields that the message names."),
    "invalid-news": FindingKind("warning", "Fix the fields that the message names."),
    "old-news": FindingKind("warning", "Remove the news tags, or the entry, after two days."),
    "invalid-alternate": FindingKind("warning", "Give a full href, and an hreflang such as en-GB."),
    "no-self-alternate": FindingKind("warning", "Add the page itself to its alternates."),
    "one-way-alternate": FindingKind(
        "warning", "Give every version of a page the same alternates."
    ),
    "redirect-chain": FindingKind("warning", "List the final URL, and redirect to it in one step."),
    "redirect": FindingKind("warning", "List the URL that it redirects to."),
    "canonical-conflict": FindingKind("warning", "Give the page one canonical URL."),
    "canonical-elsewhere": FindingKind(
        "warning", "List the canonical URL, or fix the page's canonical link."
    ),
    "unlisted-page": FindingKind(
        "warning", "List the page, or give it noindex or a canonical URL."
    ),
    "orphan-page": FindingKind("info", "Link to the page, or leave it out."),
}


def quoted(value: str) -> str:
    """A site's text for a message: in quotes, without any password, and truncated if long."""
    return repr(clipped(without_credentials(value) if "://" in value else value))


def failure_cause(reason: Reason, status: int | None = None) -> str:
    """The `Fault.cause` of a failed request."""
    return f"{reason} {status}"


def is_our_refusal(reason: Reason) -> bool:
    """Whether only our own rules or proxy stopped a request, so that the site is not at fault."""
    return reason.is_local and reason != Reason.ROBOTS_UNAVAILABLE
