import re
import unicodedata
from pathlib import PurePosixPath

import pytest

from tests.output.writing import export, files_in, page

AWKWARD = [
    *("/", "/index", "/index/", "/index.html", "/index.md", "/?", "/?a=1", "/index?a=1"),
    *("/a", "/A", "/a/", "/A/", "/a//", "//a", "/a.md", "/a.md/b", "/a.", "/a./b", "/a%20"),
    *("/a?x=1", "/a?X=1", "/a?x=/../..", "/a,b", "/a%2Cb", "/a/b", "/a%2Fb", "/A/b", "/a\\b"),
    *("/..", "/../../up", "/%2e%2e/b", "/./a", "/.git/config", "/git~1/config", "/-rf"),
    *("/con", "/CON.txt", "/nul/a", "/com1.tar.gz", "/lpt¹", '/<>:"|*', "/%00", "/%0A", "/%FF"),
    *("/café", "/cafe\u0301", "/straße", "/strasse", "/ı", "/i", "/\u212a", "/k", "/a\u200c"),
    *("/llms.txt", "/llms.txt/a", "/_sites/blog.example.com/a", "https://blog.example.com/a"),
    *("http://example.com/a", "https://www.example.com/a", "https://example.com:8443/a"),
    *("http://[::1]:8000/a", "/" + "a" * 300, "/" + "a" * 301, "/" + "茶" * 200, "/𐐨" * 150),
    *("/deep" * 100, "/deep" * 101, "/" + "𐐨" * 100 + "/a"),
]


def names_in(folder):
    return [name for name in files_in(folder) if name.endswith(".md")]


@pytest.mark.parametrize(
    ("url", "pattern"),
    [
        ("/", "index.md"),
        ("/guides/tea", "guides/tea.md"),
        ("/guides/", "guides/index.md"),
        ("/3.11/tea.html#top", "3.11/tea.html.md"),
        ("/%E8%8C%B6/чай", "茶/чай.md"),
        ("https://www.example.com/a", "a.md"),
        ("/wiki/Green_tea", "wiki/Green_tea~[0-9a-f]{8}.md"),
        ("/item?id=7", "item-id=7~[0-9a-f]{8}.md"),
    ],
)
def test_the_layout_mirrors_the_site(url, pattern):
    (name,) = names_in(export("out/", [page(url)]))
    assert re.fullmatch(pattern, name)


def test_names_are_safe_and_distinct_on_every_system():
    names = names_in(export("top/out/", map(page, AWKWARD)))
    assert len(names) == len(names_in(".")) == len(AWKWARD)
    paths = {str(path) for name in names for path in (name, *PurePosixPath(name).parents[:-1])}
    assert len({unicodedata.normalize("NFD", p).upper().casefold() for p in paths}) == len(paths)
    assert max(map(len, paths)) <= 163
    for part in {PurePosixPath(path).name for path in paths}:
        assert part.isprintable()
        assert not re.search(r'[<>:"\\|?* ]|^[.-]|\.$', part)
        assert not re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)[\d¹²³]", part.partition(".")[0])


@pytest.mark.slow
def test_the_order_of_arrival_makes_no_difference():
    forwards, backwards = export("a/", map(page, AWKWARD)), export("b/", map(page, AWKWARD[::-1]))
    assert files_in(forwards) == files_in(backwards)
    assert b'url: "https://example.com/a"' in files_in(forwards)["a.md"]


def test_names_do_not_depend_on_which_run_brings_a_page():
    urls = ["/A", "/a", "/a/", "/a?x=1", "/a.html", "https://blog.example.com/a"]
    for url in urls:
        export("apart/", [page(url)])
    assert files_in("apart") == files_in(export("together/", map(page, urls[::-1])))


def test_a_later_site_moves_nothing():
    export("out/", [page("/a")])
    export("out/", [page("http://tea.test:8080/a", site="http://tea.test:8080")])
    assert names_in("out") == ["_sites/tea.test+8080/a.md", "a.md"]


def test_sites_that_come_together_each_get_a_folder():
    export("out/", [page("/a"), page("https://tea.test/a", site="https://tea.test")])
    assert names_in("out") == ["_sites/example.com/a.md", "_sites/tea.test/a.md"]


def test_a_site_that_lives_on_another_host_still_lies_at_the_top():
    assert names_in(export("out/", [page("https://example.org/a")])) == ["a.md"]


def test_a_page_keeps_its_second_name_when_the_first_comes_free():
    twin = page("http://example.com/a")
    _, second = names_in(export("out/", [twin, page("/a")]))
    assert names_in(export("out/", [page("/a", change="removed"), twin])) == [second]
