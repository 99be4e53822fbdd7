import random

import pytest

from sitecomb.content.media import is_text


@pytest.mark.parametrize(
    "content_type",
    ["Text/HTML; charset=x", "application/xhtml+xml", "text/plain", "text/markdown", "", "*/*"],
)
def test_these_may_be_pages(content_type):
    assert is_text(content_type)


@pytest.mark.parametrize(
    "content_type", ["application/pdf", "image/svg+xml", "text/css", "text/xml"]
)
def test_these_are_not(content_type):
    assert not is_text(content_type)


@pytest.mark.parametrize(
    ("content_type", "head", "expected"),
    [
        ("text/html", b"%PDF-1.7\n", False),
        ("text/html", b"\x89PNG\r\n\x1a\n", False),
        ("text/html", random.Random(1).randbytes(600), False),
        ("text/html", b"Just words\0", True),
        ("text/html", b"", True),
        ("text/html", "<p>é</p><p>wide</p>".encode("utf-16"), True),
        ("", b"\n <!DOCTYPE html><p>a", True),
        ("", b"Just words", True),
        ("", b"<?xml version='1.0'?><urlset>", False),
        ("application/octet-stream", b"<html>", True),
        ("application/octet-stream", b"some,other,file", False),
        ("application/json", b"<html>", False),
    ],
)
def test_the_first_bytes_settle_it(content_type, head, expected):
    assert is_text(content_type, head) is expected
