"""The patterns that take a whole entry in one match.

Repeats are possessive or atomic, so that a match that fails does so in linear time.
"""

import re
from functools import lru_cache
from itertools import starmap

_S = r"[ \t\r\n]*+"
_ORDINARY = "[!-%'-;=-~]"  # Visible ASCII, less `&` and `<`.
_UNUSUAL = r"[^<\x00-\x1f]"
_PLAIN_FIELDS = (("lastmod", "[0-9:.TZ+-]"), ("changefreq", "[a-z]"), ("priority", "[0-9.]"))


def _plain(prefix: str, tag: str, gap: str) -> re.Pattern[str]:
    """An entry with the protocol's fields in the protocol's order, and nothing else.

    The groups are the loc up to its first unusual character, the rest of the loc, and the other
    three fields. Failing that it matches nothing, which shows where a run has ended.
    """
    # An empty branch is quicker than `?`, for which the engine sets up a repeat.
    end = f"</{prefix}loc>"
    loc = rf"<{prefix}loc>{gap}(http(?:s|)://{_ORDINARY}*+)(?:{end}|({_UNUSUAL}*+){_S}{end}){gap}"
    others = "".join(
        rf"(?:<{prefix}{name}>({characters}*+)</{prefix}{name}>{gap}|)"
        for name, characters in _PLAIN_FIELDS
    )
    return re.compile(rf"{_S}<{prefix}{tag}>{gap}{loc}{others}</{prefix}{tag}>|")


@lru_cache(maxsize=16)
def plain_entries(prefix: str, tag: str) -> tuple[re.Pattern[str], ...]:
    """Allowing for white space between the tags costs a third more, so it is tried second."""
    return _plain(prefix, tag, ""), _plain(prefix, tag, _S)


plain_entries("", "url")  # Compiled now, so that reading a sitemap takes no memory for it.

# A rich entry has its fields in any order, CDATA, and extensions under their usual prefixes.
_CDATA = r"<!\[CDATA\[[^\]<]*+(?>(?:\](?!\]>)|<(?!!))[^\]<]*+)*\]\]>"
_VALUE = rf"(?:[^<]*+(?=</)|{_S}{_CDATA}{_S})"
_COMMENT = r"!--[^<>&-]*+(?:-(?!-)[^<>&-]*+)*+-->"
_ATTRIBUTES = rf"""(?>[ \t\r\n]++(?!xml)[a-z_]++=(?:"[^<"]*+"|'[^<']*+'))*{_S}"""


def _leaf(label: str) -> str:
    name = r"(?:image|video|news):(?!image|video\b|news)[a-z_]++"
    return rf"<(?P<{label}>{name})(?:>|{_ATTRIBUTES}>){_VALUE}</(?P={label})>"


def _once(number: int, name: str) -> str:
    """A field as the group of that number, unless the group has been matched before."""
    return rf"{name}>(?({number})(?!))({_VALUE})</{name}>"


_GROUP = rf"<(?P<group>news:publication|video:tvshow)>(?>{_S}{_leaf('inner')})*{_S}</(?P=group)>"
_CHILDREN = (
    *starmap(_once, enumerate(("loc", "lastmod", "changefreq", "priority"), start=2)),
    # The two commonest extensions are spelt out, which is much quicker than the general forms.
    rf'xhtml:link rel="alternate" hreflang="[^<"]*+" href="[^<"]*+"{_S}/>',
    rf"image:image>{_S}<image:loc>[^<]*+</image:loc>{_S}"
    rf"(?:<image:title>[^<]*+</image:title>{_S}|)</image:image>",
    rf"(?:xhtml:link|mobile:mobile){_ATTRIBUTES}/>",
    rf"(?P<block>image:image|video:video|news:news)>"
    rf"(?>{_S}(?:{_leaf('leaf')}|{_GROUP}))*{_S}</(?P=block)>",
    _COMMENT,
)
# The groups are the whole content, and then the four fields as markup.
RICH_URL = re.compile(rf"{_S}<url>((?>{_S}<(?:{'|'.join(_CHILDREN)}))*){_S}</url>")


def _feed_leaf(label: str, name: str) -> str:
    attributes = _ATTRIBUTES.replace("[a-z_]", "[A-Za-z_]")
    return rf"{_S}<(?P<{label}>{name}){attributes}(?:/>|>{_VALUE}</(?P={label})>)"


# A flat item of a feed: values with no markup in them, and Atom's author. The groups are
# the element, its tag and its content. It is left for `re` to compile, as few programs meet a feed.
_AUTHOR = rf"{_S}<author>(?>{_feed_leaf('part', 'name|email|uri')})+{_S}</author>"
_FEED_FIELD = _feed_leaf("field", "(?:[a-z]++:|)[A-Za-z_]++")
FLAT_ITEM = rf"{_S}(<(item|entry)>((?>{_FEED_FIELD}|{_AUTHOR})*){_S}</\2>)"
