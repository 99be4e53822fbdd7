"""Decoding a page's bytes."""

from codecs import BOM_UTF8

from w3lib.encoding import html_encoding, html_to_unicode


def to_utf8(body: bytes, content_type: str = "", url: str | None = None) -> bytes:
    """Decode HTML as a browser does. The parser replaces any bytes that are still invalid.

    The top-level domain of `url` helps to guess a charset that is not declared.
    """
    if html_encoding(content_type, body, url=url) == "utf-8":
        return body.removeprefix(BOM_UTF8)
    return html_to_unicode(content_type, body, url=url)[1].encode()


def plain_text(body: bytes, content_type: str, url: str) -> str:
    """For text and markdown, where a <meta charset> is only an example."""
    charset = html_encoding(content_type, body.replace(b"<", b" "), url=url)
    return html_to_unicode(f"text/plain; charset={charset}", body, url=url)[1]


def clean(text: str) -> str:
    """Replace what databases and UTF-8 files reject: NUL and lone surrogates."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")
