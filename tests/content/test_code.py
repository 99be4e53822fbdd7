from html import escape

import pytest

from tests.content.reading import fences, markdown

CODE = "def f(x):\n\tif x < 1:  \n\n        return '```' # *a* &amp;"


@pytest.mark.parametrize(
    "around",
    [
        "{}",
        "<ul><li>{}",
        "<ol start=10><li>a<ul><li>b{}",
        "<blockquote>{}",
        "<dl><dd>{}",
        "<a href=/>{}",
    ],
)
def test_code_is_exact_wherever_it_is(around):
    assert fences(around.format(f"<pre>\n{escape(CODE)}\n</pre>")) == [("", CODE)]


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ('<pre><code class="hljs language-C++">x</code></pre>', "c++"),
        (
            '<div class="highlight-python3"><div class="highlight"><pre>x</pre></div></div>',
            "python3",
        ),
        ('<div class="highlighter-rouge language-ruby"><div><pre>x</pre></div></div>', "ruby"),
        ('<div class="highlight highlight-source-go"><pre>x</pre></div>', "go"),
        ('<pre data-language="rust">x</pre>', "rust"),
        ('<pre class="brush: js">x</pre>', "js"),
        ('<div class="highlight-default"><pre>x</pre></div>', ""),
        ('<body class="lang-en"><pre>x</pre>', ""),
        ('<pre data-lang="a`b">x</pre>', ""),
    ],
)
def test_finds_the_language(html, language):
    assert fences(html) == [(language, "x")]


@pytest.mark.parametrize(
    "html",
    [
        "<pre><i class=linenos>1</i>a\n<i class=linenos>2</i>\n<i class=linenos>3</i> b</pre>",
        "<table><tr><td class=linenos><pre>1\n2\n3</pre><td class=code><pre>a\n\n b</pre></table>",
        "<table><tr><td class=gutter><pre>1\n2\n3</pre><td class=code><pre>a\n\n b</pre></table>",
        "<table><tr><td><pre><span class=lnt>1\n</span></pre><td><pre>a\n\n b</pre></table>",
        "<pre><button>Copy</button><code>a\n\n b</code></pre>",
        "<div><button>Copy</button><pre>a\n\n b</pre><div class=copy-button>Copy it</div></div>",
        "<pre>a<br><br>&nbsp;b</pre>",
        "<pre><div>a</div><div></div><div> b</div></pre>",
        "<pre><div>a</div><div><br></div><div> b</div></pre>",
        "<pre><div>a</div><div>\n</div><div> b</div></pre>",
        "<pre><div>a\n</div><div>\n</div><div> b\n</div></pre>",
        "<pre><i class=line>a</i>\n<i class=line></i>\n<i class=line> b</i></pre>",
        "<pre><span class=line>a</span><span class=line></span><span class=line> b</span></pre>",
        "<pre><i class=line>a</i><br><i class=line></i><br><i class=line> b</i></pre>",
        "<pre><span class=token-line>a<br></span><span class=token-line><br></span> b</pre>",
        "<div><code>a<br><br> b</code></div>",
    ],
)
def test_highlighters_leave_only_the_code(html):
    assert markdown(html, main_content=False) == "```\na\n\n b\n```"


def test_code_that_wraps_in_a_sentence_stays_inline():
    assert markdown("<p><code>a\nb</code> is <code>c\nd</code></p>") == "`a b` is `c d`"


def test_a_signature_is_one_code_span():
    html = '<dl><dt class="sig sig-object">f(<em>*args</em>)<a class=headerlink href=#f>¶</a><dd>Do'
    assert markdown(html) == "`f(*args)`\n\nDo"


@pytest.mark.parametrize("name", ["linenos", "gutter", "copy-code"])
def test_a_wrapper_named_for_its_decoration_keeps_its_code(name):
    assert fences(f"<div class={name}><pre>a <span class=math>b</span></pre></div>") == [
        ("", "a b")
    ]


def test_the_language_is_found_beyond_a_table_of_line_numbers():
    html = """<div class=highlight-c><div class=highlight><table><tr>
    <td class=linenos><pre>1</pre><td class=code><div><pre>x</pre>"""
    assert fences(html) == [("c", "x")]


def test_a_gutter_that_holds_more_than_line_numbers_is_text():
    assert markdown("<div class=gutter>19.99</div><p>Each") == "19.99\n\nEach"
