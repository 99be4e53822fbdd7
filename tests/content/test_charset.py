import codecs

import pytest

from sitecomb.content.html.charset import to_utf8

RUSSIAN = "Привет".encode("koi8-r")


@pytest.mark.parametrize(
    ("body", "charset", "ending"),
    [
        (codecs.BOM_UTF8 + "é".encode(), "koi8-r", "é"),
        (codecs.BOM_UTF16_BE + "é".encode("utf-16-be"), "utf-8", "é"),
        (b"<meta charset=utf-8>" + RUSSIAN, '"KOI8-R"', "Привет"),
        (b"<meta charset='koi8-r'/>" + RUSSIAN, "nonsense", "Привет"),
        (
            b"<META CONTENT='text/html; charset=koi8-r' HTTP-EQUIV=Content-Type>" + RUSSIAN,
            "",
            "Привет",
        ),
        (b"<!-- <meta charset=utf-8> --><meta charset=koi8-r>" + RUSSIAN, "", "Привет"),
        (b"<?xml version='1.0' encoding='koi8-r'?>" + RUSSIAN, "", "Привет"),
        (b" " * 2000 + b"<meta charset=koi8-r>" + RUSSIAN, "", "Привет"),
        ("<meta name=description content='charset=koi8-r'>é".encode(), "", "é"),
        ("<meta charset=utf-16>é".encode(), "", "é"),
        (b"<meta charset=x-user-defined>\x80", "", "€"),
        ("é".encode(), "", "é"),
        (b"\x93\xe9\x81", "", "“é\x81"),
        (b"\x80", "iso-8859-1", "€"),
        ("€𠀀".encode("gb18030"), "gb2312", "€𠀀"),
        ("①".encode("cp932"), "shift_jis", "①"),
        (b"a\xffb", "utf-8", "a\ufffdb"),
        (b"abc", "iso-2022-kr", "abc"),
    ],
)
def test_decodes_in_the_whatwg_order(body, charset, ending):
    text = to_utf8(body, f"text/html; charset={charset}" if charset else "text/html").decode()
    assert text.endswith(ending)
    assert not text.startswith("\ufeff")


def test_plain_text_declares_nothing():
    body = "<meta charset=koi8-r> é".encode()
    assert to_utf8(body, "text/plain", markup=False) == body
