"""A PDF as HTML. The file says where each letter is, and its structure is inferred from that.

text -> margins -> tables -> headings -> paragraphs -> markup
"""

import ctypes
import re
import threading
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

from sitecomb.content.files.converted import ConvertedFile, FileInfo
from sitecomb.content.files.pdf.headings import Bookmark, with_headings
from sitecomb.content.files.pdf.lines import BodyText, TextLine
from sitecomb.content.files.pdf.margins import without_margins
from sitecomb.content.files.pdf.markup import html_of, mend_hyphens
from sitecomb.content.files.pdf.paragraphs import blocks_of
from sitecomb.content.files.pdf.tables import with_tables
from sitecomb.content.files.pdf.text import lines_of
from sitecomb.content.sections import PAGE_ATTRIBUTE
from sitecomb.core.errors import UnreadableDocument
from sitecomb.core.reasons import Reason

_PDFIUM = threading.Lock()  # It is not thread-safe, and users may call `extract` from threads.
_OBJECT = re.compile(rb"\d\s+obj\b")
_MOSTLY = 0.9
_MAX_STAMP_LENGTH = 30  # Some scanners put their name on each page, as text.
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(Z|[+-]\d\d)?'?(\d\d)?)?")


def convert_pdf(body: bytes) -> ConvertedFile:
    try:
        with _PDFIUM, pypdfium2.PdfDocument(body) as pdf:
            # PDFium would read what is left of it, as if that were all.
            if _lacks_its_end(body) and _was_repaired(pdf):
                raise UnreadableDocument(Reason.DAMAGED, "the PDF is damaged: its end is missing")
            pages, scanned = _read_pages(pdf)
            info, bookmarks = _info(pdf), list(_bookmarks(pdf))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableDocument(Reason.ENCRYPTED, "the PDF is encrypted") from error
        raise UnreadableDocument(Reason.DAMAGED, "the PDF is damaged") from error
    if all(number in scanned or not lines for number, lines in enumerate(pages, 1)):
        raise UnreadableDocument(Reason.SCANNED, "the PDF is scanned or blank: it has no text")
    reports = {"pages": len(pages)} | ({"scanned_pages": scanned} if scanned else {})
    return ConvertedFile("pdf", _html(pages, bookmarks), info, reports)


def _lacks_its_end(body: bytes) -> bool:
    """A file may have several ends, and a download script may print a page after the last."""
    return _OBJECT.search(body, body.rfind(b"%%EOF") + 1) is not None


def _was_repaired(pdf: pypdfium2.PdfDocument) -> bool:
    return not raw.FPDF_DocumentHasValidCrossReferenceTable(pdf)


def _read_pages(pdf: pypdfium2.PdfDocument) -> tuple[list[list[TextLine]], list[int]]:
    """The lines of each page without its margins, and the numbers of the scanned pages."""
    pages, heights, scanned = [], [], []
    for number, page in enumerate(pdf, 1):
        pages.append(lines := lines_of(page))
        heights.append(page.get_height())
        if sum(len(line.text) for line in lines) <= _MAX_STAMP_LENGTH and _is_picture(page):
            scanned.append(number)
        page.close()
    return without_margins(pages, heights), scanned


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    images = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return bool(2 * area > page.get_width() * page.get_height())


def _html(pages: list[list[TextLine]], bookmarks: list[Bookmark]) -> str:
    words = [word for lines in pages for line in lines for word in line.words]
    if sum(word.is_code for word in words) > _MOSTLY * len(words):
        for word in words:  # As from a typewriter.
            word.is_code = False
    body = BodyText.of(pages)
    parts = with_headings([list(with_tables(lines, body)) for lines in pages], bookmarks, body)
    return mend_hyphens(
        "".join(
            f'<div {PAGE_ATTRIBUTE}="{number}">{html_of(blocks)}</div>'
            for number, blocks in enumerate(blocks_of(parts, body), 1)
        )
    )


def _bookmarks(pdf: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for entry in pdf.get_toc():
        if (target := entry.get_dest()) and (page := target.get_index()) is not None:
            yield Bookmark(page, entry.level + 1, _text(raw.FPDFBookmark_GetTitle, entry))


def _info(pdf: pypdfium2.PdfDocument) -> FileInfo:
    title, author, subject, created, modified = (
        _text(raw.FPDF_GetMetaText, pdf, key)
        for key in (b"Title", b"Author", b"Subject", b"CreationDate", b"ModDate")
    )
    language = _text(raw.FPDFCatalog_GetLanguage, pdf)
    return FileInfo(title, author, subject, language, _iso_date(created), _iso_date(modified))


def _text(getter: Any, *arguments: object) -> str:
    """pypdfium2's own getters fail on half a surrogate pair, which a cut title may end in."""
    buffer = ctypes.create_string_buffer(length := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, getter.argtypes[-2]), length)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _iso_date(written: str) -> str:
    if not (match := _DATE.match(written)):
        return ""
    year, month, day, hour, minute, second, zone, zone_minutes = match.groups("")
    zone = zone if zone in ("", "Z") else f"{zone}:{zone_minutes or '00'}"
    return f"{year}-{month}-{day}" + (f"T{hour}:{minute}:{second}{zone}" if hour else "")
