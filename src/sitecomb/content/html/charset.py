"""A page's bytes to UTF-8, in the order of the WHATWG HTML standard."""

import codecs
import re

import webencodings

PRESCAN_BYTES = 1024
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}

# What the web calls by these names is a superset of Python's codec of the same name.
_SUPERSETS = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}
# Python leaves five bytes of windows-1252 undefined; browsers read them as Latin-1.
_WINDOWS_1252 = "".join(
    bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)
)

_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s"';]+)""", re.I)
_META_OR_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|<meta[\s/]([^<>]*)", re.I | re.S)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s/]*))?""")
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


def to_utf8(body: bytes, content_type: str = "", *, markup: bool = True) -> bytes:
    """Valid UTF-8 with no byte order mark. Only `markup` can declare a charset of its own."""
    for mark, name in BYTE_ORDER_MARKS.items():
        if body.startswith(mark):
            return _transcode(body[len(mark) :], name)
    encoding = _named_in(content_type)
    if encoding is None and markup:
        encoding = _declared_in(body[:PRESCAN_BYTES])
    if encoding is None and _is_utf8(body):
        return body
    if encoding is None and markup:
        # A browser starts again when it meets a declaration that came too late for the prescan.
        encoding = _declared_in(body[: 64 * PRESCAN_BYTES])
    return _transcode(body, encoding or "windows-1252")


def clean(text: str) -> str:
    """Replace what databases and UTF-8 files refuse: NUL and lone surrogates."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True


def _transcode(body: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and _is_utf8(body):
        return body
    if encoding == "windows-1252":
        return body.decode("latin-1").translate(_WINDOWS_1252).encode()
    if encoding in _SUPERSETS:
        return body.decode(_SUPERSETS[encoding], "replace").encode()
    text: str = webencodings.lookup(encoding).codec_info.decode(body, "replace")[0]
    return text.encode()


def _lookup(label: str) -> str | None:
    try:
        encoding = webencodings.lookup(label) if label.isascii() else None
    except LookupError:  # A label that the standard knows and Python has no codec for.
        return None
    # "replacement" tells a browser to show nothing at all; a guess serves a reader better.
    return None if encoding is None or encoding.name == "replacement" else str(encoding.name)


def _named_in(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return _lookup(match[1]) if match else None


def _declared_in(head: bytes) -> str | None:
    encoding = _in_meta(head.decode("latin-1"))
    if encoding is None and (match := _XML_DECLARATION.match(head)):
        encoding = _lookup(match[1].decode())
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if encoding in ("utf-16le", "utf-16be"):
        return "utf-8"
    return "windows-1252" if encoding == "x-user-defined" else encoding


def _in_meta(head: str) -> str | None:
    for meta in _META_OR_COMMENT.findall(head):
        attributes = {name.lower(): value.strip("\"'") for name, value in _ATTRIBUTE.findall(meta)}
        encoding = _lookup(attributes.get("charset", ""))
        if encoding is None and attributes.get("http-equiv", "").lower() == "content-type":
            encoding = _named_in(attributes.get("content", ""))
        if encoding:
            return encoding
    return None
