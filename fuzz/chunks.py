"""Fuzz the chunker: `python fuzz/chunks.py`.

Any page, as HTML or as markdown, gives chunks that keep to `max_chars`, have different ids and the
page's own anchors, and hold all its text in order. A short heading is never a chunk alone.
"""

import re
import zlib

import atheris
import harness

with atheris.instrument_imports(include=["sitecomb"]):
    from sitecomb.content.chunking import chunks_of
    from sitecomb.content.document import parse_document
    from sitecomb.content.sections import Written
    from sitecomb.core.errors import ExtractError
    from sitecomb.options.content import ContentOptions

URL = "https://example.com/guide"
OPTIONS = ContentOptions(main_content=False)
SIZES = (1, 7, 20, 30, 40, 60, 90, 150)
# A blank line in a quote is a `>`, which a cut there drops.
SPACING = re.compile(r"[\s>]")
# In a quote or a list, a heading starts no section, but it too must stay with its text.
NESTED_HEADING = re.compile(r"^[-+*>\d.) ]+#+ .*", re.MULTILINE)
PAGES = [
    "<h1 id=a>Tea</h1><h2>Green</h2><p>Steep it, briefly. Then <a href=/b>pour it. Now</a> drink"
    " <code>a b</code>.<hr><dl><dt id=c>brew()<dd>Makes tea:<pre>a\n\n  b</pre></dl><h2>End</h2>",
    "<h2 id=a>Prices</h2><table><tr><th>A<th>B<tr><td>Sencha, from Japan<td>9 | 10<br>11<tr><td>"
    "Assam<td>A strong tea for the morning, with milk<tr><td>1<td>2</table>",
    "<ol><li><h3>Boil</h3><p>Take water.<ul><li><blockquote><p>Cold<pre class=language-py>def f():"
    "\n    return '```'\n\n\n# and so on and on\nf()</pre></blockquote></ul><li>Pour it</ol>",
    "<h1>茶</h1><p>緑茶は冷蔵庫で保存します。「はい。」น้ำชาที่ดี👩🏽‍🌾🇩🇪क्षि",
    "Tea\r\n===\r\n\r\n> | a | b |\r\n> |---|---|\r\n> | one two | three four five |\r\n\r\n## B",
    "# A\n\n~~~ sh\nls -l one two\n\n  cd /a/b/c\n~~~\n\n$$\nx + y\n$$\n\n1. a\n   - b\n\n---",
]
WORDS = r"""
    <h1> <h2␣id=a> </h2> <p> <pre> </pre> <table> <tr> <td> <th> <ul> <ol> <li> <blockquote> <dl>
    <dt␣id=b> <dd> <br> <hr> <a␣href=/> #␣ ##␣ ``` ~~~ $$ >␣ -␣ 1.␣ ␣␣␣␣ | |---| \| [a](b) ` ---
    === .␣ ,␣ : ** 。 茶 🇩🇪 ́
"""


def check(data: bytes) -> None:
    max_chars = SIZES[zlib.crc32(data) % len(SIZES)]
    content_type = "text/html" if data.startswith(b"<") else "text/markdown"
    try:
        page = parse_document(data, URL, OPTIONS, content_type=f"{content_type}; charset=utf-8")
    except ExtractError:
        return
    chunks = chunks_of(URL, page.title, Written(page.content, page.sections), max_chars)
    assert all(chunk.text.strip() for chunk in chunks), "an empty chunk"
    assert all(len(chunk.text) <= max_chars for chunk in chunks), "too long"
    assert len({chunk.id for chunk in chunks}) == len(chunks), "an id twice"
    assert {chunk.anchor for chunk in chunks} <= {each.anchor for each in page.sections}, "anchor"

    headings = [page.content[each.start : each.body].strip() for each in page.sections]
    has_text = any(
        re.search(r"[^\W_]", page.content[each.body : end])
        for each, end in Written(page.content, page.sections).spans()
    )
    if has_text:
        given = iter("".join(chunk.text for chunk in chunks))
        assert all(each in given for each in SPACING.sub("", page.content)), "text is lost"
    nested = NESTED_HEADING.findall(page.content)
    if has_text and sum(len(each) + 2 for each in headings + nested) < max_chars / 3:
        alone = {chunk.text for chunk in chunks} & set(headings)
        assert all(page.content.count(each) > 1 for each in alone), "a heading alone"


if __name__ == "__main__":
    harness.run("chunks", check, [page.encode() for page in PAGES], WORDS, max_length=512)
