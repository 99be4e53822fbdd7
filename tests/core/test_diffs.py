import difflib
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from sitecomb.core import diffs
from sitecomb.core.diffs import marked_lines, page_diff, unified_diff
from sitecomb.core.records import Page


def edited(diff):
    return [line for line in diff.split("\n")[2:] if line[0] in "-+"]


def marked(old, new):
    """The edited lines, with brackets around the changed words."""
    lines = marked_lines(unified_diff(old.split("\n"), new.split("\n"), "page"))
    return [
        sign + "".join(f"[{piece}]" if n % 2 else piece for n, piece in enumerate(pieces))
        for sign, pieces in lines
        if sign in "-+"
    ]


@pytest.mark.parametrize("new", ["", "abcdefghijklmnop", "Xbcdefghijklmnop", "aXdefghYjklmnopZ"])
@pytest.mark.parametrize("old", ["", "a", "abcdefghijklmnop"])
def test_the_format_is_that_of_difflib(old, new):
    expected = "\n".join(difflib.unified_diff([*old], [*new], "page", "page", lineterm=""))
    assert unified_diff(old, new, "page") == expected


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
@pytest.mark.parametrize("cells", [4, 100, diffs._MAX_CELLS])
def test_patch_applies_it_and_its_marks_lose_nothing(cells, monkeypatch):
    monkeypatch.setattr(diffs, "_MAX_CELLS", cells)
    dice = random.Random(cells)
    for _ in range(60):
        lines = ["", "", " ", "-- a", "++ b", "@@ c", "a\r", *map(str, range(dice.choice([1, 99])))]
        old = dice.choices(lines, k=dice.randrange(120))
        new = [*old]
        for _ in range(dice.randrange(1, 12)):
            at = dice.randint(0, len(new))
            new[at : at + dice.randrange(6)] = dice.choices(lines, k=dice.randrange(6))
        diff = unified_diff(old, new, "page")
        Path("page").write_text("".join(f"{line}\n" for line in old))
        if diff:
            command = ["patch", "--binary", "--fuzz=0", "page"]
            done = subprocess.run(command, input=f"{diff}\n".encode(), capture_output=True)
            assert done.stdout == b"patching file page\n"
        assert Path("page").read_bytes().decode().split("\n")[:-1] == new
        rejoined = [sign + "".join(pieces) for sign, pieces in marked_lines(diff)]
        assert rejoined == diff.split("\n")[2:]


@pytest.mark.slow
@pytest.mark.parametrize("kinds", [3, 30_000])
def test_a_long_page_gets_a_short_diff(kinds):
    dice = random.Random(0)
    old = [f"line {dice.randrange(kinds)}" for _ in range(30_000)]
    new = [*old[3000:20_000], "inserted", *old[20_000:], *old[:500]]
    assert len(edited(unified_diff(old, new, "page"))) == 3501


def test_every_second_price():
    old = [f"| Item {n} | 9.99 |" for n in range(2000)]
    new = [row.replace("9.99", "8.50") if n % 2 else row for n, row in enumerate(old)]
    lines = marked("\n".join(old), "\n".join(new))
    assert (len(lines), lines[:2]) == (2000, ["-| Item 1 | [9.99] |", "+| Item 1 | [8.50] |"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Now £[1,299.00] each.", "Now £[1,199.00] each."),
        ("Steep for [two short] minutes.", "Steep for [three long] minutes."),
        ("Цена [снижена] до пятницы", "Цена [повышена] до пятницы"),
        ("यह [किताब] नई है", "यह [कुर्सी] नई है"),
        ("السعر [مرتفع] اليوم", "السعر [منخفض] اليوم"),
        ("本店の価格は[三千]円です", "本店の価格は[五百]円です"),
        ("오늘 [서울에서] 만나요", "오늘 [부산에서] 만나요"),
        ("ราคา[สู]งมาก", "ราคา[สิ]งมาก"),
        ("Made by [👩‍🔬] here", "Made by [👩‍🍳] here"),
        ("Un [cafe\u0301] noir", "Un [cafe] noir"),
    ],
)
def test_changed_words_are_marked_in_any_script(old, new):
    plain = (text.replace("[", "").replace("]", "") for text in (old, new))
    assert marked(*plain) == [f"-{old}", f"+{new}"]


def test_an_edited_paragraph_is_not_paired_with_a_new_one_beside_it():
    old = "Tea\n\nSteep for two minutes.\n\nEnd"
    new = "Tea\n\nBoil water!\n\nSteep for three minutes.\n\nEnd"
    assert marked(old, new) == [
        "-Steep for [two] minutes.",
        "+[Boil water!]",
        "+",
        "+Steep for [three] minutes.",
    ]


def test_a_page_whose_description_alone_has_changed():
    same = {"title": "Tea", "data": {"note": "two\nlines"}}
    page = Page(site="", run=2, url="/tea", change="changed", content="Text.", **same)
    page.metadata, page.changed_fields = {"description": "Green"}, ["description"]
    page.previous = {"description": "Black", "robots": None, **same}
    assert page_diff(page, "Text.").split("\n")[3:] == [
        " title: Tea",
        "-description: Black",
        "+description: Green",
        " note: two",
        " lines",
        " ",
    ]


def test_lines_that_are_only_added_have_no_marks():
    assert marked("a", "a\nb") == ["+b"]
