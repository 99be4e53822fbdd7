"""How many of WCXB's product pages fill the usual columns of a shop.

    python benchmarks/data_columns.py FOLDER [--rows]

FOLDER holds `html/ID.html.gz` and `ground-truth/ID.json` of the Web Content eXtraction Benchmark
(Murrough Foley, CC BY 4.0). The data has no labels for prices, so two checks stand in: a plain
search of the source says whether a page states a price, and each price that is found is looked
for in the text of its page. `--rows` prints every page's values.
"""

import argparse
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sitecomb import extract

COLUMNS = {
    "price": "schema:Product.offers.price",
    "currency": "schema:Product.offers.priceCurrency",
    "name": "schema:Product.name",
    "sku": "schema:Product.sku",
    "brand": "schema:Product.brand",
    "rating": "schema:Product.aggregateRating.ratingValue",
}
STATES_A_PRICE = re.compile(
    rb"""ld\+json[^>]*>(?:(?!</script).)*?"(?:low)?price"\s*:|itemprop=["']?(?:low)?price\b""",
    re.I | re.S,
)


def product_pages(folder: Path) -> Iterator[tuple[str, str, bytes]]:
    for path in sorted(folder.glob("ground-truth/*.json")):
        truth = json.loads(path.read_bytes())
        if truth["_internal"]["page_type"]["primary"] == "product":
            html = gzip.decompress((folder / "html" / f"{path.stem}.html.gz").read_bytes())
            yield path.stem, truth["url"], html


def is_shown(price: float, text: str) -> bool:
    whole, cents = f"{price:,.2f}".split(".")
    fraction = r"(?:[.,]00)?" if cents == "00" else rf"[.,\s]*{cents}"
    digits = whole.replace(",", r"[.,\s]?")
    return bool(re.search(rf"(?<![\d.,]){digits}{fraction}(?![.,]?\d)", text))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", action="store_true")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for name, url, html in product_pages(arguments.folder):
        page = extract(html, url, format="text", main_content=False, data=COLUMNS)
        price = page.data["price"]
        facts = {
            "product pages": True,
            "state a price": bool(STATES_A_PRICE.search(html)),
            **{f"fill {column}": value is not None for column, value in page.data.items()},
            "show the price that was found": price is not None and is_shown(price, page.content),
            "have a value that was not read": "unread_data" in page.metadata,
        }
        counts.update({fact: int(holds) for fact, holds in facts.items()})
        if arguments.rows:
            shown = "shown" if facts["show the price that was found"] else "-"
            print(name, shown, *page.data.values(), page.title, sep="\t")
    for fact, count in counts.items():
        print(f"{count:4} {fact}")


if __name__ == "__main__":
    main()
