import pytest

from sitecomb.core.urls import url_key, without_credentials


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://example.com/a#top", "https://example.com/a"),
        ("https://example.com:443/a", "https://example.com/a"),
        ("http://example.com:80", "http://example.com/"),
        ("HTTPS://Example.COM/a", "https://example.com/a"),
        ("https://example.com/%7euser/%c3%a9", "https://example.com/~user/é"),
        ("https://example.com/a b", "https://example.com/a%20b"),
        ("https://bücher.example/", "https://xn--bcher-kva.example/"),
    ],
)
def test_the_same_page(one, other):
    assert url_key(one) == url_key(other)


def test_different_pages():
    targets = ["/a", "/A", "/a/", "/a?x=1", "/a/b", "/a%2Fb", ":8443/a", ":80/a"]
    assert len({url_key(f"https://example.com{target}") for target in targets}) == len(targets)


def test_credentials_go_and_nothing_else():
    assert without_credentials("https://u:p@w@example.com/@me") == "https://example.com/@me"
    assert without_credentials("https://example.com/@me?a@b") == "https://example.com/@me?a@b"
