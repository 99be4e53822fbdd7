"""PDF and Office files as pages of a crawl."""

import random
import sys
import time

import pytest

import sitecomb
from tests.support.documents import archive, drawn, handbook, scan, slides, word
from tests.support.library import DATE, prose
from tests.support.running import codes, crawl, differences, outcomes, run
from tests.support.stores import on_both_databases

PDF = "application/pdf"


@pytest.fixture
def library(site):
    site.page("/a", prose("a"))
    site.serve("/handbook.pdf", handbook(), PDF)
    site.sitemap({"/a": DATE, "/handbook.pdf": DATE})
    return site


def uninstall(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)


@on_both_databases
def test_a_pdf_goes_through_delta_diffs_and_search(library, nightly, db):
    pages, summary = nightly()
    assert (pages["/handbook.pdf"].title, summary.complete) == ("Library handbook", True)
    assert "## Fines" in pages["/handbook.pdf"].content

    # Written again, with other bytes and the same text.
    library.serve("/handbook.pdf", handbook(creator="Another program"), PDF)
    assert differences(nightly(revalidate=True)[0]) == {}

    library.serve("/handbook.pdf", handbook("A late return costs two euros."), PDF)
    assert differences(nightly(revalidate=True)[0]) == {"/handbook.pdf": "changed"}
    (change,) = sitecomb.changes(db, diff=True)
    assert [line for line in change.diff.splitlines()[2:] if line[0] in "+-"] == [
        "-A late return costs one euro.",
        "+A late return costs two euros.",
    ]
    assert [hit.url for hit in sitecomb.search("solstice", db)] == [library.full("/handbook.pdf")]


def test_chunks_and_hits_link_to_their_pages(library, nightly, db):
    nightly()
    url = library.full("/handbook.pdf")
    chunks = [chunk for chunk in sitecomb.chunks(db, consumer="index") if chunk.url == url]
    for text, page in {prose(1): 1, "| Family |": 1, prose(2): 2, "euro": 2, "solstice": 3}.items():
        assert [chunk.link for chunk in chunks if text in chunk.text] == [f"{url}#page={page}"]
    assert [hit.link for hit in sitecomb.search("solstice", db)] == [f"{url}#page=3"]

    library.serve("/handbook.pdf", handbook("A late return costs two euros."), PDF)
    nightly(revalidate=True)
    feed = sorted((chunk.change, chunk.anchor) for chunk in sitecomb.chunks(db, consumer="index"))
    assert feed == [("added", "page=2"), ("removed", "page=2")]


def test_a_stored_pdf_is_converted_again_for_other_options(library, nightly):
    nightly()
    pages, _ = nightly(format="html")
    assert differences(pages) == {}
    assert "<h2>Fines</h2>" in pages["/handbook.pdf"].content


@pytest.mark.parametrize(
    "content_type", ["application/octet-stream", "text/html", "application/x-download", ""]
)
def test_the_type_is_known_by_the_bytes(site, content_type):
    files = {"/1": handbook(), "/2": word(), "/3": slides(), "/4": archive({"a.txt": "A"})}
    for path, body in files.items():
        site.serve(path, body, content_type)
    site.sitemap(list(files))
    pages, summary = crawl(site.url)
    assert [pages[path].metadata.get("file_type") for path in files] == [
        "pdf",
        "docx",
        "pptx",
        None,
    ]
    assert (pages["/4"].reason, summary.complete) == ("not-text", True)


def test_a_warning_may_be_printed_before_a_pdf(library):
    library.serve("/handbook.pdf", b"<br />\n<b>Notice</b>: in a.php\n" + handbook(), PDF)
    assert "## Fines" in crawl(library.url)[0]["/handbook.pdf"].content


def test_an_unreadable_file_fails_alone_with_its_cause(site):
    files = {
        "/good": handbook(),
        "/scanned": drawn(scan),
        "/encrypted": handbook(encrypt="secret"),
        "/damaged": handbook()[:-500],
        "/empty": b"",
        "/large": handbook() + b" " * 50_000,
    }
    for path, body in files.items():
        site.serve(path, body, PDF)
    site.sitemap(list(files))
    pages, summary = crawl(site.url, max_page_bytes=50_000)
    assert outcomes(pages) == {
        "/good": "added",
        "/scanned": "failed scanned",
        "/encrypted": "failed encrypted",
        "/damaged": "failed damaged",
        "/empty": "failed damaged",
        "/large": "failed too-large",
    }
    assert (pages["/encrypted"].error, summary.complete) == ("the PDF is encrypted", False)


def test_a_file_that_becomes_unreadable_keeps_its_stored_content(library, nightly, db):
    nightly()
    library.serve("/handbook.pdf", handbook()[:1000], PDF)
    assert differences(nightly(revalidate=True)[0]) == {"/handbook.pdf": "failed damaged"}
    assert len(list(sitecomb.search("solstice", db))) == 1


def test_scanned_pages_get_a_note(library):
    library.serve("/handbook.pdf", drawn([(72, 700, "The minutes follow.")], scan), PDF)
    _, summary = crawl(library.url)
    assert (codes(summary), summary.complete) == (["scanned-pages"], True)


@pytest.mark.slow
@pytest.mark.parametrize("start", ["", "/handbook.pdf"])
def test_a_document_may_be_larger_than_a_page(site, start):
    padding = b"%" + random.Random(1).randbytes(11 * 2**20).hex().encode() + b"\n%%EOF\n"
    site.serve("/handbook.pdf", handbook() + padding, PDF)
    site.serve("/page", b"<p>" + padding)
    site.sitemap(["/handbook.pdf", "/page"])
    pages, _ = crawl(site.url + start)
    assert outcomes(pages) == {"/handbook.pdf": "added", "/page": "failed too-large"}


@pytest.mark.slow
def test_a_document_that_keeps_coming_may_take_longer_than_the_timeout(library):
    body = handbook()

    def slowly(handler):
        handler.begin(headers={"Content-Type": PDF, "Content-Length": str(len(body))})
        handler.wfile.write(body[:-12])
        for byte in body[-12:]:
            time.sleep(0.2)
            handler.wfile.write(bytes([byte]))

    library.routes["/handbook.pdf"] = slowly
    assert crawl(library.url, timeout=2, retries=0)[0]["/handbook.pdf"].change == "added"


def test_without_the_extra_they_are_skipped_until_it_is_installed(library, nightly, monkeypatch):
    # More than the spot checks of `lastmod` would reach.
    files = {f"/{n}.pdf": drawn([(72, 700, prose(n, 12))]) for n in range(30)}
    images = {f"/{n}.png": b"\x89PNG" for n in range(30)}
    for path, body in (files | images).items():
        library.serve(path, body, "application/octet-stream")
    library.sitemap(dict.fromkeys(["/a", *files, *images], DATE))
    with monkeypatch.context() as patch:
        uninstall(patch)
        for _ in range(2):
            pages, summary = nightly()
            assert differences(pages).items() >= dict.fromkeys(files, "skipped not-text").items()
            (note,) = [each for each in summary.problems if "pip install" in each.message]
            assert (note.message.split(".")[0], summary.complete) == ("30 documents skipped", True)
    pages, summary = nightly()
    assert {pages[path].change for path in files} == {"added"}
    assert summary.not_requested > 0
    assert "documents-skipped" not in codes(summary)


def test_without_the_extra_a_stored_document_stays(library, nightly, db, monkeypatch):
    nightly()
    with monkeypatch.context() as patch:
        uninstall(patch)
        assert differences(nightly(revalidate=True)[0]) == {"/handbook.pdf": "skipped not-text"}
        assert len(list(sitecomb.search("solstice", db))) == 1
        with pytest.raises(sitecomb.ExtractError, match="pip install"):
            sitecomb.extract(handbook())
    assert differences(nightly()[0]) == {}


@pytest.fixture
def linked(site):
    embedded = '<object data="/files/map.PDF"></object>'
    links = ["/files/a.pdf#page=2", "/get?file=b.docx", "/unlisted", "/logo.png", "/private/c.pdf"]
    site.page("/docs/a", prose("a"), links=links, footer=embedded)
    site.sitemap({"/docs/a": DATE})
    site.robots("Disallow: /private/")
    site.page("/unlisted", links=["/files/deep.pdf"])
    site.serve("/get?file=b.docx", word(), "application/octet-stream")
    for name in ("a.pdf", "map.PDF", "deep.pdf"):
        site.serve(f"/files/{name}", handbook(f"See {name}."), PDF)
    return site


def test_links_to_documents_are_followed_on_request(linked, nightly):
    assert outcomes(nightly()[0]) == {"/docs/a": "added"}
    assert differences(nightly(documents=True)[0]) == {
        "/files/a.pdf": "added",
        "/files/map.PDF": "added",
        "/get?file=b.docx": "added",
        "/private/c.pdf": "skipped robots",
    }
    del linked.routes["/files/a.pdf"]
    assert differences(nightly(documents=True)[0])["/files/a.pdf"] == "removed gone"


def test_following_links_finds_documents_only_on_request(linked):
    assert "/files/deep.pdf" not in crawl(linked.url, follow_links=True)[0]
    assert crawl(linked.url, follow_links=True, documents=True)[0]["/files/deep.pdf"].content


def test_documents_outside_the_section_get_a_note(linked):
    pages, summary = crawl(linked.full("/docs/"), documents=True)
    assert list(pages) == ["/docs/a"]
    assert codes(summary).count("document-left-out") == 4


@pytest.mark.slow
def test_a_tree_has_a_file_for_a_linked_document(linked, tmp_path):
    assert run("crawl", linked.url, "--documents", "-o", "mirror/").returncode == 0
    (file,) = (tmp_path / "mirror/files").glob("a*")
    assert "## Fines" in file.read_text()
