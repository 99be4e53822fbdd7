"""Images, videos, news and alternates, by the fast path and by the general one."""

from datetime import UTC, datetime

import pytest

from sitecomb.sitemap import (
    Alternate,
    Image,
    News,
    Price,
    Restriction,
    Segment,
    TvShow,
    Video,
    VideoId,
)
from tests.sitemap.reading import SITE, read, url, urlset

DAY = datetime(2026, 5, 12, tzinfo=UTC)
LEAST_VIDEO = {
    "thumbnail_loc": f"{SITE}/t.jpg",
    "title": "Title",
    "description": "Text",
    "content_loc": f"{SITE}/v.mp4",
}


@pytest.fixture(params=["", "<!---->"], ids=["fast", "general"])
def page_with(request):
    def page_with(markup):
        reading = read(urlset(url("/a", request.param + markup)))
        assert not reading.problems
        return reading.entries[0]

    return page_with


def tags(prefix, **texts):
    return "".join(
        f"<{prefix}:{name}>{text}</{prefix}:{name}>" for name, text in texts.items() if text
    )


def test_reads_the_whole_video_extension(page_with):
    show = tags("video", show_title="Show", video_type="full", episode_title="Pilot")
    show += tags("video", season_number=1, episode_number=2, premier_date="2026-05-12")
    markup = f"""{tags("video", **LEAST_VIDEO, duration=600, rating=4.5, view_count=7)}
        <video:player_loc allow_embed="No" autoplay='ap=1'> {SITE}/p?a&amp;b </video:player_loc>
        {tags("video", publication_date="2026-05-12", expiration_date="2026-05-12T02:00+02:00")}
        {tags("video", tag="one", category="<![CDATA[Q&A]]>", tvshow=show)}
        {tags("video", tag="two")}
        {tags("video", family_friendly="yes", requires_subscription="NO", live="no")}
        <video:restriction relationship="allow">IE GB</video:restriction>
        <video:platform relationship="deny">tv</video:platform>
        <video:uploader info="https://people.example.com/jo">Jo</video:uploader>
        <video:gallery_loc title="All">{SITE}/all</video:gallery_loc>
        <video:price currency="EUR" type="RENT" resolution="HD">1.99</video:price>
        <video:price type="own"/>
        <video:content_segment_loc duration="60">{SITE}/1.mp4</video:content_segment_loc>
        <video:id type="freebase">/m/1</video:id>"""

    [video] = page_with(tags("video", video=markup)).videos

    assert video == Video(
        **LEAST_VIDEO,
        player_loc=f"{SITE}/p?a&b",
        allow_embed=False,
        autoplay="ap=1",
        duration=600,
        publication_date=DAY,
        expiration_date=DAY,
        rating=4.5,
        view_count=7,
        tags=["one", "two"],
        category="Q&A",
        family_friendly=True,
        requires_subscription=False,
        live=False,
        restriction=Restriction("allow", ["IE", "GB"]),
        platform=Restriction("deny", ["tv"]),
        uploader="Jo",
        uploader_info="https://people.example.com/jo",
        gallery_loc=f"{SITE}/all",
        gallery_title="All",
        prices=[Price(1.99, "EUR", "rent", "hd"), Price(None, None, "own", None)],
        tvshow=TvShow("Show", "full", "Pilot", 1, 2, DAY),
        segments=[Segment(f"{SITE}/1.mp4", 60)],
        ids=[VideoId("/m/1", "freebase")],
    )
    assert video.valid


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("thumbnail_loc", None),
        ("thumbnail_loc", "/t.jpg"),
        ("content_loc", None),
        ("content_loc", f"{SITE}/a"),
        ("title", "t" * 101),
        ("duration", "0"),
        ("duration", "1:30"),
        ("rating", "5.1"),
        ("view_count", "-1"),
        ("live", "true"),
        ("publication_date", "2026-05"),
        ("restriction", "IE"),
    ],
)
def test_names_the_fault_of_a_video(page_with, name, text):
    page = page_with(tags("video", video=tags("video", **LEAST_VIDEO | {name: text})))
    assert (page.videos[0].faults, page.videos[0].valid, page.valid) == ({name: text}, False, True)


def test_reads_images(page_with):
    texts = {"loc": f"{SITE}/i", "title": "T", "caption": "C", "geo_location": "G", "license": SITE}
    page = page_with(tags("image", image=tags("image", **texts)) + "<image:image></image:image>")
    assert page.images == [Image(**texts), Image(faults={"loc": None})]


def test_images_beyond_a_thousand_are_kept_but_invalid(page_with):
    images = page_with(tags("image", image=tags("image", loc=SITE)) * 1001).images
    assert [image.valid for image in images] == [True] * 1000 + [False]


def test_reads_news(page_with):
    markup = tags(
        "news",
        publication=tags("news", name="Post", language="zh-cn"),
        publication_date="2026-05-12",
        title="Flood",
        access="Subscription",
        genres="Blog, OpEd",
        keywords="rain,river",
        stock_tickers="NASDAQ:A",
    )
    assert page_with(tags("news", news=markup)).news == News(
        "Flood",
        "Post",
        "zh-cn",
        DAY,
        "Subscription",
        ["Blog", "OpEd"],
        ["rain", "river"],
        ["NASDAQ:A"],
    )
    assert page_with(tags("news", news=tags("news", title="T", genres="Gossip"))).news.faults == {
        "name": None,
        "language": None,
        "publication_date": None,
        "genres": "Gossip",
    }


def test_reads_alternates(page_with):
    page = page_with(
        f'<xhtml:link href="{SITE}/?a&amp;b" hreflang="zh-Hant-TW" rel="alternate" />'
        f'<xhtml:link rel="alternate" media="(width > 1px)" href="{SITE}/m"/>'
        f'<xhtml:link rel="amphtml" href="{SITE}/amp"/>'
        '<xhtml:link rel="alternate" hreflang="en_GB" href="/gb"/>'
    )
    assert page.alternates == [
        Alternate("zh-Hant-TW", f"{SITE}/?a&b"),
        Alternate(href=f"{SITE}/m", media="(width > 1px)"),
        Alternate("en_GB", "/gb", faults={"hreflang": "en_GB", "href": "/gb"}),
    ]
