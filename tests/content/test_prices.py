import json

import pytest

from sitecomb import extract

URL = "https://e.com/p/b"


def selected(html, selector=".price", name="price", language="en"):
    page = extract(f"<html lang={language}><main>{html}</main>", data={name: f"css:{selector}"})
    [value] = page.data.values()
    return value


def stated(item, path="Product.offers.price", url=URL):
    html = item if isinstance(item, str) else json_ld({"@type": "Product", **item})
    return extract(html, url, data={"value": f"schema:{path}"}).data["value"]


def json_ld(block):
    return f"<script type=application/ld+json>{json.dumps(block)}</script>"


@pytest.mark.parametrize(
    ("written", "price"),
    [
        ("3 packets for only $14.85", 14.85),
        ("2 for £5", 5),
        ("Pack of 12: 14,85 €", 14.85),
        ("500 g 4,99 €", 4.99),
        ("14,85 € 3 Stück", 14.85),
        ("3 $14.85", 14.85),
        ("24 ct $5.99", 5.99),
        ("1080p webcam £99", 99),
        ("USD 18.00 for 2 people", 18),
        ("$18 (20% off)", 18),
        ("19,99 € inkl. 19% MwSt.", 19.99),
        ("$19<sup>1</sup>", 19),
        ("-$5.00", -5),
        ("$0.00", 0),
        ("3 for 14.85", None),
        ("$10 - 20", None),
        ("10–20 €", None),
        ("$10 $20", None),
        ("20 € 0,75 l", None),
        ("2 homes at $1.2 million", None),
        ("$<b>3</b><b>4</b>", None),
    ],
)
def test_the_number_with_the_currency_is_the_price(written, price):
    assert selected(f"<p class=price>{written}") == price


@pytest.mark.parametrize(
    ("written", "price"),
    [
        ("<i>$</i><span class=price__dollars>34</span><span class=price__cents>50</span>", 34.5),
        ("$34<sup>50</sup>", 34.5),
        ("<sup>$</sup>34<sup>50</sup> each", 34.5),
        ("<span>$34</span><span>50</span>", 34.5),
        ("<div>$</div> <div>34</div> <div class=fraction>50</div>", 34.5),
        ("<b>$34</b> <b>.</b> <b>50</b>", 34.5),
        ("<div>34,</div><div>50 €</div>", 34.5),
        ("$1,299<sup>99</sup>", 1299.99),
        ("1.299<sup>99</sup> €", 1299.99),
        ("1 299<sup>,99</sup> zł", 1299.99),
        ("19€99", 19.99),
        ("19<sup>€99</sup>", 19.99),
        ("12 руб. 50 коп.", 12.5),
        (
            "<i>$34.50</i><i>$<b>34<b>.</b></b><b class=a-price-fraction>50</b></i>",
            34.5,
        ),
        ("$34.50<sup>12</sup>", 34.5),
        ("<div>$34</div><div><b>12</b> reviews</div>", 34),
        ("85¢", 0.85),
        ("85<sup>¢</sup>", 0.85),
        ("85c", 0.85),
        ("99p", 0.99),
        ("5 cents", 0.05),
        ("32,5 ct/kWh", 0.325),
        ("2 for 85¢", 0.85),
        ("99p, was £1.20", 0.99),
        ("£1.50p", 1.5),
        ("$0.85¢", 0.85),
        ("0.85¢", None),
    ],
)
def test_cents_are_cents(written, price):
    assert selected(f"<div class=price>{written}</div>") == price


OTHER_SUMS = [
    "<del>{}</del>",
    "<s><b>{}</b></s>",
    "<span style='text-decoration: line-through'>{}</span>",
    "<span class='text-sm line-through'>{}</span>",
    "<style>p{{margin:0}} .x7{{text-decoration:line-through}}</style><span class=x7>{}</span>",
    "<span class=old-price>{}</span>",
    "<span class=compareAtPrice>{}</span>",
    "<span class=price__shipping>{}</span>",
    "<span>Was {}</span>",
    "<span>RRP: {}</span>",
    "<span>UVP {}</span>",
    "<span>List price {}</span>",
    "<span>You save {}</span>",
    "<span>{} off</span>",
    "<div>Delivery: {}</div>",
    "<div>+ {} shipping</div>",
    "<div>zzgl. {} Versand</div>",
    "<div>Free delivery on orders over {}</div>",
    "<div>or 4 interest-free payments of {}</div>",
    "<div>12x de {}</div>",
    "<div>3 Raten à {}</div>",
    "<div>From {}/mo with Affirm</div>",
    "<div>{} a month for 24 months</div>",
    "<table><tr><th>Shipping</th><td>{}</td></table>",
]


@pytest.mark.parametrize("other", OTHER_SUMS)
@pytest.mark.parametrize("selector", [".price", ".amount"])
def test_another_sum_is_never_the_price(other, selector):
    other, price = other.format("<b class=amount>$20.00</b>"), "<b class=amount>$18.00</b>"
    assert selected(f"<div class=price>{other} {price}</div>", selector) == 18
    assert selected(f"<div class=price>{price} {other}</div>", selector) == 18
    teaser = "<a href=/b><p class=price><b class=amount>$7.25</b></p></a>"
    assert selected(f"<div class=price>{other}</div>{teaser}", selector) is None


@pytest.mark.parametrize(
    "other", ["Regular price {}", "<i class=price--regular>{}</i>", "({}/kg)", "{} per month"]
)
@pytest.mark.parametrize("selector", [".price", ".amount"])
def test_a_regular_or_unit_price_counts_only_if_it_is_alone(other, selector):
    other, price = other.format("<b class=amount>$20.00</b>"), "<b class=amount>$18.00</b>"
    assert selected(f"<div class=price><p>{other}<p>{price}</div>", selector) == 18
    assert selected(f"<div class=price>{other}</div>", selector) == 20


@pytest.mark.parametrize(
    "html",
    [
        "<p class=price>Was $20, now $18",
        "<p class=price>Was <s>$20</s> $18",
        "<p class=price>de R$ 20,00 por R$ 18,00",
        "<p class=price>18,00 € inkl. MwSt. zzgl. Versand",
        "<p class=price>Free shipping $18",
        "<p class=price>$18 <a>Shipping</a> calculated at checkout",
        "<p class=price><i>$4.90 shipping</i><i>$18</i>",
        "<p class='price price--has-compare'>$18",
        "<p class='price price--compare'><s>$20</s> $18",
        "<p class='price hover:line-through'>$18",
        "<div class='product shipping-taxable'><h1>Hoe</h1><p class=price>$18</p></div>",
        "<p>Fast delivery</p><p class=price>$18</p>",
        "<ul class=price-list><li class=price>$18</ul>",
    ],
)
def test_a_word_nearby_does_not_hide_the_price(html):
    assert selected(html) == 18


@pytest.mark.parametrize(
    ("name", "selector", "value"),
    [
        ("old_price", ".amount", 20),
        ("was:number", ".amount", 20),
        ("price", "del .amount", 20),
        ("shipping_cost", "p + p", 0.85),
        ("fee", "p + p", 0.85),
        ("price", ".amount@data-value", 18),
        ("price:text", ".amount", "$20"),
        ("weight:number", "p + p", 85),
    ],
)
def test_a_column_may_ask_for_another_sum(name, selector, value):
    html = """<p><del><b class=amount data-value=20>$20</b></del>
    <b class=amount data-value=18>$18</b><p>Delivery: 85c"""
    assert selected(html, selector, name) == value


def test_a_sum_that_was_passed_over_is_reported():
    page = extract("<p class=price>RRP $20", data={"price": "css:.price"})
    assert (page.data, page.metadata["unread_data"]) == ({"price": None}, {"price": "RRP $20"})


@pytest.mark.parametrize(
    "other",
    [
        {"@type": "DeliveryChargeSpecification"},
        {"@type": "https://schema.org/PaymentChargeSpecification"},
        {"priceType": "https://schema.org/StrikethroughPrice"},
        {"priceType": {"@id": "https://schema.org/ListPrice"}},
        {"priceType": {"@type": "PriceTypeEnumeration", "name": "List price"}},
        {"priceType": ["MSRP"]},
        {"priceComponentType": "https://schema.org/Installment"},
        {"priceComponentType": {"@id": "schema:Downpayment"}},
        {"@type": "UnitPriceSpecification", "name": "Monthly instalment"},
    ],
)
def test_a_stated_charge_or_list_price_is_never_the_price(other):
    other = {**other, "price": 15}
    assert stated({"offers": {"priceSpecification": [other, {"price": 10}]}}) == 10
    assert stated({"offers": {"priceSpecification": other}}) is None
    assert stated({"offers": {"price": 10, "priceSpecification": other}}) == 10
    assert (
        stated({"offers": {"price": "15.00", "priceSpecification": [other, {"price": 10}]}}) == 10
    )


@pytest.mark.parametrize(
    "condition",
    [
        {"validForMemberTier": {"name": "Gold"}},
        {"referenceQuantity": {"value": 100, "unitCode": "GRM"}},
        {"billingDuration": 12},
        {"eligibleQuantity": {"minValue": 10}},
        {"priceType": "RegularPrice"},
    ],
)
def test_a_stated_price_with_a_condition_comes_last(condition):
    other = {**condition, "price": 15}
    assert stated({"offers": {"priceSpecification": [other, {"price": 10}]}}) == 10
    assert stated({"offers": {"priceSpecification": other}}) == 15


def test_a_stated_sale_price_comes_first():
    sale = {"priceType": "https://schema.org/SalePrice", "price": 10}
    assert stated({"offers": {"price": 15, "priceSpecification": sale}}) == 10


@pytest.mark.parametrize(
    ("offer", "price"),
    [
        ("<del><b itemprop=price>20</b></del><b itemprop=price>18</b>", 18),
        ("<p class=old-price><meta itemprop=price content=20><p><b itemprop=price>18</b>", 18),
        ("<b itemprop=price>$34<sup>50</sup></b>", 34.5),
        ("<b itemprop=price>85¢</b>", 0.85),
    ],
)
def test_prices_in_microdata(offer, price):
    scope = "<div itemscope itemtype=https://schema.org/Product><div itemprop=offers itemscope>"
    assert stated(scope + offer) == price


OFFERS = [{"price": 1, "url": "/p/a"}, {"price": 2, "url": "/p/b"}]
LOWEST = {"@type": "AggregateOffer", "lowPrice": 1}


@pytest.mark.parametrize(
    "item",
    [
        {"@type": "ProductGroup", "offers": LOWEST, "hasVariant": [{"offers": o} for o in OFFERS]},
        {
            "offers": LOWEST,
            "hasVariant": [{"url": o["url"], "offers": {"price": o["price"]}} for o in OFFERS],
        },
        {"offers": {**LOWEST, "offers": OFFERS}},
        {"offers": [{"price": o["price"], "itemOffered": {"url": o["url"]}} for o in OFFERS]},
        json_ld([{"@type": "Product", "name": "Mug", "offers": offer} for offer in OFFERS]),
    ],
)
@pytest.mark.parametrize("url", [URL, f"{URL}/", f"{URL}?utm_source=mail"])
def test_a_variant_at_its_own_path_has_its_own_price(item, url):
    assert stated(item, url=url) == 2


def test_variants_that_all_share_the_url_leave_the_group_its_name():
    variants = [{"name": name, "url": URL} for name in ("Mug, red", "Mug, blue")]
    assert stated({"name": "Mug", "hasVariant": variants}, "Product.name") == "Mug"
