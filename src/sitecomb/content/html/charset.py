"""Decoding a page's bytes."""

from codecs import BOM_UTF8

from w3lib.encoding import html_encoding, html_to_unicode


def to_utf8(
    body: bytes, content_type: str = "", url: str | None = None, *, markup: bool = True
) -> bytes:
    """Decode as a browser does, and return valid UTF-8 with no byte order mark.

    The top-level domain of `url` helps to guess a charset that is not declared. Pass
    `markup=False` for plain text and markdown, where a <meta charset> is only an example.
    """
    if not markup:
        charset = html_encoding(content_type, body.replace(b"<", b" "), url=url)
        content_type = f"text/plain; charset={charset}"
    encoding, text = html_to_unicode(content_type, body, url=url)
    is_valid_utf8 = encoding == "utf-8" and "\ufffd" not in text  # Most pages: skip encoding again.
    return body.removeprefix(BOM_UTF8) if is_valid_utf8 else text.encode()


def clean(text: str) -> str:
    """Replace what databases and UTF-8 files reject: NUL and lone surrogates."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")
