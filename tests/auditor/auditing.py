"""Auditing a loopback site, and reading the findings."""

from datetime import UTC, datetime

import sitecomb
from tests.support.running import QUICK
from tests.support.server import NAMESPACE

PREFIXES = (
    'xmlns:xhtml="http://www.w3.org/1999/xhtml"'
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:video="http://www.google.com/schemas/sitemap-video/1.1"'
    ' xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
)
TODAY = datetime.now(UTC).date().isoformat()
NEWS = (
    "<news:news><news:publication><news:name>Leaf</news:name><news:language>en</news:language>"
    f"</news:publication><news:publication_date>{TODAY}</news:publication_date>"
    "<news:title>Tea</news:title></news:news>"
)


def audit(url, **options):
    found = sitecomb.audit(url, **QUICK | options)
    return list(found), found.summary


def faults(site, path="", **options):
    """Each finding as its code and its URL, less the site's origin."""
    return brief(site, audit(site.url + path, **options)[0])


def brief(site, findings):
    return [(finding.code, finding.url.removeprefix(site.url)) for finding in findings]


def announce(site, *rules, at="/sitemap.xml"):
    site.robots(*rules, f"Sitemap: {site.full(at)}")


def urlset(entries):
    """`entries` maps each loc to the markup that follows it."""
    body = "".join(f"<url><loc>{loc}</loc>{rest}</url>" for loc, rest in entries.items())
    return f'<urlset xmlns="{NAMESPACE}" {PREFIXES}>{body}</urlset>'


def serve_urlset(site, entries, at="/sitemap.xml"):
    site.serve(at, urlset({site.full(path): rest for path, rest in entries.items()}), "text/xml")


def alternates(site, **paths):
    return "".join(
        f'<xhtml:link rel="alternate" hreflang="{code.replace("_", "-")}" href="{site.full(to)}"/>'
        for code, to in paths.items()
    )
