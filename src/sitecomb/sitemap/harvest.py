"""From the element of one entry to the entry."""

from sitecomb.sitemap.elements import Element
from sitecomb.sitemap.entry import Entry, Rules, SitemapEntry, UrlEntry
from sitecomb.sitemap.extensions import read_extensions
from sitecomb.sitemap.locator import Locator
from sitecomb.sitemap.locs import is_valid_url, rebased
from sitecomb.sitemap.reporting import Reporter
from sitecomb.sitemap.settings import Settings

# In order of preference. A feed's date of publication is the last resort.
_FEED_DATES = ("updated", "atom:updated", "modified", "pubdate", "dc:date", "published", "issued")


class Harvester:
    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self._sitemap = settings.base_url
        self._sitemap_rules = Rules(settings.scope)
        self._feed_rules = Rules(settings.scope, feed=True)
        self._reporter = reporter
        self._locator = Locator(settings, reporter)

    def entry_of(self, element: Element, base: str | None, position: int, end: int) -> Entry | None:
        feed = element.tag in ("item", "entry")
        link = _feed_link(element) if feed else self._sitemap_link(element, position)
        if link is None or (link.intact and not link.text):
            self._report_no_loc(element, position)
            return None
        if not link.intact:
            self._locator.drop_damaged(link.text, position)
            return None
        base = rebased(base, link.attributes)
        loc = self._locator.locate(link.text, base, position, end, may_be_relative=feed)
        if loc is None:
            return None
        texts = {child.tag: child.text for child in reversed(element.children)}
        if feed:
            lastmod = next(filter(None, map(texts.get, _FEED_DATES)), None)
            return UrlEntry(loc, link.text, lastmod, self._sitemap, self._feed_rules)
        shared = (loc, link.text, texts.get("lastmod"), self._sitemap, self._sitemap_rules)
        if element.tag == "sitemap":
            return SitemapEntry(*shared)
        extensions = read_extensions(element, loc) if ":" in "".join(texts) else None
        return UrlEntry(*shared, texts.get("changefreq"), texts.get("priority"), extensions)

    def _sitemap_link(self, element: Element, position: int) -> Element | None:
        loc = element.find("loc")
        if loc is None and element.intact and is_valid_url(element.text):
            message = f"a <{element.tag}> holds its URL with no <loc> around it"
            self._reporter.repair("misplaced-tag", message, position)
            return element
        return loc

    def _report_no_loc(self, element: Element, position: int) -> None:
        # A URL under a misspelt tag is a page that was lost. An empty entry is not.
        suspects = [element, *element.children] if element.tag in ("url", "sitemap") else []
        lossy = any("://" in suspect.text for suspect in suspects)
        message = f"skipped a <{element.tag}> that has no URL where one belongs"
        self._reporter.report("missing-loc", message, position, lossy=lossy)


def _feed_link(item: Element) -> Element | None:
    """The child that names an item's page: a link, or else a permanent identifier."""
    links = [
        Element("link", link.attributes, link.attributes.get("href", link.text), intact=link.intact)
        for tag in ("link", "atom:link")
        for link in item.children
        if link.tag == tag and link.attributes.get("rel", "alternate").lower() == "alternate"
    ]
    links.sort(key=lambda link: "html" not in link.attributes.get("type", "html"))
    if link := next((link for link in links if link.text or not link.intact), None):
        return link
    guid = item.find("guid")
    if guid is None:
        guid = Element("guid", {}, item.attributes.get("rdf:about", ""))
    is_permalink = guid.attributes.get("ispermalink", "true").lower() != "false"
    return guid if is_permalink and guid.text.lower().startswith(("http://", "https://")) else None
