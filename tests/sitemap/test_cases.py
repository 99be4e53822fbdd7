"""Faults that crawlers meet in the wild. The expected values in cases.json are model-labelled."""

import pytest

from sitecomb.core.errors import NotASitemap
from sitecomb.sitemap import entries
from tests.sitemap.reading import CASES, bytes_of, read


def observed(entry, key):
    value = getattr(entry, key)
    if key == "lastmod":
        return value and value.isoformat()
    return len(value) if isinstance(value, list) else value


def cases_with(key):
    chosen = [case for case in CASES if key in case["expect"]]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])


@cases_with("entries")
def test_gives_the_entries(case):
    expected, problems = case["expect"], []
    source = case.get("text") or bytes_of(case)

    found = list(entries(source, base_url=case.get("base_url"), on_problem=problems.append))

    assert [
        {key: observed(entry, key) for key in wanted}
        for entry, wanted in zip(found, expected["entries"], strict=True)
    ] == expected["entries"]
    assert bool(problems) == expected.get("problems", bool(problems))


@cases_with("entries")
@pytest.mark.parametrize("size", [1, 7, 65_536])
def test_the_push_parser_agrees(case, size):
    base_url, problems = case.get("base_url"), []
    pulled = list(entries(bytes_of(case), base_url=base_url, on_problem=problems.append))

    pushed = read(bytes_of(case), size, base_url=base_url)

    assert pushed.entries == pulled
    assert pushed.codes == {problem.code for problem in problems}


@cases_with("error")
def test_refuses_what_is_not_a_sitemap(case):
    with pytest.raises(NotASitemap):
        list(entries(case["text"], base_url=case.get("base_url")))
    with pytest.raises(NotASitemap):
        read(case["text"], 1)
