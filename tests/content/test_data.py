import dataclasses
import json

import pytest

from sitecomb import extract
from sitecomb.content.document import parse_document
from sitecomb.core.errors import OptionsError
from sitecomb.options.content import ContentOptions

URL = "https://e.com/mug"
PRICE = "schema:Product.offers.price"


def script(*blocks):
    texts = (block if isinstance(block, str) else json.dumps(block) for block in blocks)
    return "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)


def product(price=None, **properties):
    return {"@type": "Product", **({"offers": {"price": price}} if price else {}), **properties}


def tile(name, price):
    return f"""<div itemscope itemtype=https://schema.org/Product><b itemprop=name>{name}</b>
    <p itemprop=offers itemscope><span itemprop=price>{price}</span></div>"""


def value(html, spec=PRICE, name="price", url=URL):
    [found] = extract(html, url, data={name: spec}).data.values()
    return found


@pytest.mark.parametrize(
    "block",
    [
        product("9.50"),
        [{"@type": "WebSite"}, product(9.5)],
        {"@graph": [product(offers={"@id": "#o"}), {"@id": "#o", "price": "9.50"}]},
        {"@type": "WebPage", "mainEntity": product({"@value": "9.50"})},
        {"@type": ["Thing", "http://schema.org/Product"], "schema:Offers": {"price": "$9.50"}},
        product(offers=[None, {"price": ""}, [{"price": 9.5}], {"price": 3}]),
        product(offers=[{"price": 3, "url": "/mug?small"}, {"price": 9.5, "url": "/mug"}]),
        product(offers={"@type": "AggregateOffer", "lowPrice": 9.5, "highPrice": 20}),
        product(offers={"@type": "AggregateOffer", "offers": [{"price": 9.5}]}),
        product(
            offers={"priceSpecification": [{"price": 20, "priceType": "ListPrice"}, {"price": 9.5}]}
        ),
        {"@type": "ProductGroup", "hasVariant": [product(9.5), product(3)]},
        [product(3, name="Cup", url="/cup"), product(9.5, name="Mug", url="/mug/")],
        [product(name="Mug", sku="1"), product(3, name="Cup"), product(9.5, name="Mug - Blue")],
        '/*<![CDATA[*/ {"@type": "Product", // why\n "offers": {"price": 9.5,},}; /*]]>*/',
        '<!-- {"@type": "WebSite"} {"@type": "Product", "a": "\\\'", "offers": {"price": 9.5}} -->',
        json.dumps(product(9.5)).replace('"', "&quot;"),
    ],
)
def test_a_price_is_found_wherever_json_ld_puts_it(block):
    assert value(script("{broken", block)) == 9.5


@pytest.mark.parametrize(
    "html",
    [
        tile("Mug", "9,50 €"),
        "<h1>Mug</h1>" + tile("Cup", 3) + tile("Mug", 9.5) + tile("Jug", 4),
        script(product(name="Mug")) + tile("Cup", 3) + tile("Mug", 9.5),
        "<p itemscope itemtype=Product><link itemprop=url href=/mug></p>"
        + script(product(9.5, name="Mug")),
        "<p itemprop=offers itemscope><span itemprop=price content=9.50>Nine fifty</span>",
    ],
)
def test_a_price_is_found_in_microdata(html):
    assert value(html) == 9.5


@pytest.mark.parametrize(
    "html",
    [
        script(product(name="Mug", isRelatedTo=product(3))),
        script(product(name="Mug"), product(3, name="Cup")),
        script({"@type": "ItemList", "itemListElement": [{"item": product(3)}]}),
        "<h1>Kitchen</h1>" + tile("Cup", 3) + tile("Mug", 4) + tile("Jug", 5),
        script(product(**{"@id": "#a", "isVariantOf": {"@id": "#a"}, "hasVariant": {"@id": "#a"}})),
    ],
)
def test_no_price_is_borrowed_from_another_product(html):
    assert value(html) is None


def test_the_variant_at_the_url_fills_every_column():
    variants = [product(n, sku=f"0{n}", url=f"/mug?v={n}") for n in (1, 2)]
    html = script({"@type": "ProductGroup", "brand": "B", "sku": "0", "hasVariant": variants})
    data = {"price": PRICE, "sku": "schema:Product.sku", "brand": "schema:Product.brand.name"}
    assert extract(html, f"{URL}?v=2", data=data).data == {"price": 2, "sku": "02", "brand": "B"}


@pytest.mark.parametrize(
    ("path", "stated", "expected"),
    [
        ("sku", "12345", "12345"),
        ("sku", "00123", "00123"),
        ("gtin", "12345678901234567890123", "12345678901234567890123"),
        ("name", '"1984"', "1984"),
        ("name", '"A &amp; B&amp;#8217;s // {a,}"', "A & B’s // {a,}"),
        ("brand", '{"@type": "Brand", "name": "Acme"}', "Acme"),
        ("image", '[{"name": "A", "url": "a.jpg?a&copy=1"}]', "https://e.com/a.jpg?a&copy=1"),
        ("availability", '"http://schema.org/InStock"', "InStock"),
        ("reviewCount", '"1,204"', 1204),
        ("ratingValue", '"4.667"', 4.667),
        ("price", "20", 20.0),
        ("price", "1.299", 1.299),
        ("isFamilyFriendly", "false", False),
    ],
)
def test_the_property_decides_the_type(path, stated, expected):
    found = value(script(f'{{"@type": "Car", "{path}": {stated}}}'), f"schema:Product.{path}", "x")
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("language", "written", "price"),
    [
        ("", "$1,299.00", 1299),
        ("en", "1.299,00 €", 1299),
        ("", "1&nbsp;299,50 zł", 1299.5),
        ("", "CHF 1’299.–", 1299),
        ("", "₹1,29,900", 129900),
        ("", "Rs.499", 499),
        ("", "１，２９９円", 1299),
        ("", "١٢٫٥", 12.5),
        ("", "$1,299", 1299),
        ("", "$.99", 0.99),
        ("", "-$5", -5),
        ("de", "1.299 €", 1299),
        ("en", "€1,299", 1299),
        ("", "19,99 € inkl. 19% MwSt.", 19.99),
        ("", "<del>$30</del> <ins>$<b>19</b>.<b>99</b></ins>", 19.99),
        ("", "1.299", None),
        ("", "1,299 €", None),
        ("en", "1.299 €", None),
        ("en", "$10 – $20", None),
        ("en", "$1.2M", None),
        ("en", "1.2.3", None),
        ("en", "1234567890123456789", None),
        ("en", "Sold out", None),
    ],
)
def test_prices_as_shops_write_them(language, written, price):
    page = extract(f"<html lang='{language}'><p>{written}", data={"price": "css:p"})
    assert page.data == {"price": price}
    assert ("unread_data" in page.metadata) == (price is None)


def test_an_ambiguous_price_is_reported_as_written():
    page = extract("<html lang=de>" + script(product("1.299")), data={"price": PRICE, "a": "css:a"})
    assert page.data == {"price": None, "a": None}
    assert page.metadata["unread_data"] == {"price": "1.299"}


@pytest.mark.parametrize(
    ("name", "spec", "expected"),
    [
        ("sku", "css:b", "007"),
        ("salePrice", "css:b", 7.0),
        ("price_note", "css:b", "007"),
        ("price:text", "css:b", "007"),
        ("stock:integer", "css:b", 7),
        ("list", "css:ul", "one two"),
        ("link", 'css:a[title="a@b"]@href', "https://e.com/next"),
        ("photo", "css:img", "https://e.com/a.png"),
        ("colour", "css:meta[name=colour]", "red"),
        ("missing", "css:b@title", None),
    ],
)
def test_css_columns(name, spec, expected):
    html = """<meta name=colour content=red><b> </b><b>007</b><b>8</b><img src=a.png>
    <ul><li>o<i>ne</i><li>two<script>x</script></ul><a title=a@b href=next>Next</a>"""
    found = value(html, spec, name)
    assert (found, type(found)) == (expected, type(expected))


def test_deep_microdata():
    html = "<div itemscope itemtype=Product itemprop=hasVariant>" * 3000 + "<b itemprop=sku>01"
    assert value(html, "schema:Product.sku") == "01"


def test_a_text_page_has_every_column():
    options = ContentOptions(data={"price": PRICE})
    assert parse_document(b"9.50", URL, options, content_type="text/plain").data == {"price": None}


def test_options_have_one_normal_form():
    options = ContentOptions(data={"price": PRICE, "n:integer": "css:a[b=c]"}, select="p")
    assert options.data_columns == ("price", "n")
    spelt = ContentOptions(data=[f"price={PRICE}", "n:integer=css:a[b=c]"], select=["p"])
    assert repr(options) == repr(spelt) == repr(dataclasses.replace(options))


@pytest.mark.parametrize(
    "data",
    [
        *("price", "=css:p", "a=p", "a=xpath://p", "a=css:", "a=css:p[", "a=css:p@", "css:a[b=c]"),
        *("a=schema:Product", "a=schema:Product..name", "a:date=css:p"),
        ["a=css:p", "a:text=css:b"],
        {"a": None},
        {7: "css:p"},
    ],
)
def test_a_bad_column_is_refused_with_the_options(data):
    with pytest.raises(OptionsError, match=r"^data "):
        ContentOptions(data=data)
