"""The structure that is read from the positions of a PDF's letters."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.platypus import PageBreak, Preformatted, Table

from sitecomb import ExtractError, extract
from sitecomb.content.document import parse_document
from sitecomb.options.content import ContentOptions
from sitecomb.options.network import ChromeOptions
from tests.support.documents import (
    PRICES,
    PRICES_AS_MARKDOWN,
    STYLES,
    drawn,
    handbook,
    paragraph,
    pdf,
    scan,
)
from tests.support.library import prose

LONG = "The members of the library may borrow any of the books that stand on the"


def content(body, **options):
    return extract(body, **options).content


def lines(*texts, x=72, top=700):
    return [(x, top - 12 * number, text) for number, text in enumerate(texts)]


def test_a_pdf_has_headings_paragraphs_and_tables_but_no_running_headers():
    assert content(handbook()).split("\n\n") == [
        *("# Handbook", prose(1), "## Plans", PRICES_AS_MARKDOWN, prose(2)),
        *("## Fines", "A late return costs one euro."),
        *("## Opening hours", "We close for the solstice."),
    ]


def test_each_page_and_heading_starts_a_section_that_leads_to_its_page():
    document = parse_document(handbook(), "https://example.com/a.pdf", ContentOptions())
    assert [(s.headings[-1], s.anchor, s.body > s.start) for s in document.sections] == [
        ("Handbook", "page=1", True),
        ("Plans", "page=1", True),
        ("Plans", "page=2", False),
        ("Fines", "page=2", True),
        ("Opening hours", "page=3", True),
    ]


def test_metadata_comes_from_the_properties():
    page = extract(handbook(subject="How to borrow", lang="en-GB"))
    assert page.title == "Library handbook"
    assert page.metadata.pop("published").startswith("2000-01-01T00:00:00")
    wanted = {"author": "Ada Quill", "description": "How to borrow", "language": "en-GB"}
    assert page.metadata.items() >= (wanted | {"file_type": "pdf", "pages": 3}).items()


@pytest.mark.parametrize("title", ["", "untitled", "Microsoft Word - final2.doc", "main.dvi"])
def test_a_title_that_a_program_filled_in_gives_way_to_the_heading(title):
    assert extract(handbook(title=title)).title == "Handbook"


def test_content_options_apply_but_for_selectors():
    assert content(handbook(), select="main", drop="table") == content(handbook())
    assert "<h2>Fines</h2>" in content(handbook(), format="html")
    assert "#" not in content(handbook(), format="text")
    found = content(handbook(), content_filter="bm25", query="solstice")
    assert found == "# Handbook\n\n## Opening hours\n\nWe close for the solstice."


def test_links_bold_and_code_are_kept():
    markup = (
        'See <a href="https://example.com/a">the rules</a> or <b>ask</b> for 10<super>6</super>'
    )
    body = pdf(paragraph(f'{markup} with <font face="Courier">lend --all</font> *now*'))
    assert extract(body).links == ["https://example.com/a"]
    assert content(body) == (
        r"See [the rules](https://example.com/a) or **ask** for 10^6 with `lend --all` \*now\*"
    )


def test_a_listing_keeps_its_lines_and_is_no_table():
    code = "def lend(book):\n    due  =  1\n    late =  20\n\n    return due"
    body = pdf(paragraph(prose(1)), Preformatted(code, STYLES["Code"]), paragraph(prose(2)))
    assert content(body) == f"{prose(1)}\n\n```\n{code}\n```\n\n{prose(2)}"


def test_lists_nest():
    items = [(72, "• Books"), (90, "1. Novels"), (90, "2. Poems"), (72, "• Maps")]
    body = drawn([(x, 700 - 12 * at, text) for at, (x, text) in enumerate(items)])
    assert content(body) == "- Books\n  1. Novels\n  2. Poems\n- Maps"


def test_a_number_that_wraps_to_the_start_of_a_line_is_no_item():
    assert content(drawn(lines(f"{LONG} shelf", "12. They are old."))) == (
        f"{LONG} shelf 12. They are old."
    )


def test_columns_are_read_one_after_the_other():
    left = lines(
        "A reader of this town may borrow as many", "books as can be carried home in a bag, and"
    )
    right = lines("keep them for as long as nobody else asks", "for them.", x=320)
    assert content(drawn(left + right)) == " ".join(text for _, _, text in left + right)


def test_a_sentence_runs_on_over_the_page():
    assert content(drawn(lines(LONG, top=100), lines("shelves."))) == f"{LONG} shelves."


def test_a_broken_word_is_spelt_as_elsewhere():
    body = drawn(lines(f"{LONG} well-", f"known and {LONG} shel-", "ves of well-known shelves."))
    assert re.findall(r"well\S*|shel\S*", content(body)) == [
        *("well-known", "shelves", "well-known", "shelves.")
    ]


def test_a_cell_may_have_several_lines_or_none():
    rows = [
        ["Room", "Holds", "Floor"],
        ["East\nwing", "Maps and\natlases", "2"],
        ["Attic", "", "4"],
    ]
    assert content(pdf(paragraph(prose(1)), Table(rows))).splitlines()[2:] == [
        "| Room | Holds | Floor |",
        "| --- | --- | --- |",
        "| East wing | Maps and atlases | 2 |",
        "| Attic |  | 4 |",
    ]


def test_rules_divide_cells_that_are_close():
    tight = [(f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("LEFT", "RIGHT")]
    table = Table(PRICES, style=[("GRID", (0, 0), (-1, -1), 0.5, "black"), *tight])
    assert content(pdf(table)) == PRICES_AS_MARKDOWN


def test_no_row_of_a_long_table_is_taken_for_a_header():
    rows = [["Shelf", "Books"], *([f"Shelf {n}", str(n // 37)] for n in range(200))]
    found = content(pdf(Table(rows, repeatRows=1)))
    assert re.findall(r"Shelf (\d+) \| (\d+)", found) == [
        (str(n), b) for n, (_, b) in enumerate(rows[1:])
    ]
    assert found.startswith("| Shelf | Books |")


def test_pages_that_start_alike_keep_their_text():
    pages = [
        [paragraph(f"Room {n}", "Heading1"), paragraph("It is closed today."), PageBreak()]
        for n in range(4)
    ]
    found = content(pdf(*(part for page in pages for part in page)))
    assert found == "\n\n".join(f"# Room {n}\n\nIt is closed today." for n in range(4))
    assert content(drawn(*(lines(f"Ticket {n}") for n in range(3)))).count("Ticket") == 3


def test_bookmarks_give_the_headings_and_their_levels():
    def page(canvas):
        for level, (y, title) in enumerate([(700, "Lending"), (640, "Fines")]):
            canvas.drawString(72, y, title)
            canvas.drawString(72, y - 24, f"All about {title}.")
            canvas.bookmarkPage(title)
            canvas.addOutlineEntry(title, title, level)

    assert content(drawn(page)) == "# Lending\n\nAll about Lending.\n\n## Fines\n\nAll about Fines."


@pytest.mark.parametrize("degrees", [90, 180])
def test_turned_text_is_read_and_a_watermark_is_not(degrees):
    def page(canvas):
        canvas.translate(300, 400)
        canvas.rotate(degrees)
        for x, y, text in lines(LONG, "shelves.", x=-200, top=0):
            canvas.drawString(x, y, text)
        canvas.rotate(45)
        canvas.drawString(0, 100, "DRAFT")

    assert content(drawn(page)) == f"{LONG} shelves."


@pytest.mark.parametrize("degrees", [90, 270])
def test_a_landscape_page(degrees):
    def page(canvas):
        canvas.setPageRotation(degrees)
        canvas.translate(300, 300)
        canvas.rotate(degrees)
        for x, y, text in lines(LONG, "shelves.", x=-200, top=0):
            canvas.drawString(x, y, text)

    assert content(drawn(page)) == f"{LONG} shelves."


def test_a_scanned_page_among_others_is_named():
    page = extract(drawn(lines("The minutes follow."), scan))
    assert (page.content, page.metadata["scanned_pages"]) == ("The minutes follow.", [2])


@pytest.mark.parametrize("junk", [b"\0" * 8000, b"<html>" + b"<p>Thanks" * 999], ids=["0", "html"])
def test_what_a_server_sends_after_the_end_is_ignored(junk):
    assert content(handbook() + junk) == content(handbook())


def test_a_pdf_that_only_forbids_copying_is_read():
    locked = StandardEncryption("", "owner", canCopy=0, strength=128)
    assert content(handbook(encrypt=locked)) == content(handbook())


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda: drawn(scan, scan), "scanned"),
        (
            lambda: drawn(lambda page: (scan(page), page.drawString(9, 9, "Scanned by Us"))),
            "scanned",
        ),
        (lambda: handbook(encrypt="secret"), "encrypted"),
        (lambda: handbook()[:-30], "damaged"),
        (lambda: handbook()[:900], "damaged"),
        (lambda: handbook().replace(b"endobj", b"endobj\n%%EOF", 1)[:-30], "damaged"),
        (lambda: b"%PDF-1.7\nand nothing else", "damaged"),
    ],
)
def test_an_unreadable_pdf_names_the_cause(body, cause):
    with pytest.raises(ExtractError, match=f"^the PDF is {cause}"):
        extract(body())


def test_threads_may_extract_at_once():
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(content, [handbook()] * 16))) == 1


@pytest.mark.browser
def test_a_page_that_chrome_printed():
    from playwright.sync_api import sync_playwright

    from sitecomb.net.chrome import find_chrome

    texts = [prose(1), prose(2), "שלום עולם עם Debian 12 באמצע.", "مرحبا بالعالم هذه جملة طويلة."]
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_chrome(ChromeOptions())).new_page()
        tab.set_content(
            "<h1>Rules</h1><div style='columns: 2; text-align: justify'><p>{}<p>{}</div>"
            "<p dir=rtl>{}<p dir=rtl>{}".format(*texts)
        )
        assert content(tab.pdf()).split("\n\n") == ["# Rules", *texts]
