"""Decodes extensions straight from their markup, if they are valid and in their usual form.

That is several times as fast as building their tree. The tests check that both ways agree.
"""

import re

from sitecomb.sitemap.dates import parse_w3c_date
from sitecomb.sitemap.elements import text_of
from sitecomb.sitemap.extensions import HREFLANG, NEWS_LANGUAGE, Alternate, Extensions, Image, News
from sitecomb.sitemap.fields import read_words
from sitecomb.sitemap.locs import is_valid_url

_S = r"[ \t\r\n]*+"
_CDATA = r"!\[CDATA\[(?>(?s:.*?)\]\]>)"


def _field(tag: str, value: str = f"[^<]++|<{_CDATA}") -> str:
    return rf"<{tag}>({value})</{tag}>{_S}"


_ALTERNATE = rf'xhtml:link rel="alternate" hreflang="({HREFLANG.pattern})" href="([^"]++)"{_S}/>'
_IMAGE = (
    rf"image:image>{_S}{_field('image:loc')}"
    rf"(?:{_field('image:title')}|)(?:{_field('image:caption')}|)</image:image>"
)
_NEWS = (
    rf"news:news>{_S}<news:publication>{_S}{_field('news:name')}"
    rf"{_field('news:language', NEWS_LANGUAGE.pattern)}</news:publication>{_S}"
    rf"{_field('news:publication_date', '[0-9:.TZ+-]{10,}+')}{_field('news:title')}"
    rf"(?:{_field('news:keywords')}|)</news:news>"
)
# The last group is an extension in any other form. What CDATA holds is passed over.
_EXTENSION = re.compile(rf"<(?:{_ALTERNATE}|{_IMAGE}|{_NEWS}|{_CDATA}|([a-z]++:))")


def read_usual_extensions(markup: str) -> Extensions | None:
    """None if any is unusual. `markup` is from the fast path: well-formed, and too short to hold
    too many images."""
    found = Extensions()
    for groups in _EXTENSION.findall(markup):
        if groups[0] and (alternate := _alternate(*groups[:2])):
            found.alternates.append(alternate)
        elif groups[2] and (image := _image(*groups[2:5])):
            found.images.append(image)
        elif groups[5] and not found.news and (news := _news(*groups[5:10])):
            found.news = news
        elif any(groups):
            return None
    return found


def _alternate(hreflang: str, href: str) -> Alternate | None:
    return Alternate(hreflang, href) if is_valid_url(href := text_of(href)) else None


def _image(loc: str, title: str, caption: str) -> Image | None:
    if not is_valid_url(loc := text_of(loc)):
        return None
    return Image(loc, text_of(title) if title else None, text_of(caption) if caption else None)


def _news(name: str, language: str, date: str, title: str, keywords: str) -> News | None:
    name, title, published = text_of(name), text_of(title), parse_w3c_date(date)
    if not (name and title and published):
        return None
    return News(title, name, language, published, keywords=read_words(text_of(keywords)))
