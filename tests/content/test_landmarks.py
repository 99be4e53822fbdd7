import pytest

from sitecomb import extract

STORY = " ".join(["A sentence that belongs to the story."] * 12)


def text(html, **options):
    return extract(html, format="text", **options).content


@pytest.mark.parametrize(
    "boilerplate",
    [
        "<nav>Other</nav>",
        "<header><a href=/>Other</a></header>",
        "<footer>Other</footer>",
        "<aside>Other</aside>",
        "<div role=complementary>Other</div>",
        "<div class='site-footer dark'>Other</div>",
        "<div id=cookieBanner>Other</div>",
        "<section id=comments class=box>Other</section>",
        "<form><label>Other</label></form>",
        "<button>Other</button>",
    ],
)
def test_boilerplate_is_only_in_the_whole_page(boilerplate):
    html = f"{boilerplate}<p>{STORY}</p>"
    assert text(html) == STORY
    assert text(html, main_content=False) == f"Other\n\n{STORY}"


@pytest.mark.parametrize("start", ["main", "div role=main", "article", "div class=entry-content"])
def test_a_landmark_narrows_the_page_and_keeps_its_title(start):
    html = f"<p>Offer</p><h1>Title</h1><{start}><p>{STORY}<p>Short.</{start.split()[0]}><p>Legal"
    assert text(html) == f"Title\n\n{STORY}\n\nShort."


@pytest.mark.parametrize(
    "part",
    [
        "<header><p>Kept</p></header>",
        "<section id=cookies>Kept</section>",
        "<div class=sect2 id=SQL-COMMENTS>Kept</div>",
        "<div class='tag-social has-sidebar'>Kept</div>",
        "<aside class=footnote>Kept</aside>",
        "<aside><pre>Kept</pre></aside>",
        "<button aria-expanded=false>Kept</button>",
    ],
)
def test_parts_of_the_text_that_look_like_boilerplate_stay(part):
    assert text(f"<article>{part}<p>{STORY}</article>") == f"Kept\n\n{STORY}"


@pytest.mark.parametrize("wrapper", ["<form>", "<div class=sidebar-page>", "<main>Hi</main><div>"])
def test_a_misleading_landmark_does_not_lose_the_text(wrapper):
    assert text(f"<nav>Menu</nav>{wrapper}<p>{STORY}").removeprefix("Hi\n\n") == STORY


def test_a_short_page_is_not_outweighed_by_its_footer():
    assert text(f"<main>Moved.</main><div class=footer>{STORY}</div>") == "Moved."


def test_a_listing_keeps_every_article():
    assert text(f"<article>{STORY}</article>" * 3).count(STORY) == 3


@pytest.mark.parametrize(
    "html",
    [
        "字",
        "<nav>字</nav>",
        "<footer><a href=/>字</a></footer>",
        "<main></main><p>字",
        "<div hidden>字</div>",
        "<body><noscript>字</noscript>",
        "<body style='display:none'>字",
    ],
)
@pytest.mark.parametrize("main_content", [True, False])
def test_a_page_with_text_is_never_empty(html, main_content):
    assert text(html, main_content=main_content) == "字"


def test_text_kept_for_readers_without_scripts_is_found():
    assert STORY in text(f"<div>Loading</div><noscript><p>{STORY}</p></noscript>")


def test_what_no_reader_sees_is_left_out():
    html = """<p>Seen<span hidden>a</span><span class=sr-only>b</span></p><dialog>c</dialog>
    <div style="color: red; DISPLAY: none">d</div><template>e</template><style>f{}</style>
    <noscript>g</noscript><select><option>h</select><svg><text>i</text></svg><!-- j -->"""
    assert text(html, main_content=False) == "Seen"
