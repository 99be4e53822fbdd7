import threading
from pathlib import Path

import pytest

import sitecomb
from sitecomb.cli.sitelist import read_sites
from tests.support.running import read_json, read_jsonl, run
from tests.support.server import Reply, html

SITES = ["https://example.com/docs/", "example.org", "bücher.example"]
A, B, C = SITES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{C}",
        f"# Nightly\r\n\r\n  {A}  # the manual\r\n{B}\xa0\r\n\r\n{C}\r\n",
        f"Website\r{A}\r{B}\r{C}\r",
        f'Name,URL,Owner\n"Shop, Inc.",{A},a@example.com\n,,\nBooking.com,{B},\nBooks,"{C}",\n',
        f"sep=;\nOur sites 2026;;\n\nNo.;Site;Share\n1;{A};1,5\n2;{B};2.5\n3;{C};3\n",
        f"Tea.com\t{A}\nCups.org\t{B}\nBooks.net\t{C}\n",
        f"{A}, {B}, {C}",
        f'#,name,url,note\n#1,Shop #1,{A},"ticket #12"\n#2,,{B},"a\nb\nc\nd"\n#3,,{C},\n',
        f"{A}\xa0\r\n{B}\xa0\r\n{C}\xa0",
        f"<{A}>\n“{B}”\n'{C}'\n",
        f"| Name | URL |\n|---|---|\n| Café | {A} |\n| b | {B} |\n| c | {C} |\n",
        f"{A};\n{B}\n# 2024, off.example\n{C},\n",
        f"{A}\tthe manual\n{B}\n{C}\n",
        f"sites.csv\nOur sites\nin May\nby Ann\nName;URL\na;{A}\nName;URL\nb;{B}\nc;{C}",
        f'sep=|\n"a\nb"|{A}\nb, c|{B}\nc|{C}',
        f'URL,"Notes\n(short)"\n{A},a\n{B},b\n{C},c',
        f"Sites\na,{A}\nb,{B}\nc,{C}\n",
        f"LOGO URL,WEBSITE\n{A}a.png,{A}\n{A}b.png,{B}\n{A}c.png,{C}\n",
    ],
)
def test_lists_as_people_save_them(text, encoding):
    last = "books.example" if encoding == "cp1252" else C
    Path("sites.csv").write_bytes(text.replace(C, last).encode(encoding))
    assert read_sites("sites.csv") == ([A, B, last], [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{B}\nпример.рф\n".encode("cp1251"), "save the file as UTF-8"),
        (f"{B}, {C}".encode("mac_roman"), "save the file as UTF-8"),
        (f"{B}\n{C}\n".encode("cp1252"), "'bücher.example' has non-ASCII characters"),
        (f"- {A}\n{B}\n".encode(), f"line 1: '- {A}' is not a site"),
        (f"1. a.example\n{B}\n".encode(), "line 1: '1. a.example' is not a site"),
        (f"[Books](a.example)\n{B}\n".encode(), "line 1: '[Books](a.example)' is not a site"),
        (f"Name;URL\nb;{B}\nTotal;1".encode(), "line 3: '1' is not a site"),
        (f"{B}\n{A}  The manual\n".encode(), "# before a note"),
        (f"{B}\n{A},{A}\n".encode(), "a line of its own"),
        (f"{B}\n; off.example\n".encode(), "'; off.example' is not a site"),
        (f"From,crm.example\nName,URL\nb,{B}\n".encode(), "'crm.example' is above the header"),
        (f"Name,URL\nBooking.com,\nTea.com,\nCups.com,{B}\n".encode(), "line 2 has nothing"),
    ],
)
def test_an_ambiguous_row_is_reported_and_not_crawled(content, cause):
    Path("sites.csv").write_bytes(content)
    sites, problems = read_sites("sites.csv")
    assert sites == [B]
    assert cause in problems[0].message


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp932", "gbk", "mac_roman"])
def test_names_in_any_code_page_do_no_harm(encoding):
    text = f"Name;URL\r\nŠťastný Магазин 商店;{A}\r\nCafé;{B}\r\n"
    Path("sites.csv").write_bytes(text.encode(encoding, "ignore"))
    assert read_sites("sites.csv") == ([A, B], [])


def test_a_line_appended_in_utf16_is_reported():
    Path("sites.txt").write_bytes(f"{A}\n".encode() * 20 + f"{B}\r\n".encode("utf-16-le"))
    sites, [problem] = read_sites("sites.txt")
    assert sites == [A] * 20
    assert problem.message.startswith("line 21 is in another encoding")


@pytest.mark.parametrize("text", ["{};Shop", '"{}"|"Shop, Inc."', "URL\n{}"])
def test_the_separator_is_not_the_comma_in_the_url(text):
    Path("sites.csv").write_text(text.format(f"{A}a,b"))
    assert read_sites("sites.csv") == ([f"{A}a,b"], [])


@pytest.mark.parametrize("title", ["", "Our sites\n", "Website\n"])
@pytest.mark.parametrize("url", [f"{A}?ids=1,2", f"{A}a;session=1"])
def test_a_lone_url_is_not_split(url, title):
    Path("sites.txt").write_text(title + url)
    assert read_sites("sites.txt") == ([url], [])


def test_marks_of_direction_are_no_part_of_a_site():
    Path("sites.txt").write_text(f"{A}\u202c\n\u200e{B}\u200e\n", "utf-8")
    assert read_sites("sites.txt") == ([A, B], [])


def test_a_home_folder_that_does_not_exist_is_named():
    with pytest.raises(sitecomb.OptionsError, match="cannot read ~no-such-user/sites"):
        read_sites("~no-such-user/sites.txt")


def test_a_comma_in_a_url_is_not_a_separator():
    Path("sites.txt").write_text("example.com/a,b\nexample.org\nexample.net\n")
    assert read_sites("sites.txt")[0][0] == "example.com/a,b"


def test_a_row_that_names_no_site_is_reported():
    Path("sites.txt").write_text("htp://example.com\nexample.org\n\nto do\n")
    sites, problems = read_sites("sites.txt")
    assert (sites, [problem.message[:6] for problem in problems]) == ([B], ["line 1", "line 4"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "lists no site"),
        (C.encode("cp1252"), "lists no site.*save the file as UTF-8"),
        (b'a.example,"open\nb.example,x\n', "quote"),
        (b'a.example,"open\nb.example,"x"\nc.example,y\n', "line 1 has a stray quote"),
        (b"a.example\0b.example\nc.example\0\0", "is not plain text"),
        (b"a.example\r\n\x1a", "is not plain text"),
        (b"PK\x03\x04", "is a ZIP archive.*save it as CSV"),
        (b"a.example,b.example\nc.example,d.example", "several columns"),
        (b"Old URL,New URL\na.example,b.example", "several columns"),
        (b'["a.example", "b.example"]', "is JSON"),
        (b"a.example Tea\nb.example Cups", "line 1: 'a.example Tea' is not a site"),
    ],
)
def test_a_list_that_cannot_be_read(content, cause):
    Path("sites.csv").write_bytes(content)
    with pytest.raises(sitecomb.OptionsError, match=cause):
        read_sites("sites.csv")


@pytest.mark.slow
def test_sites_run_side_by_side_and_a_failure_stops_no_other(site, elsewhere, dead_port):
    together = threading.Barrier(2, timeout=30)
    for each in (site, elsewhere):
        each.sitemap(["/a"])
        each.routes["/a"] = lambda handler: together.wait() >= 0 and Reply(html("A"))
    dead = f"http://127.0.0.1:{dead_port}/"
    Path("sites.txt").write_text(f"{dead}\n{site.url}\n{elsewhere.authority}\n{site.url}/\n")

    result = run(
        "crawl", "--sites", "sites.txt", "-o", "p.jsonl", "--summary", "s.json", "--retries", 0
    )

    assert result.returncode == 3
    assert sorted((r["site"], r["change"]) for r in read_jsonl("p.jsonl")) == [
        (site.url, "added"),
        (elsewhere.url, "added"),
    ]
    summary = read_json("s.json")
    assert (summary["added"], [problem["url"] for problem in summary["problems"]]) == (2, [dead])
    assert [each["complete"] for each in summary["sites"]] == [False, True, True]


@pytest.mark.slow
def test_sections_of_one_site_share_a_run_and_give_each_page_once(site):
    site.publish(["/docs/a", "/docs/api/b", "/blog/c", "/shop"])
    Path("sites.txt").write_text(
        "".join(f"{site.url}{p}\n" for p in ("/docs", "/docs/api", "/blog"))
    )
    assert run("crawl", "--sites", "sites.txt", "-o", "p.jsonl", "--delay", 0).returncode == 0
    assert [(r["run"], r["change"]) for r in read_jsonl("p.jsonl")] == [(1, "added")] * 3
