"""The faults in a sitemap's first lines, which our parser forgives and search engines do not."""

import re
from collections.abc import Iterator

from sitecomb.auditor.fields import Fault
from sitecomb.auditor.wording import quoted
from sitecomb.discovery.observer import OPENING_BYTES
from sitecomb.sitemap.charsets import Decoder
from sitecomb.sitemap.elements import read_attributes
from sitecomb.sitemap.reporting import Reporter
from sitecomb.sitemap.sources import ByteSource, Gunzip
from sitecomb.sitemap.xml import namespaces

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"

_EXTENSIONS = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARATION = re.compile(r"\ufeff?([\s\ufeff]*)<\?xml(\s[^<>]*)\?>")
_ROOT = re.compile(r"<(?:([\w.-]+):)?(urlset|sitemapindex)(\s[^<>]*?)?/?>")
_UTF8 = ("utf-8", "utf8", "us-ascii", "ascii")


def faults_of_opening(opening: bytes) -> Iterator[Fault]:
    data, text = _read(opening)
    # UTF-16 and UTF-32 pad the first character with zeros, after any byte order mark.
    flaws = _flaws_of_declaration(text, is_wide=b"\0" in data[:4])
    for message in (*flaws, *_flaws_of_root(_COMMENT.sub("", text))):
        yield Fault("damaged-sitemap", message, message)


def _flaws_of_declaration(text: str, *, is_wide: bool) -> Iterator[str]:
    encoding = "UTF-16" if is_wide else "UTF-8"
    if found := _DECLARATION.match(text):
        if found[1]:
            yield f"{quoted(found[1])} comes before the XML declaration, which must be first"
        encoding = read_attributes(found[2]).get("encoding", encoding)
    if encoding.lower() not in _UTF8:
        yield f"its encoding is {quoted(encoding)}, and must be UTF-8"


def _flaws_of_root(text: str) -> Iterator[str]:
    """The parser itself reports an undeclared prefix, and a root in a wholly strange namespace."""
    if not (root := _ROOT.search(text)):
        return
    uris = namespaces.declared(read_attributes(root[3] or ""))
    uri = uris.get(root[1] or "")
    if not uri and not root[1]:
        yield f'<{root[2]}> has no namespace; give it xmlns="{NAMESPACE}"'
    elif uri and uri != NAMESPACE and namespaces.identify(uri) == namespaces.NATIVE:
        yield f"its namespace is {quoted(uri)}, and must be {NAMESPACE}"
    for prefix, uri in uris.items():
        right = _EXTENSIONS.get(namespaces.identify(uri)) or _EXTENSIONS.get(prefix)
        # Templates declare more than they use, and that does no harm.
        if right and uri != right and f"<{prefix}:" in text:
            yield f"xmlns:{prefix} is {quoted(uri)}, and must be {right}"


def _read(opening: bytes) -> tuple[bytes, str]:
    """Its bytes without gzip, and its text."""
    packed, plain, reporter = (
        ByteSource(),
        ByteSource(),
        Reporter(None, lambda problem: None, strict=False),
    )
    packed.put(opening, last=True)
    data = b"".join(iter(Gunzip(packed, OPENING_BYTES, reporter).read, b""))
    plain.put(data, last=True)
    return data, "".join(iter(Decoder(plain, plain, reporter).read, ""))
