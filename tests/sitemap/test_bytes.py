"""Gzip and character sets."""

import gzip
import zlib

import pytest

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap import entries
from tests.sitemap.reading import SITE, read, url, urlset

PATHS = [f"/{n}" for n in range(300)]
PLAIN = urlset(*map(url, PATHS)).encode()
PACKED = gzip.compress(PLAIN)
every_size = pytest.mark.parametrize("size", [1, 65_536])


def declaring(label, *paths):
    return f'<?xml version="1.0" encoding="{label}"?>' + urlset(*map(url, paths))


def unfinished_gzip(data):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)


@every_size
@pytest.mark.parametrize(
    ("data", "codes"),
    [
        (gzip.compress(gzip.compress(PACKED)), set()),
        (gzip.compress(PLAIN[:999]) + gzip.compress(b"") + gzip.compress(PLAIN[999:]), set()),
        (PACKED + b"\0" * 100, set()),
        (PACKED + b"<!-- cached -->", {"junk-after-root"}),
        (b"\r\n" + PACKED, {"junk-before-root"}),
        (PACKED[:-3], {"cut-short"}),
        (PACKED[:-8] + b"\0" * 8, {"bad-gzip"}),
    ],
    ids=["layers", "members", "padding", "junk", "leak", "no-trailer", "checksum"],
)
def test_unpacks(data, codes, size):
    reading = read(data, size)
    assert (reading.paths, reading.codes) == (PATHS, codes)


@every_size
def test_keeps_what_comes_before_damaged_gzip_data(size):
    reading = read(unfinished_gzip(PLAIN[: PLAIN.index(b"/200") + 3]) + b"\xff" * 9, size)
    assert reading.paths == PATHS[:200]
    assert "bad-gzip" in reading.losses


def test_drops_the_line_in_which_a_gzipped_list_is_cut():
    reading = read(unfinished_gzip(f"{SITE}/whole\n{SITE}/ha".encode()))
    assert (reading.paths, reading.losses) == (["/whole"], {"cut-short"})


def test_gzip_that_is_cut_before_the_root_is_cut_short_and_not_something_else():
    assert read(PACKED[:12]).losses == {"cut-short"}


def test_gives_up_on_endless_layers():
    data = PLAIN
    for _ in range(9):
        data = gzip.compress(data)
    with pytest.raises(NotASitemap):
        read(data)


@every_size
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_knows_unicode_by_its_bytes(codec, mark, size):
    for document in (declaring("UTF-8", "/é🎉"), f"{SITE}/é🎉\r\n"):
        reading = read((mark + document).encode(codec), size, charset="iso-8859-1")
        assert (reading.paths, reading.problems) == (["/é🎉"], [])


@every_size
@pytest.mark.parametrize(
    ("declared", "header", "codec", "path", "codes"),
    [
        ("UTF-8", None, "cp1252", "/crème’s", {"wrong-charset"}),
        ("ISO-8859-1", None, "utf-8", "/crème", {"wrong-charset"}),
        ("ISO-8859-1", "utf-8", "cp1252", "/crème’s", set()),
        ("windows-1251", "iso-8859-1", "cp1251", "/привет", set()),
        ("UTF-8", "windows-1251", "cp1251", "/привет", set()),
        ("UTF-8", "utf-16", "utf-8", "/привет", set()),
        ("Shift_JIS", None, "cp932", "/東京案内", set()),
        ("Shift_JIS", None, "utf-8", "/東京案内", {"wrong-charset"}),
        ("gb2312", None, "gbk", "/模", set()),
        ("zlib", "unicode_escape", "utf-8", "/crème", set()),
        ("nonsense", "idna", "utf-8", "/crème", set()),
    ],
)
def test_trusts_the_bytes_over_the_declared_charset(declared, header, codec, path, codes, size):
    reading = read(declaring(declared, "/a", path).encode(codec), size, charset=header)
    assert (reading.paths, reading.codes, reading.losses) == (["/a", path], codes, set())


def test_drops_a_url_whose_bytes_cannot_be_decoded():
    reading = read(declaring("UTF-8", "/a", "/?!", "/z").encode().replace(b"?!", b"\x81"))
    assert (reading.paths, reading.losses) == (["/a", "/z"], {"damaged-loc"})


def test_text_is_not_decoded_again():
    [entry] = entries(declaring("gb2312", "/crème"), strict=True)
    assert entry.loc == f"{SITE}/crème"


@pytest.mark.parametrize("size", [1, 7, 65_536])
@pytest.mark.parametrize(
    "document",
    ["<urlset><url><loc>{0}/\ufffd</loc><loc>{0}/\udc8f</loc></url>", "{0}/\ufffd\n{0}/\udc8f"],
)
def test_a_replacement_character_of_the_site_s_own_outlives_later_bad_bytes(document, size):
    reading = read(document.format(SITE).encode(errors="surrogateescape"), size)
    assert (reading.paths, "damaged-loc" in reading.losses) == (["/\ufffd"], True)
