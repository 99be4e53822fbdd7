"""Where a crawl may go."""

import re

from sitecomb.discovery.globs import Globs
from sitecomb.discovery.selection import Selection
from sitecomb.discovery.site import Site
from sitecomb.errors import FetchError
from sitecomb.locations import origin_of, path_of
from sitecomb.options.runs import CrawlOptions

_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svgz?|ico|bmp|tiff?|mp[34]|m4[av]|mov|avi|mkv|webm|ogg|wav|flac"
    r"|pdf|docx?|xlsx?|pptx?|od[tsp]|epub|zip|t?gz|bz2|xz|zst|tar|7z|rar|exe|msi|dmg|deb|rpm|apk"
    r"|iso|whl|jar|woff2?|ttf|otf|css|xml|rss|atom)$",
    re.IGNORECASE,
)


class Scope:
    def __init__(self, site: Site, options: CrawlOptions) -> None:
        self.selection = Selection(site, options)
        self._site = site
        self._allowed_hosts = Globs(
            glob.lower().rpartition("://")[2].rstrip("/") for glob in options.allow_host
        )
        self._max_url_length = options.max_url_length

    def is_on_site(self, url: str) -> bool:
        origin = origin_of(url)
        return origin is not None and (
            self._site.has_host(origin)
            or self._allowed_hosts.match(origin.host)
            or self._allowed_hosts.match(origin.authority)
        )

    def require_on_site(self, url: str) -> None:
        if origin_of(url) is None:
            raise FetchError("bad-url", f"{url} is not a full http or https URL")
        if not self.is_on_site(url):
            raise FetchError("other-site", f"{url} is on another site; --allow-host admits it")

    def wants_link(self, url: str) -> bool:
        return (
            self.is_on_site(url)
            and len(url) <= self._max_url_length
            and not self.selection.objection(url)
            and not _NOT_A_PAGE.search(path_of(url))
        )
