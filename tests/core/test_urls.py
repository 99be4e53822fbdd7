import pytest

from sitecomb.core.urls import url_key, without_credentials, without_tracking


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


@pytest.mark.parametrize(
    ("target", "plain"),
    [
        ("/a?utm_source=x&page=2&gclid=1", "/a?page=2"),
        ("/a?fbclid=1&msclkid=2#top", "/a#top"),
        ("/a;jsessionid=1A.node2?b=1", "/a?b=1"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/a.aspx"),
        ("/a?PHPSESSID=x&sid=0123456789abcdef", "/a"),
        ("/a?sid=12&session=morning&s=tea&ref=b&x=utm_source", None),
        ("/a?", None),
    ],
)
def test_tracking_and_session_parameters(target, plain):
    assert without_tracking(f"https://e.com{target}") == f"https://e.com{plain or target}"
    # Stores and trees from 0.1.0 depend on these keys.
    assert url_key(f"https://e.com{target}") == f"https://e.com{target.partition('#')[0]}"


@pytest.mark.parametrize(
    ("fragment", "route"),
    [
        *((same, same) for same in ("#/guide", "#!/guide", "#!guide", "#/item?id=7", "#/?page=2")),
        *(
            (anchored, "#/guide")
            for anchored in ("#/guide?id=set-up", "#/guide?id=2-cups", "#/guide#set-up")
        ),
        *((ordinary, "") for ordinary in ("#top", "#", "#/", "#!", "#!/", "#/?id=top", "#a#/b")),
    ],
)
def test_only_a_route_in_the_fragment_is_part_of_the_key(fragment, route):
    assert url_key(f"https://e.com/{fragment}") == f"https://e.com/{route}"
