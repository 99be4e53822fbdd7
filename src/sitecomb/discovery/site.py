"""What a site is: its hosts, and the section that a path narrows it to."""

import re
from collections.abc import Sequence

from sitecomb.errors import FetchError
from sitecomb.host_map import HostMap
from sitecomb.locations import Origin, even_escapes, origin_of, path_of, split
from sitecomb.net.response import Reply

# Other endings are as likely a folder: /docs/3.11, /packages/vue.js.
_PAGE_FILE = re.compile(
    r"[^/]*\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi|md|txt|pdf)$", re.IGNORECASE
)


def section_of(path: str) -> str:
    """`/docs`, `/docs/` and `/docs/index.html` all mean `/docs/`."""
    return even_escapes(_PAGE_FILE.sub("", path)).rstrip("/") + "/"


class Site:
    def __init__(self, origin: Origin, target: str, host_map: HostMap, *, whole: bool) -> None:
        self.origin = origin
        self.host_map = host_map
        self.start_url = f"{origin}{target}"
        """The start page, where its redirects ended."""
        self.start_page: Reply | FetchError | None = None
        """What came of asking for it, so that it is asked for only once."""
        self.named_sitemaps: Sequence[str] = ()
        self.places = [(origin, section_of(target.partition("?")[0]))]
        """Where to look for sitemaps, best first, each with the section that was asked for."""
        self._hosts = {origin.site, self._real_site(origin)}
        self._sections = [] if whole or self.places[0][1] == "/" else [("", self.places[0][1])]

    @property
    def is_narrowed(self) -> bool:
        return bool(self._sections)

    @property
    def section(self) -> str:
        return self._sections[-1][1] if self._sections else "/"

    def moved_to(self, url: str) -> None:
        """Take in where the start page's redirects ended."""
        origin, section = origin_of(url), self.places[0][1]
        if origin is None:
            return
        elsewhere = self._real_site(origin) != self._real_site(self.origin)
        if section != "/" and not _lies_in(url, section):
            # /docs/ that moves to /en/docs/intro has become /en/docs/.
            landed = "".join(section_of(path_of(url)).partition(section)[:2])
            # One page that moves takes no section along, and many sites send any unknown path home.
            if not is_index(path_of(self.start_url), section) or (landed == "/" and not elsewhere):
                self.start_page = FetchError("gone", f"it redirects to {url}")
                return
            if self._sections:
                self._sections.append((self._real_site(origin), landed))
            section = landed
        if not elsewhere and section == self.places[0][1]:
            self.places.clear()
        self.places.insert(0, (origin, section))
        self.start_url = url
        if elsewhere:
            self.adopt(url)

    def adopt(self, url: str) -> None:
        """Count the host of `url` as part of the site."""
        if origin := origin_of(url):
            self._hosts |= {origin.site, self._real_site(origin)}

    def has_host(self, origin: Origin) -> bool:
        return self._has_domain(origin.site) or self._has_domain(self._real_site(origin))

    def _real_site(self, origin: Origin) -> str:
        return self.host_map.real(origin).site

    def _has_domain(self, name: str) -> bool:
        while name and name not in self._hosts:
            name = name.partition(".")[2]
        return bool(name)

    def in_section(self, url: str) -> bool:
        if not self._sections:
            return True
        origin = origin_of(url)
        return any(
            host in ("", origin and self._real_site(origin)) and _lies_in(url, section)
            for host, section in self._sections
        )

    def is_start_page(self, url: str) -> bool:
        return is_index(split(url)[1], self.section) or split(url)[1] == split(self.start_url)[1]


def is_index(target: str, section: str) -> bool:
    return even_escapes(re.sub(r"index\.\w+$", "", target)).rstrip("/") + "/" == section


def _lies_in(url: str, section: str) -> bool:
    return (even_escapes(path_of(url)) + "/").startswith(section)
