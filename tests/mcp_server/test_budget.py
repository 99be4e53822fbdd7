import random

import pytest

from sitecomb.mcp import budget
from sitecomb.mcp.budget import Text
from tests.mcp_server.clients import article, in_process, paths

CODE = "```python\n" + "first()\n\nsecond()\n" * 20 + "```"


@pytest.mark.parametrize(
    ("text", "head"),
    [
        ("One block of some length.\n\n" + "Another. " * 20, "One block of some length."),
        (
            "# T\n\nA first sentence of some length. " + "word " * 40,
            "# T\n\nA first sentence of some length.",
        ),
        (f"Words before the code.\n\n{CODE}", "Words before the code."),
        (CODE, "```python\nfirst()\n\nsecond()\nfirst()\n\nsecond()\n```"),
        ("<p>One block of some length.</p><p>" + "word " * 40, "<p>One block of some length.</p>"),
        ("🍵" * 100, "🍵" * 15),
    ],
)
def test_where_a_text_is_cut(text, head):
    assert budget.cut(Text(text), 80) == f"{head}\n\n...[truncated]"


def test_what_short_texts_leave_goes_to_the_long():
    records = [{"text": Text("word " * size)} for size in (10_000, 10, 5000)]
    first, short, last = (len(r["text"]) for r in budget.fit(records, 10_000))
    assert short == 50
    assert 4900 < first < 5000
    assert 4900 < last < 5000


@pytest.mark.parametrize("seed", range(10))
def test_a_list_never_outgrows_its_room(seed):
    chance = random.Random(seed)
    pieces = ["word ", "\n\n", '"', "\\", "🍵", "\x01", "\n```\n", "茶"]
    bodies = ("".join(chance.choices(pieces, k=chance.choice([0, 30, 900]))) for _ in range(60))
    records = [
        {"a": {"b": 1}, "text": Text(body, chance.choice(["", "\n\n[Beware]"]))} for body in bodies
    ]
    room = chance.randrange(500, 20_000)
    fitted = budget.fit(records, room)
    assert fitted
    assert budget.size(budget.dump({"list": fitted})) <= room + len('{\n  "list": [\n  ]\n}')


def test_a_warning_outlives_the_cut():
    (record,) = budget.fit([{"text": Text("word " * 1000, "\n\n[Beware]")}], 200)
    assert record["text"].endswith("word\n\n[Beware]\n\n...[truncated]")


SCRIPTS = {
    "japanese": "緑茶はお湯で数分間蒸らしてから、湯飲みに注ぎます。",
    "thai": "ชาเขียวชงในน้ำร้อนสักครู่แล้วรินใส่ถ้วย",
    "mixed": 'Tea "🍵" и чай 👩‍👩‍👧',
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("cache"), max_result_bytes=4000) as agent:
        yield agent


@pytest.mark.parametrize("sentence", SCRIPTS.values(), ids=list(SCRIPTS))
def test_parts_fill_the_budget_and_join_up_in_any_script(agent, small, site, sentence):
    paragraphs = [f"{number}{sentence * (1 + number**3 % 70)}" for number in range(70)]
    article(site, "/", paragraphs)
    for client, limit in ((agent, 40_000), (small, 4000)):
        parts = [part["content"] for part in client.parts("read_page", url=site.url)]
        assert "".join(parts) == "\n\n".join(paragraphs)
        assert len(parts) <= 1 + 2.5 * len("".join(parts).encode()) / limit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "key", "arguments"),
    [
        ("list_urls", "urls", {}),
        ("crawl", "pages", {"include_metrics": True}),
        ("crawl_sitemap", "pages", {"engine": "static", "include_metrics": True}),
        ("search_pages", "results", {"query": "緑茶", "max_pages": 50, "limit": 50}),
        ("site_changes", "changes", {"after_run": 0}),
    ],
)
def test_every_list_keeps_to_a_small_budget_and_skips_nothing(small, site, tool, key, arguments):
    listed = ["/", *(f"/{number}/{'long-' * 20}" for number in range(24))]
    for path in listed:
        text = f"<p>{len(site.routes)}{SCRIPTS['japanese'] * 60}" * 4
        site.page(path, text, links=listed if path == "/" else ())
    site.sitemap(listed)
    parts = small.parts(tool, url=site.full("/"), **arguments)
    assert len(parts) > 1
    assert sorted(path for part in parts for path in paths(part[key])) == sorted(listed)


def test_an_item_that_cannot_fit_is_an_error_and_errors_fit_too(small, site):
    site.sitemap(["/" + "é" * 1990])
    assert "limit of 4,000 bytes" in small.error("list_urls", url=site.url)
    assert small.error("list_urls", url=site.url, limit="茶" * 9000).startswith("Error: limit")
