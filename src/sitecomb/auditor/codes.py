"""Every kind of finding: how grave it is, and how to mend it. The gravest come first."""

from typing import NamedTuple

from sitecomb.options.runs import Severity


class Code(NamedTuple):
    severity: Severity
    remedy: str


"""A rule against one of these is as much a fault as one against all bots."""

CODES = {
    "no-sitemap": Code("error", "Publish a sitemap, and name it in robots.txt."),
    "site-disallowed": Code("error", "Remove the rule, unless this site is meant to be hidden."),
    "robots-unavailable": Code("error", "Make robots.txt answer with 200 or 404."),
    "other-host": Code("error", "Mend the generator's base URL, or audit with --map-host."),
    "dead-sitemap": Code("error", "Restore the sitemap, or stop naming it."),
    "damaged-sitemap": Code("error", "Write it with an XML library, in UTF-8, and serve it whole."),
    "too-many-entries": Code("error", "Split the sitemap, and name the parts in an index."),
    "too-large": Code("error", "Split the sitemap, and name the parts in an index."),
    "url-too-long": Code("error", "Shorten the URL, or leave it out."),
    "invalid-url": Code("error", "Write a full http or https URL, percent-encoded."),
    "out-of-scope": Code(
        "error", "List the site's own URLs, or name the sitemap in their host's robots.txt."
    ),
    "disallowed": Code("error", "Allow the page in robots.txt, or leave it out."),
    "page-error": Code("error", "Mend the page, or leave it out."),
    "noindex": Code("error", "Remove the rule, or leave the page out."),
    "unread-sitemap": Code("warning", "Run again with the flag that the message names."),
    "not-in-robots": Code("warning", "Add a Sitemap line with its full URL to robots.txt."),
    "nested-index": Code("warning", "Name the inner index's sitemaps in the outer one."),
    "sitemap-as-page": Code("warning", "Name it in an index or in robots.txt, not among pages."),
    "empty-sitemap": Code("warning", "Fill the sitemap, or stop naming it."),
    "duplicate-url": Code("warning", "List each URL once."),
    "invalid-tag": Code("warning", "Spell and place the tag as its schema does, or leave it out."),
    "invalid-lastmod": Code("warning", "Write 2026-05-12 or 2026-05-12T09:30:00+02:00."),
    "future-lastmod": Code("warning", "Give the time of the last change, with its true zone."),
    "uniform-lastmod": Code("warning", "Give each page's own last change, or no lastmod."),
    "invalid-changefreq": Code("warning", "Use one of the seven words, in lower case, or none."),
    "invalid-priority": Code("warning", "Write a number from 0.0 to 1.0, or none."),
    "invalid-image": Code("warning", "Mend the fields that the message names."),
    "invalid-video": Code("warning", "Mend the fields that the message names."),
    "invalid-news": Code("warning", "Mend the fields that the message names."),
    "invalid-alternate": Code("warning", "Give a full href, and an hreflang such as en-GB."),
    "one-way-alternate": Code("warning", "Give every version of a page the same alternates."),
    "redirect-chain": Code("warning", "List the last URL, and redirect to it in one step."),
    "redirect": Code("warning", "List the URL that it leads to."),
    "canonical-elsewhere": Code("warning", "List the canonical URL, or mend the page's."),
    "unlisted-page": Code("warning", "List the page, or give it noindex or a canonical URL."),
    "orphan-page": Code("info", "Link to the page, or leave it out."),
}
