import itertools
import re

import pytest

from sitecomb.core.globs import Globs

SITE = "https://example.com"


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        ("/docs/**", "/docs/", True),
        ("/docs/**", "/docs/a/b?x=1", True),
        ("/docs/**", "/en/docs/a", False),
        ("/docs/*", "/docs/a/b", False),
        ("/docs/**/intro", "/docs/intro", True),
        ("/docs/**/intro", "/docs/a/b/intro", True),
        ("/docs/**/intro", "/docs/reintro", False),
        ("**/blog/**", "/en/blog/a", True),
        (f"{SITE}/a", "/a?page=2", True),
        ("/a?page=*", "/a?page=2", True),
        ("/a?", "/ab", False),
        ("/thé/*", "/th%C3%A9/vert", True),
        ("/[a].html", "/[a].html", True),
    ],
)
def test_what_a_glob_matches(glob, path, expected):
    assert Globs([glob]).match(SITE + path) == expected


def test_every_short_glob_agrees_with_a_regular_expression():
    meanings = {"a": "a", "/": "/", "b*": "b[^/]*", "b**": "b.*", "/**/a": "/(?:.*/)?a"}
    paths = ["/" + "".join(p) for n in range(5) for p in itertools.product("ab/", repeat=n)]
    for parts in itertools.product(meanings, repeat=3):
        globs, pattern = Globs(["/" + "".join(parts)]), "/" + "".join(map(meanings.get, parts))
        matched = [path for path in paths if globs.match(SITE + path)]
        assert matched == [path for path in paths if re.fullmatch(pattern, path)], parts


def test_many_wildcards_do_not_stall_it():
    assert not Globs(["/" + "*a" * 40 + "b"]).match(f"{SITE}/ab{'a' * 2000}")
