import pytest

from sitecomb.mcp.openchrome.url_filter import UrlFilter


@pytest.mark.parametrize(
    ("glob", "url", "matches"),
    [
        ("**/blog/**", "https://e.com/blog/a/b", True),
        ("https://e.com/blog/*", "https://e.com/blog/a", True),
        ("https://e.com/blog/*", "https://e.com/blog/a/", True),
        ("https://e.com/blog/*", "https://e.com/blog/a/b", False),
        ("https://e.com/docs/**", "https://e.com/docs/", True),
        ("https://e.com/docs", "HTTPS://E.com:443/docs/#top", True),
        ("https://e.com?a", "https://e.com/a", True),
        ("/blog/*", "https://e.com/blog/a", False),
        ("*blog*", "https://e.com/blog/a", False),
        ("**/Blog", "https://e.com/blog", False),
        ("**/[ab]", "https://e.com/a", False),
        ("**/{a}", "https://e.com/{a}", True),
        ("**/a*", "https://e.com/a*b", True),
        ("**a" * 40 + "b", "https://e.com/" + "a" * 200, False),
    ],
)
def test_globs(glob, url, matches):
    assert UrlFilter(glob).matches(url) == matches
