"""What a page states about itself for machines, in JSON-LD and <meta>."""

import html
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from sitecomb.content.html import jsonld
from sitecomb.content.html.metadata import PageHead, language_of

# Types of items that a page mentions, whose authors and dates are not its own.
_NOT_THE_PAGE = ("Review", "Comment", "ImageObject", "WebSite", "Organization", "Person")
_THINGS = ("Product", "ProductGroup", "Event")
_SECOND_LEVELS = ("co", "com", "org", "net", "gov", "edu", "ac", "or", "ne", "go")
_ARTICLE = re.compile("Article|Posting|Report|Recipe|Question")
SEPARATOR = re.compile(r"\s+(?:[-–—|·•»«›/~]|::|--|>>?)\s+|\s*[|｜]\s*|(?<=[^\x00-\u2e7f])[-_]+")
"""Between the parts of a title."""
_BANNERS = (
    "a[href='/'], a[rel~=home], .site-title,"
    " h1:is(header *, #header *, .header *):not(main *, article *)"
)
_NOT_LETTERS = re.compile(r"[\W_]+")


def key_of(text: str) -> str:
    """For comparing two spellings of one name or title."""
    return _NOT_LETTERS.sub("", text.casefold())


class Statements:
    """A page's JSON-LD and <meta> elements, with the items that describe the page itself."""

    def __init__(self, tree: LexborHTMLParser, head: PageHead, url: str) -> None:
        self._tree = tree
        self.head, self.url, self.language = head, url, language_of(head)
        self._items = list(jsonld.top_level_items(head.json_ld))
        self._own = [item for item in self._items if item.get("@type") not in _NOT_THE_PAGE]
        self._articles = [item for item in self._own if _ARTICLE.search(str(item.get("@type")))]

    @property
    def description(self) -> str:
        return next(_texts(self._own, "description"), "")

    def values(self, name: str) -> Iterator[str]:
        """A property's texts in JSON-LD, the article's before those of the page around it."""
        return _texts([*self._articles, *self._own], name)

    def meta(self, *names: str) -> Iterator[str]:
        return (self.head.meta[name][0] for name in names if name in self.head.meta)

    @property
    def is_article(self) -> bool:
        return bool(self._articles)

    @property
    def is_about_a_thing(self) -> bool:
        """The names and dates under a product's or an event's heading are not the page's."""
        stated = (jsonld.as_list(item.get("@type")) for item in self._own)
        return not self._articles and any(name in _THINGS for names in stated for name in names)

    @cached_property
    def titles(self) -> list[str]:
        titles = (*_texts(self._articles[:1], "headline"), *self.meta("og:title", "twitter:title"))
        plain = (title[:500].replace("\xad", "") for title in (*titles, self.head.title))
        return list(dict.fromkeys(filter(None, plain)))

    def authors(self) -> list[str]:
        by_id = {str(item["@id"]): item for item in self._items if "@id" in item}
        for item in (*self._articles, *self._own):
            authors = [
                (by_id.get(str(one.get("@id")), {}) | one)
                if isinstance(one, dict)
                else {"name": one}
                for one in jsonld.as_list(item.get("author"))
            ]
            if names := list(_texts(authors, "name")):
                return names
        return []

    def is_site(self, name: str) -> bool:
        return key_of(name) in self._site_names

    @cached_property
    def _site_names(self) -> set[str]:
        sites = [item for item in self._items if item.get("@type") in ("WebSite", "Organization")]
        sites += [
            item["publisher"] for item in self._own if isinstance(item.get("publisher"), dict)
        ]
        host = self.url.partition("//")[2].partition("/")[0].removeprefix("www.")
        labels = host.split(".")
        names = {*self.meta("og:site_name", "application-name"), *_texts(sites, "name")}
        # Some templates give the page's title as the name of the site.
        names = {name for name in names if len(name) < 40 or name not in self.titles}
        # In example.com and example.co.uk, the name comes before the suffix.
        own = labels[-3:] if len(labels) > 2 and labels[-2] in _SECOND_LEVELS else labels[-2:]
        keys = set(map(key_of, (*names, host, ".".join(own), own[0]))) - {""}
        parts = [key_of(part) for part in SEPARATOR.split(self.head.title[:500])]
        if keys.isdisjoint(parts):
            # The site goes by another name: the end of the title that its banner repeats.
            for node in self._tree.css(_BANNERS)[:5]:
                is_plain = node.tag == "h1" and "site-title" not in (node.attrs.get("class") or "")
                ends = parts[1:][-1:] if is_plain else [parts[0], parts[-1]]
                if (key := key_of(node.text())) and key in ends:
                    return keys | {key}
        return keys


def _texts(items: list[dict[str, Any]], name: str) -> Iterator[str]:
    for item in items:
        for value in jsonld.as_list(item.get(name)):
            if isinstance(value, str) and (text := " ".join(html.unescape(value).split())):
                yield text
