"""What a site is: its hosts, and the section that a path narrows it to."""

import re
from collections.abc import Sequence

from sitecomb.errors import FetchError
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
    def __init__(self, origin: Origin, target: str, *, whole: bool) -> None:
        self.origin = origin
        self.start_url = f"{origin}{target}"
        """The start page, where its redirects ended."""
        self.start_page: Reply | FetchError | None = None
        """What came of asking for it, so that it is asked for only once."""
        self.named_sitemaps: Sequence[str] = ()
        self.homes = {origin: section_of(target.partition("?")[0])}
        """Where to look for sitemaps, best first, each with the section that was asked for."""
        self._hosts = {origin.site}
        self._sections = [] if whole or self.homes[origin] == "/" else [("", self.homes[origin])]

    @property
    def is_narrowed(self) -> bool:
        return bool(self._sections)

    @property
    def section(self) -> str:
        return self._sections[-1][1] if self._sections else "/"

    def moved_to(self, url: str) -> None:
        """Take in where the start page's redirects ended."""
        origin = origin_of(url)
        if origin is None:
            return
        section = self.homes[self.origin]
        elsewhere = origin.site != self.origin.site
        if section != "/" and not _lies_in(url, section):
            # /docs/ that moves to /en/docs/intro has become /en/docs/.
            landed = "".join(section_of(path_of(url)).partition(section)[:2])
            # Many sites send every unknown path to the front page, which is no move.
            if elsewhere or landed != "/":
                section = landed
                if self._sections:
                    self._sections.append((origin.site, section))
            else:
                self.start_page = FetchError("gone", f"it redirects to {url}")
                return
        self.start_url = url
        self.homes = {origin: section, **(self.homes if elsewhere else {})}
        self._hosts.add(origin.site)

    def adopt(self, url: str) -> None:
        """Count the host of `url` as part of the site."""
        if origin := origin_of(url):
            self._hosts.add(origin.site)

    def has_host(self, origin: Origin) -> bool:
        name = origin.site
        while name and name not in self._hosts:
            name = name.partition(".")[2]
        return bool(name)

    def in_section(self, url: str) -> bool:
        if not self._sections:
            return True
        origin = origin_of(url)
        return any(
            host in ("", origin and origin.site) and _lies_in(url, section)
            for host, section in self._sections
        )

    def is_start_page(self, url: str) -> bool:
        target = re.sub(r"index\.\w+$", "", split(url)[1]).rstrip("/") + "/"
        return target == self.section or split(url)[1] == split(self.start_url)[1]


def _lies_in(url: str, section: str) -> bool:
    return (even_escapes(path_of(url)) + "/").startswith(section)
