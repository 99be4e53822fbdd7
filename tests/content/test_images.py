import pytest

from tests.content.reading import markdown

IMAGE = "![A](https://example.com/a.jpg)"
FALLBACK = "<noscript><img alt=A src=/a.jpg></noscript>"


@pytest.mark.parametrize(
    "html",
    [
        '<img alt=A src="data:," data-src=/a.jpg><img src=/t.gif width=1 height=1>',
        "<img alt=A src=/small.jpg nitro-lazy-src=/a.jpg>",
        "<img alt=A src=/img/blank.gif data-url=/a.jpg data-lazy=true>",
        "<img alt=A src=/a.jpg data-zoom-src=/huge.jpg srcset='/b.jpg 2x'>",
        "<img alt=A srcset='/b.jpg 480w, /a.jpg 1200w,/c.jpg 800w'>",
        "<img alt=A src=/spacer.png srcset='data:,' data-srcset='/b.jpg, /a.jpg 2x'>",
        "<img alt=A src=/blurred.jpg data-srcset='/b.jpg 400w, /a.jpg 900w'>",
        "<amp-img alt=A src=/a.jpg></amp-img>",
        "<picture><source srcset=/a.avif><source srcset=/a.jpg><img alt=A></picture>",
        "<picture><source srcset=/a.jpg><source media=print srcset=/b.jpg><img alt=A></picture>",
        f"<img alt=A data-src=/a.jpg>{FALLBACK}",
        f"<img alt=A src=/a.jpg> {FALLBACK}",
        f"<img src=/blurred.jpg>{FALLBACK}",
        f"<img src=/p.gif width=1 height=1>{FALLBACK}",
        f"{FALLBACK}<img alt=A src='data:,'>",
        f"<span><picture><img alt=A></picture></span>{FALLBACK}",
        f"<div class=placeholder></div>{FALLBACK}",
        "<img alt=A src=/a.jpg><noscript><img src='//stats.example/p?id=1'></noscript>",
        "<img alt=A src=/a.jpg class=only-light><img alt=A src=/b.jpg class=only-dark>",
    ],
)
def test_an_image_comes_once_with_its_real_address(html):
    assert markdown(f"<p>Before</p>{html}<p>After") == f"Before\n\n{IMAGE}\n\nAfter"


def test_a_candidate_may_have_commas_in_its_address():
    assert "/w_9,h_9/a.jpg)" in markdown("<p>A <img srcset='/w_1,h_1/a.jpg 1x, /w_9,h_9/a.jpg 2x'>")


def test_a_fallback_for_another_image_replaces_nothing():
    html = f"<div>See <img alt=B src=/b.jpg>{FALLBACK}</div>"
    assert markdown(html) == f"See ![B](https://example.com/b.jpg){IMAGE}"


def test_an_emoji_is_its_character():
    assert markdown("<p>Done <img class=emoji src=/2705.svg alt=✅>") == "Done ✅"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<iframe title=Film src=//v.example/embed/1></iframe>",
            "[Film](https://v.example/embed/1)",
        ),
        ("<iframe src=about:blank data-src=/v allowfullscreen></iframe>", "[embed](@/v)"),
        ("<video controls><source src=/a.mp4>Your browser is old.</video>", "[video](@/a.mp4)"),
        ("<audio src=/a.mp3></audio>", "[audio](@/a.mp3)"),
        ("<lite-youtube videoid=a1></lite-youtube>", "[video](https://www.youtube.com/watch?v=a1)"),
        ("<iframe src=/ns.html></iframe>", ""),
        ("<iframe src=/ads/1 allowfullscreen></iframe>", ""),
        ("<iframe src=/embed/1 width=0 height=0></iframe>", ""),
        ("<video src=blob:1></video>", ""),
    ],
)
def test_a_player_is_a_link(html, expected):
    expected = expected.replace("@", "https://example.com")
    assert markdown(f"<p>Watch: {html}") == f"Watch: {expected}".strip()


def test_a_player_in_the_other_formats():
    html = "<p>Watch: <video src=/a.mp4></video>"
    assert markdown(html, format="text") == "Watch:"
    assert markdown(html, format="html") == (
        '<p>Watch: <a href="https://example.com/a.mp4">video</a></p>'
    )
