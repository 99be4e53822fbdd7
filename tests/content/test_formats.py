from tests.content.reading import markdown

PAGE = """
<h1 class=big>A <i>title</i></h1><p onclick="go()">1 * 2 &lt; <a href=x>three</a><br>four
<img src=i.png alt='An "i"'><script>go()</script>
<ol start=2><li>a<ul><li>b</ul><li>c</ol><dl><dt>Term<dd>Meaning</dl>
<pre class=language-c>if (a &lt; b)\n  c();</pre>
<table><tr><th colspan=2>A<tr><td rowspan=2>a<td>b<tr><td>c</table>
"""


def test_text_has_no_markup():
    assert markdown(PAGE, format="text") == (
        "A title\n\n1 * 2 < three\nfour\n\na\nb\nc\n\nTerm\n\nMeaning\n\n"
        "if (a < b)\n  c();\n\nA\na\tb\n\tc"
    )


def test_html_keeps_structure_and_nothing_of_the_page_s_own():
    assert markdown(PAGE, format="html").split("\n") == [
        "<h1>A <em>title</em></h1>",
        '<p>1 * 2 &lt; <a href="https://example.com/docs/x">three</a><br>four '
        '<img src="https://example.com/docs/i.png" alt="An &quot;i&quot;"></p>',
        *(
            '<ol start="2">',
            "<li><p>a</p>",
            "<ul>",
            "<li>b</li>",
            "</ul></li>",
            "<li>c</li>",
            "</ol>",
        ),
        *("<dl><dt>Term</dt>", "<dd><p>Meaning</p></dd></dl>"),
        *('<pre><code class="language-c">if (a &lt; b)', "  c();</code></pre>"),
        "<table>",
        '<tr><th colspan="2">A</th></tr>',
        '<tr><td rowspan="2">a</td><td>b</td></tr>',
        "<tr><td>c</td></tr>",
        "</table>",
    ]


def test_html_without_links():
    assert markdown("<a href=x>a</a> b", format="html", links=False) == "<p>a b</p>"
