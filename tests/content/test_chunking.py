import random
import re
import unicodedata
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from sitecomb.content.chunking import chunks_of
from sitecomb.content.document import parse_document
from sitecomb.content.sections import Written
from sitecomb.options.content import ContentOptions

URL = "https://a.test/guide"
PARSER = MarkdownIt("commonmark").enable("table")


def chunks(source, max_chars=200, content_type="text/html", url=URL):
    """Checks on the way what holds for every page."""
    options = ContentOptions(main_content=False)
    page = parse_document(source.encode(), url, options, content_type=content_type)
    found = chunks_of(url, page.title, Written(page.content, page.sections), max_chars)
    assert all(0 < len(chunk.text) <= max_chars for chunk in found)
    assert len({chunk.id for chunk in found}) == len(found)
    if found:
        kept = Counter("".join(chunk.text for chunk in found))
        assert not Counter(re.sub(r"[\s>]", "", page.content)) - kept
    return found


def texts(source, max_chars=200, content_type="text/html"):
    return [chunk.text for chunk in chunks(source, max_chars, content_type)]


def parsed(text, kind):
    return [token for token in PARSER.parse(text) if token.type == kind]


def sentences(count, seed=0):
    dice = random.Random(seed)
    words = ["green", "leaves", "steep", "in", "warm", "water", "for", "two", "minutes", "only"]
    return [
        f"Step {n} {' '.join(dice.choices(words, k=dice.randint(3, 9)))}." for n in range(count)
    ]


def test_a_section_is_a_chunk_with_its_headings_and_link():
    html = '<title>Guide</title><h1>Tea</h1><p>Leaves.<h2 id="wie brühen">Brewing</h2><p>Hot.'
    assert [(c.title, c.headings, c.anchor, c.link, c.text) for c in chunks(html)] == [
        ("Guide", ["Tea"], None, URL, "# Tea\n\nLeaves."),
        (
            "Guide",
            ["Tea", "Brewing"],
            "wie brühen",
            f"{URL}#wie%20br%C3%BChen",
            "## Brewing\n\nHot.",
        ),
    ]


def test_a_bare_heading_joins_the_text_after_it_or_else_that_before():
    html = "<h1>Tea</h1><hr><h2 id=a>Green</h2><p>Steamed.<h2 id=b>Black</h2>"
    (chunk,) = chunks(html)
    assert (chunk.headings, chunk.anchor) == (["Tea", "Green"], "a")
    assert chunk.text == "# Tea\n\n---\n\n## Green\n\nSteamed.\n\n## Black"


@pytest.mark.parametrize("html", ["", "<h1>Tea</h1>"])
def test_a_page_with_nothing_but_a_title_gives_none(html):
    assert chunks(html) == []


def test_an_index_of_headings_is_kept_under_its_own_anchors():
    found = chunks("".join(f"<h2 id=p{n}>Post number {n}</h2>" for n in range(40)))
    assert len(found) > 3
    assert all(c.text.startswith(f"## Post number {c.anchor[1:]}") for c in found)


@pytest.mark.parametrize(
    "body",
    [
        f"<p>{'x' * 195}",
        f"<p>{' '.join(sentences(30))}",
        f"<pre>{'y' * 180}\n{'z' * 180}</pre>",
        f"<table><tr><th>{'h' * 100}<th>b<tr><td>{'w ' * 200}<td>c</table>",
        f"<ul><li><h3>Card</h3><p>{'c' * 190}<li><h3>Card two</h3><p>{'d' * 190}</ul>",
    ],
)
@pytest.mark.parametrize("heading", ["<h2>{}</h2>", "<dl><dt id=a>{}</dt></dl>"])
def test_no_chunk_is_a_heading_alone(heading, body):
    html = heading.format("A heading of some length " * 3) + body + "<h2>The last heading</h2>"
    for text in texts(html):
        assert re.sub(r"(?m)^(?:- )?(?:#+ .*|\*\*.*\*\*)$", "", text).strip()


def test_of_headings_that_are_too_long_together_the_last_stays_with_its_text():
    quoted = "Green leaves " * 7
    found = texts(
        f"<h1>{'Tea ' * 15}</h1><blockquote><h2>{quoted}</h2></blockquote><p>Steep it briefly.", 150
    )
    assert [text for text in found if "Green" in text and "Steep" not in text] == []


def test_paragraphs_that_fit_stay_whole_and_a_longer_one_parts_between_sentences():
    short = [" ".join(sentences(3, seed)) for seed in range(9)]
    found = texts("".join(f"<p>{text}" for text in short))
    assert [part for text in found for part in text.split("\n\n")] == short
    long = " ".join(sentences(60))
    found = texts(f"<p>{long}")
    assert " ".join(found) == long
    assert all(text.startswith("Step") for text in found)


def test_code_stays_with_the_line_that_introduces_it():
    html = "".join(
        f"<p>{'a' * 120} {n}.<p>Then run this, {n}:<pre>{'b' * 80}</pre>" for n in range(9)
    )
    assert not any(text.endswith(":") for text in texts(html))


def test_a_link_is_not_cut():
    links = [f"<a href=/{n}>See fig. {n}, or not</a>" for n in range(60)]
    for text in texts(f"<p>{' '.join(links)}"):
        assert re.fullmatch(r"(?:\[[^]]+\]\([^)]+\) ?)+", text)


@pytest.mark.parametrize(
    ("sentence", "end"),
    [
        ("第{}煎は八十度のお湯で淹れます。", "。"),
        ("他说「第{}杯最好。」", "」"),
        ("चाय का {} कप बहुत अच्छा है। ", "।"),
        ("هل تريد {} أكواب من الشاي؟ ", "؟"),
    ],
)
def test_other_scripts_part_at_their_own_full_stops(sentence, end):
    found = texts("<p>" + "".join(map(sentence.format, range(100))))
    assert len(found) > 4
    assert all(text.endswith(end) for text in found)


@pytest.mark.parametrize("cluster", ["ที่", "น้ำ", "e\u0301", "👩🏽‍🌾", "🇩🇪", "茶", "क्षि"])
def test_text_with_no_spaces_parts_between_whole_characters(cluster):
    for text in texts(cluster * 700, content_type="text/plain"):
        assert not unicodedata.normalize("NFD", text).replace(cluster, "")


@pytest.mark.parametrize("frame", ["{}", "<blockquote>{}</blockquote>", "<ol><li>a<ul><li>{}</ol>"])
def test_a_long_table_repeats_its_header(frame):
    rows = "".join(f"<tr><td>Tea {n}<td>{n} | g" for n in range(80))
    found = texts(frame.format(f"<table><tr><th>Name<th>Weight{rows}</table>"))
    cells = [[t.content for t in parsed(text, "inline") if t.content != "a"] for text in found]
    cells = list(filter(None, cells))
    assert len(cells) > 5
    assert all(each[:2] == ["Name", "Weight"] for each in cells)
    assert [cell for each in cells for cell in each[2:]] == [
        cell for n in range(80) for cell in (f"Tea {n}", f"{n} | g")
    ]


def test_a_row_that_is_too_long_carries_on_in_the_same_column():
    notes = " ".join(sentences(20))
    found = texts(f"<table><tr><th>Name<th>Notes<th>Price<tr><td>Sencha<td>{notes}<td>9</table>")
    rows = [[token.content for token in parsed(text, "inline")] for text in found]
    assert all(row[:3] == ["Name", "Notes", "Price"] for row in rows)
    columns = zip(*(row[3:] for row in rows), strict=True)
    assert [" ".join(filter(None, column)) for column in columns] == ["Sencha", notes, "9"]


@pytest.mark.parametrize("frame", ["{}", "<blockquote>{}</blockquote>", "<ol><li>a<ul><li>{}</ol>"])
def test_long_code_is_fenced_again(frame):
    lines = [f"{'    ' * (n % 3)}# brew({n})" if n % 7 else "```" for n in range(1, 90)]
    code = "<pre><code class=language-python>" + "\n".join(lines) + "</code></pre>"
    found = [text for text in texts(frame.format(code)) if "brew" in text]
    fences = [parsed(text, "fence") for text in found]
    assert all(text.endswith("````") for text in found)
    assert [[each.info for each in some] for some in fences] == [["python"]] * len(found)
    assert "".join(fence.content for (fence,) in fences).splitlines() == lines


def test_code_parts_between_its_functions():
    functions = [f"def brew{n}():\n    boil({n})\n\n    return steep({n})" for n in range(30)]
    assert all(t.startswith("```\ndef") for t in texts("<pre>" + "\n\n".join(functions)))


def test_the_rest_of_a_long_item_does_not_read_as_code():
    paragraphs = "".join(f"<p>{text}" for text in sentences(30))
    found = texts(f"<ul><li>Tea<ul><li>Green<ul><li>{paragraphs}</ul></ul></ul>")
    assert len(found) > 3
    assert not any(parsed(text, "code_block") for text in found)


def test_a_markdown_file_from_windows_is_split_alike():
    rows = "".join(f"| Tea {n} | {n} |\n" for n in range(40))
    markdown = f"Tea\n===\n\n| Name | Price |\n|---|---|\n{rows}\n## [`Green`](/g) ##\nSteamed."
    found = chunks(markdown.replace("\n", "\r\n"), content_type="text/markdown")
    assert all(parsed(chunk.text, "table_open") for chunk in found[:-1])
    assert [found[0].headings, found[-1].headings] == [["Tea"], ["Tea", "Green"]]


def test_an_id_comes_from_the_url_the_headings_and_the_text():
    def last_id(html, url=URL, max_chars=200):
        return chunks(html, max_chars, url=url)[-1].id

    html = "<h1>Tea</h1><p>Leaves.<h2>Green</h2><p>Steamed."
    assert last_id(html) == "6fc4fa481576c7064655efd35b755cf7"  # Indexes hold these for years.
    moved = "<title>New</title><h1>Tea</h1><h2>Black</h2><p>Dried.<h2 id=g>Green</h2><p>Steamed."
    assert last_id(moved, max_chars=900) == last_id(html)
    others = [html.replace("Tea", "Tee"), html.replace("Steamed", "Fired")]
    assert len({last_id(html), last_id(html, URL + "2"), *map(last_id, others)}) == 4


@pytest.mark.parametrize(
    "template",
    ["<p>{}", "{} ", "<li>{}", "<tr><td>{}<td>x", "{}\n"],
    ids=["paragraphs", "sentences", "items", "rows", "code"],
)
def test_an_insertion_does_not_shift_the_rest_of_a_long_section(template):
    opening = {"<li>{}": "<ul>", "<tr><td>{}<td>x": "<table>", "{}\n": "<pre>"}.get(template, "")

    def ids(parts):
        return {chunk.id for chunk in chunks(opening + "".join(map(template.format, parts)), 500)}

    parts = sentences(300)
    before = ids(parts)
    new = [
        len(ids([*parts[:at], "Now a new step comes in here.", *parts[at:]]) - before)
        for at in range(0, 300, 30)
    ]
    assert len(before) > 25
    assert max(new) <= 4
    assert sum(new) / len(new) <= 2
