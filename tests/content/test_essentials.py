"""What the main content keeps whatever the model says: heading, lead, callouts, name and price."""

import json

import pytest

from sitecomb import extract

SENTENCE = (
    "In week {} the bed is hoed, watered at dusk and checked for slugs, and the work is noted."
)
BANNER = "<header><a href=/>Brickfield</a><nav><a href=/news>News</a></nav></header>"


def weeks(start, end):
    return "".join(f"<p>{SENTENCE.format(n)} {SENTENCE.format(-n)}</p>" for n in range(start, end))


def text(html):
    return extract(html, format="text").content


def article(*, lead="", inside="", head=""):
    return f"""<title>Life on the allotments</title>{head}{BANNER}
    <main><article><h1>Life on the allotments</h1>{lead}
    <div class=content>{weeks(1, 5)}{inside}{weeks(5, 9)}</div></article></main>
    <footer>Imprint</footer>"""


@pytest.mark.parametrize(
    "wrapper",
    [
        "div class='entry themeform share'",
        "div class=sidebar",
        "div id=related",
        "div class='post social ad'",
        "div class='entry footer'",
        "div class='text cookies'",
        "div class='entry comments'",
        "div role=complementary",
        "section class=newsletter",
        "aside",
        "form",
    ],
)
@pytest.mark.parametrize("outer", ["article", "main", "div"])
@pytest.mark.parametrize("count", [4, 30])
def test_no_name_drops_the_box_with_most_of_the_prose(wrapper, outer, count):
    html = f"""{BANNER}<{outer}><h1>A year of digging</h1><p>By the secretary</p>
    <{wrapper}>{weeks(0, count)}<div class=share><a href=/s>Tell a friend</a></div>
    </{wrapper.split()[0]}></{outer}><footer>Imprint</footer>"""
    content = text(html)
    assert [n for n in range(count) if SENTENCE.format(n) not in content] == []
    assert "Tell a friend" not in content


@pytest.mark.parametrize(
    "notice", ["div id=cookie-consent", "div class=site-footer", "div role=dialog"]
)
def test_a_long_notice_does_not_take_over_a_short_page(notice):
    html = (
        f"<div><h1>Contact</h1><p>Ring the bell at the gate.</p></div><{notice}>{weeks(0, 9)}</div>"
    )
    assert text(html) == "Contact\n\nRing the bell at the gate."


@pytest.mark.parametrize(
    "banner",
    [
        "<h1><a href=../index.html>Spade 3.2 documentation</a></h1>",
        "<h1>Spade 3.2 documentation</h1>",
        "<h1 class=site-title>Spade</h1>",
        "<a href=https://example.com/><h1>All about digging</h1></a>",
    ],
)
@pytest.mark.parametrize("level", ["h1", "h2"])
@pytest.mark.parametrize("length", [0, 3, 12])
def test_a_page_starts_with_its_own_heading_and_not_the_banner(banner, level, length):
    html = f"""<title>Spade 1.2 release notes — Spade 3.2 documentation</title>
    <div id=hd>{banner}</div><div id=bd><div class=section>
    <{level}>Spade 1.2 release notes</{level}><p>Spade 1.2 fixes several bugs in 1.1.</p>
    <div class=section><h3>Bugfixes</h3>{weeks(0, length)}</div></div></div>"""
    assert text(html).startswith("Spade 1.2 release notes\n\nSpade 1.2 fixes several bugs in 1.1.")


def test_a_short_page_keeps_all_from_its_heading_to_its_text():
    fixes = "".join(f"<li><p>{SENTENCE.format(n)}</p></li>" for n in range(9))
    html = f"""<div><h1>Spade 1.2</h1><p><em>2 May 2026</em></p><p>It fixes bugs in 1.1.</p>
    <div><h2>Bugfixes</h2><ul>{fixes}</ul></div></div>"""
    assert text(html).startswith("Spade 1.2\n\n2 May 2026\n\nIt fixes bugs in 1.1.\n\nBugfixes")


def test_a_footer_that_holds_a_long_guide_is_content():
    html = f"<div><h1>Guide</h1>{weeks(0, 2)}</div><div class=page-footer>{weeks(2, 70)}</div>"
    assert SENTENCE.format(69) in text(html)


def test_a_home_page_keeps_the_name_of_the_site_as_its_heading():
    html = f"<title>Brickfield</title><h1 class=site-title>Brickfield</h1>{weeks(0, 9)}"
    assert text(html).startswith("Brickfield\n\n")


@pytest.mark.parametrize("body", ["main", "div"])
def test_a_heading_and_introduction_in_a_header_stay(body):
    html = f"""<title>Life on the allotments</title>{BANNER}
    <header class=hero><a href=/guides>Guides</a><h1>Life on the allotments</h1>
    <p class=lead>Sixty plots, one tap each, and a waiting list that grows every year.</p></header>
    <{body}>{weeks(0, 30)}</{body}>"""
    assert text(html).startswith("Life on the allotments\n\nSixty plots, one tap each")


@pytest.mark.parametrize(
    "facts",
    [
        "<dl><dt>Help</dt><dd>Loan without interest</dd><dt>Area</dt><dd>North</dd></dl>",
        "<table><tr><th>Help<td>Loan without interest<tr><th>Area<td>North</table>",
        "<ul><li>Loan without interest<li>North<li>Private persons</ul>",
        "<div><div>Help</div><div>Loan without interest</div><div>Area</div><div>North</div></div>",
    ],
)
def test_the_key_facts_under_a_title_stay(facts):
    html = f"""{BANNER}<main><div class=jumbotron><div><h1>Grant for new plots</h1></div>
    <div>{facts}</div></div><div class=content>{weeks(0, 8)}</div></main>"""
    content = text(html)
    assert "Loan without interest" in content
    assert "North" in content


@pytest.mark.parametrize(
    "hero",
    [
        "<div class=hero-image-wrap><img src=/above.jpg><div class=image-caption>{}</div></div>",
        "<figure><img src=/above.jpg><figcaption>{}</figcaption></figure>",
    ],
)
def test_the_picture_under_a_title_stays_with_its_caption(hero):
    content = extract(article(lead=hero.format("The sixty plots, seen from the roof."))).content
    assert "/above.jpg" in content
    assert "seen from the roof" in content


def test_a_caption_among_the_paragraphs_stays_unless_it_is_a_credit():
    figure = "<figure><img src=/shed.jpg><figcaption>{}</figcaption></figure>"
    assert "The shed in June" in text(article(inside=figure.format("The shed in June")))
    assert "Anna Berg" not in text(article(inside=figure.format("© Anna Berg")))


def test_a_gallery_keeps_its_captions():
    figure = "<figure><img src=/{0}.jpg><figcaption>{0} in July</figcaption></figure>"
    gallery = (
        f"<figure class=wp-block-gallery>{figure.format('Leeks')}{figure.format('Beans')}</figure>"
    )
    assert "Leeks in July\n\nBeans in July" in text(article(inside=gallery))


@pytest.mark.parametrize("head", ["", "<meta property=og:type content=NewsArticle>"])
def test_a_table_among_the_paragraphs_stays_whole(head):
    table = """<figure class=wp-block-table><table><thead><tr><th>Plot<th>Rent<tbody>
    <tr><td>Half<td>£20<tr><td>Full<td>£38</table><figcaption>Rents</figcaption></figure>"""
    content = extract(article(head=head, inside=table)).content
    assert "| Plot | Rent |\n| --- | --- |\n| Half | £20 |\n| Full | £38 |" in content


def test_a_comment_takes_its_avatar_with_it():
    comment = """<div class=wp-block-comments><h2>One response</h2><ol><li class=comment>
    <div class=wp-block-avatar><img src=/bob.png alt=Bob></div><p>About time, too.</ol></div>"""
    page = article()
    assert (
        extract(page.replace("</article>", f"</article>{comment}")).content == extract(page).content
    )


def test_a_manual_keeps_all_of_a_long_table_of_contents():
    def item(name, inside=""):
        return f"<li><a href={name}.html><code>{name}</code></a>{inside}</li>"

    def items(name):
        return "".join(item(f"{name}.tool_{n}()") for n in range(20))

    contents = "".join(item(name, f"<ul>{items(name)}</ul>") for name in ("dig", "sow", "reap"))
    html = f"""<div class=documentwrapper><div class=body role=main><section><h1>Tools</h1>
    {weeks(0, 2)}<div class=toctree-wrapper><ul>{contents}</ul></div></section></div></div>"""
    assert text(html).count(".tool_") == 60


def test_the_outline_beside_a_docusaurus_page_goes():
    outline = """<div class="tableOfContents_bqdL theme-doc-toc-desktop"><ul>
    <li><a href=#dig>Digging</a><li><a href=#sow>Sowing</a></ul></div>"""
    html = f"<main><div><article><h1>Tools</h1>{weeks(0, 2)}</article></div>{outline}</main>"
    assert "Digging" not in text(html)


def test_news_keeps_a_picture_without_its_credit():
    head = '<script type=application/ld+json>{"@type": "NewsArticle"}</script>'
    figure = "<figure><img src=/above.jpg><figcaption>Foto: Anna Berg/dpa</figcaption></figure>"
    content = extract(article(head=head, inside=figure)).content
    assert "/above.jpg" in content
    assert "Anna Berg" not in content


@pytest.mark.parametrize(
    "callout",
    [
        "<aside class=text--rules-sidebar><p><strong>What counts</strong></p><p>{}</p></aside>",
        "<aside class=sidebar><p class=sidebar-title>What counts</p><p>{}</p></aside>",
        "<div class=sidebar><p class=sidebar-title>What counts</p><p>{}</p></div>",
        "<aside><h3>What counts</h3><ul><li>{}</ul></aside>",
        "<div class=factbox><h3>What counts</h3><div>{}</div></div>",
        "<div class='callout wide'><div>What counts</div><div>{}</div></div>",
    ],
)
def test_a_callout_among_the_paragraphs_stays(callout):
    rule = "A plot is cultivated if three quarters of it is dug by June."
    assert f"What counts\n\n{rule}" in text(article(inside=callout.format(rule)))


@pytest.mark.parametrize(
    "aside",
    [
        "<aside><h3>Slugs</h3><a href=/s>Ten ways to keep slugs off your lettuces</a></aside>",
        "<aside><h3>Newsletter</h3><p>Get the best of our letters on slugs, each week.</p></aside>",
        "<aside class=pullquote><p>Slugs are the only tenants that never pay any rent.</p></aside>",
        "<p>Читайте также: <a href=/s>Slugs съели весь урожай салата</a></p>",
        "<p><strong>Lesen Sie auch:</strong> <a href=/s>Slugs fressen den ganzen Salat</a></p>",
    ],
)
def test_a_teaser_among_the_paragraphs_goes(aside):
    assert text(article(inside=aside)) == text(article())


def test_a_file_among_the_paragraphs_stays():
    box = "<div class=wp-block-file><a href=/{0}>Plan of the plots</a> <a href=/{0}>Get</a></div>"
    assert (
        "[Plan of the plots](/plan.pdf)" in extract(article(inside=box.format("plan.pdf"))).content
    )
    assert text(article(inside=box.format("plan"))) == text(article())


def shop(offer, price=None):
    item = {"@type": "Product", "name": "Border spade", "offers": {"price": price}}
    stated = f"<script type=application/ld+json>{json.dumps(item)}</script>" if price else ""
    cards = "".join(
        f"<div class=card><a href=/{n}>Trowel {n}</a><div>$1{n}.00</div></div>" for n in range(6)
    )
    return f"""<title>Border spade</title>{stated}{BANNER}<main><div class=product>
    <div class=summary><h1>Border spade</h1>{offer}</div>
    <div class=description>{weeks(0, 8)}</div></div><div class=related>{cards}</div></main>"""


@pytest.mark.parametrize(
    "offer",
    [
        "<div class=price>{}</div>",
        "<form><div><span>{}</span></div><button>Add to cart</button></form>",
        "<aside class=buy-box><div>In stock</div><div>{}</div></aside>",
    ],
)
@pytest.mark.parametrize("shown", ["$1,249.50", "1.249,50 €", "1 249,50 руб."])
@pytest.mark.parametrize("stated", [1249.5, None])
def test_a_product_keeps_its_name_and_price(offer, shown, stated):
    content = text(shop(offer.format(shown), stated))
    assert content.startswith("Border spade")
    assert shown in content
    assert "$10.00" not in content


def test_the_stated_price_is_found_behind_other_sums():
    sizes = "".join(f"<div><a href=/{n}>Size {n}</a></div>" for n in range(30))
    offer = f"<div>Free delivery over $50</div><aside>{sizes}<div>$34.90</div></aside>"
    assert "$34.90" in text(shop(offer, "34.9"))
