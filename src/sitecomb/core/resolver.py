"""Resolving relative URLs as a browser does, but without re-encoding them.

`urllib.parse.urljoin` is not used: it drops empty path segments and empty queries, keeps
backslashes and dot segments that a browser would not, and takes as long as the rest of a page.
"""

import re

from sitecomb.core.errors import ExtractError

# A long <base>, or a long link around many blocks, is repeated in the output for each use.
MAX_LONG_URLS = 32 * 2**20
"""Characters in all the long URLs of a page, counted each time one is resolved."""
_LONG_URL = 500

_PADDING = "".join(map(chr, range(0x21)))
_ORDINARY = re.compile(r"(https?://[\w.-]++|(?!//))(?:/(?!\.|%2[eE])[^/\\\t\n\r]*+)++")
_REFERENCE = re.compile(r"(?:([a-zA-Z][a-zA-Z0-9+.-]*+):)?([^?#]*)(\?[^#]*)?(#.*)?", re.S)
_AUTHORITY = re.compile(r"(?:.*@)?(?:\[[\da-fA-F:.]+\]|[^\s:<>\[\]^|@]+)(?::\d{0,5})?")
_NO_LINE_BREAKS = str.maketrans("", "", "\t\n\r")
_WEB = ("http", "https")
# Other schemes that are kept as links. The rest, such as `javascript:` and `data:`, are dropped.
_KEPT_SCHEMES = frozenset({"mailto", "tel", "sms", "ftp", "ftps", "irc", "ircs", "news", "magnet"})


def resolve(reference: str, base: str) -> str | None:
    """The http(s) URL that a reference names, if it names one."""
    return Resolver(base).absolute(reference)


class Resolver:
    """Resolves the references of one page."""

    def __init__(self, url: str | None, base_href: str | None = None) -> None:
        self._scheme = self._origin = self._path = self._query = ""
        self._base_length, self._remaining = 0, MAX_LONG_URLS
        for reference in (url, base_href):
            if reference and (base := self.absolute(reference)):
                self._base_length = len(base)
                scheme, rest, self._query, _ = _split(base)
                authority, _, path = rest[2:].partition("/")
                self._scheme, self._origin, self._path = (
                    scheme,
                    f"{scheme}://{authority}",
                    f"/{path}",
                )

    def absolute(self, reference: str) -> str | None:
        """The http(s) URL that a reference names, if it names one."""
        reference = reference.strip(_PADDING)
        if (length := len(reference) + self._base_length) > _LONG_URL:
            if reference.startswith("data:"):
                return None
            if reference.startswith(("/", "http://", "https://")):  # The base's path is not used.
                length = len(reference) + len(self._origin)
            if length > _LONG_URL:
                self._count_long_url(length)
        if ordinary := _ORDINARY.fullmatch(reference):
            if ordinary[1]:
                return reference
            return self._origin + reference if self._origin else None

        scheme, path, query, fragment = _split(reference)
        path = path.replace("\\", "/")
        if (scheme or self._scheme) not in _WEB:
            return None
        if path.startswith("//") or scheme not in ("", self._scheme):
            authority, slash, path = path.lstrip("/").partition("/")
            if not _AUTHORITY.fullmatch(authority):
                return None
            origin, path = f"{scheme or self._scheme}://{authority}", slash + path
        else:
            origin = self._origin
            if not path:
                path, query = self._path, query or self._query
            elif not path.startswith("/"):
                path = self._path[: self._path.rfind("/") + 1] + path
        return origin + remove_dot_segments(path) + query + fragment

    def target(self, reference: str) -> str:
        """The URL to write for a link or an image. Empty if it has no usable target."""
        if url := self.absolute(reference):
            return url
        if reference.startswith("data:"):
            return ""
        scheme = _split(reference.strip(_PADDING))[0]
        if scheme in _KEPT_SCHEMES or not (scheme or self._origin):
            return reference.strip(_PADDING).translate(_NO_LINE_BREAKS)
        return ""

    def _count_long_url(self, length: int) -> None:
        self._remaining -= length
        if self._remaining < 0:
            raise ExtractError(f"long URLs add up to more than {MAX_LONG_URLS:,} characters")


def _split(reference: str) -> tuple[str, str, str, str]:
    if not reference.isprintable():
        reference = reference.translate(_NO_LINE_BREAKS)
    match = _REFERENCE.match(reference)
    assert match, "every part is optional"
    scheme, path, query, fragment = match.groups("")
    return scheme.lower(), path, query, fragment


def remove_dot_segments(path: str) -> str:
    """Apply the `.` and `..` segments of an absolute path, also those written with `%2e`."""
    if "/." not in path and "/%2" not in path:
        return path
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    if dots in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
