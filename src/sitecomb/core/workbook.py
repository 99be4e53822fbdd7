"""A workbook as CSV, so that whatever reads a list of URLs reads a workbook too."""

import contextlib
import csv
import io
import itertools
import re
import shutil
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from sitecomb.core.errors import OptionsError, SitecombError

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ADDRESS = re.compile(
    r"\s*(?:https?://|localhost\b|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:[:/]|\s*$))", re.I
)
_SAMPLED_ROWS = 50

Sheet = tuple[str, Iterator[list[str]]]


@contextlib.contextmanager
def open_list(path: str | PathLike[str] | None) -> Iterator[io.BufferedReader]:
    """The bytes of a user's file, or with None of standard input. A workbook's are CSV."""
    with contextlib.ExitStack() as stack:
        try:
            source = stack.enter_context(Path(path).expanduser().open("rb")) if path else None
        except RuntimeError as error:
            raise SitecombError(f"cannot read {path}: there is no such home folder") from error
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise SitecombError(f"cannot read {path}: {cause}") from error
        stream: Any = source or sys.stdin.buffer
        if stream.peek(4).startswith((_ZIP, _OLE)):
            book, table = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            shutil.copyfileobj(stream, book)
            _convert(book, table, str(path or "standard input"))
            table.seek(0)
            stream = table
        yield stream


def _convert(book: BinaryIO, table: BinaryIO, name: str) -> None:
    text = io.TextIOWrapper(table, "utf-8", newline="")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
            rows = _listed_rows(_sheets(book), name)
            first = next(rows, None)
            if first is None and _is_xlsx(book):
                first = next(rows := _listed_rows(_sheets_with_links(book), name), None)
            if first is None:
                raise OptionsError(f"{name} has no visible sheet with a column of URLs")
            text.write("sep=\t\n")
            csv.writer(text, "excel-tab").writerows(itertools.chain([first], rows))
    except OptionsError:
        raise
    except Exception as error:  # The readers raise whatever their ZIP and XML parsers do.
        raise OptionsError(
            f"{name} is a ZIP archive, another Office file, or a workbook that is damaged or has a"
            " password; unpack it, or save it as CSV"
        ) from error
    finally:
        text.detach()


def _listed_rows(sheets: Iterable[Sheet], name: str) -> Iterator[list[str]]:
    """Those of the sheets that list URLs. Several are one table, if they have the same header."""
    first: tuple[str, list[list[str]]] | None = None
    for title, rows in sheets:
        head = list(itertools.islice(rows, _SAMPLED_ROWS))
        filled = [row for row in head if any(row)]
        listed = [row for row in filled if any(map(_ADDRESS.match, row))]
        # A sheet of notes may mention a URL.
        if not listed or 2 * len(listed) < len(filled) - min(filled.index(listed[0]), 3):
            continue
        header = filled[: filled.index(listed[0])][-1:]
        if first and first[1] != header:
            raise OptionsError(
                f"{name} has URLs in the sheets {first[0]!r} and {title!r}, under different"
                " headings; give them the same headings, or hide one"
            )
        yield from head[head.index(listed[0]) if first else 0 :]
        yield from rows
        first = first or (title, header)


def _is_xlsx(book: BinaryIO) -> bool:
    return zipfile.is_zipfile(book) and "xl/workbook.xml" in zipfile.ZipFile(book).namelist()


def _sheets(book: BinaryIO) -> Iterator[Sheet]:
    # calamine reads every format, but holds a whole sheet, and shows no format's leading zeros.
    if _is_xlsx(book):
        for sheet in _visible_sheets(book, read_only=True):
            sheet.reset_dimensions()  # Some programs state them wrongly.
            yield sheet.title, (list(map(_shown, row)) for row in sheet.iter_rows())
        return
    from python_calamine import SheetVisibleEnum, load_workbook

    book.seek(0)
    workbook = load_workbook(book)
    for each in workbook.sheets_metadata:
        if each.visible == SheetVisibleEnum.Visible:
            rows = workbook.get_sheet_by_name(each.name).iter_rows()
            yield each.name, (list(map(_text, row)) for row in rows)


def _sheets_with_links(book: BinaryIO) -> Iterator[Sheet]:
    """For URLs that are only behind their cells' text. They become a last column."""

    def with_link(row: tuple[Any, ...]) -> list[str]:
        targets = (cell.hyperlink.target for cell in row if cell.hyperlink)
        return [*map(_shown, row), next(filter(None, targets), "")]

    for sheet in _visible_sheets(book, read_only=False):
        yield sheet.title, map(with_link, sheet.iter_rows())


def _visible_sheets(book: BinaryIO, *, read_only: bool) -> list[Any]:
    import openpyxl

    sheets = openpyxl.load_workbook(book, read_only=read_only, data_only=True).worksheets
    return [sheet for sheet in sheets if sheet.sheet_state == "visible"]


def _shown(cell: Any) -> str:
    text = _text(cell.value)
    is_padded = text.isdecimal() and cell.data_type == "n" and not cell.number_format.strip("0")
    return text.zfill(len(cell.number_format)) if is_padded else text


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    return "" if value is None else str(value)
