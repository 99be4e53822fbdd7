"""How much of eight Debian manuals comes through from their PDFs, beside liteparse.

    apt-get install debian-reference-{de,en,ja} debian-policy developers-reference debian-faq \\
        maint-guide r-doc-pdf r-doc-html
    python benchmarks/documents.py

Words are those that PDFium finds between a page's header and footer, and each Chinese or Japanese
character is one. A header or footer is left if the markdown has its letters and digits in a row.
The structure is judged by the same manual's HTML edition: a heading, paragraph, listing or table
row is whole when the markdown has one of that kind with the same letters. Listings must also break
their lines alike. Exits with 1 when under 97% of a manual's words are kept, or 1% of its headers.
"""

import gzip
import re
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import liteparse
import lxml.html
import pypdfium2
from markdown_it import MarkdownIt

import sitecomb

SHARE = Path("/usr/share")
GOAL, MAX_HEADERS = 0.97, 0.01
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u9fff]+")
KINDS = {
    "headings": "//h1|//h2|//h3|//h4|//h5|//h6",
    "paragraphs": "//p[string-length() > 100]|//li[not(p|ul|ol|dl|div)][string-length() > 100]",
    "listings": "//pre",
    "rows": "//tr[count(td) > 1][not(.//p|.//img|.//*[@accesskey])]",
}


class Manual(NamedTuple):
    pdf: str
    html: str
    header: int
    """How many points from the top of a page it ends."""
    footer: int


MANUALS = (
    *(
        Manual(
            f"debian-reference/debian-reference.{each}.pdf",
            f"debian-reference/*.{each}.html",
            60,
            0,
        )
        for each in ("en", "de", "ja")
    ),
    Manual(
        "doc/debian-policy/policy.pdf.gz", "doc/debian-policy/policy.html/[ca][hp]-*.html", 55, 55
    ),
    Manual(
        "developers-reference/developers-reference.pdf",
        "developers-reference/[bdlnprt]*[^e].html",
        55,
        55,
    ),
    Manual("doc/debian/FAQ/debian-faq.en.pdf.gz", "doc/debian/FAQ/*.en.html", 65, 60),
    Manual("doc/maint-guide/maint-guide.en.pdf", "doc/maint-guide/html/*.en.html", 60, 0),
    Manual("R/doc/manual/R-intro.pdf", "R/doc/manual/R-intro.html", 65, 0),
)


def with_sitecomb(pdf: bytes) -> str:
    return sitecomb.extract(pdf).content


def with_liteparse(pdf: bytes) -> str:
    parser = liteparse.LiteParse(ocr_enabled=False, output_format="markdown", quiet=True)
    return "\n\n".join(page.markdown for page in parser.parse(pdf).pages)


def words_of(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def letters(text: str) -> str:
    return re.sub(r"\d", "", "".join(words_of(text)))  # Footnotes are numbered differently.


def read_pdf(manual: Manual, pdf: bytes) -> tuple[list[str], list[str], int]:
    """Its words, its headers and footers that are more than a number, and its count of pages."""
    words, margins = [], []
    with pypdfium2.PdfDocument(pdf) as document:
        for page in document:
            text, top = page.get_textpage(), page.get_height() - manual.header
            words.extend(
                words_of(text.get_text_bounded(bottom=manual.footer, top=top).replace("\x02", ""))
            )
            margins += [text.get_text_bounded(bottom=top), text.get_text_bounded(top=manual.footer)]
        numbered = ["".join(words_of(each)) for each in margins if re.search(r"\d", each)]
        return words, [each for each in numbered if len(each) > 12], len(document)


def headers_left(headers: list[str], found: str, body: str) -> int:
    """The title page and the contents have some of them rightly."""
    counts = Counter(headers).items()
    return sum(min(max(found.count(each) - body.count(each), 0), pages) for each, pages in counts)


def structure(html: str | bytes) -> dict[str, set[str]]:
    def key(kind: str, element: lxml.html.HtmlElement) -> str:
        if kind == "rows":
            return "|".join(letters(cell.text_content()) for cell in element)
        text = element.text_content()
        if kind == "headings":
            text = re.sub(
                r"^\W*(?:(?:Chapter|Kapitel|Appendix|Anhang)\s\w+|第.*?章|[A-Z]\.)", "", text
            )
        return "\n".join(
            filter(None, map(letters, text.splitlines() if kind == "listings" else [text]))
        )

    tree = lxml.html.fromstring(html)
    return {
        kind: {key(kind, each) for each in tree.xpath(path)} - {""} for kind, path in KINDS.items()
    }


def score(convert: Callable[[bytes], str]) -> bool:
    whole, wanted, seconds, all_pages, passes = Counter[str](), Counter[str](), 0.0, 0, True
    for manual in MANUALS:
        pdf = (SHARE / manual.pdf).read_bytes()
        pdf = gzip.decompress(pdf) if manual.pdf.endswith(".gz") else pdf
        words, headers, pages = read_pdf(manual, pdf)
        started = time.process_time()
        markdown = convert(pdf)
        seconds, all_pages = seconds + time.process_time() - started, all_pages + pages
        html = MARKDOWN.render(markdown)
        found = words_of(lxml.html.fromstring(html).text_content())
        kept = (Counter(words) & Counter(found)).total() / len(words)
        left = headers_left(headers, "".join(found), "".join(words))
        passes &= kept >= GOAL and left <= MAX_HEADERS * len(headers)
        print(f"  {Path(manual.pdf).name:28} {kept:.2%} of words, {left} of {len(headers)} headers")
        ours = structure(html)
        for path in SHARE.glob(manual.html):
            for kind, theirs in structure(path.read_bytes()).items():
                wanted[kind] += len(theirs)
                whole[kind] += len(theirs & ours[kind])
    for kind, count in wanted.items():
        print(f"  {whole[kind] / count:.1%} of {count:,} {kind} are whole")
    print(f"  {1000 * seconds / all_pages:.1f} ms of CPU for each of {all_pages:,} pages")
    return passes


if __name__ == "__main__":
    print("liteparse")
    score(with_liteparse)
    print("sitecomb")
    sys.exit(not score(with_sitecomb))
