"""Validating a loc, and resolving a relative one without changing it in any other way."""

import re
from typing import NamedTuple

from sitecomb.core.resolver import remove_dot_segments, resolve
from sitecomb.sitemap.reporting import Reporter, quote

_PROTOCOL_LENGTH = 2048  # A loc must be shorter than this.
_MAX_PORT = 65_535
_MAX_RESOLVED_LENGTH = 2**20  # Nested xml:base attributes could build a URL of any length.
_URL = re.compile(
    r"(https?)://(?:[^/?#@]*@)?([\w.~%-]+|\[[0-9a-f:.]+\])(?::([0-9]{0,5}))?(?=[/?#]|\Z)([^?#]*)",
    re.IGNORECASE,
)
# A quick check that most valid URLs pass.
_USUAL_URL = re.compile(r"https?://[a-z0-9.-]{1,200}+/[!#$&-;=?-\[\]_a-z~]{0,1800}+")
# Non-ASCII letters are allowed, as the protocol admits IRIs (RFC 3987).
_FORBIDDEN = re.compile(r'[\s\x00-\x1f\x7f-\x9f<>"\\^`{|}]|%(?![0-9A-Fa-f]{2})')
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:(?![0-9]+(?:/|$))")  # Not `host:port`.
# The usual relative loc and base, which only need to be joined.
_ROOTED_PATH = re.compile(r"(?!//)(?:/(?!\.)[^/{}]*+)++")
_USUAL_ORIGIN = re.compile(r"https?://[a-z0-9.-]++(?::[0-9]{1,5}+|)(?=/|\Z)")

# Valid relative references (RFC 3986) that were clearly not meant as paths.
_NOT_A_PATH = r"""(?ix)
      www\d?\. | localhost\b | \d+(\.\d+){3}                                  # a host
    | ([\w-]+\.)+ (?!(php|html?|aspx?|jsp|cgi|cfm)/) [a-z]{2,} /
    | ([\w-]+\.)+ (com|org|net|edu|gov|info|biz|io|dev|app|(?!md|js)[a-z]{2}) ([?#]|$)
    | https?\W | ///                                                          # a broken scheme
    | (none|null|nil|undefined|false|true|nan|n/a|array)(/|$) | .*[{}]        # a template bug
    | [^\w/.?%~@] | [^/]*(:|\s.*://)                                          # prose, punctuation
"""


class UrlParts(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str


def split_url(text: str) -> UrlParts | None:
    """The parts of an absolute http or https URL, in the form in which they are compared."""
    found = _URL.match(text)
    if not found:
        return None
    scheme = found[1].lower()
    port = int(found[3] or (443 if scheme == "https" else 80))
    return UrlParts(scheme, found[2].lower(), port, found[4] or "/") if port <= _MAX_PORT else None


def is_valid_url(text: str) -> bool:
    """Whether the protocol allows `text` as a URL."""
    if _USUAL_URL.fullmatch(text):
        return True
    found = _URL.match(text)
    if not found or len(text) >= _PROTOCOL_LENGTH or _FORBIDDEN.search(text):
        return False
    return not found[3] or int(found[3]) <= _MAX_PORT


def in_scope(loc: str, scope: str) -> bool:
    """Whether `loc` lies under `scope`: a directory, or a file that means its directory."""
    url, area = split_url(loc), split_url(scope)
    if url is None or area is None or url[:3] != area[:3]:
        return False
    parent, _, last = area.path.rpartition("/")
    directory = parent if "." in last or not last else area.path
    path = remove_dot_segments(url.path)
    return path.startswith(directory + "/") or path == area.path


def has_scheme(text: str) -> bool:
    return ":" in text and (text.startswith("https://") or bool(_SCHEME.match(text)))


def resolve_loc(reference: str, base: str | None) -> str | None:
    """The URL that a relative loc means, or None if that would be a guess."""
    if has_scheme(reference):
        return reference
    if not base or len(reference) + len(base) > _MAX_RESOLVED_LENGTH:
        return None
    if _ROOTED_PATH.fullmatch(reference) and (origin := _USUAL_ORIGIN.match(base)):
        return origin[0] + reference
    if not (found := _URL.match(base)):
        return None
    if re.match(_NOT_A_PATH, reference) or reference.partition("/")[0].lower() == found[2].lower():
        return None
    url = resolve(_protect(reference), _protect(base))
    return url and re.sub("%(..)", lambda escape: chr(int(escape[1], 16)), url)


def _protect(text: str) -> str:
    """Escape what a browser would drop or rewrite, because a loc must stay as it was written."""
    return re.sub(r"[\x00-\x20%\\]", lambda found: f"%{ord(found[0]):02X}", text)


def rebased(base: str | None, attributes: dict[str, str]) -> str | None:
    """The base URL inside an element, which `xml:base` may have changed."""
    written = attributes.get("xml:base")
    return resolve_loc(written, base) if written else base


class LocReader:
    """Turns a loc as written into an entry's URL, or reports why it was dropped."""

    def __init__(self, max_length: int, reporter: Reporter) -> None:
        self._max_length = max_length
        self._reporter = reporter

    def read(
        self,
        written: str,
        base: str | None,
        position: int,
        end: int,
        *,
        may_be_relative: bool = False,
    ) -> str | None:
        """The URL, or None if it was dropped. `position` and `end` are those of the entry."""
        loc = written
        if len(written) <= self._max_length and not has_scheme(written):
            loc = resolve_loc(written, base) or written
            if loc == written:
                message = f"{quote(written)} is not an absolute URL, and was kept as written"
                self._reporter.repair("loc-not-absolute", message, position)
            elif not (may_be_relative or self._reporter.count_repairs({"relative-loc": 1})):
                message = f"{quote(written)} is relative, and was read as {quote(loc)}"
                self._reporter.repair("relative-loc", message, position)
        if len(loc) > self._max_length:
            message = f"dropped a URL of more than {self._max_length:,} characters: {quote(loc)}"
            self._reporter.loss("url-too-long", message, position)
            return None
        if self._reporter.garbled_at < end and "\ufffd" in loc:
            self.drop_damaged(loc, position)
            return None
        return loc

    def drop_damaged(self, written: str, position: int) -> None:
        if len(written) > self._max_length:
            self.read(written, None, position, position)
        else:
            message = f"dropped a URL that cannot be read for certain: {quote(written)}"
            self._reporter.loss("damaged-loc", message, position)
