import codecs

import pytest

from sitecomb import extract
from sitecomb.content.html.charset import plain_text, to_utf8
from sitecomb.content.html.tree import parse

URL = "https://example.com/"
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
    utf8 = to_utf8(body, f"text/html; charset={charset}" if charset else "text/html")
    text = parse(utf8).root.text()
    assert text.endswith(ending)
    assert not text.startswith("\ufeff")


def test_plain_text_declares_nothing():
    body = "<meta charset=koi8-r> é".encode()
    assert plain_text(body, "text/plain", URL) == body.decode()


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
def test_an_undeclared_charset_is_detected(text, encoding):
    body = f"<p>{text}".encode(encoding)
    assert to_utf8(body).decode() == plain_text(body, "", URL) == f"<p>{text}"


@pytest.mark.parametrize(
    "opening", [b"<meta charset=utf-8>", b"<?xml version='1.0' encoding='utf-8'?>"]
)
def test_invalid_bytes_are_replaced_wherever_they_are(opening):
    page = b"<title>a\xff</title><p>b\xe2<a href='/\xff'>c</a><![CDATA[\xff]]>"
    found = extract(opening + page, URL)
    assert (found.title, found.links) == ("a\ufffd", [f"{URL}\ufffd"])
    assert found.content.startswith("b\ufffd[c]")


def test_plain_text_follows_its_header():
    assert plain_text(RUSSIAN, "text/plain; charset=koi8-r", URL) == "Привет"


def test_the_domain_helps_the_guess():
    body = "<p>Łódź".encode("iso-8859-2")
    assert extract(body, "https://example.pl/").content == "Łódź"
