"""The video extension: all of schema 1.1, with what Google has since deprecated."""

import re
from datetime import datetime

import msgspec

from sitecomb.sitemap.elements import Element
from sitecomb.sitemap.fields import (
    Extension,
    Fields,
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

_MAX_SECONDS = 28_800
_MAX_TAGS = 32
_VIDEO_TYPES = ("full", "preview", "clip", "interview", "news", "other")
_ID_TYPES = ("tms:series", "tms:program", "rovi:series", "rovi:program", "freebase", "url")


class Restriction(msgspec.Struct, frozen=True):
    """The countries or platforms where a video may (`allow`) or may not (`deny`) be shown."""

    relationship: str | None
    values: list[str]


class Price(msgspec.Struct, frozen=True):
    amount: float | None
    currency: str | None
    type: str | None
    resolution: str | None


class TvShow(msgspec.Struct, frozen=True):
    show_title: str | None
    video_type: str | None
    episode_title: str | None
    season_number: int | None
    episode_number: int | None
    premier_date: datetime | None


class Segment(msgspec.Struct, frozen=True):
    loc: str
    duration: int | None


class VideoId(msgspec.Struct, frozen=True):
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
    fields = Fields(element)
    player_loc = fields.url("player_loc", required=bool(fields.every("content_segment_loc")))
    content_loc = fields.url("content_loc", required=not player_loc)
    fields.judge("player_loc", player_loc, lambda loc: loc != page)
    fields.judge("content_loc", content_loc, lambda loc: loc != page)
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


def _restriction(fields: Fields, name: str, value_pattern: str) -> Restriction | None:
    element = fields.one(name)
    if element is None:
        return None
    relationship, values = element.attributes.get("relationship"), element.text.split()
    if relationship not in ("allow", "deny") or not all(
        re.fullmatch(value_pattern, value) for value in values
    ):
        fields.faults[name] = element.text
    return Restriction(relationship, values)


def _price(fields: Fields, price: Element) -> Price:
    amount, get = fields.judge("price", price.text or None, decimal(0)), price.attributes.get
    currency = fields.judge(
        "currency", get("currency"), re.compile("[A-Z]{3}").fullmatch, required=bool(amount)
    )
    # The schema says `purchase` where the reference page says `own`.
    kind = fields.judge(
        "type", get("type"), one_of(("rent", "purchase", "own")), required=not amount
    )
    resolution = fields.judge("resolution", get("resolution"), one_of(("sd", "hd")))
    return Price(
        read_decimal(amount), currency, kind and kind.lower(), resolution and resolution.lower()
    )


def _tvshow(video: Fields) -> TvShow | None:
    element = video.one("tvshow")
    if element is None:
        return None
    fields = Fields(element, video.faults)
    return TvShow(
        show_title=fields.text("show_title", required=True),
        video_type=fields.text("video_type", one_of(_VIDEO_TYPES), required=True),
        episode_title=fields.text("episode_title"),
        season_number=fields.integer("season_number", 1),
        episode_number=fields.integer("episode_number", 1),
        premier_date=fields.date("premier_date"),
    )


def _segment(fields: Fields, segment: Element) -> Segment:
    duration = segment.attributes.get("duration")
    fields.judge("content_segment_loc", segment.text, is_valid_url)
    fields.judge("content_segment_loc", duration, whole_number(0, _MAX_SECONDS))
    return Segment(segment.text, read_integer(duration))


def _video_id(fields: Fields, video_id: Element) -> VideoId:
    kind = fields.judge("id", video_id.attributes.get("type"), one_of(_ID_TYPES), required=True)
    return VideoId(video_id.text, kind)


def _same_domain(url: str, page: str) -> bool:
    ours, theirs = split_url(page), split_url(url)
    if ours is None or theirs is None or not is_valid_url(url):
        return False
    one, other = ("." + parts.host.removeprefix("www.") for parts in (ours, theirs))
    return one.endswith(other) or other.endswith(one)
