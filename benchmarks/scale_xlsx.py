"""`urls` on 1,200,000 URLs to a workbook, and the same at a tenth of the size."""

import argparse
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

from generated import Site, path_of
from hosting import hosting
from measuring import SITECOMB, check, measure

SHEET_ROWS = 1_048_576
FIRST_CELL = re.compile(rb'<c r="A\d+"[^>]*><is><t>([^<]*)')


def first_column(book: zipfile.ZipFile, sheet: str) -> Iterator[str]:
    """openpyxl would take minutes. Here zipfile checks the sum, and expat the markup."""
    markup, rest = expat.ParserCreate(), b""
    with book.open(sheet) as part:
        while piece := part.read(2**20):
            markup.Parse(piece)
            rows, _, rest = (rest + piece).rpartition(b"</row>")
            yield from map(bytes.decode, FIRST_CELL.findall(rows))
    markup.Parse(b"", True)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    sizes = [120_000, 1_200_000]
    arguments.add_argument("sizes", type=int, nargs="*", default=sizes, metavar="URLS")
    for size in arguments.parse_args().sizes:
        with hosting([Site(size)]) as host, tempfile.TemporaryDirectory() as folder:
            [url], file = host.urls, Path(folder, "urls.xlsx")
            cost = measure(*SITECOMB, "urls", url, "-o", file, folder=folder)
            with zipfile.ZipFile(file) as book:
                names = filter(re.compile(r"xl/worksheets/\w+\.xml").fullmatch, book.namelist())
                sheets = [list(first_column(book, name)) for name in names]
            mib = file.stat().st_size / 2**20
        check(all(s[0] == "url" and len(s) <= SHEET_ROWS for s in sheets), "a sheet is malformed")
        found = [cell for sheet in sheets for cell in sheet[1:]]
        check(found == [url + path_of(n) for n in range(size)], "that is not each URL once")
        rows = " + ".join(f"{len(sheet) - 1:,}" for sheet in sheets)
        print(f"{size:,} URLs: {cost}; {rows} rows, each URL once, in a file of {mib:.0f} MiB")


if __name__ == "__main__":
    main()
