"""URLs: their parts, the key that finds duplicates, and their form on the wire."""

import functools
import hashlib
import re
import string
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import yarl

_PORTS = {"http": 80, "https": 443}
_PARTS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://[^/?#\\]*)([^#]*)")
_PLAIN_ORIGIN = re.compile(r"(https?)://([a-z0-9.-]+)")
_OWN_KEY = re.compile(r"https?://[a-z0-9.-]+(?::(?!80/|443/)[1-9]\d*)?/[\w./~?=&+,:;@-]*", re.ASCII)
_PLAIN_TARGET = re.compile(r"[\w./~?=&+,:;@-]*", re.ASCII)
_HOST = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|[\da-f:.]+", re.ASCII)
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_LEGAL = "%/?:@!$&'()*+,;=[]"

_ROUTE = re.compile(r"[^#]*(#(?:!/?|/))([^?#]*)(?:\?([^#]*))?")
# docsify's anchors are words from a heading. In `#/item?id=7`, a number or a code picks a page.
_ANCHOR = re.compile(r"id=(?![A-Z-]*\d+$|[\dA-Fa-f-]{20,}$)")
_SESSION_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[A-Z]\([\w-]{20,}\))+\)(?=/)", re.I
)
_TRACKING_PARAMETER = re.compile(
    r"""(?:
        (?:utm|mtm|hsa)_\w+ | pk_(?:campaign|kwd|keyword|source|medium|content|cid|vid)
        | (?:g|d|fb|y|ys|tt|tw)clid | msclkid | [gw]braid | gclsrc | gad_(?:source|campaignid)
        | _ga | _gl | srsltid | igshid | mibextid | li_fat_id | epik | irclickid | s_kwcid | ef_id
        | mc_[ce]id | mkt_tok | _hs(?:enc|mi) | __hs(?:tc|sc|fp) | hsctatracking | _kx | _openstat
        | vero_(?:id|conv) | oly_(?:anon|enc)_id | wt[._]mc(?:_id)? | xtor | at_(?:medium|campaign)
        | jsessionid | phpsessid | aspsessionid\w* | cfid | cftoken | oscsid | zenid | force_sid
    )(?:=|$)
    # These names also pick pages, such as a session of a conference. So the value must be a token.
    | (?:sid|sess(?:ion)?(?:[_-]?id)?)=(?=\d*[a-z])(?=[a-z]*\d)[a-z\d]{16,}$
    | s=[\da-f]{32}$
    """,
    re.I | re.X,
)


class Origin(NamedTuple):
    """The scheme, host and port of a URL, in the form in which they are compared."""

    scheme: str
    host: str
    """In lower case and ASCII, without the brackets of an IPv6 address."""
    port: int | None
    """None for the scheme's default."""

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"

    @property
    def site(self) -> str:
        """The name that this origin shares with its `www.` twin, on either scheme."""
        return self.authority.removeprefix("www.")


def split(url: str) -> tuple[Origin | None, str]:
    """The origin (None unless it is a well-formed http or https one), and the path and query."""
    parts = _PARTS.match(url)
    if parts is None:
        return None, ""
    target = parts[2]
    return _read_origin(parts[1]), target if target.startswith("/") else "/" + target


def origin_of(url: str) -> Origin | None:
    return split(url)[0]


def is_host_name(host: str) -> bool:
    """Stricter than `split`, for what a person typed."""
    return bool(_HOST.fullmatch(host))


def path_of(url: str) -> str:
    return split(url)[1].partition("?")[0]


@functools.lru_cache(maxsize=1024)
def _read_origin(prefix: str) -> Origin | None:
    if plain := _PLAIN_ORIGIN.fullmatch(prefix):
        return Origin(plain[1], plain[2], None)
    try:
        parts = urlsplit(prefix)
        if parts.scheme not in _PORTS or not parts.hostname or re.search(r"\s", parts.hostname):
            return None
        host = yarl.URL.build(host=parts.hostname).raw_host or ""
        return Origin(
            parts.scheme, host, None if parts.port == _PORTS[parts.scheme] else parts.port
        )
    except ValueError:
        return None


def escape(target: str) -> str:
    """Percent-encode only what cannot be sent as it is."""
    try:
        # Header bytes that are not UTF-8 arrive as surrogates, and go back as they came.
        return quote(target, safe=_LEGAL, errors="surrogateescape")
    except UnicodeEncodeError:
        return quote(target, safe=_LEGAL, errors="surrogatepass")


def normalize_escapes(target: str) -> str:
    """One spelling for paths that differ only in needless percent-encoding (RFC 3986, 6.2.2)."""

    def even(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if character in _UNRESERVED else match[0].upper()

    return target if _PLAIN_TARGET.fullmatch(target) else _ESCAPE.sub(even, escape(target))


def url_key(url: str) -> str:
    """The same text for URLs that name the same page. It is never fetched or reported."""
    if _OWN_KEY.fullmatch(url):
        return url
    origin, target = split(url)
    if origin is None:
        return url
    key = f"{origin}{normalize_escapes(target)}"
    return (
        f"{key}#{normalize_escapes(route[1:])}" if "#" in url and (route := route_of(url)) else key
    )


def route_of(url: str) -> str:
    """The fragment, if it has the form by which a script picks a page: `#/guide` or `#!guide`.

    It comes without an anchor, which docsify writes as `?id=`. `#/` alone is no route.
    """
    if (found := _ROUTE.match(url)) is None:
        return ""
    mark, path, query = found.groups("")
    kept = [
        pair
        for pair in query.split("&")
        if pair and not (_ANCHOR.match(pair) or _TRACKING_PARAMETER.match(pair))
    ]
    return f"{mark}{path}?{'&'.join(kept)}" if kept else path and mark + path


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def without_tracking(url: str) -> str:
    """Without tracking and session parameters. For comparing only: the site may not serve it."""
    if "=" not in url and "/(" not in url:
        return url
    address, mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    pairs = query.split("&")
    kept = [pair for pair in pairs if not _TRACKING_PARAMETER.match(pair)]
    if len(kept) < len(pairs):
        address = f"{path}?{rest}" if (rest := "&".join(filter(None, kept))) else path
    return _SESSION_IN_PATH.sub("", path) + address[len(path) :] + mark + fragment


def url_digest(url: str) -> bytes:
    """`url_key` at a fixed length, for SQL indexes."""
    return hashlib.blake2b(url_key(url).encode(errors="replace"), digest_size=16).digest()


def without_credentials(url: str) -> str:
    if "@" not in url:
        return url
    return re.sub(r"^((?:[A-Za-z][\w+.-]*://)?)[^/?#]*@", r"\1", url)
