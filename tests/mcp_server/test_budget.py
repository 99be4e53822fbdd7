import random

import pytest

from sitecomb.mcp import budget
from sitecomb.mcp.budget import Text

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
        ("🍵" * 100, "🍵" * 31),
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
    assert budget.length(budget.dump({"list": fitted})) <= room + len('{\n  "list": [\n  ]\n}')


def test_a_warning_outlives_the_cut():
    (record,) = budget.fit([{"text": Text("word " * 1000, "\n\n[Beware]")}], 200)
    assert record["text"].endswith("word\n\n[Beware]\n\n...[truncated]")
