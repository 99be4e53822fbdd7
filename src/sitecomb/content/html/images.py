"""The address of an image or an embedded player, wherever a lazy loader has put it."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sitecomb.content.html.blocks import Attributes
from sitecomb.content.html.class_hints import names
from sitecomb.content.html.nodes import element_after, element_before

_ORDINARY = names(
    "src srcset sizes alt title class id style width height loading decoding fetchpriority"
)
_USUAL_LAZY = ("data-src", "data-lazy-src", "data-original")
_LAZY = re.compile(r"lazy|actual|delay|defer|echo|real|orig(?:inal)?-?src|(?:cf|cmp|cli|ez)-?src")
_OTHER_SOURCE = re.compile(r"src|url|image|img|file|original|full|large")
_NOT_A_SOURCE = re.compile(r"srcset|placeholder|blur|fallback|error|hover|pin-|title|caption|meta")
_ADDRESS = re.compile(r"(?:https?:|\.{0,2}/)[^\s{}<>]+|[^\s{}<>:]+\.[a-z]{3,4}(?:\?\S*)?")
_PLACEHOLDER = re.compile(
    r"(?:blank|spacer|pixel|gr[ae]y|trans|load(?:ing|er)|lazy|empty|none|1x1).*\.(?:gif|png|svg)$"
)
# A candidate's URL may hold commas, but does not end with one.
_CANDIDATE = re.compile(r"([^\s,]\S*?)(?:,(?=\s|$)|$|\s+(?:(\d+(?:\.\d+)?)[wx])?[^,]*)")
_PHOTO = re.compile(r"\.(?:jpe?g|png|webp|avif|svg)\b", re.I)
_FOR_DARK_THEME = re.compile(r"#(?:only-dark|gh-dark-mode-only)$|only-dark|--dark|dark-only")

_PLAYER = re.compile(r"/embed\b|\b(?:player|video|youtube|vimeo|wistia|loom|bilibili)", re.I)
_NOT_A_PLAYER = re.compile(
    r"doubleclick|syndication|imasdk|adsystem|/ads?/|widget|/comments|/plugins/(?!video)"
)
_PLAYER_ELEMENTS = {
    "lite-youtube": "https://www.youtube.com/watch?v={}",
    "amp-youtube": "https://www.youtube.com/watch?v={}",
    "lite-vimeo": "https://vimeo.com/{}",
}
PLAYER_TAGS = ("iframe", "amp-iframe", "embed", "video", "audio", *_PLAYER_ELEMENTS)


def image_source(image: LexborNode, attributes: Attributes) -> str:
    """Empty for a tracking pixel, a `data:` image, and the twin for a dark theme."""
    if _is_pixel(attributes):
        return ""
    lazy = _lazy_source(attributes)
    source = lazy or _usable(attributes.get("src"))
    if not source or _is_placeholder(source) or (not lazy and "data-srcset" in attributes):
        source = _from_srcset(image, attributes) or _named(attributes, _OTHER_SOURCE) or source
    look = f"{attributes.get('class')} {source[-20:]}"
    if "dark" in look and _FOR_DARK_THEME.search(look):
        neighbours = filter(None, (element_before(image), element_after(image)))
        return "" if any(neighbour.tag == "img" for neighbour in neighbours) else source
    return source


def _is_placeholder(source: str) -> bool:
    name = source.partition("?")[0].rpartition("/")[2].lower()
    return "placeholder" in source or (len(name) < 50 and bool(_PLACEHOLDER.search(name)))


def _is_pixel(attributes: Attributes) -> bool:
    return attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1")


def _usable(address: str | None) -> str:
    return address if address and not address.startswith(("data:", "about:", "blob:", "#")) else ""


def _lazy_source(attributes: Attributes) -> str:
    if attributes.keys() <= _ORDINARY:
        return ""
    usual = filter(None, map(_usable, map(attributes.get, _USUAL_LAZY)))
    return next(usual, "") or _named(attributes, _LAZY)


def _named(attributes: Attributes, pattern: re.Pattern[str]) -> str:
    for name, value in attributes.items():
        is_named = name not in _ORDINARY and pattern.search(name) and not _NOT_A_SOURCE.search(name)
        if is_named and value and _ADDRESS.fullmatch(value.strip()):
            return value
    return ""


def _from_srcset(image: LexborNode, attributes: Attributes) -> str:
    """The largest candidate. In a <picture> the last <source> is the one for any browser."""
    offers = [attributes]
    picture = image.parent
    if picture is not None and picture.tag == "picture":
        offers += [source.attributes for source in reversed(picture.css("source"))]
    for offer in sorted(offers, key=lambda offer: "media" in offer):
        for name in sorted(offer, key=lambda name: name == "srcset"):
            listed = _CANDIDATE.findall(offer[name] or "") if "srcset" in name else []
            sizes: dict[str, float] = {
                url: float(size or 1) for url, size in listed if _usable(url)
            }
            if sizes and not _is_placeholder(best := max(sizes, key=sizes.__getitem__)):
                return best
    return ""


def adopt_noscript_images(tree: LexborHTMLParser) -> None:
    """Show the image that a page offers to those with no scripts, once, in place of its twin."""
    for noscript in tree.tags("noscript"):
        image = noscript.css_first("img")
        if image is None or noscript.text(strip=True)[:1].isalnum():
            continue
        attributes = image.attributes
        source, alt = image_source(image, attributes), attributes.get("alt") or ""
        twin = _twin_of(noscript, alt)
        if not source or (twin is not None and _lazy_source(twin.attributes)):
            continue
        if twin is not None and (
            alt or _PHOTO.search(source) or not _usable(twin.attrs.get("src"))
        ):
            twin.attrs["data-src"], twin.attrs["alt"] = source, twin.attrs.get("alt") or alt
            for size in {"width", "height"} & twin.attributes.keys():
                del twin.attrs[size]
        elif _PHOTO.search(source):  # Others are trackers.
            noscript.insert_before(image, move=True)


def _twin_of(noscript: LexborNode, alt: str) -> LexborNode | None:
    neighbours = (element_before(noscript), element_after(noscript))
    if not any(neighbours) and (wrapper := noscript.parent) is not None:
        neighbours = (element_before(wrapper), None)
    for neighbour in filter(None, neighbours):
        images = [] if neighbour.tag in ("noscript", "figure", "p") else neighbour.css("img")
        if images and not neighbour.text(strip=True):
            own_alt = images[-1].attrs.get("alt")
            if not (own_alt and alt) or own_alt == alt:
                return images[-1]
    return None


def emoji_of(attributes: Attributes) -> str:
    """The character that an image stands for, if it stands for one."""
    alt = attributes.get("alt") or ""
    is_symbol = 0 < len(alt) < 12 and min(alt) > "\u2000" and not any(map(str.isalnum, alt))
    return alt if is_symbol else ""


def player_source(node: LexborNode, attributes: Attributes) -> str:
    """The address of a film or a recording. Empty for other frames, such as adverts."""
    tag = node.tag or ""
    if tag in _PLAYER_ELEMENTS:
        video = attributes.get("videoid") or attributes.get("data-videoid") or ""
        return _PLAYER_ELEMENTS[tag].format(video) if re.fullmatch(r"[\w-]+", video) else ""
    if _is_pixel(attributes) or attributes.get("aria-hidden") == "true":
        return ""
    source = _lazy_source(attributes) or _usable(attributes.get("src"))
    if tag in ("video", "audio"):
        inner = (each.attributes for each in node.css("source"))
        sources = (_lazy_source(each) or _usable(each.get("src")) for each in inner)
        return source or next(filter(None, sources), "")
    source = source or _named(attributes, _OTHER_SOURCE)
    is_player = (
        "allowfullscreen" in attributes
        or re.search("fullscreen|encrypted-media", attributes.get("allow") or "")
        or _PLAYER.search(source.partition("?")[0])
        or (node.parent is not None and re.search("video|embed", node.parent.attrs.sget("class")))
    )
    return source if is_player and not _NOT_A_PLAYER.search(source) else ""
