"""URLs: judging one, and resolving a relative one with no other change to it."""

import re
from typing import NamedTuple

from sitecomb.sitemap.reporting import Reporter, quote

_PROTOCOL_LENGTH = 2048  # A loc must be shorter than this.
_MAX_PORT = 65_535
_URL = re.compile(
    r"(https?)://(?:[^/?#@]*@)?([\w.~%-]+|\[[0-9a-f:.]+\])(?::([0-9]{0,5}))?(?=[/?#]|\Z)([^?#]*)",
    re.IGNORECASE,
)
# Letters beyond ASCII are allowed, as the protocol admits IRIs (RFC 3987).
_FORBIDDEN = re.compile(r'[\s\x00-\x1f\x7f-\x9f<>"\\^`{|}]|%(?![0-9A-Fa-f]{2})')
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:(?![0-9]+(?:/|$))")  # Not `host:port`.

# Text that is a relative reference by RFC 3986, but that nobody meant as a path.
_NO_PATH = r"""(?ix)
      www\d?\. | localhost\b | \d+(\.\d+){3}                                  # a host
    | ([\w-]+\.)+ (?!(php|html?|aspx?|jsp|cgi|cfm)/) [a-z]{2,} /
    | ([\w-]+\.)+ (com|org|net|edu|gov|info|biz|io|dev|app|(?!md|js)[a-z]{2}) ([?#]|$)
    | https?\W | ///                                                          # a broken scheme
    | (none|null|nil|undefined|false|true|nan|n/a|array)(/|$) | .*[{}]        # a template's slip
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
    found = _URL.match(text)
    if not found or len(text) >= _PROTOCOL_LENGTH or _FORBIDDEN.search(text):
        return False
    return not found[3] or int(found[3]) <= _MAX_PORT


def in_scope(loc: str, scope: str) -> bool:
    """Whether `loc` lies under `scope`: a directory, or a file that stands for its directory."""
    url, area = split_url(loc), split_url(scope)
    if url is None or area is None or url[:3] != area[:3]:
        return False
    parent, _, last = area.path.rpartition("/")
    directory = parent if "." in last or not last else area.path
    path = _without_dot_segments(re.sub("%2[eE]", ".", url.path))
    return path.startswith(directory + "/") or path == area.path


def has_scheme(text: str) -> bool:
    return bool(_SCHEME.match(text))


def resolve(reference: str, base: str | None) -> str | None:
    """The URL that a relative reference means, or None where that would be a guess.

    `urljoin` will not do: it drops an empty query, and tabs and doubled slashes in a path.
    """
    if has_scheme(reference):
        return reference
    found = _URL.match(base or "")
    if not found or re.match(_NO_PATH, reference):
        return None
    if reference.startswith("//"):
        return f"{found[1]}:{reference}"
    if reference.partition("/")[0].lower() == found[2].lower():
        return None
    origin, base_path = found.string[: found.start(4)], found[4] or "/"
    path = re.split("[?#]", reference, maxsplit=1)[0]
    rest = reference[len(path) :]
    if not path.startswith("/"):
        path = base_path[: base_path.rindex("/") + 1] + path if path else base_path
    return origin + _without_dot_segments(path) + rest


def rebased(base: str | None, attributes: dict[str, str]) -> str | None:
    """The base URL inside an element, which `xml:base` may have changed."""
    written = attributes.get("xml:base")
    return resolve(written, base) if written else base


def _without_dot_segments(path: str) -> str:
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


class LocReader:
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
        """`position` and `end` are those of the entry."""
        loc = written
        if len(written) <= self._max_length and not has_scheme(written):
            loc = resolve(written, base) or written
            if loc == written:
                message = f"{quote(written)} is not an absolute URL, and was kept as written"
                self._reporter.repair("loc-not-absolute", message, position)
            elif not may_be_relative:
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
