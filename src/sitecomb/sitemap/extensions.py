"""What a page's entry may carry beside its own fields: images, videos, news and alternates."""

import re
from datetime import datetime

import msgspec

from sitecomb.sitemap.elements import Element
from sitecomb.sitemap.fields import Extension, Fields, one_of
from sitecomb.sitemap.locs import is_valid_url
from sitecomb.sitemap.video import Video, read_video

_MAX_IMAGES = 1000
_HREFLANG = re.compile(r"(?ai)x-default|[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?")
_NEWS_LANGUAGE = re.compile(r"[a-z]{2,3}|zh-cn|zh-tw")
_GENRES = frozenset(("PressRelease", "Satire", "Blog", "OpEd", "Opinion", "UserGenerated"))


class Image(Extension, frozen=True):
    """An `image:image`."""

    loc: str | None = None
    title: str | None = None
    caption: str | None = None
    geo_location: str | None = None
    license: str | None = None


class News(Extension, frozen=True):
    """A `news:news`."""

    title: str | None = None
    publication_name: str | None = None
    publication_language: str | None = None
    publication_date: datetime | None = None
    access: str | None = None
    genres: list[str] = msgspec.field(default_factory=list)
    keywords: list[str] = msgspec.field(default_factory=list)
    stock_tickers: list[str] = msgspec.field(default_factory=list)


class Alternate(Extension, frozen=True):
    """An `xhtml:link rel="alternate"`: the page in another language, or for another device."""

    hreflang: str | None = None
    href: str | None = None
    media: str | None = None


class Extensions(msgspec.Struct):
    images: list[Image] = []
    videos: list[Video] = []
    news: News | None = None
    alternates: list[Alternate] = []


def read_extensions(entry: Element, page: str) -> Extensions:
    found = Extensions()
    for child in entry.children:
        if child.tag == "image:image":
            found.images.append(_image(child, surplus=len(found.images) >= _MAX_IMAGES))
        elif child.tag == "xhtml:link":
            if "alternate" in child.attributes.get("rel", "alternate").lower().split():
                found.alternates.append(_alternate(child))
        elif child.tag == "video:video":
            found.videos.append(read_video(child, page))
        elif child.tag == "news:news":
            if found.news is None:
                found.news = _news(child)
            else:
                found.news.faults["news"] = _news(child).title or ""
    return found


def _image(element: Element, *, surplus: bool) -> Image:
    fields = Fields(element)
    loc = fields.url("loc", required=True)
    if surplus:
        fields.faults["image"] = loc
    return Image(
        loc=loc,
        title=fields.text("title"),
        caption=fields.text("caption"),
        geo_location=fields.text("geo_location"),
        license=fields.text("license", is_valid_url),
        faults=fields.faults,
    )


def _news(element: Element) -> News:
    fields = Fields(element)
    publication = Fields(fields.one("publication") or Element("", {}), fields.faults)
    return News(
        title=fields.text("title", required=True),
        publication_name=publication.text("name", required=True),
        publication_language=publication.text("language", _NEWS_LANGUAGE.fullmatch, required=True),
        publication_date=fields.date("publication_date", required=True),
        access=fields.text("access", one_of(("subscription", "registration"))),
        genres=fields.words("genres", _GENRES.issuperset),
        keywords=fields.words("keywords"),
        stock_tickers=fields.words("stock_tickers", _are_tickers),
        faults=fields.faults,
    )


def _are_tickers(words: list[str]) -> bool:
    return len(words) <= 5 and all(re.fullmatch(r"\w+:[\w.-]+", word) for word in words)


def _alternate(link: Element) -> Alternate:
    fields, get = Fields(link), link.attributes.get
    media = get("media")
    fields.judge("rel", get("rel"), required=True)
    return Alternate(
        hreflang=fields.judge("hreflang", get("hreflang"), _HREFLANG.fullmatch, required=not media),
        href=fields.judge(
            "href", get("href") if link.intact else None, is_valid_url, required=True
        ),
        media=media,
        faults=fields.faults,
    )
