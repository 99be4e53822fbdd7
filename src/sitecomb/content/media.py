"""What a response is, by its Content-Type and its first bytes."""

import codecs
import re
from typing import Literal

Media = Literal["html", "xhtml", "plain", "markdown", "pdf", "office"]
DOCUMENTS = ("pdf", "office")
"""`office` is Word, PowerPoint, OpenDocument or EPUB, as far as the first bytes can show."""

_DECLARED: dict[str, Media] = {
    "text/html": "html",
    "application/xhtml+xml": "xhtml",
    "text/plain": "plain",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
}
# What servers send when they do not know.
_GENERIC = frozenset(
    {"", "*/*", "application/octet-stream", "binary/octet-stream"}
    | {"application/unknown", "unknown/unknown"}
)

SNIFFED_BYTES = 1024
ZIP = b"PK\x03\x04"
_DOCUMENT_TYPE = re.compile(
    r"application/(?:(?:x-)?pdf|msword|epub|vnd\.(?:ms-powerpoint|oasis\.opendocument"
    r"|openxmlformats-officedocument\.(?:word|presentation)))"
)
_OTHER_TYPE = re.compile(r"android|excel|java|msi|outlook|spreadsheetml|visio")
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
# An archive is known by its first file, so that other archives need not be downloaded.
_OFFICE = re.compile(
    rb"\{\\rtf|\xd0\xcf\x11\xe0|PK\x03\x04.{26}(?:mimetypeapplication/(?:epub|vnd\.oasis)"
    rb"|mimetype(?!application)|\[Content_Types\]|_rels/|docProps/|word/|ppt/|customXml/"
    rb"|META-INF/|OEBPS/|OPS/|EPUB/|(?:content|meta|styles)\.xml|Configurations2/)",
    re.S,
)
_SIGNATURE = re.compile(
    rb"%!PS|\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF....(?:WEBP|WAVE|AVI)"
    rb"|PK\x03\x04|\x1f\x8b|\xd0\xcf\x11\xe0|\x00...ftyp|OggS\x00|ID3[\x02-\x04]|wOF[F2]",
    re.S,
)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_HTML_DOCUMENT = re.compile(rb"<(?:!doctype\s+html|html)[\s>]", re.I)
_HTML_START = re.compile(
    rb"\s*<(?:!--|(?:head|body|meta|link|title|script|style|main|article|section|div|table"
    rb"|h[1-6]|p|a|b|br|ul|font|center|iframe|frameset)[\s>/])",
    re.I,
)


def is_text(content_type: str, head: bytes | None = None) -> bool:
    """Whether a response is HTML or text. With no `head`, whether it may be."""
    if head is None:
        essence = _essence(content_type)
        return essence in _DECLARED or essence in _GENERIC
    return media_of(content_type, head) not in (None, *DOCUMENTS)


def claims_document(content_type: str) -> bool:
    return bool(_DOCUMENT_TYPE.match(_essence(content_type)))


def media_of(content_type: str, body: bytes) -> Media | None:
    """How to read a body, or None when it is no page."""
    essence, head = _essence(content_type), body[:SNIFFED_BYTES]
    # A script that sends a PDF may print a warning first, which readers skip.
    if _PDF.match(head) or (b"%PDF-" in head and claims_document(essence)):
        return "pdf"
    if _OFFICE.match(head) or (head.startswith(ZIP) and claims_document(essence)):
        return None if _OTHER_TYPE.search(essence) else "office"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "replace").encode()
    elif "utf-16" in content_type.lower():
        head = head.replace(b"\0", b"")
    head = head.removeprefix(codecs.BOM_UTF8)

    if _SIGNATURE.match(head):
        return None
    is_html = _HTML_DOCUMENT.search(head) or _HTML_START.match(head)
    # Real pages hold the odd control byte; one byte in ten of compressed data is one.
    if not is_html and len(_BINARY_BYTE.findall(head)) > 2 + len(head) // 50:
        return None
    if essence not in _GENERIC:
        return _DECLARED.get(essence)
    if is_html:
        return "html"
    is_data = head.lstrip().startswith((b"<?xml", b"<svg", b"{", b"[{"))
    return None if is_data or essence.endswith("octet-stream") else "plain"


def _essence(content_type: str) -> str:
    # A header that was sent twice arrives joined by a comma.
    return content_type.partition(";")[0].partition(",")[0].strip().lower()
