"""Fuzz the reader of `--urls` and `--sites`: `python fuzz/lists.py`.

Any bytes give rows or an OptionsError. Some inputs also become the cells of a table of real size,
saved as a spreadsheet would save it, which must give exactly its rows.
"""

import csv
import io
import tempfile
import zlib
from pathlib import Path
from random import Random

import atheris
import harness
import msgspec

with atheris.instrument_imports(include=["sitecomb.core", "sitecomb.discovery"]):
    from sitecomb.core.errors import OptionsError
    from sitecomb.core.table import CELL_PADDING
    from sitecomb.core.urls import origin_of
    from sitecomb.discovery.url_list import UrlList

FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name, "list.csv")
TABLE_SHARE = 8
HEADINGS = ("URL", "url", "Product link", "Website", "Adresse im Shop")
LISTS = [
    "https://e.com/a\n# note\n\nshop.example/b?c=1,2  # old\n",
    'Prices\r\nsep=;\r\nSKU;Name;URL\r\n007;"A; ""b""\r\nc";https://e.com/a\r\n;;\r\n8;;none\r\n',
    "https://ann:pw@e.com/a?api_key=k1\thttp://[::1]:80/é\t#1\n",
    "a.example, b.example\n",
    "Name|Product URL|Image URL\nTea|https://e.com/t|https://e.com/t.jpg\n",
    "<urlset><url><loc>https://e.com/a b</loc></url></urlset>",
]
SEEDS = [text.encode(codec) for text in LISTS for codec in ("utf-8", "utf-16", "cp1252")]
WORDS = 'url URL link sep= https:// http:// www. .com :80 @ ?token= # " "" , ; | é 東 \ufeff \udc81'


def read(data: bytes) -> tuple[list[tuple[str, dict[str, str]]], list[object]]:
    FILE.write_bytes(data)
    listed = UrlList(FILE, name=None)
    urls = dict.fromkeys(url for site in listed.sites for url in listed.urls(site, "https"))
    rows = [listed.rows(url) for url in urls]
    assert all(rows), "a URL has no row"
    assert all(map(origin_of, urls))
    msgspec.json.encode([rows, listed.problems, bad := list(listed.bad_rows())])
    return [row for each in rows for row in each], bad


def check_table(data: bytes, dice: Random) -> None:
    """The first two rows are plain, as they decide the layout."""
    text = data.decode(errors="ignore").translate(dict.fromkeys([*range(9), *range(11, 32)]))
    cells = [text[at : at + dice.randrange(40)] for at in range(len(text))] or [""]
    heading, column = dice.choice(HEADINGS), dice.randrange(1, 4)
    table, expected = [["SKU", "Name", "Note"]], []
    table[0].insert(column, heading)
    for number in range(2 + int(2 ** dice.uniform(0, 12 if dice.random() < 0.05 else 5))):
        url = f"https://e.com/{number}{dice.choice(['', '/', '?a=1,2', ';b=2', '/é'])}"
        row = [f"{number:05}", "Tea set", f"See {dice.choice(cells)}" if number > 1 else ""]
        others = {
            name: cell.strip(CELL_PADDING)
            for name, cell in zip(("SKU", "Name", "Note"), row, strict=True)
        }
        expected.append((url, others))
        table.append([*row[:column], url, *row[column:]])
    saved = io.StringIO()
    saved.write(dice.choice(["", "", "Our products\r\n\r\n"]))
    quoting = dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(saved, delimiter=dice.choice(",;\t"), quoting=quoting).writerows(table)
    found = read(saved.getvalue().encode(dice.choice(["utf-8", "utf-8-sig", "utf-16"])))
    assert found == (expected, []), saved.getvalue()[:2000]


def check(data: bytes) -> None:
    if zlib.crc32(data) % TABLE_SHARE == 0:
        check_table(data, Random(data))
    try:
        read(data)
    except OptionsError as error:
        str(error).encode()


if __name__ == "__main__":
    harness.run("lists", check, SEEDS, WORDS)
