import pickle
import random

import msgspec
import pytest

from sitecomb import extract
from sitecomb.content.document import Document, parse_document
from sitecomb.core.errors import ExtractError, OptionsError
from sitecomb.options.content import ContentOptions

FORMATS = ("markdown", "text", "html")


def converted(html, content_type="text/html", **options):
    body = html if isinstance(html, bytes) else html.encode()
    return parse_document(
        body, "https://e.com/", ContentOptions(**options), content_type=content_type
    )


def page(title="T", href="/a", text="Words", nonce="1"):
    return f"""<title>{title}</title><script nonce={nonce}></script><main data-nonce={nonce}>
    <p>{text} and more <a href={href}>here</a><div class=ad>{nonce}</div></main><footer>{nonce}"""


@pytest.mark.parametrize(
    "arguments",
    [{"html": None}, {"url": "e.com"}, {"url": 7}, {"format": "pdf"}, {"links": "no"}],
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(OptionsError, match=f"^{next(iter(arguments))} must be"):
        extract(**{"html": "<p>a", **arguments})


def test_an_empty_page_gives_an_empty_result():
    assert msgspec.structs.astuple(extract(b"")) == ("", "", {}, [], {})


def test_a_string_is_not_decoded_again():
    assert extract("<meta charset=koi8-r>é").content == "é"


def test_the_fingerprint_ignores_presentation_and_boilerplate():
    others = [converted(page(), format=name) for name in FORMATS]
    others += [converted(page(), links=False), converted(page(nonce="2"))]
    assert {other.fingerprint for other in others} == {converted(page()).fingerprint}


@pytest.mark.parametrize("change", [{"title": "U"}, {"href": "/b"}, {"text": "Other"}])
def test_the_fingerprint_moves_with_the_content(change):
    before, after = (converted(html, format="text") for html in (page(), page(**change)))
    assert before.fingerprint != after.fingerprint


def test_a_conversion_crosses_a_process_boundary():
    conversion = converted(page())
    assert pickle.loads(pickle.dumps(conversion)) == conversion
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(conversion), type=Document) == conversion


@pytest.mark.parametrize("content_type", ["text/plain", "text/markdown; charset=utf-8"])
def test_text_passes_through(content_type):
    text = "# Café\n\n*a*  <b>\n"
    conversion = converted(text, content_type)
    assert (conversion.content, conversion.title, conversion.links) == (text, "Café", [])
    assert converted("<b>", content_type, format="html").content == "<pre>&lt;b&gt;</pre>"


def test_xhtml_closes_its_own_tags():
    html = """<html><head><title/><script src="a.js"/></head>
    <body><p><a href="/x"/>a<br/>b <![CDATA[1 < 2]]></p></body></html>"""
    assert converted(html, "application/xhtml+xml").content == "a  \nb 1 < 2"
    assert extract('<?xml version="1.0"?>' + html).content == "a  \nb 1 < 2"


@pytest.mark.parametrize("format", FORMATS)
def test_output_holds_no_nul_or_lone_surrogate(format):
    bad = "a\0\ud800&#0;&#xD800;"
    html = f"<title>{bad}</title><a href='/{bad}'>{bad}</a><pre>{bad}</pre><img src=a alt='{bad}'>"
    results = [
        extract(html, f"https://e.com/{bad}", format=format),
        converted(b"a\0\xed\xa0\x80", "text/plain"),
    ]
    assert b"\\u0000" not in msgspec.json.encode(results)


@pytest.mark.slow
def test_tag_soup_always_converts():
    rng = random.Random(2)
    tags = """p div ul ol li dl dt dd table tr td th thead caption pre code h2 a b br hr img math
    mfrac blockquote nav main button noscript svg select x-y sup frameset""".split()  # noqa: SIM905
    attributes = ["", "", "hidden", "href=#", "src=a", "colspan=2", "rowspan=3", "class=math"]
    attributes += ["role=tab", "role=tabpanel", "class", "style", "start=²", "class=note"]
    for _ in range(800):
        html = "".join(
            rng.choice([f"<{tag} {rng.choice(attributes)}>"] * 3 + [f"</{tag}>", "a", " "])
            for tag in rng.choices(tags, k=30)
        )
        contents = [extract(html, format=name).content for name in FORMATS]
        assert all(contents) or not contents[1], html


@pytest.mark.parametrize("start", ["<div>", "<blockquote>a", "<b>a", "<table><tr><td>", "<code>"])
def test_nesting_ten_thousand_deep(start):
    html = start * 10_000 + "bottom"
    content = extract(html).content
    assert "bottom" in content
    assert len(content) < 20 * len(html)


@pytest.mark.parametrize("format", FORMATS)
def test_every_writer_takes_lists_deeper_than_the_recursion_limit(format):
    assert extract("<ul><li>Q" * 2000, format=format).content.count("Q") == 2000


@pytest.mark.slow
def test_a_hundred_thousand_rows():
    content = extract("<table><tr><th>A<th>B" + "<tr><td>a<td><font>b" * 100_000).content
    assert content.count("\n| a | b |") == 100_000


@pytest.mark.slow
def test_ten_megabytes():
    assert extract(f"<p>{'word ' * 200}" * 10_000).content.count("word") == 2_000_000


@pytest.mark.parametrize(
    ("piece", "times", "cause"),
    [
        ("<ul><li>", 500_000, "nested too deeply"),
        ("<br>", 1_000_001, "more than 1,000,000 tags"),
        ("a" * 1024, 64 * 1024 + 1, "larger than 64 MiB"),
    ],
    ids=["depth", "tags", "bytes"],
)
def test_past_a_limit_the_cause_is_given(piece, times, cause):
    with pytest.raises(ExtractError, match=cause):
        converted(piece * times)
