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


def stacked(line, around="{}", between="\n  "):
    lines = (line.format(n=n, code=code) for n, code in enumerate(["a:", "", "  b"], 1))
    return around.format(between + between.join(lines) + between)


@pytest.mark.parametrize(
    "html",
    [
        stacked("<span data-line>{code}</span>", "<pre><code>{}</code></pre>", ""),
        stacked("<span class=sh__line>{code}</span>", "<pre><code>{}</code></pre>", ""),
        stacked("<span>{code}</span>", "<pre><code style='display: grid'>{}</code></pre>", ""),
        stacked("<span class=block>{code}</span>", "<pre>{}</pre>", ""),
        stacked("<div class=cm-line>{code}</div>", "<div class=cm-content>{}</div>"),
        stacked("<div class=line>{code}</div>", "<div class=fragment>{}</div>"),
        stacked("<span class=code-line>{code}</span>", "<div class=CodeBlock_x1>{}</div>"),
        stacked("<li class=line>{code}</li>", "<ol class=code>{}</ol>"),
        stacked("<div>{code}</div>", "<div class=code-block>{}</div>"),
        stacked("<div>{code}</div>", "<div style='font-family:Menlo;white-space:pre'>{}</div>", ""),
        stacked(
            "<div><div class=CodeMirror-linenumber>{n}</div><pre class=CodeMirror-line>{code}</pre>"
            "</div>",
            "<div class=CodeMirror-code>{}</div>",
        ),
        stacked(
            "<tr>\n <td class=blob-num data-line-number={n}>\n <td class=blob-code>{code}</td>",
            "<table class=highlight>{}</table>",
        ),
        stacked("<tr><td class=ln>{n}<td>{code}</td>", "<div class=code><table>{}</table></div>"),
        "<div class=syntaxhighlighter><table><tr><td class=gutter>"
        + stacked("<div class='line number{n}'>{n}</div>")
        + stacked(
            "<div class='line number{n}'><code>{code}</code></div>", "<td class=code><div>{}"
        ),
        "<div class=w3-code>\n  a:<br>\n  <br>\n  &nbsp;&nbsp;b\n</div>",
        stacked("<div class=line>{code}</div>", "<div class=snippet>{}</div>"),
        stacked("<div><i aria-hidden=true>{n}</i>{code}</div>", "<pre>{}</pre>", ""),
        "<div style='font-family: monospace'>a:<br><br>&nbsp;&nbsp;b</div>",
        "<div class='font-mono whitespace-pre'>a:\n\n  b</div>",
        "<pre>\t<code>\n\t<xmp>a:\n\n  b</xmp>\n\t</code>\n</pre>",
    ],
)
def test_code_is_found_however_its_lines_are_laid_out(html):
    assert markdown(html, main_content=False) == "```\na:\n\n  b\n```"


@pytest.mark.parametrize(
    "html",
    [
        "<div class=poem><div class=line>a</div><div class=line>b</div></div>",
        "<div class=code-block><p>An advert<br>in two lines</p></div>",
        "<div class=post-code>AB1<br>2CD</div>",
        "<div class=highlight>a<br>b</div>",
        "<div class=language-en>a<br>b</div>",
        "<div style='white-space: pre-wrap'>a\nb</div>",
        "<table class=highlight><tr><td>1<td>Ann<tr><td>2<td>Bob</table>",
        "<div class=vscode-body><p class=code-line data-line=1>a<p class=code-line data-line=3>b",
    ],
)
def test_prose_in_lines_is_not_code(html):
    assert fences(html) == []


@pytest.mark.parametrize(
    ("removed", "added"),
    [
        ("class='line diff remove'", "class='line diff add'"),
        ("class='ec-line highlight del'", "class='ec-line highlight ins'"),
        ("class='token-line diff-remove-line'", "class='token-line diff-add-line'"),
        ("data-line data-diff=-", "data-line data-diff=+"),
    ],
)
def test_lines_that_are_styled_as_a_diff_get_their_signs(removed, added):
    lines = f"<span class=line>a</span>\n<span {removed}>b</span>\n<span {added}>c</span>"
    assert fences(f"<pre class=language-js>{lines}</pre>") == [("diff", " a\n-b\n+c")]


def test_whole_lines_that_are_struck_or_inserted_are_a_diff():
    assert fences("<pre>a\n<del>b</del>\n<ins>c</ins></pre>") == [("diff", " a\n-b\n+c")]
    assert fences("<pre><ins>a</ins> b</pre>") == [("", "a b")]


def test_a_diff_with_signs_of_its_own_gets_no_more():
    html = "<pre><span class='line deleted'>-a</span>\n<span class='line inserted'>+b</span></pre>"
    assert fences(html) == [("", "-a\n+b")]


@pytest.mark.parametrize(
    "code",
    [
        "let <span class=twoslash-hover><span class=twoslash-popup-container>a: T</span>a</span>",
        "let <span class=v-popper><span>a</span><div class=v-popper__popper>a: T</div></span>",
        "<span>let <div class='v-popper twoslash-hover'><span>a</span></div></span>",
        "let <span>a<span role=tooltip>a: T</span></span>",
        "let <span class=tooltip>a<span class=tooltip-text>a: T</span></span>",
        "let a<div class='twoslash-meta-line twoslash-error-line'>Not a T</div>",
    ],
)
def test_hover_hints_are_not_code(code):
    assert fences(f"<pre>{code}</pre>") == [("", "let a")]


@pytest.mark.parametrize(
    "html",
    [
        "<div class=language-go><button></button><span class=lang>go</span><pre>x</pre></div>",
        "<div><div><span>Go</span><button>Copy</button></div><div><pre>x</pre></div></div>",
        "<div><pre><code class=language-go>x</code></pre><span class=badge>Golang</span></div>",
        "<pre><div class=head>go<button>Copy code</button></div><code>x</code></pre>",
        "<pre><div><div>go</div><div><code class=language-go>x</code></div></div></pre>",
    ],
)
def test_a_badge_becomes_the_language(html):
    assert markdown(html, main_content=False) == "```go\nx\n```"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h3>Go</h3><pre>x</pre>", "### Go\n\n```\nx\n```"),
        ("<div><div>main.go</div><pre>x</pre></div>", "main.go\n\n```\nx\n```"),
        ("<pre><span>python</span> <code>x</code></pre>", "```\npython x\n```"),
        ("<pre><div>python</div><div>x</div></pre>", "```\npython\nx\n```"),
        ("<pre class=mermaid>x</pre>", "```mermaid\nx\n```"),
    ],
)
def test_titles_and_commands_are_no_badges(html, expected):
    assert markdown(html) == expected
