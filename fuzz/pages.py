"""Fuzz the HTML conversion: `python fuzz/pages.py`.

Any bytes give a result or an ExtractError, in each format, with each filter and with data columns.
The result can be written as UTF-8 and holds no NUL, which PostgreSQL refuses.
"""

import itertools
import zlib

import atheris
import harness
import msgspec

with atheris.instrument_imports(include=["sitecomb"]):
    import sitecomb.content.data
    import sitecomb.content.filters  # noqa: F401 - loaded on first use, too late to be instrumented
    from sitecomb import extract
    from sitecomb.content.document import parse_document
    from sitecomb.content.html.parse_guard import check_tags
    from sitecomb.core.errors import ExtractError
    from sitecomb.options.content import ContentOptions

URL = "https://example.com/shop/tea"
DATA = {
    "price": "schema:Product.offers.price",
    "author": "schema:Article.author",
    "sku": "css:.sku",
    "link": "css:a@href",
}
CHOICES = [
    {"format": name, **content_filter, **extent}
    for name, content_filter, extent in itertools.product(
        ("markdown", "text", "html"),
        ({}, {"content_filter": "prune"}, {"content_filter": "bm25", "query": "green tea 茶"}),
        (
            {"data": DATA},
            {"main_content": False},
            {"select": "main, td", "drop": "b", "links": False},
        ),
    )
]
TYPES = ("text/html", "", "application/xhtml+xml", "text/markdown", "text/html; charset=gbk")
PAGES = [
    "<html lang=de><title>Tea</title><base href=/a/><meta name=author content=A><link rel=canonical"
    " href=b><meta http-equiv=refresh content='0;url=c'><nav><a href=//e.com:80/>Home</a></nav>"
    "<main><h1>Green tea <a href=#t>¶</a></h1><p>It is <b>green <i>tea</i></b>, 10<sup>6</sup>."
    "<br><img src=a.png alt=A></main><footer>©</footer>",
    "<table><caption>C<thead><tr><th colspan=2>A<tbody><tr><td rowspan=2>a|b<td><ul><li>c</table>",
    "<ol start=3><li value=7>a<blockquote>b<dl><dt>c<dd><input type=checkbox disabled>d</ol><hr>",
    "<div class=highlight-python><pre><code class=language-c><span class=line>```</span>\n</pre>",
    "<math display=block><mfrac><mi>a</mi><msqrt><mn>2</mn></msqrt></mfrac></math>"
    "<span class=katex><annotation encoding=application/x-tex>x</annotation></span>",
    '<script type=application/ld+json>{"@graph":[{"@type":"Product","@id":"#p","offers":[{"price":'
    '"1.234,50"}]},{"@type":"Article","author":{"@id":"#p"},"articleBody":"Tea","datePublished":'
    '"2026-05-12"}]}</script><i class=sku>7</i>',
    "<div itemscope itemtype=https://schema.org/Product itemref=o></div><p id=o itemprop=offers"
    " itemscope><meta itemprop=price content=9.5><p typeof=Article><a property=author href=a>A",
    "<div role=tablist><a role=tab id=t aria-controls=p>A</a></div><div role=tabpanel id=p hidden>"
    "茶</div><details><summary>S</summary>D</details><noscript>N</noscript><p class=note>Note",
    '<?xml version="1.0" encoding="koi8-r"?><html><script/><p><![CDATA[1 < 2]]></p></html>',
    "---\ntitle: T\n---\n# Tea\n\n- green\n\n```\ncode\n```\n\n| a |\n|---|\n[b](c)\n",
]
TAGS = """a b blockquote button code dd div dl em form frameset h1 h2 header li main math mroot
    mover msub mtable noscript ol p pre script select span svg table td template th title tr ul"""
WORDS = (
    " ".join(f"<{tag}> </{tag}> <{tag}␣" for tag in TAGS.split())
    + r"""
    ␣href= ␣src= ␣srcset= ␣class= ␣hidden ␣colspan= ␣rowspan= ␣start= ␣role= ␣lang= ␣itemprop=
    ␣itemscope ␣content= ␣style=display:none <meta␣charset= utf-16 shift_jis <br> <!-- --> &#0;
    &#xD800; &nbsp; \ud800 \u0000 "@type": "@id": "@value": null [[ ]] 1e999 NaN http://[ :99999
    xn-- %00 ² ٣ İ 茶 🎉 ** ``` $$
"""
)


def check(data: bytes) -> None:
    number = zlib.crc32(data)
    options, content_type = CHOICES[number % len(CHOICES)], TYPES[number // 32 % len(TYPES)]
    try:
        check_tags(b"<br>" * 20_000 * (number % 100 == 0) + data)  # Only a long page is scanned.
        results = [
            extract(data.decode(errors="surrogateescape"), **options),
            parse_document(data, URL, ContentOptions(**options), content_type=content_type),
        ]
    except ExtractError:
        return
    assert rb"\u0000" not in msgspec.json.encode(results).replace(rb"\\", b""), "NUL in the result"


if __name__ == "__main__":
    harness.run("pages", check, [page.encode() for page in PAGES], WORDS)
