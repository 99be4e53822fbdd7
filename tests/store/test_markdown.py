import contextlib
import gzip
from pathlib import Path

import pytest

from sitecomb.api.markdown import MarkdownReader
from sitecomb.pages.workers import Workers
from sitecomb.store.connect import open_store
from sitecomb.store.pages import find_page
from tests.support.stores import execute, on_both_databases

GUIDE = '<h1>Tea</h1><p>Leaves.<h2 id="brew">Brewing</h2><p>Use *hot* water.<p class=ad>Buy!'


def read(db, url):
    with (
        open_store(db, create=False) as store,
        store.reading() as connection,
        contextlib.closing(Workers()) as workers,
    ):
        return MarkdownReader(workers).read(connection, [find_page(connection, url)])[0]


@pytest.mark.slow
@on_both_databases
@pytest.mark.parametrize("format", ["markdown", "text", "html"])
def test_any_format_is_read_as_markdown_with_its_crawls_options(site, nightly, db, format):
    site.sitemap(["/guide"])
    site.serve("/guide", GUIDE)
    nightly(format=format, drop=".ad")
    text, sections = read(db, f"{site.url}/guide#brew")
    assert text == "# Tea\n\nLeaves.\n\n## Brewing\n\nUse \\*hot\\* water."
    assert [(each.headings, each.anchor) for each in sections] == [
        (("Tea",), None),
        (("Tea", "Brewing"), "brew"),
    ]


@pytest.mark.slow
def test_a_store_of_the_first_release_has_sections():
    fixture = Path(__file__).with_name("formats") / "0001.db.gz"
    Path("sitecomb.db").write_bytes(gzip.decompress(fixture.read_bytes()))
    text, sections = read("sitecomb.db", "http://shop.test/same")
    assert (text, [each.headings for each in sections]) == ("# Shop\n\nSencha.", [("Shop",)])


@pytest.mark.slow
@pytest.mark.parametrize("format", ["markdown", "html"])
def test_what_the_first_release_dropped_stays_out(site, nightly, db, format):
    site.sitemap(["/guide"])
    site.serve("/guide", GUIDE.replace("Brewing", "<code>brew_it</code> [1]"))
    nightly(format=format, drop=".ad")
    execute(db, "UPDATE contents SET sections = NULL, recipe = 'unrecorded'")
    text, sections = read(db, f"{site.url}/guide")
    assert text.endswith("water.")
    assert (sections[1].headings, sections[1].anchor) == (("Tea", "brew_it [1]"), "brew")
