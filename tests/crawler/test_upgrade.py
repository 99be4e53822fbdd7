"""A store and a tree that release 0.1.0 made, under today's extractor.

To make them again: RELEASE_SOURCE=/path/to/0.1.0/src scripts/test -k release_made
"""

import contextlib
import os
import sqlite3
import subprocess
import tarfile
from pathlib import Path

import pytest

import sitecomb
from tests.support.running import COMMAND, by_path, crawl, differences, run

MADE = Path(__file__).with_name("made_by_0.1.0.tar.xz")
SHOP = "http://shop.test"
DATA = ["price=css:.price .amount", "stated=schema:Product.offers.price"]
FLAGS = ["--delay", "0", "--engine", "static", *(f"--data={spec}" for spec in DATA)]
PATHS = ("/validated", "/downloaded", "/dated", "/repriced", "/reworded")


def publish(proxy, price=18, grip="ash"):
    """0.1.0 took the struck price and the postage, and kept the soft hyphen."""
    proxy.sitemap(
        {SHOP + path: "2024-01-01" if path == "/dated" else None for path in PATHS},
        at=f"{SHOP}/sitemap.xml",
    )
    for path in PATHS:
        text = f"""The hoe at {path} is forged in one piece and has a handle of
        {grip if path == "/reworded" else "ash"}, which should be oiled in each autumn.</p>
        <p>By Ann Lee, <time datetime=2024-01-01>1 January 2024</time></p>
        <p class=price><del><b class=amount>$20</b></del>
        <b class=amount>${price if path == "/repriced" else 18}</b></p>
        <p>Its soft&shy;wood box is sent free of charge to members of the society."""
        head = """<script type=application/ld+json>{"@type": "Product", "offers":
        {"priceSpecification": [{"@type": "DeliveryChargeSpecification", "price": 5},
        {"price": 18}]}}</script>"""
        proxy.page(SHOP + path, text, head=head, etag=path != "/downloaded")


def test_the_release_made_a_store_and_a_tree(site, names):
    if source := os.environ.get("RELEASE_SOURCE"):
        publish(site)
        command = [*COMMAND, "crawl", SHOP, "--proxy", site.url, *FLAGS, "-o", "tree/"]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": source}, check=True)
        with contextlib.closing(sqlite3.connect("sitecomb.db", isolation_level=None)) as store:
            store.executescript("UPDATE sites SET holder = NULL, lock = NULL; VACUUM")
        with tarfile.open(MADE, "w:xz") as archive:
            archive.add("sitecomb.db")
            archive.add("tree")
    with tarfile.open(MADE) as archive:
        assert b'"price": 20.0\n  "stated": 5.0' in archive.extractfile("tree/dated.md").read()


@pytest.fixture
def upgraded(site, names):
    with tarfile.open(MADE) as archive:
        archive.extractall(filter="data")
    return site


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.slow
def test_a_site_that_stood_still_shows_no_change(upgraded):
    publish(upgraded)
    result = run("crawl", SHOP, "--proxy", upgraded.url, *FLAGS, "--changed-only", "-o", "tree/")
    assert (result.returncode, list(sitecomb.changes("sitecomb.db"))) == (0, [])
    assert [page.data for page in sitecomb.export()] == [{"price": 18, "stated": 18}] * len(PATHS)
    assert "softwood" in Path("tree/validated.md").read_text()
    assert run("export", "-o", "fresh/").returncode == 0
    assert files("tree") == files("fresh")


@pytest.mark.slow
def test_edits_that_were_made_in_between_show_and_nothing_else(upgraded):
    publish(upgraded, price=15, grip="oak")
    pages, _ = crawl(SHOP, proxy=upgraded.url, db="sitecomb.db", engine="static", data=DATA)
    assert differences(pages) == {"/repriced": "changed", "/reworded": "changed"}
    assert pages["/reworded"].changed_fields == ["content"]
    repriced = pages["/repriced"]
    assert (repriced.previous["data"]["price"], repriced.data["price"]) == (18, 15)
    diff = by_path(sitecomb.changes("sitecomb.db", diff=True))["/reworded"].diff
    [removed] = [line for line in diff.splitlines()[2:] if line.startswith("-")]
    assert "handle of ash" in removed


@pytest.mark.slow
def test_a_history_shows_no_step_where_only_the_extractor_changed(upgraded):
    publish(upgraded)
    crawl(SHOP, proxy=upgraded.url, db="sitecomb.db", engine="static", data=DATA)
    assert [version.change for version in sitecomb.history("sitecomb.db")] == ["added"] * len(PATHS)
