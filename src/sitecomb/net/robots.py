"""The rules of one robots.txt (RFC 9309)."""

import codecs
import re

import yarl
from protego import Protego

from sitecomb.core.errors import FetchError
from sitecomb.core.resolver import resolve
from sitecomb.core.urls import origin_of, url_key, without_fragment

MAX_BYTES = 2**20  # RFC 9309 asks for at least 500 KiB.


def is_endless_line(body: bytes) -> bool:
    """Whether most of what was read of a text is one unfinished line, in place of its rules."""
    is_text = len(body) >= MAX_BYTES and not body.lstrip().startswith(b"<")
    return is_text and not re.search(rb"[\r\n]", body[MAX_BYTES // 2 :])


class Robots:
    """The rules for one user agent. With no body, as for a missing file, all is allowed."""

    def __init__(self, url: str, product_token: str, body: bytes = b"") -> None:
        self.url = url
        self.failure: FetchError | None = None
        """Why a file that may exist was taken as missing."""
        if len(body) >= MAX_BYTES:
            body = body.rpartition(b"\n")[0]  # Half a rule would be a wider rule.
        self._body = body
        utf16 = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = body.decode("utf-16" if utf16 else "utf-8-sig", "replace")
        # Protego would give us the group of any prefix of our name, and miss `sitecomb/1.0`.
        ours = rf"(?i)(user[- ]?agent[ \t]*:[ \t]*){product_token}(?![\w-])[^\r\n]*"
        text, groups = re.subn(ours, rf"\g<1>{product_token}", text)
        self.agent = product_token if groups else "*"
        """Whose rules these are."""
        self._rules = Protego.parse(text)

    def for_agent(self, product_token: str) -> "Robots":
        return Robots(self.url, product_token, self._body)

    def allows(self, url: str) -> bool:
        key = url_key(without_fragment(url))
        # A server resolves `/a/../private`, so the rules must see that form too.
        resolved = str(yarl.URL(key)) if "/." in key else key
        return all(self._rules.can_fetch(form, self.agent) for form in {key, resolved})

    @property
    def crawl_delay(self) -> float:
        return self._rules.crawl_delay(self.agent) or 0.0

    @property
    def sitemaps(self) -> list[str]:
        return [self._absolute(line) for line in self._rules.sitemaps]

    @property
    def sitemaps_as_written(self) -> list[str]:
        return list(self._rules.sitemaps)

    def _absolute(self, location: str) -> str:
        origin = origin_of(self.url)
        if origin and location.removeprefix("www.").startswith(f"{origin.site}/"):
            return f"{origin.scheme}://{location}"
        return location if "://" in location else resolve(location, self.url) or location
