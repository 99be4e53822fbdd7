import pytest

from sitecomb.content import extract
from sitecomb.content.rehearsal import MAX_ATTRIBUTES
from sitecomb.content.tangles import FLAT_DEPTH
from sitecomb.content.tree import parse
from sitecomb.content.walk import cut
from sitecomb.errors import ExtractError

NAMES = " ".join(f"name{n}" for n in range(MAX_ATTRIBUTES + 1))


def test_deep_containers_are_flattened_and_what_follows_keeps_its_place():
    html = f"<main>{'<div>a' * 5000}{'</div>' * 5000}<h2>End</h2></main>"
    *deep, end = cut(parse(html.encode())).blocks
    assert [block.text for block in deep] == ["a"] * 5000
    assert len(list(deep[-1].box.chain())) < FLAT_DEPTH + 5
    assert [box.tag for box in end.box.chain()] == ["h2", "main", "body"]


def test_styles_left_open_do_not_multiply():
    html = "".join(f"<p><b id={n}>a" for n in range(1000))
    assert len(parse(html.encode()).css("b")) <= 4 * 1000
    assert extract(html).content.split() == ["**a**"] * 1000


def test_styles_that_are_closed_keep_their_attributes():
    html = "".join(f"<i class=material-icons id={n}>star</i>a" for n in range(100))
    assert extract(html).content == "a" * 100


def test_a_tag_with_too_many_attributes_is_refused():
    with pytest.raises(ExtractError, match="more than 10,000 attributes"):
        extract(f"<p {NAMES}>a")


@pytest.mark.parametrize("start", ["<script>a<b {}</script>", "<!-- <b {} -->", "<p title='{}'>"])
def test_what_only_looks_like_attributes_is_no_cause(start):
    assert extract(start.format(NAMES) + "a").content == "a"
