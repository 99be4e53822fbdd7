"""What a box's tag and names say about it. A site repeats them, so each is worked out once."""

import re
from functools import lru_cache

from msgspec import Struct

from sitecomb.content.html.blocks import Box
from sitecomb.content.html.class_hints import is_admonition, names
from sitecomb.content.main_content.landmarks import identifier_of
from sitecomb.content.main_content.wording import Terms

# Shorter runs of letters are mostly random, in class names that build tools generate.
_NAME = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_OTHER_NAMES = names("id role itemprop data-testid")
_MAX_LABEL_LENGTH = 300
_RUNNING_TEXT = names(
    """p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table caption thead tbody tfoot tr th td blockquote
    pre figure figcaption details summary"""
)
CONTEXTS = {
    "item": "<li>",
    "table": "<table>",
    "form": "<form> <fieldset>",
    "button": "<button>",
    "article": "<article>",
    "main": "<main> main",
    "header": "<header>",
    "figure": "<figure> <figcaption>",
    "caption": "<figcaption> caption credit credits copyright bildunterschrift legende",
    "quote": "<blockquote> quote",
    "reference": "<pre> <dl>",
    "paragraph": "<p>",
    "section": "<section>",
    "comments": "comment comments commentlist kommentare comentarios commentaires commenti",
    "reviews": "review reviews testimonial testimonials rating",
    "overlay": "modal drawer overlay lightbox dropdown tooltip",
    "card": "card teaser tile carousel slider swiper slide",
    "prose": "description rte prose richtext wysiwyg markdown entry",
    "fold": "faq faqs accordion <details>",
    "byline": "author byline meta signature",
    "lead": "lead intro standfirst subtitle subheadline summary dek chapo vorspann abstract",
    "appeal": "promo cta banner signup subscription paywall donate donation follow contact",
    "filters": "filter filters facet facets sort",
}
_BOX_TERMS = names("<aside> sidebar callout factbox infobox infokasten takeaways tldr")
_CALLOUT_TERMS = _BOX_TERMS | names(
    "admonition admonitionblock alert block notecard note tip warning caution important"
)
_PROMOTION = names("promo cta banner signup author")
_CONTEXT_OF = {term: at for at, terms in enumerate(CONTEXTS.values()) for term in terms.split()}


class BoxName(Struct, eq=False, gc=False):
    """Boxes that are named alike share one."""

    terms: Terms
    """The tag, as `<div>`, and the words in the names."""
    contexts: list[int]
    """Indexes in CONTEXTS."""
    is_layout: bool
    may_be_callout: bool


def name_of(box: Box) -> BoxName:
    attributes = box.attributes
    label = attributes.get("class") or ""
    if not _OTHER_NAMES.isdisjoint(attributes):
        get = attributes.get
        others = (identifier_of(box), get("role"), get("itemprop"), get("data-testid"))
        label = " ".join(filter(None, (label, *others)))
    return _named(box.tag, label[:_MAX_LABEL_LENGTH])


@lru_cache(maxsize=4096)
def _named(tag: str, label: str) -> BoxName:
    terms = (f"<{tag}>", *dict.fromkeys(" ".join(_NAME.findall(label)).lower().split()))
    contexts = [_CONTEXT_OF[term] for term in terms if term in _CONTEXT_OF]
    return BoxName(terms, contexts, tag not in _RUNNING_TEXT, not _CALLOUT_TERMS.isdisjoint(terms))


def is_named_callout(box: Box, terms: Terms) -> bool:
    return is_admonition(box) or (not _BOX_TERMS.isdisjoint(terms) and _PROMOTION.isdisjoint(terms))
