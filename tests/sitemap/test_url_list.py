"""Files as people, Windows and spreadsheets save them."""

import pytest

from sitecomb.core.errors import NotASitemap
from tests.sitemap.reading import SITE, read, url, urlset

TABLE = f'title,url,lastmod\nÉ,{SITE}/é,2026-05-13\n"B, b","{SITE}/b,c",2026-02-25\n'
LIST = f"{SITE}/é\n{SITE}/b,c\n"
DOCUMENTS = {
    "sitemap": urlset("\n", url("/é"), "\n", url("/b,c")),
    "list": LIST,
    "table": TABLE,
    "rss": f"<rss><channel>\n<item><link>{SITE}/é</link></item>"
    f"<item><link>{SITE}/b,c</link></item></channel></rss>",
}


@pytest.mark.parametrize("kind", DOCUMENTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_windows_encodings_and_line_ends(kind, encoding):
    reading = read(DOCUMENTS[kind].replace("\n", "\r\n\r\n").encode(encoding))
    assert (reading.paths, reading.losses) == (["/é", "/b,c"], set())


@pytest.mark.parametrize("size", [1, 65_536])
@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace("title,url,lastmod", '"Title", "Page URL", "Last Modified"'),
        "Pages, May 2026\n" + ",,\n" * 9 + TABLE.replace("\n", "\n,,\n"),
        TABLE.replace("B, b", f'B ""b""\n{SITE}/quoted\n'),
        f"sep=;\nURL;DATE\n{SITE}/é;13.05.2026\n{SITE}/b,c;25.02.2026",
        f"Address\tLast updated\n{SITE}/é\t5/13/2026\n{SITE}/b,c\t25 Feb 2026",
        f"loc|lastmod|sitemap\n{SITE}/é|2026/05/13|{SITE}/map.xml\n{SITE}/b,c|20260225|",
        f"Page,Date,URL,Last modification\nÉ,2020,{SITE}/é,2026-05-13\n"
        f'B,2020,"{SITE}/b,c",2026-02-25',
        f"Image URL;Target URL;Updated\n{SITE}/i;{SITE}/é;2026-05-13\n;{SITE}/b,c;2026-02-25",
        f'#,URL,Date\n#1,{SITE}/é,2026-05-13\n# retired\n#2,"{SITE}/b,c",2026-02-25',
        f'URL;"Notes\n(short)";Date\n{SITE}/é;;2026-05-13\n{SITE}/b,c;;2026-02-25',
        f'Note;URL;Date\n"a, b\nc, d";{SITE}/é;2026-05-13\n;{SITE}/b,c;2026-02-25',
        f'URL;Date;Note\n{SITE}/é;2026-05-13;"a, b\nc"\n{SITE}/b,c;2026-02-25',
        f"Landing page;Date\n{SITE}/é;2026-05-13\n{SITE}/b,c;2026-02-25",
    ],
)
def test_a_table_is_read_by_its_header(table, size):
    reading = read(table, size)
    assert (reading.paths, reading.losses) == (["/é", "/b,c"], set())
    assert [f"{entry.lastmod:%F}" for entry in reading.entries] == ["2026-05-13", "2026-02-25"]


@pytest.mark.parametrize(
    "row", ["{},2026-05-13", "{};13.05.2026 10:00", "{} 2026-05-13", "{},,", '"{}",A', "7,{},A"]
)
def test_a_row_with_no_header_gives_its_url(row):
    reading = read(row.format(f"{SITE}/a"))
    assert (reading.paths, reading.codes) == (["/a"], {"bad-line"})


@pytest.mark.parametrize("path", ["/@52.1,13.4", "/a;id=7", "/a|b"])
def test_a_separator_in_a_url_is_kept(path):
    reading = read(f"Pages, May 2026\n{SITE}{path}")
    assert (reading.paths, len(reading.problems)) == ([path], 1)


@pytest.mark.parametrize(
    "text",
    [
        "{},A,2026-05-13",
        "url,title\n{},b,A",
        "url,lastmod\n{};2026-05-13",
        "Seite;Titel\n{};Start",
        "{0},{0}",
        "{},0.8",
        "{};weekly",
        "{}/Doe, J.pdf",
    ],
)
def test_a_line_that_may_be_a_row_or_a_url_is_named(text):
    reading = read(text.format(f"{SITE}/a"))
    assert reading.entries[0].loc == text.format(f"{SITE}/a").splitlines()[-1]
    assert reading.problems[-1].message.startswith("read as one URL, as no header")


@pytest.mark.parametrize(
    "text",
    [
        *(f"{{}}{gap}{{}}" for gap in (", ", "; ", "\u2028", "\x85", "\v", "\0")),
        "\u200e{}\u200e\n{}\u202c\n",
        "{} # the first\n{}",
        "{} 2026-05-13 daily 0.8 {} 2026-05-14 0.5",
    ],
)
def test_separators_are_not_part_of_the_urls(text):
    reading = read(text.format(f"{SITE}/a", f"{SITE}/b"))
    assert (reading.paths, reading.losses) == (["/a", "/b"], set())


def test_the_search_for_a_date_does_not_run_to_the_end_of_a_line():
    """From each of its spaces, that took quadratic time."""
    path = "/a 2026-05-13 " + "1" * 40
    assert read(SITE + path).paths == [path]


def test_a_row_whose_url_has_no_scheme_is_a_loss():
    reading = read(f"title,url\nA,{SITE}/a\nB,www.example.com")
    assert (reading.paths, reading.losses) == (["/a"], {"bad-line"})


def test_a_line_that_was_appended_in_utf16_is_a_loss():
    _, [problem] = read(f"{SITE}/a\n".encode() + f"{SITE}/b\r\n".encode("utf-16-le"))
    assert problem.lossy
    assert problem.message.endswith(f"UTF-16, unlike the file's start: '{SITE}/b'")


def test_each_line_above_a_list_is_counted_once_however_it_arrives():
    assert read(f"a\nb\nc\nd\ne\n{SITE}/a", size=1).paths == ["/a"]
    with pytest.raises(NotASitemap):
        read(f"a\nb\nc\nd\ne\nf\n{SITE}/a", size=1)


def test_a_cell_that_cannot_be_read_is_named():
    entries, [_, problem] = read(f"url,priority\n{SITE}/a,high\n{SITE}/b,0.5")
    assert [entry.priority for entry in entries] == [None, 0.5]
    assert problem.message == "a priority is not a number such as 0.5: 'high'"


def test_a_quote_that_is_never_closed_is_a_loss():
    reading = read(f'url,title\n{SITE}/a,A\n{SITE}/b,"B\n{SITE}/c,C\n')
    assert (reading.paths, reading.losses) == (["/a"], {"bad-line"})


def test_a_stray_quote_does_not_hide_a_row():
    reading = read(f'url,title\n{SITE}/a,"A\n{SITE}/b,"B"\n{SITE}/c,C\n')
    assert (reading.paths, reading.losses) == (["/c"], {"bad-line"})


def test_excels_separator_line_splits_rows_under_an_unknown_header():
    reading = read(f'sep=;\nSeite;Titel\n{SITE}/a,b;Start\n{SITE}/c;"Zwei\nZeilen"')
    assert (reading.paths, reading.losses) == (["/a,b", "/c"], set())


def test_a_workbook_is_named():
    with pytest.raises(NotASitemap, match="an Excel workbook, which must be saved as CSV"):
        read(b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml")


def test_a_header_with_no_url_below_it_is_no_empty_list():
    with pytest.raises(NotASitemap, match="text that is not a list of URLs"):
        read("error,page,not found\n")


@pytest.mark.parametrize("size", [1, 2, 3, 1000])
def test_a_stray_quote_does_not_join_two_urls_into_one(size):
    table = f'url,title\r\n{SITE}/a,"Two\r\n\r\nlines"\r\n"{SITE}/b\r\n{SITE}/c"\r\n{SITE}/d,D\r\n'
    reading = read(table, size)
    assert (reading.paths, reading.losses) == (["/a", "/d"], {"bad-line"})
    assert reading.problems == read(table).problems
