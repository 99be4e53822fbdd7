"""The tags of the protocol and of Google's extensions, and where each may stand."""

import difflib

from sitecomb.auditor.fields import Fault
from sitecomb.auditor.wording import quoted

DOCUMENT = "the document"
"""The parent of the root."""
MISSPELT = "misspelt"
"""The cause of a fault whose tag is nearly a right one."""

_CHILDREN = {
    DOCUMENT: "urlset sitemapindex",
    "sitemapindex": "sitemap",
    "sitemap": "loc lastmod",
    "urlset": "url",
    "url": "loc lastmod changefreq priority image:image video:video news:news",
    "image:image": "image:loc image:caption image:geo_location image:title image:license",
    "news:news": """
        news:publication news:publication_date news:title news:access news:genres news:keywords
        news:stock_tickers
    """,
    "news:publication": "news:name news:language",
    "video:video": """
        video:thumbnail_loc video:title video:description video:content_loc video:player_loc
        video:duration video:publication_date video:expiration_date video:rating video:view_count
        video:tag video:family_friendly video:requires_subscription video:live video:restriction
        video:platform video:uploader video:category video:gallery_loc video:price video:tvshow
        video:content_segment_loc video:id
    """,
    "video:tvshow": """
        video:show_title video:video_type video:episode_title video:season_number
        video:episode_number video:premier_date
    """,
}
_KNOWN = frozenset(" ".join(_CHILDREN.values()).split())
# Without these, a search engine finds no entry at all.
_FRAME = ("urlset", "url", "sitemapindex", "sitemap", "loc")


def fault_of_tag(tag: str, parent: str) -> Fault | None:
    siblings, written = _CHILDREN.get(parent, "").split(), quoted(f"<{tag}>")
    if tag in siblings:
        return None
    if (lower := tag.lower()) in siblings:
        code = "damaged-sitemap" if lower in _FRAME else "invalid-tag"
        return Fault(code, f"{written} must be in lower case", MISSPELT)
    message = f"{written} is no tag of <{parent}>"
    if tag not in _KNOWN and (close := difflib.get_close_matches(lower[:50], siblings, 1, 0.7)):
        return Fault("invalid-tag", f"{message}, which has <{close[0]}>", MISSPELT)
    return Fault("invalid-tag", message)
