import pytest

from tests.content.reading import markdown

TEX = '<semantics><mi>x</mi><annotation encoding="application/x-tex">x_1^*</annotation></semantics>'


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (r'a <span class="math notranslate">\(x_1^*\)</span> b', "a $x_1^*$ b"),
        ('<div class="arithmatex">\\[\n x % why\n - y\n\\]</div>', "$$\nx - y\n$$"),
        (f"<span class=katex><math>{TEX}</math><span class=katex-html>x1</span></span>", "$x_1^*$"),
        (f'<math display="block">{TEX}</math>', "$$\nx_1^*\n$$"),
        ('<span class=MathJax_Preview>x</span><script type="math/tex">a<b</script>', "$a<b$"),
        ('<mjx-container class="MathJax"><math><mi>x</mi></math></mjx-container>', "$x$"),
        (
            "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>",
            r"$\frac{1}{x^{2}}$",
        ),
        ('<div class="math">Algebra for all</div>', "Algebra for all"),
    ],
)
def test_maths_is_tex(html, expected):
    assert markdown(html) == expected


def glyphs(node, *codes):
    return f"<g data-mml-node={node}>{''.join(f'<use data-c={code}></use>' for code in codes)}</g>"


DRAWN = f"""<mjx-container class=MathJax jax=SVG><svg><g><g data-mml-node=math>
<g data-mml-node=msubsup>{glyphs("mi", "1D465")}{glyphs("mn", 32)}{glyphs("mi", "1D456")}</g>
{glyphs("mo", 2212)}<g data-mml-node=msqrt><g>{glyphs("mn", 31, 30)}</g>{glyphs("mo", "221A")}
<rect></rect></g></g></g></svg></mjx-container>"""


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (DRAWN, r"$x_{i}^{2}-\sqrt{10}$"),
        ('<span data-tex="a+b"><svg></svg></span>', "$a+b$"),
        (r'<section data-formula="\sum x"><svg></svg></section>', "$$\n\\sum x\n$$"),
        (r'<svg aria-label="\frac{a}{b}"></svg>', r"$\frac{a}{b}$"),
        ("<svg role=img><title>E = mc^2</title></svg>", "$E = mc^2$"),
        ("<svg aria-labelledby=MathJax-SVG-1-Title><title>x</title></svg>", "$x$"),
        ('<span role=math aria-label="a+b"><svg></svg></span>', "$a+b$"),
        ('<span class="math inline"><img src=f.svg alt="a+b"></span>', "$a+b$"),
        ('<img class=latex src=f.png alt="x^2">', "$x^2$"),
        (r'<img src=f.png alt="\[\int_0^1 x\]">', "$$\n\\int_0^1 x\n$$"),
        ('<img src="/latex.php?latex=a%2Bb&s=0">', "$a+b$"),
        (
            "<math><munder><mo>∑</mo><mi>i</mi></munder><mover><mi>y</mi><mo>¯</mo></mover></math>",
            r"$\sum_{i}\bar{y}$",
        ),
        (r"<div class=math><span class=eqno>(1)</span>\[x\]</div>", "$$\nx \\tag{1}\n$$"),
        ('<span data-formula="a+b">7</span> <svg><title>Close</title></svg>', "7"),
    ],
)
def test_a_drawn_formula_gives_its_tex(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"If \(a_1 * b\) is *", r"If $a_1 * b$ is \*"),
        (r"If $\alpha_1$ or $x_i$, <b>then $y^2$</b>", r"If $\alpha_1$ or $x_i$, **then $y^2$**"),
        (r"So \[ \sum_i x \] holds", "So\n\n$$\n\\sum_i x\n$$\n\nholds"),
        ("$$<br>\n\\frac{a}{b}<br>\n$$", "$$\n\\frac{a}{b}\n$$"),
        (r"\begin{align}a &amp;= b\end{align}", "$$\n\\begin{align}a &= b\\end{align}\n$$"),
        (r"a<br>\(x^2\)<br><i>b</i>", "a  \n$x^2$  \n*b*"),
    ],
)
def test_raw_tex_is_not_escaped(text, expected):
    assert markdown(f"<p>{text}") == expected


def test_plain_formulas_count_only_where_a_typesetter_runs():
    assert markdown(r"<p>A group \(a*b\)") == r"A group \\(a\*b\\)"
    assert markdown(r"<script src=katex.js></script><p>A group \(a*b\)") == "A group $a*b$"


@pytest.mark.parametrize(
    "text",
    [
        "From $5 to $10, or $3-$4",
        "Rated $$ for a snack and $$ for a meal, up to $$$$",
        "Set $HOME_DIR/$USER_NAME and US$5/CA$7",
    ],
)
def test_dollars_are_not_formulas(text):
    assert markdown(f"<script src=mathjax.js></script><p>{text}", format="text") == text


def test_tex_in_code_stays_code():
    assert markdown(r"<p>Type <code>\(x^2\)</code>") == r"Type `\(x^2\)`"
