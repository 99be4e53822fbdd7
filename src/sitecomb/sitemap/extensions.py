"""The sitemap extensions: images, videos, news and alternates.

Video covers all of schema 1.1, including the fields that Google has since deprecated.
"""

import re
from datetime import datetime

import msgspec

from sitecomb.sitemap.elements import Element
from sitecomb.sitemap.fields import (
    Extension,
    FieldReader,
    at_most,
    decimal,
    is_yes_or_no,
    one_of,
    read_decimal,
    read_flag,
    read_integer,
    whole_number,
)
from sitecomb.sitemap.locs import is_valid_url, split_url

# Google's limits. A value beyond one is kept, but is listed in `faults`.
_MAX_IMAGES = 1000
_MAX_SECONDS = 28_800
_MAX_TAGS = 32
_VIDEO_TYPES = ("full", "preview", "clip", "interview", "news", "other")
_ID_TYPES = ("tms:series", "tms:program", "rovi:series", "rovi:program", "freebase", "url")


HREFLANG = re.compile(r"(?ai:[a-z]{2,3}(?:-[a-z]{4}|)(?:-[a-z]{2}|-[0-9]{3}|)|x-default)")
NEWS_LANGUAGE = re.compile(r"[a-z]{2,3}|zh-cn|zh-tw")
_GENRES = frozenset(("PressRelease", "Satire", "Blog", "OpEd", "Opinion", "UserGenerated"))


class Restriction(msgspec.Struct, frozen=True):
    """The countries or platforms where a video may (`allow`) or may not (`deny`) be shown."""

    relationship: str | None
    values: list[str]


class Price(msgspec.Struct, frozen=True):
    """A `video:price`."""

    amount: float | None
    currency: str | None
    type: str | None
    resolution: str | None


class TvShow(msgspec.Struct, frozen=True):
    """A `video:tvshow`."""

    show_title: str | None
    video_type: str | None
    episode_title: str | None
    season_number: int | None
    episode_number: int | None
    premier_date: datetime | None


class Segment(msgspec.Struct, frozen=True):
    """A `video:content_segment_loc`."""

    loc: str
    duration: int | None


class VideoId(msgspec.Struct, frozen=True):
    """A `video:id`."""

    value: str
    type: str | None


class Video(Extension, frozen=True):
    """A `video:video`. A field that is absent or unreadable is None."""

    thumbnail_loc: str | None = None
    title: str | None = None
    description: str | None = None
    content_loc: str | None = None
    player_loc: str | None = None
    allow_embed: bool | None = None
    autoplay: str | None = None
    duration: int | None = None
    publication_date: datetime | None = None
    expiration_date: datetime | None = None
    rating: float | None = None
    view_count: int | None = None
    tags: list[str] = msgspec.field(default_factory=list)
    category: str | None = None
    family_friendly: bool | None = None
    requires_subscription: bool | None = None
    live: bool | None = None
    restriction: Restriction | None = None
    platform: Restriction | None = None
    uploader: str | None = None
    uploader_info: str | None = None
    gallery_loc: str | None = None
    gallery_title: str | None = None
    prices: list[Price] = msgspec.field(default_factory=list)
    tvshow: TvShow | None = None
    segments: list[Segment] = msgspec.field(default_factory=list)
    ids: list[VideoId] = msgspec.field(default_factory=list)


def read_video(element: Element, page: str) -> Video:
    fields = FieldReader(element)
    player_loc = fields.url("player_loc", required=bool(fields.every("content_segment_loc")))
    content_loc = fields.url("content_loc", required=not player_loc)
    fields.check("player_loc", player_loc, lambda loc: loc != page)
    fields.check("content_loc", content_loc, lambda loc: loc != page)
    tags = [tag.text for tag in fields.every("tag")]
    if len(tags) > _MAX_TAGS:
        fields.faults["tag"] = tags[_MAX_TAGS]
    return Video(
        thumbnail_loc=fields.url("thumbnail_loc", required=True),
        title=fields.text("title", at_most(100), required=True),
        description=fields.text("description", at_most(2048), required=True),
        content_loc=content_loc,
        player_loc=player_loc,
        allow_embed=read_flag(fields.attribute("player_loc", "allow_embed", is_yes_or_no)),
        autoplay=fields.attribute("player_loc", "autoplay"),
        duration=fields.integer("duration", 1, _MAX_SECONDS),
        publication_date=fields.date("publication_date"),
        expiration_date=fields.date("expiration_date"),
        rating=read_decimal(fields.text("rating", decimal(0, 5))),
        view_count=fields.integer("view_count", 0),
        tags=tags,
        category=fields.text("category", at_most(256)),
        family_friendly=fields.flag("family_friendly"),
        requires_subscription=fields.flag("requires_subscription"),
        live=fields.flag("live"),
        restriction=_restriction(fields, "restriction", "[A-Z]{2}"),
        platform=_restriction(fields, "platform", "web|mobile|tv"),
        uploader=fields.text("uploader", at_most(255)),
        uploader_info=fields.attribute("uploader", "info", lambda url: _same_domain(url, page)),
        gallery_loc=fields.url("gallery_loc"),
        gallery_title=fields.attribute("gallery_loc", "title"),
        prices=[_price(fields, price) for price in fields.every("price")],
        tvshow=_tvshow(fields),
        segments=[_segment(fields, segment) for segment in fields.every("content_segment_loc")],
        ids=[_video_id(fields, video_id) for video_id in fields.every("id")],
        faults=fields.faults,
    )


def _restriction(fields: FieldReader, name: str, value_pattern: str) -> Restriction | None:
    element = fields.one(name)
    if element is None:
        return None
    relationship, values = element.attributes.get("relationship"), element.text.split()
    if relationship not in ("allow", "deny") or not all(
        re.fullmatch(value_pattern, value) for value in values
    ):
        fields.faults[name] = element.text
    return Restriction(relationship, values)


def _price(fields: FieldReader, price: Element) -> Price:
    amount, get = fields.check("price", price.text or None, decimal(0)), price.attributes.get
    currency = fields.check(
        "currency", get("currency"), re.compile("[A-Z]{3}").fullmatch, required=bool(amount)
    )
    # The schema says `purchase` where the reference page says `own`.
    kind = fields.check(
        "type", get("type"), one_of(("rent", "purchase", "own")), required=not amount
    )
    resolution = fields.check("resolution", get("resolution"), one_of(("sd", "hd")))
    return Price(
        read_decimal(amount), currency, kind and kind.lower(), resolution and resolution.lower()
    )


def _tvshow(video: FieldReader) -> TvShow | None:
    element = video.one("tvshow")
    if element is None:
        return None
    fields = FieldReader(element, video.faults)
    return TvShow(
        show_title=fields.text("show_title", required=True),
        video_type=fields.text("video_type", one_of(_VIDEO_TYPES), required=True),
        episode_title=fields.text("episode_title"),
        season_number=fields.integer("season_number", 1),
        episode_number=fields.integer("episode_number", 1),
        premier_date=fields.date("premier_date"),
    )


def _segment(fields: FieldReader, segment: Element) -> Segment:
    duration = segment.attributes.get("duration")
    fields.check("content_segment_loc", segment.text, is_valid_url)
    fields.check("content_segment_loc", duration, whole_number(0, _MAX_SECONDS))
    return Segment(segment.text, read_integer(duration))


def _video_id(fields: FieldReader, video_id: Element) -> VideoId:
    kind = fields.check("id", video_id.attributes.get("type"), one_of(_ID_TYPES), required=True)
    return VideoId(video_id.text, kind)


def _same_domain(url: str, page: str) -> bool:
    ours, theirs = split_url(page), split_url(url)
    if ours is None or theirs is None or not is_valid_url(url):
        return False
    one, other = ("." + parts.host.removeprefix("www.") for parts in (ours, theirs))
    return one.endswith(other) or other.endswith(one)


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
    """All the extensions of one entry."""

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
    fields = FieldReader(element)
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
    fields = FieldReader(element)
    publication = FieldReader(fields.one("publication") or Element("", {}), fields.faults)
    return News(
        title=fields.text("title", required=True),
        publication_name=publication.text("name", required=True),
        publication_language=publication.text("language", NEWS_LANGUAGE.fullmatch, required=True),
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
    fields, get = FieldReader(link), link.attributes.get
    media = get("media")
    fields.check("rel", get("rel"), required=True)
    return Alternate(
        hreflang=fields.check("hreflang", get("hreflang"), HREFLANG.fullmatch, required=not media),
        href=fields.check(
            "href", get("href") if link.intact else None, is_valid_url, required=True
        ),
        media=media,
        faults=fields.faults,
    )
