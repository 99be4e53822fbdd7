"""An XLSX file, zipped as its rows come.

XlsxWriter takes several times as long over a cell, and spools each sheet to disk unpacked.
"""

import contextlib
import zipfile
from collections.abc import Sequence
from typing import IO, Any, BinaryIO
from xml.sax.saxutils import quoteattr

from sitecomb.output import cells

SHEET_ROWS = 1_048_576
# A larger part needs a form of Zip64 that Excel does not always read.
SHEET_BYTES = 2_000_000_000
# Excel allows 65,530 on a sheet, but each is held in memory to the sheet's end.
MAX_LINKS = 20_000

_PIECE = 2**16
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_NAMESPACES = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'


class Workbook:
    """Tables in turn, each with a frozen header and filters, on as many sheets as it needs."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._zipped = _Zipped()
        self._zip = zipfile.ZipFile(self._zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=3)  # type: ignore[call-overload]
        self._sheets: list[_Sheet] = []
        self._links_left = MAX_LINKS

    def add_table(self, title: str, columns: Sequence[tuple[str, int]]) -> None:
        """`columns` are headings and widths. The URLs under the heading `url` become links."""
        self._title, self._columns, self._sheets_before = title, columns, len(self._sheets)
        headings = [heading for heading, _ in columns]
        self._link_place = headings.index("url") if "url" in headings else None
        self._add_sheet(title)

    def add_row(self, values: Sequence[Any]) -> None:
        sheet = self._sheets[-1]
        if sheet.rows == SHEET_ROWS or sheet.size > SHEET_BYTES:
            sheet = self._add_sheet(f"{self._title} {len(self._sheets) - self._sheets_before + 1}")
        place = self._link_place if self._links_left else None
        if place is not None and cells.is_linkable(values[place]):
            self._links_left -= 1
            sheet.add_row(values, link=place)
        else:
            sheet.add_row(values)
        if self._zipped.unsent:
            self._send()

    def finish(self) -> None:
        self._end_sheet()
        sheets = [("worksheet", sheet.path) for sheet in self._sheets]
        parts = [*sheets, ("styles", "styles.xml")]
        self._add_part("xl/styles.xml", f"<styleSheet {_NAMESPACES}>{cells.STYLES}</styleSheet>")
        self._add_part("xl/workbook.xml", _contents(self._sheets))
        self._add_part("xl/_rels/workbook.xml.rels", _relationships(parts))
        self._add_part("_rels/.rels", _relationships([("officeDocument", "xl/workbook.xml")]))
        self._add_part("[Content_Types].xml", _types([("sheet.main", "workbook.xml"), *parts]))
        self._zip.close()
        self._send()

    def close(self) -> None:
        """Write no more: a workbook that was not finished must not be made to look whole."""
        with contextlib.closing(self._zip):
            for sheet in self._sheets:
                sheet.part.close()

    def _send(self) -> None:
        self._stream.write(bytes(self._zipped.unsent))
        self._zipped.unsent.clear()

    def _add_sheet(self, name: str) -> "_Sheet":
        if self._sheets:
            self._end_sheet()
        path = f"worksheets/sheet{len(self._sheets) + 1}.xml"
        self._sheets.append(_Sheet(name, path, self._zip.open(f"xl/{path}", "w"), self._columns))
        return self._sheets[-1]

    def _end_sheet(self) -> None:
        sheet = self._sheets[-1]
        if urls := sheet.end():
            links = _relationships([("hyperlink", url) for url in urls], ' TargetMode="External"')
            self._add_part(f"xl/worksheets/_rels/sheet{len(self._sheets)}.xml.rels", links)

    def _add_part(self, name: str, markup: str) -> None:
        with self._zip.open(name, "w") as part:
            part.write((_DECLARATION + markup).encode())


class _Sheet:
    def __init__(
        self, name: str, path: str, part: IO[bytes], columns: Sequence[tuple[str, int]]
    ) -> None:
        self.name, self.path, self.part = name, path, part
        self.rows = self.size = 0
        self._letters = [cells.column_letters(place) for place in range(len(columns))]
        self._links: dict[str, str] = {}
        widths = "".join(
            f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
            for number, (_, width) in enumerate(columns, 1)
        )
        self._unsent = bytearray(
            f'{_DECLARATION}<worksheet {_NAMESPACES}><sheetViews><sheetView workbookViewId="0">'
            '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
            f"</sheetView></sheetViews><cols>{widths}</cols><sheetData>".encode()
        )
        self.add_row([cells.Heading(heading) for heading, _ in columns])

    @property
    def extent(self) -> str:
        return f"$A$1:${self._letters[-1]}${self.rows}"

    def add_row(self, values: Sequence[Any], link: int | None = None) -> None:
        self.rows += 1
        number = str(self.rows)
        if link is not None:
            self._links[self._letters[link] + number] = values[link]
            values = [*values[:link], cells.Link(values[link]), *values[link + 1 :]]
        row = [
            f'<c r="{letters}{number}"{cells.markup(value)}</c>'
            for letters, value in zip(self._letters, values, strict=True)
            if value or value == 0
        ]
        self._unsent += f'<row r="{number}">{"".join(row)}</row>'.encode()
        if len(self._unsent) > _PIECE:
            self.size += self.part.write(self._unsent)
            self._unsent.clear()

    def end(self) -> list[str]:
        """Gives the URLs that its links refer to, in order."""
        links, self._links = self._links, {}
        refs = "".join(f'<hyperlink ref="{at}" r:id="rId{n}"/>' for n, at in enumerate(links, 1))
        ending = f'</sheetData><autoFilter ref="{self.extent.replace("$", "")}"/>'
        ending += f"<hyperlinks>{refs}</hyperlinks>" if refs else ""
        self.part.write(self._unsent + f"{ending}</worksheet>".encode())
        self.part.close()
        return list(links.values())


class _Zipped:
    """What the ZipFile writes to. It copes badly with a stream that fails, and this one cannot."""

    def __init__(self) -> None:
        self.unsent = bytearray()

    def write(self, data: bytes) -> int:
        self.unsent += data
        return len(data)

    def flush(self) -> None:
        pass


def _contents(sheets: Sequence[_Sheet]) -> str:
    listed = "".join(
        f'<sheet name={quoteattr(sheet.name)} sheetId="{number}" r:id="rId{number}"/>'
        for number, sheet in enumerate(sheets, 1)
    )
    filters = "".join(
        f'<definedName name="_xlnm._FilterDatabase" localSheetId="{index}" hidden="1">'
        f"'{sheet.name}'!{sheet.extent}</definedName>"
        for index, sheet in enumerate(sheets)
    )
    return (
        f"<workbook {_NAMESPACES}><bookViews><workbookView/></bookViews>"
        f"<sheets>{listed}</sheets><definedNames>{filters}</definedNames></workbook>"
    )


def _relationships(targets: Sequence[tuple[str, str]], mode: str = "") -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target={quoteattr(target)}{mode}/>'
        for n, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _types(parts: Sequence[tuple[str, str]]) -> str:
    family = "application/vnd.openxmlformats"
    listed = "".join(
        f'<Override PartName="/xl/{path}"'
        f' ContentType="{family}-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, path in parts
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{family}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{listed}</Types>'
    )
