"""PDF and Office files, made by the libraries that sites make them with."""

import io
import zipfile

import docx
import pptx
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from tests.support.library import prose

STYLES = getSampleStyleSheet()
PRICES = [["Plan", "Price"], ["Basic", "10"], ["Family", "25"]]
PRICES_AS_MARKDOWN = "| Plan | Price |\n| --- | --- |\n| Basic | 10 |\n| Family | 25 |"


def paragraph(text, style="BodyText"):
    return Paragraph(text, STYLES[style])


def pdf(*flowables, on_page=lambda canvas, template: None, **properties):
    file = io.BytesIO()
    template = SimpleDocTemplate(file, invariant=True, **properties)
    template.build(list(flowables), on_page, on_page)
    return file.getvalue()


def drawn(*pages):
    """Each page is a function that draws it, or the (x, y, text) of its strings."""
    canvas = Canvas(file := io.BytesIO(), invariant=True)
    for page in pages:
        canvas.setFont("Helvetica", 10)
        if callable(page):
            page(canvas)
        else:
            for x, y, text in page:
                canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (50, 70), 200)), 0, 0, 595, 842)


def handbook(fine="A late return costs one euro.", **properties):
    """Three pages, with a running header and footer."""

    def margins(canvas, template):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(72, 810, "Town library, printed for members")
        canvas.drawString(270, 30, f"Page {template.page} of 3")

    return pdf(
        *(paragraph("Handbook", "Heading1"), paragraph(prose(1))),
        *(paragraph("Plans", "Heading2"), Table(PRICES), PageBreak()),
        *(paragraph(prose(2)), paragraph("Fines", "Heading2"), paragraph(fine), PageBreak()),
        *(paragraph("Opening hours", "Heading2"), paragraph("We close for the solstice.")),
        on_page=margins,
        **{"title": "Library handbook", "author": "Ada Quill", "subject": ""} | properties,
    )


def word():
    document = docx.Document()
    document.core_properties.title, document.core_properties.author = (
        "Library handbook",
        "Ada Quill",
    )
    document.add_heading("Handbook", 1)
    document.add_paragraph("Members borrow <ten> books & more.")
    document.add_heading("Plans", 2)
    table = document.add_table(len(PRICES), 2)
    for row, texts in zip(table.rows, PRICES, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(file := io.BytesIO())
    return file.getvalue()


def slides():
    deck = pptx.Presentation()
    deck.core_properties.title, deck.core_properties.author = "Library handbook", "Ada Quill"
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Plans"
    slide.placeholders[1].text = "Members borrow <ten> books & more."
    table = slide.shapes.add_table(len(PRICES), 2, 0, 5_000_000, 4_000_000, 900_000).table
    for row, texts in zip(table.rows, PRICES, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    deck.save(file := io.BytesIO())
    return file.getvalue()


def archive(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return file.getvalue()


def open_document():
    spaces = 'xmlns:dc="http://purl.org/dc/elements/1.1/" ' + " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table", "meta")
    )
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in PRICES)
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "meta.xml": f"""<office:document-meta {spaces}><office:meta>
                <dc:title>Library handbook</dc:title><dc:creator>The last editor</dc:creator>
                <meta:initial-creator>Ada Quill</meta:initial-creator>
                </office:meta></office:document-meta>""",
            "content.xml": f"""<office:document-content {spaces}><office:body><office:text>
                <text:p>Members borrow &lt;ten&gt; books &amp; more.</text:p>
                <text:h text:outline-level="2">Plans</text:h><table:table>{rows}</table:table>
                </office:text></office:body></office:document-content>""",
        }
    )
