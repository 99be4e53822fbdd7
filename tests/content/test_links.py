import pytest

from sitecomb import extract
from sitecomb.content.document import parse_document
from sitecomb.options.content import ContentOptions

URL = "https://e.com/a/b?q#f"


def follow(html, **more):
    return parse_document(
        html.encode(), URL, ContentOptions(), content_type="text/html", **more
    ).links


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("c", "https://e.com/a/c"),
        ("", "https://e.com/a/b?q"),
        ("#g", "https://e.com/a/b?q#g"),
        ("?", "https://e.com/a/b?"),
        ("..", "https://e.com/"),
        ("../../c/./d/%2E%2e/e", "https://e.com/c/e"),
        ("/c//d/.well-known?x=/../", "https://e.com/c//d/.well-known?x=/../"),
        ("//o.com", "https://o.com"),
        ("\\\\o.com\\c?\\", "https://o.com/c?\\"),
        (" \n/c\td ", "https://e.com/cd"),
        ("https:c", "https://e.com/a/c"),
        ("HTTP:o.com/c/..", "http://o.com/"),
        ("http://O.com:80/%7e/é d?a=1&amp;b", "http://O.com:80/%7e/é d?a=1&b"),
        ("http://[::1]:8080/", "http://[::1]:8080/"),
        *((href, None) for href in ("mailto:a@e.com", "javascript:go()", "ftp://e.com/")),
        *((href, None) for href in ("http://", "http://[x/", "http://a b/", "http://e.com:x/")),
    ],
)
def test_resolves_as_a_browser_but_keeps_the_spelling(href, expected):
    assert extract(f'<a href="{href}">x</a>', URL).links == ([expected] if expected else [])


def test_links_are_of_the_whole_page_in_order_and_each_once():
    html = """<base href=/v2/><base href=/v3/><nav><a href=b rel=nofollow>b</a></nav>
    <main><a href=a>a</a><a href=/v2/b>b</a></main><map><area href=c></map>"""
    assert extract(html, URL).links == [f"https://e.com/v2/{name}" for name in "bac"]


def test_with_no_url_relative_links_stay_in_the_text_only():
    page = extract("<a href=a>a</a> <a href=https://e.com/>b</a>")
    assert page.links == ["https://e.com/"]
    assert page.content == "[a](a) [b](https://e.com/)"


def test_follows_links_frames_and_refreshes_without_fragments():
    html = """<meta http-equiv=Refresh content="0; URL='/1#x'"><a href=/2#x>a</a><a href=/2>a</a>
    <a href=/no rel="ugc NoFollow">a</a><area href=/3><iframe src=/4></iframe><img src=/no>"""
    assert follow(html) == [f"https://e.com/{n}" for n in "1234"]
    assert follow("<frameset><frame src=/1></frameset>") == ["https://e.com/1"]
    assert follow("<meta http-equiv=refresh content=300>") == []


@pytest.mark.parametrize(
    ("name", "rules", "follows"),
    [
        ("ROBOTS", "noindex, NOFOLLOW", False),
        ("robots", "none", False),
        ("robots", "noindex nofollow", False),
        ("sitecomb", "nofollow", False),
        ("otherbot", "nofollow", True),
        ("robots", "noindex, max-image-preview: none", True),
    ],
)
def test_meta_robots(name, rules, follows):
    assert bool(follow(f'<meta name={name} content="{rules}"><a href=/1>a</a>')) is follows


@pytest.mark.parametrize(
    ("headers", "follows"),
    [
        (["noindex", "nofollow"], False),
        (["MyBot: noindex, nofollow"], False),
        (["otherbot: noindex, nofollow"], True),
        (["otherbot: noindex", "none"], False),
        (["otherbot: noindex, mybot: none"], False),
        (["max-snippet: 5, nofollow"], False),
        (["max-image-preview:none"], True),
        (["unavailable_after: Wed, 21 Oct 2015 07:28:00 GMT, nofollow"], False),
    ],
)
def test_x_robots_tag(headers, follows):
    assert bool(follow("<a href=/1>a</a>", robots_headers=headers, agent="mybot")) is follows
