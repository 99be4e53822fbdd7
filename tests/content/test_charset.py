import codecs

import pytest

from sitecomb import extract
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
        (b"\x93caf\xe9\x94", "", "“café”"),
        (b"\x80", "iso-8859-1", "€"),
        ("€𠀀".encode("gb18030"), "gb2312", "€𠀀"),
        ("①".encode("cp932"), "shift_jis", "①"),
        (b"a\xffb", "utf-8", "a\ufffdb"),
    ],
)
def test_decodes_in_the_whatwg_order(body, charset, ending):
    text = to_utf8(body, f"text/html; charset={charset}" if charset else "text/html").decode()
    assert text.endswith(ending)
    assert not text.startswith("\ufeff")


def test_plain_text_declares_nothing():
    body = "<meta charset=koi8-r> é".encode()
    assert to_utf8(body, "text/plain", markup=False) == body


@pytest.mark.parametrize("markup", [True, False])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет, это обычная страница на русском языке.", "cp1251"),
        ("これは日本語で書かれたページです。", "shift_jis"),
        ("Le café est très apprécié à Noël.", "cp1252"),
        ("Привет", "utf-16"),
        ("Привет", "utf-8-sig"),
    ],
)
def test_an_undeclared_charset_is_detected(text, encoding, markup):
    assert to_utf8(f"<p>{text}".encode(encoding), markup=markup).decode() == f"<p>{text}"


def test_plain_text_follows_its_header():
    assert to_utf8(RUSSIAN, "text/plain; charset=koi8-r", markup=False).decode() == "Привет"


def test_the_domain_helps_the_guess():
    body = "<p>Łódź".encode("iso-8859-2")
    assert extract(body, "https://example.pl/").content == "Łódź"
