"""Where a crawl may go."""

from sitecomb.discovery.globs import Globs
from sitecomb.discovery.selection import Selection
from sitecomb.discovery.site import Site
from sitecomb.errors import FetchError
from sitecomb.locations import Origin, origin_of, path_of
from sitecomb.options.audit import AuditOptions
from sitecomb.options.runs import CrawlOptions

_NOT_PAGES = frozenset(
    """
    png jpg jpeg gif webp avif svg svgz ico bmp tif tiff mp3 mp4 m4a m4v mov avi mkv webm ogg wav
    flac pdf doc docx xls xlsx ppt pptx odt ods odp epub zip gz tgz bz2 xz zst tar 7z rar exe msi
    dmg deb rpm apk iso whl jar woff woff2 ttf otf css xml rss atom
    """.split()  # noqa: SIM905
)


class Scope:
    def __init__(self, site: Site, options: CrawlOptions | AuditOptions) -> None:
        self.selection = Selection(site, options)
        self._site = site
        self._allowed_hosts = Globs(
            glob.lower().rpartition("://")[2].rstrip("/") for glob in options.allow_host
        )
        self._max_url_length = options.max_url_length

    def is_on_site(self, url: str) -> bool:
        origin = origin_of(url)
        return origin is not None and (self._site.has_host(origin) or self.is_allowed_host(origin))

    def is_allowed_host(self, origin: Origin | None) -> bool:
        if origin is None or not self._allowed_hosts:
            return False
        return any(map(self._allowed_hosts.match, (origin.host, origin.authority)))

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
            and path_of(url).rpartition(".")[2].lower() not in _NOT_PAGES
        )
