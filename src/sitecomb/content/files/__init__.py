"""PDF, Word, PowerPoint, OpenDocument and EPUB files as HTML. They need the `documents` extra."""

from importlib.util import find_spec

from sitecomb.content.files.converted import ConvertedFile
from sitecomb.core.errors import ExtractError
from sitecomb.core.extras import install_line

__all__ = ["ConvertedFile", "can_read_documents", "convert_file", "needs_extra"]


def can_read_documents() -> bool:
    return all(map(find_spec, ("anydoc", "pypdfium2")))


def needs_extra() -> str:
    return f"PDF and Office files need the documents extra: {install_line('documents')}"


def convert_file(body: bytes, *, is_pdf: bool) -> ConvertedFile:
    if not can_read_documents():
        raise ExtractError(needs_extra())
    if is_pdf:
        from sitecomb.content.files.pdf import convert_pdf

        return convert_pdf(body)
    from sitecomb.content.files.office import convert_office

    return convert_office(body)
