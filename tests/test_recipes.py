"""The recipes that take several days, run as the manual has them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from tests.support.receivers import Inbox
from tests.support.server import Reply
from tests.support.stores import execute

RECIPES = (Path(__file__).parents[1] / "docs/recipes.md").read_text()


@pytest.mark.slow
def test_a_daily_price_history(site, elsewhere):
    script = re.search(r"## A daily price history.*?```sh\n(.*?)```", RECIPES, re.DOTALL)[1]
    inbox, book = Inbox(elsewhere), openpyxl.Workbook()
    urls = site.full("/kettle"), elsewhere.full("/pot")
    for row in (("SKU", "URL"), ("007", urls[0]), ("008", urls[1])):
        book.active.append(row)
    book.save("products.xlsx")
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": programs, "SITECOMB_NOTIFY": inbox.url}

    def day(kettle, pot):
        for shop, name, price in ((site, "Kettle", kettle), (elsewhere, "Pot", pot)):
            product = {"@type": "Product", "offers": {"price": price, "availability": "InStock"}}
            head = f'<script type="application/ld+json">{json.dumps(product)}</script>'
            shop.page(f"/{name.lower()}", title=name, head=head)
            if price is None:
                shop.routes[f"/{name.lower()}"] = Reply(status=403)
        earlier = "started_at = started_at - 86400, finished_at = finished_at - 86400"
        execute("prices.db", f"UPDATE runs SET {earlier}")
        subprocess.run(["bash", "-c", script], env=environment, check=True)
        return inbox.take()

    assert [post["title"] for post in day("30.00", "12.00")] == ["products.xlsx: 2 added"]
    assert day("30.00", "12.00") == []
    (post,) = day("27.00", None)
    assert post["title"] == "products.xlsx: 1 failing, 1 changed"
    assert "007 Kettle: price 30 → 27 (-3, -10.0%)" in post["message"]

    book = openpyxl.load_workbook("prices.xlsx")
    assert book.sheetnames == ["Versions", "price", "stock"]
    headings, *rows = book["price"].values
    assert (headings[:3], len(set(headings[3:]))) == (("url", "SKU", "title"), 3)
    assert rows == [(urls[0], "007", "Kettle", 30, 30, 27), (urls[1], "008", "Pot", 12, 12, None)]
    assert [row[2] for row in book["Versions"].values][::3] == ["SKU", "007"]
    assert re.search(r"<bdi>007</bdi>.*-10\.0%", Path("today.html").read_text(), re.DOTALL)
