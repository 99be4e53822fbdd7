import io
import zipfile

import docx
import pytest
from PIL import Image

from sitecomb import ExtractError, extract
from tests.support.documents import PRICES_AS_MARKDOWN, archive, open_document, slides, word


@pytest.mark.parametrize(
    ("make", "file_type"), [(word, "docx"), (slides, "pptx"), (open_document, "odt")]
)
def test_an_office_file_has_headings_tables_and_metadata(make, file_type):
    page = extract(make())
    assert "## Plans\n" in page.content
    assert r"Members borrow \<ten> books & more." in page.content
    assert page.content.endswith(PRICES_AS_MARKDOWN)
    assert (page.title, page.metadata["author"]) == ("Library handbook", "Ada Quill")
    assert page.metadata["file_type"] == file_type


def test_an_epub_may_start_with_any_of_its_folders():
    package = """<package xmlns:dc="http://purl.org/dc/elements/1.1/">
        <metadata><dc:title>Rules</dc:title><dc:description>unknown</dc:description></metadata>
        <manifest><item id="a" href="a.html" media-type="application/xhtml+xml"/></manifest>
        <spine><itemref idref="a"/></spine></package>"""
    container = '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
    files = {"META-INF/": "", "META-INF/container.xml": container, "a.opf": package}
    files |= {"a.html": "<html><body><p>Be quiet.</p></body></html>"}
    page = extract(archive(files | {"mimetype": "application/epub+zip"}))
    assert page.content.endswith("Be quiet.")
    assert (page.title, page.metadata.get("description")) == ("Rules", None)


def test_an_archive_may_start_with_a_stray_file():
    with zipfile.ZipFile(io.BytesIO(word())) as saved:
        files = {".DS_Store": b""} | {name: saved.read(name) for name in saved.namelist()}
    assert extract(archive(files)).content == extract(word()).content


def test_rich_text_is_a_word_file():
    assert extract(rb"{\rtf1\ansi Plain and {\b bold}.\par}").content == "Plain and **bold**."


def only_a_picture():
    Image.new("L", (50, 70)).save(picture := io.BytesIO(), "png")
    document = docx.Document()
    document.add_picture(picture)
    document.save(file := io.BytesIO())
    return file.getvalue()


def locked_open_document():
    manifest = """<manifest:manifest
        xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">
        <manifest:file-entry manifest:full-path="content.xml"><manifest:encryption-data/>
        </manifest:file-entry></manifest:manifest>"""
    mimetype = "application/vnd.oasis.opendocument.text"
    return archive({"mimetype": mimetype, "content.xml": "?", "META-INF/manifest.xml": manifest})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: word()[:5000], "damaged"),
        (only_a_picture, "scanned"),
        (locked_open_document, "encrypted"),
        (lambda: archive({"_rels/.rels": "", "a.nuspec": ""}), "an archive"),
        (lambda: archive({"a.txt": "A"}), "an archive"),
    ],
)
def test_an_unreadable_file_names_the_cause(make, cause):
    with pytest.raises(ExtractError, match=cause):
        extract(make())
